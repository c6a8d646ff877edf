# SPDX-License-Identifier: GPL-2.0-or-later
"""--slower, for calls that do not return and for points."""

import json
import signal

import pytest

from harness.runs import JSON

MILLISECOND = 1_000_000


@pytest.mark.parametrize("way", ["launch", pytest.param("attach", marks=pytest.mark.attaches)])
def test_a_call_that_hangs_is_shown_while_it_does(utrace, spawn, puppet, way):
    words = ["nest", "--slower", "100ms"]
    target = spawn.ready(puppet) if way == "attach" else utrace.start(*words, "--", puppet)
    run = utrace.attach(target, *words) if way == "attach" else target
    target.tell("nest", "nest")
    run.expect(r"nest\(.*\) \{$", count=2)
    target.tell("leave", "leave")
    target.finish()
    assert run.wait().trace.ends("nest") == {"return": 2}


@pytest.mark.uprobes
def test_a_call_that_hangs_to_the_end_is_kept_and_so_is_its_replay(utrace, spawn, puppet, workdir):
    target = spawn.ready(puppet)
    slow = utrace.attach(target, JSON, "nest", "--slower", "50ms")
    everything = utrace.attach(target, JSON, "nest")
    target.tell("nest", "nap 100")
    for run in slow, everything:
        run.signal(signal.SIGINT)
        run.wait()
    (workdir / "saved").write_text(everything.stdout)
    for run in slow, utrace("-i", "saved", JSON, "--slower", "50ms"):
        assert run.trace.ends("nest") == {"unseen": 1}
        assert "left out" not in run.stderr
    assert not utrace("-i", "saved", JSON, "--slower", "1h").trace.calls


def call(kind, serial, start_ms, **more):
    return dict(type=kind, id=serial, ts=start_ms * MILLISECOND, tid=1, depth=0, func="f", **more)


def given_up(end, **more):
    return call("exit", 1, 0, end=end, until=500 * MILLISECOND, **more)


@pytest.mark.parametrize("records, is_shown", [
    ([call("enter", 1, 0), given_up("unseen")], True),
    ([call("enter", 1, 0), given_up("tail")], False),
    ([call("enter", 1, 0), dict(type="lost", ts=500 * MILLISECOND), given_up("unseen")], False),
    ([call("enter", 1, 0, doubtful=True), given_up("unseen", doubtful=True)], False),
    ([call("enter", 1, 0), call("enter", 2, 500)], False),
], ids=["open", "jumped", "before a loss", "during a loss", "exit taken out"])
def test_only_a_call_that_was_surely_open_counts_as_old(utrace, workdir, records, is_shown):
    (workdir / "saved").write_text("\n".join(map(json.dumps, records)))
    assert ("f(" in utrace("-i", "saved", "--slower", "100ms").stdout) == is_shown


@pytest.mark.parametrize("words, count", [
    (["tick+0"], 1), (["tick+0", "nap"], 0),
    pytest.param(["--event", "syscalls:sys_enter_write"], 1, marks=pytest.mark.uprobes)])
def test_points_without_any_function_get_a_warning(utrace, puppet, words, count):
    run = utrace(*words, "--slower", "1ms", "--", puppet, "tick 2", "nap 1")
    assert sum("--slower shows points only" in message for message in run.messages) == count
