# SPDX-License-Identifier: GPL-2.0-or-later
"""Threads and children."""

from collections import Counter

import pytest

from harness.kernel import refuses_no_follow
from harness.runs import JSON


def reported(process, kind):
    """The fixture's "KIND ID CALLS" lines, as {id: calls}."""
    return {int(task): int(calls) for task, calls in process.findall(rf"^{kind} (\d+) (\d+)$")}


@pytest.fixture(params=["launch", pytest.param("attach", marks=pytest.mark.attaches)])
def trace_whole(request, utrace, spawn):
    """Traces a fixture from "ready" to its end. Gives the run, and what has the fixture's lines."""
    def trace(options, *command):
        if "--no-follow" in options and refuses_no_follow(utrace, command[0]):
            options = [*options, "--ring=ftrace"]
        if request.param == "launch":
            run = utrace(JSON, *options, "--", *command)
            return run, run
        target = spawn.ready(*command)
        run = utrace.attach(target, JSON, *options)
        target.finish()
        return run.wait(), target

    return trace


@pytest.mark.parametrize("follow", [[], ["--no-follow"]], ids=["default", "no-follow"])
def test_threads_of_now_and_later_are_all_traced(trace_whole, programs, follow):
    run, target = trace_whole([*follow, "work"], programs.build("threads.c"))
    assert len(reported(target, "thread")) == 8
    assert Counter(call.tid for call in run.trace.calls) == reported(target, "thread")
    assert {(call.pid, call.depth, call.end) for call in run.trace.calls} == {
        (target.ready(), 0, "return")}


@pytest.mark.parametrize("follow", [[], ["-f"]], ids=["default", "f"])
def test_children_and_grandchildren_are_followed(trace_whole, programs, follow):
    run, target = trace_whole([*follow, "work"], programs.build("family.c"))
    assert len(reported(target, "process")) == 7
    assert Counter(call.pid for call in run.trace.calls) == reported(target, "process")


def test_no_follow_leaves_children_out(trace_whole, programs):
    run, target = trace_whole(["--no-follow", "work"], programs.build("family.c"))
    parent = target.ready()
    assert Counter(call.pid for call in run.trace.calls) == {
        parent: reported(target, "process")[parent]}


def test_a_call_that_forks_is_one_call(trace_whole, programs):
    run, target = trace_whole(["split"], programs.build("family.c"))
    assert run.trace.ends("split") == {"return": target.tally()["split"]}


def test_the_run_lasts_until_a_daemonised_child_has_ended(trace_whole, programs):
    run, target = trace_whole(["work"], programs.build("family.c"), "daemon")
    assert len(reported(target, "process")) == 2
    assert Counter(call.pid for call in run.trace.calls) == reported(target, "process")


def test_a_thread_that_changes_cpu_is_merged_in_time_order(utrace, puppet):
    run = utrace(JSON, "do_hop", "tick", "--", puppet, "hop 200")
    assert run.trace.callers("tick") == {"do_hop": run.tally()["tick"]}
    times = [call["ts"] for call in run.trace.calls]
    assert times == sorted(times)
