# SPDX-License-Identifier: GPL-2.0-or-later
"""-n and --for stop the tracing, and never the target."""

import pytest

from harness.runs import JSON


@pytest.mark.parametrize("options", [[], [JSON], [JSON, "--only=enter"], [JSON, "--only=exit"]],
                         ids=" ".join)
def test_n_reports_exactly_that_many_calls(utrace, tree, options):
    run = utrace(*options, "-n", 10, "--", tree)
    assert len(run.trace.calls) == 10 < sum(run.tally().values())
    assert run.totals == (10, 0)


@pytest.mark.parametrize("limit", [["-n", "2"], ["--for", "100ms"]], ids=" ".join)
def test_after_a_limit_the_probes_go_and_the_program_is_waited_for(utrace, puppet, limit):
    run = utrace.start(JSON, *limit, "t?ck", "--", puppet).armed()
    run.tell("tick 2")
    run.disarmed().tell("tock 1")
    run.send("exit 7\n")
    assert "tock" not in run.wait(7).trace.counts()


def test_n_ends_an_attach_without_waiting_for_another_call(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    run = utrace.attach(target, JSON, "-n", 3, "tick")
    target.tell("tick 3")
    assert run.wait(0).trace.counts() == target.finish().tally()


def test_for_ends_an_attach_to_a_quiet_target(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    assert utrace(JSON, "-p", target.pid, "--for", "100ms", "tick").trace.calls == []
    target.tell("tick 1")
    target.finish()


def test_limits_that_are_not_reached_change_nothing(utrace, puppet):
    run = utrace(JSON, "--for", "100s", "-n", 100, "tick", "--", puppet, "nap 200", "tick 3")
    assert run.trace.counts() == run.tally("tick")
