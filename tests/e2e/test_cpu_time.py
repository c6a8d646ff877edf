# SPDX-License-Identifier: GPL-2.0-or-later
"""--cpu tells computing from waiting, as the thread's own clock does."""

import os
import signal
from pathlib import Path

import pytest

from harness.runs import JSON

CPU = "--cpu", "--ring=auto"
MS = 1_000_000


@pytest.fixture
def server(programs):
    return programs.build("computes_or_waits.c")


def stolen_ns():
    """What interrupts and a virtual machine's host have taken from all threads, to a tick."""
    irq, softirq, steal = map(int, Path("/proc/stat").read_text().split()[6:9])
    return (irq + softirq + steal) * 1000 * MS // os.sysconf("SC_CLK_TCK")


@pytest.fixture
def check_against_own_clock():
    """`ret` is the fixture's own reading, which may leave out the time that was stolen.

    The closest of several calls is judged, since a stall can fall between the two clocks' readings.
    """
    before_ns = stolen_ns()

    def check(calls):
        assert all(call["cpu"] <= call["dur"] for call in calls)
        slack_ns = 5 * MS + (stolen_ns() - before_ns) // len(calls)
        assert min(abs(call["cpu"] - call["ret"]) for call in calls) < slack_ns

    return check


@pytest.mark.uprobes
@pytest.mark.parametrize("place", ["", "thread ", "fork "], ids=["main", "thread", "child"])
def test_a_slow_call_shows_whether_it_computed_or_waited(utrace, spawn, server, place,
                                                         check_against_own_clock):
    target = spawn.ready(server)
    run = utrace.attach(target, "handle", "--slower", "10ms", *CPU, JSON)
    kinds = "20 0 0", "0 30 1", "20 30 5"
    target.tell(*(place + kind for kind in kinds * 5))
    target.finish()

    calls = run.wait().trace.calls
    assert len(calls) == target.tally()["handle"]
    for first in range(len(kinds)):
        check_against_own_clock(calls[first::len(kinds)])


@pytest.mark.uprobes
def test_time_spent_waiting_for_the_processor_is_not_counted(utrace, spawn, server,
                                                             check_against_own_clock):
    targets = [spawn.ready(server), spawn.ready(server)]
    for target in targets:
        os.sched_setaffinity(target.pid, {min(os.sched_getaffinity(0))})
    run = utrace.attach(targets[0], "handle", *CPU, JSON)
    targets[1].send("100000 0 0\n")
    targets[0].tell(*["30 0 0"] * 5)
    targets[1].signal(signal.SIGKILL)
    targets[0].finish()

    calls = run.wait().trace.calls
    check_against_own_clock(calls)
    assert sum(call["dur"] - call["cpu"] for call in calls) > 30 * MS


@pytest.mark.uprobes
def test_a_call_that_was_open_while_events_were_lost_has_none(utrace, spawn, server,
                                                              check_against_own_clock):
    target = spawn.ready(server)
    os.sched_setaffinity(target.pid, {min(os.sched_getaffinity(0))})
    run = utrace.attach(target, "handle", "-b", "16K", *CPU, JSON)
    run.freeze()
    target.tell("0 100 2000")
    run.signal(signal.SIGCONT)
    run.expect(r'"type":"lost"')
    target.tell(*["0 30 1"] * 5)
    target.finish()

    first, *later = run.wait().parse(run.stdout).calls
    assert first.end == "unseen" and "cpu" not in first.record
    check_against_own_clock(later)


@pytest.mark.uprobes
def test_a_goroutine_has_none_and_that_is_said(utrace, programs):
    run = utrace("main.descend", *CPU, JSON, "--", programs.build("goroutines.go"))
    assert not any("cpu" in call.record for call in run.trace.calls_of("main.descend"))
    assert sum("--cpu is unavailable in goroutines" in line for line in run.messages) == 1


@pytest.mark.uprobes
def test_the_ftrace_ring_is_refused(utrace, server):
    assert "--cpu" in utrace.refused("handle", "--cpu", "--ring=ftrace", "--", server)
