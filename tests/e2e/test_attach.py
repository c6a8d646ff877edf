# SPDX-License-Identifier: GPL-2.0-or-later
"""Attaching to running processes, and leaving them."""

import signal

import pytest

from harness.processes import status_field
from harness.runs import JSON

pytestmark = pytest.mark.attaches


def test_calls_between_attach_and_exit_are_reported(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    target.tell("tock 4")
    run = utrace.attach(target, JSON, "t?ck")
    target.tell("tick 9")
    target.send("exit 3\n")
    target.wait(3)
    assert run.wait(0).trace.counts() == target.tally("tick")
    assert {(call.pid, call.tid) for call in run.trace.calls} == {(target.pid, target.pid)}


def test_a_call_under_way_at_attach_leaves_no_stray_return(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    target.tell("nest")
    run = utrace.attach(target, JSON, "nest", "tick")
    target.tell("tick 1", "leave", "tick 1")
    target.finish()
    assert [(call.func, call.depth) for call in run.wait().trace.calls] == [("tick", 0)] * 2


@pytest.mark.parametrize("spelling", ["-p {0},{1}", "-p {0} {1}", "-p {0} -p {1}"])
def test_a_run_on_several_pids_ends_with_the_last(utrace, spawn, programs, puppet, spelling):
    first, second = spawn.ready(puppet), spawn.ready(programs.copy(puppet, "other"))
    run = utrace.start(JSON, *spelling.format(first.pid, second.pid).split(), "t?ck").armed()
    first.tell("tick 3")
    first.finish()
    run.expect('"exit"', count=3)
    second.tell("tock 5")
    second.finish()
    assert run.wait().trace.counts() == first.tally() + second.tally()
    assert {(call.func, call.pid) for call in run.trace.calls} == {
        ("tick", first.pid), ("tock", second.pid)}


def test_two_processes_of_one_file_have_each_call_reported_once(utrace, spawn, puppet):
    first, second, stranger = (spawn.ready(puppet) for _ in range(3))
    run = utrace.start(JSON, "-p", f"{first.pid},{second.pid}", "tick").armed()
    for count, process in enumerate([stranger, first, second], 2):
        process.tell(f"tick {count}")
        process.finish()
    assert run.wait().trace.counts() == first.tally() + second.tally()


def test_a_busy_process_survives_being_attached_to_and_left(utrace, spawn, programs):
    target = spawn.ready(programs.build("busy.c"))
    for _ in range(3):
        run = utrace(JSON, "-p", target.pid, "-n", 100, "triple")
        assert run.parse(run.stdout).counts() == {"triple": 100}
    target.finish(0)


def test_a_stopped_process_stays_stopped(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    target.signal(signal.SIGSTOP)
    utrace("-p", target.pid, "--for", "10ms", "tick")
    assert status_field(target.pid, "State").startswith("T")


def test_children_from_before_the_attach_are_said_to_be_left_out(utrace, spawn, puppet):
    shell = spawn("sh", "-c", f"{puppet}; true")
    child = shell.ready()
    run = utrace.attach(shell, f"tick@{puppet}")
    assert run.findall(f"are not traced; to trace them, add --children, or -p {child}$")
