# SPDX-License-Identifier: GPL-2.0-or-later
"""-j with -p: what a running process starts and loads, and what it is blocked in."""

import os
import signal
from pathlib import Path

import pytest

from harness.patches import has_original_code, wait_until_restored
from harness.processes import status_field
from harness.runs import JSON, UTRACE
from harness.users import as_nobody
from harness.waiting import wait_until
from harness.yama import allow_any_tracer

pytestmark = [pytest.mark.jump, pytest.mark.attaches]

ROUNDS, BROOD, FLOOD = 20, 10, 100000


@pytest.fixture
def kin(programs):
    return programs.build("kin.c")


def count_callers(trace):
    """Each call must be shown in the process and thread that its arguments name."""
    for call in trace.calls:
        assert (call.pid, call.tid) == (call["args"]["pid"], call["args"]["tid"])
    return len(trace.calls), len({call.tid for call in trace.calls})


def is_untraced(pid):
    return all(status_field(tid, "TracerPid") in ("0", None)
               for tid in os.listdir(f"/proc/{pid}/task"))


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["dynamic", "static"])
@pytest.mark.parametrize("birth", ["threads", "fork", "vfork", "raw", "spawn"])
def test_what_is_born_later_is_traced_under_its_own_ids(utrace, spawn, programs, birth, flags):
    target = spawn.ready(programs.build("kin.c", flags=flags))
    run = utrace.attach(target, JSON, "who")
    target.tell(birth)
    wait_until(lambda: is_untraced(target.pid), "utrace to let go")
    target.finish()
    assert count_callers(run.wait().trace) == (ROUNDS + 1, ROUNDS + 1)
    assert len(run.messages) == 2


def test_children_can_be_left_out(utrace, spawn, kin):
    target = spawn.ready(kin)
    run = utrace.attach(target, JSON, "--no-follow", "who")
    target.tell("fork", "vfork", "spawn")
    target.finish()
    assert count_callers(run.wait().trace) == (3, 1)


@pytest.mark.parametrize("how", ["thread", "child"])
def test_a_library_is_armed_before_its_first_call(utrace, spawn, plugins, how):
    target = spawn.ready(*plugins)
    run = utrace.attach(target, JSON, "shelf_put@libplugin")
    target.tell(how, how)
    target.finish()
    assert run.wait().trace.counts() == target.tally("shelf_put")
    assert len(run.messages) == 2


def test_ignored_signals_wake_nobody(utrace, spawn, kin):
    target = spawn.ready(kin)
    run = utrace.attach(target, JSON, "who")
    target.tell("wake")
    target.finish()
    assert run.wait().totals == (1, 0)


def test_nor_do_children_that_end_during_a_fork(utrace, spawn, kin):
    target = spawn.ready(kin)
    run = utrace.attach(target, JSON, "who")
    target.tell("brood")
    target.finish()
    assert count_callers(run.wait().trace) == (ROUNDS * BROOD + 1, ROUNDS * BROOD + 1)


def test_nor_does_the_child_of_a_vfork_that_ends_at_once(utrace, spawn, kin):
    target = spawn.ready(kin)
    run = utrace.attach(target, JSON, "who")
    target.tell("quick")
    target.finish()
    assert count_callers(run.wait().trace) == (ROUNDS + 1, ROUNDS + 1)


def test_no_thread_stays_stopped_while_utrace_is_suspended(utrace, spawn, kin):
    target = spawn.ready(kin)
    run = utrace.attach(target, "who", job=True)
    target.send("churn\n")
    run.expect(r"who\(", count=10)
    run.signal(signal.SIGTSTP)
    wait_until(lambda: status_field(run.pid, "State").startswith("T"), "utrace to stop")
    assert is_untraced(target.pid)
    target.finish()


def test_the_end_does_not_wait_for_a_child_that_utrace_holds(utrace, spawn, kin):
    target = spawn.ready(kin)
    target.send("churn\n")
    for _ in range(3):
        run = utrace.attach(target, "-n", 20, "who")
        assert not run.wait().findall("keeps its patches")
    target.finish()


@pytest.mark.root
def test_an_owner_is_told_of_patches_that_cannot_be_taken_out(utrace, spawn, programs, kin):
    target = spawn.ready(kin, setup=allow_any_tracer, **as_nobody())
    run = utrace.attach(target, "who", command=[programs.copy(UTRACE)], **as_nobody())
    target.tell("hide", "threads")
    run.signal(signal.SIGINT)
    assert run.wait().findall("may no longer be stopped") and run.findall("keeps its patches")
    target.finish()


def test_node_can_be_attached_to(utrace, spawn):
    """Newer ones map a part of their file a second time."""
    script = """process.stdin.on("data", () => process.cpuUsage() && console.log("done call"));
                console.log("ready " + process.pid);"""
    target = spawn.ready("node", "-e", script)
    run = utrace.attach(target, JSON, "--only=enter", "uv_getrusage")
    target.tell("call")
    target.finish()
    assert run.wait().trace.counts() == {"uv_getrusage": 1}


def test_it_never_waits_for_the_ring_and_the_loss_is_exact(utrace, spawn, kin):
    target = spawn.ready(kin)
    run = utrace.attach(target, "--only=enter", "-b", "16K", "-o", os.devnull, "who")
    run.freeze()
    target.tell("flood")
    run.signal(signal.SIGCONT)
    target.finish()
    calls, lost = run.wait().totals
    assert lost and calls + lost == FLOOD + 1


def test_it_goes_on_when_utrace_does_not_answer(utrace, spawn, kin):
    target = spawn.ready(kin)
    run = utrace.attach(target, JSON, "who")
    run.freeze()
    target.tell("threads")
    run.signal(signal.SIGCONT)
    run.expect(f"process {target.pid} has gone on without waiting for utrace")
    run.signal(signal.SIGINT)
    assert count_callers(run.wait().trace) == (ROUNDS + 1, ROUNDS + 1)
    wait_until_restored(target.pid)
    target.finish()


@pytest.mark.parametrize("ending", [["-n", 1], ["--for", "50ms"], []], ids=["n", "for", "Ctrl-C"])
def test_the_code_is_back_when_utrace_ends(utrace, spawn, kin, ending):
    target = spawn.ready(kin)
    run = utrace.attach(target, *ending, "who")
    target.tell("fork")
    if not ending:
        run.signal(signal.SIGINT)
    run.wait()
    assert has_original_code(target.pid) and is_untraced(target.pid)
    target.tell("threads")


def test_a_stopped_process_stays_stopped(utrace, spawn, kin):
    target = spawn.ready(kin)
    target.freeze()
    utrace("-p", target.pid, "--for", "1ms", "who")
    wait_until(lambda: status_field(target.pid, "State").startswith("T"), "it to be stopped again")
    run = utrace.attach(target, JSON, "who")
    target.signal(signal.SIGCONT)
    target.tell("fork")
    target.finish()
    assert count_callers(run.wait().trace) == (ROUNDS + 1, ROUNDS + 1)


@pytest.mark.x86_64
def test_a_process_may_have_turned_the_cycle_counter_off(utrace, spawn, kin):
    target = spawn.ready(kin, "no_ticks")
    run = utrace.attach(target, JSON, "who")
    target.tell("fork")
    target.finish()
    assert count_callers(run.wait().trace) == (ROUNDS + 1, ROUNDS + 1)


def wait_until_blocked(target):
    thread = target.expect(r"^thread (\d+)$")
    wait_until(lambda: status_field(thread, "State").startswith("S") and
               not Path(f"/proc/{thread}/syscall").read_text().startswith("running"), "a transfer")


@pytest.mark.x86_64
@pytest.mark.parametrize("transfer", ["write pipe", "writev pipe", "write unix", "recv unix",
                                      "send tcp", "sendmsg tcp", "sendfile tcp"])
def test_a_blocked_transfer_is_not_cut_short(utrace, spawn, programs, transfer):
    target = spawn.ready(programs.build("blocked.c"), *transfer.split())
    for _ in range(2):
        wait_until_blocked(target)
        run = utrace.attach(target, JSON, "tick")
        target.tell("more")
        run.signal(signal.SIGINT)
        assert run.wait().totals == (1, 0) and has_original_code(target.pid)
    target.finish()


def test_one_that_could_not_be_finished_safely_is_a_reason_to_refuse(utrace, spawn, programs):
    """Its SIGPIPE is fatal."""
    target = spawn.ready(programs.build("blocked.c"), "write", "tcp")
    wait_until_blocked(target)
    assert "transfer" in utrace.refused("-p", target.pid, "tick")
    target.finish()


def test_but_not_once_job_control_has_ended_it(utrace, spawn, programs):
    target = spawn.ready(programs.build("blocked.c"), "write", "tcp")
    wait_until_blocked(target)
    target.freeze()
    assert utrace("-p", target.pid, "--for", "1ms", "tick").totals == (0, 0)
