# SPDX-License-Identifier: GPL-2.0-or-later
"""Ctrl-Z: no probe is in the target while utrace is stopped, and the gap is marked."""

import os
import signal
import time

import pytest

from harness.breakpoints import changed_bytes
from harness.gaps import around_gaps
from harness.libraries import PERF
from harness.patches import wait_until_restored
from harness.processes import status_field
from harness.runs import ENGINE, JSON, UTRACE
from harness.waiting import wait_until

RESUMED = r"tracing was suspended for [\d.]+ s; any calls in that time are missing"

both_rings = pytest.mark.parametrize("which", ["--ring=ftrace", "--ring=perf"])


def wait_for_stop(pid):
    wait_until(lambda: status_field(pid, "State")[0] in "tT", f"{pid} to stop")


def suspend(run, number=signal.SIGTSTP):
    run.signal_group(number)
    wait_for_stop(run.pid)


def resume(run):
    before = len(run.findall(RESUMED))
    run.signal_group(signal.SIGCONT)
    run.expect(RESUMED, before + 1)


@pytest.mark.uprobes
@both_rings
def test_the_probes_are_out_for_as_long_as_utrace_is_stopped(utrace, spawn, puppet, which):
    target = spawn.ready(puppet)
    run = utrace.attach(target, JSON, which, "tick", job=True)
    for number in signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU:
        target.tell("tick 3")
        suspend(run, number)
        assert changed_bytes(target.pid, puppet) == 0
        target.tell("tick 100")
        resume(run)
    target.tell("tick 3")
    target.finish()
    trace, gaps = around_gaps(run.wait())
    assert trace.ends("tick") == {"return": 12}
    assert [sum(call["ts"] < gap for call in trace.calls) for gap in gaps] == [3, 6, 9]


@pytest.mark.uprobes
@both_rings
def test_a_call_from_before_the_gap_does_not_take_a_later_return(utrace, spawn, puppet, which):
    target = spawn.ready(puppet)
    run = utrace.attach(target, JSON, which, "nest", "tick", job=True)
    target.tell("nest")
    suspend(run)
    target.tell("leave", "nest")
    resume(run)
    target.tell("tick 1", "leave")
    target.finish()
    trace, _ = around_gaps(run.wait())
    assert [(call.func, call.depth, call.end) for call in trace.calls] == [
        ("nest", 0, "unseen"), ("tick", 0, "return")]


@pytest.mark.uprobes
@both_rings
def test_a_child_that_was_born_in_the_gap_is_traced_after_it(utrace, spawn, puppet, which):
    shell = spawn("sh", "-c", f"read line; {puppet}; true")
    run = utrace.attach(shell, JSON, which, f"tick@{puppet}", job=True)
    suspend(run)
    shell.send("go\n")
    child = shell.ready()
    assert changed_bytes(child, puppet) == 0
    resume(run)
    shell.tell("tick 4")
    shell.finish()
    assert around_gaps(run.wait())[0].counts() == shell.tally("tick")


@pytest.mark.uprobes
@both_rings
def test_kernel_events_are_suspended_too(utrace, spawn, puppet, which):
    target = spawn.ready(puppet)
    run = utrace.attach(target, JSON, which, "--event=syscalls:sys_enter_sched_setaffinity",
                        "-b", "16K", job=True)
    suspend(run)
    target.tell("hop 1", "hop 2000")
    resume(run)
    target.tell("hop 2")
    target.finish()
    assert len(around_gaps(run.wait())[0].of_type("point")) == 2


@pytest.mark.attaches
def test_a_run_whose_time_is_up_does_not_resume(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    run = utrace.attach(target, JSON, "--for=1s", "tick", job=True)
    suspend(run)
    time.sleep(1)
    target.tell("tick 5")
    resume(run)
    trace, gaps = around_gaps(run.wait())
    assert not trace.calls and len(gaps) == 1


@pytest.mark.parametrize("words", [
    ["--"], ["--", "env"], ["*@libnever*", "--"],
    pytest.param([PERF, "-k", "--"], marks=pytest.mark.uprobes),
], ids=["direct", "behind env", "under ptrace", "with stacks"])
def test_a_program_stops_and_goes_on_with_utrace(utrace, puppet, words):
    run = utrace.start(JSON, "tick", *words, puppet, job=True)
    pid = run.ready()
    run.tell("tick 2")
    suspend(run)
    wait_for_stop(pid)
    if ENGINE == "uprobe":  # jumps stay in, and record nothing
        assert changed_bytes(pid, puppet) == 0
    resume(run)
    run.tell("tick 2")
    assert around_gaps(run.finish())[0].counts() == run.tally("tick")


@pytest.mark.attaches
def test_a_stopped_run_can_be_killed(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    run = utrace.attach(target, "tick", job=True)
    suspend(run)
    run.signal(signal.SIGKILL)
    run.wait(-signal.SIGKILL).disarmed()
    target.tell("tick 1")
    wait_until_restored(target.pid)


@pytest.mark.attaches
def test_a_run_that_no_shell_could_continue_has_no_gap(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    run = utrace.attach(target, JSON, "tick")
    run.signal(signal.SIGTSTP)
    wait_until(lambda: int(status_field(run.pid, "ShdPnd"), 16) == 0, "the signal to be taken")
    target.tell("tick 3")
    target.finish()
    assert run.wait().trace.counts() == target.tally("tick")


@pytest.mark.uprobes
def test_a_background_job_that_may_not_write_stops_with_its_probes_out(spawn, puppet):
    target = spawn.ready(puppet)
    shell = spawn("bash", "--norc", "-i", terminal=True, env={"PS1": "", "HISTFILE": ""})
    shell.send(f"stty tostop; {UTRACE} -p {target.pid} tick & echo job $!\n")
    pid = int(shell.expect(r"job (\d+)"))
    wait_for_stop(pid)
    assert changed_bytes(target.pid, puppet) == 0
    shell.send("fg\n")
    shell.expect(RESUMED)
    target.tell("tick 2")
    os.kill(pid, signal.SIGINT)
    shell.expect("utrace: 2 calls, 0 lost")
