# SPDX-License-Identifier: GPL-2.0-or-later
"""--backtrace. It needs no engine, so these run in every pass and as any user."""

import re
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from harness.builds import IS_ARM64
from harness.processes import status_field
from harness.runs import JSON, UTRACE
from harness.users import as_nobody
from harness.waiting import wait_until
from harness.yama import allow_any_tracer

MOVING = ["-DMOVING_STACK"]
STATES = {"spinning": "running", "in_vfork": "uninterruptible"}
# It cannot be stopped, and on arm64 vfork's return address is in a register.
CUT = {"in_vfork"} if IS_ARM64 else set()
PTRACE_SEIZE, PTRACE_INTERRUPT = 0x4206, 0x4207


def state(tid):
    return status_field(tid, "State")[0]


def switches(tid):
    return [status_field(tid, f"{kind}voluntary_ctxt_switches") for kind in ("", "non")]


def start_hung(spawn, program, **options):
    """Returns the process and its threads' ids by name, once each is where it stays."""
    target = spawn.ready(program, setup=allow_any_tracer, **options)
    target.expect("^thread", 13)
    target.expect("^(locking|spinning)$", 3)
    threads = {name: int(tid) for tid, name in target.findall(r"^thread (\d+) (\w+)$")}
    sleepers = [tid for name, tid in threads.items() if name != "spinning"]

    def has_settled():
        before = [switches(tid) for tid in sleepers]
        states = "".join(state(tid) for tid in sleepers)
        return (Counter(states) == {"S": 11, "D": 1} and state(threads["in_vfork"]) == "D"
                and before == [switches(tid) for tid in sleepers])

    wait_until(has_settled, "the threads to block")
    return target, threads


def backtrace(utrace, pid, *args, **options):
    """The run, and its records by thread."""
    run = utrace(JSON, "--backtrace", "-p", pid, *args, **options)
    return run, {point["tid"]: point for point in run.trace.of_type("point")}


def functions(point):
    return [frame["func"] for frame in point["stack"]]


def assert_undisturbed(target):
    assert target.finish().findall("^undisturbed$")


def assert_whole(point, name):
    if name in CUT:
        assert point["stack_cut"] and "vfork" in functions(point)[0]
        return
    assert name in functions(point) and not point.get("stack_cut"), point
    assert name == "main" or "act" in functions(point)[functions(point).index(name):]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_every_thread_is_shown_where_it_hangs(utrace, spawn, programs, compiler, level):
    target, threads = start_hung(spawn, programs.build("hung.c", compiler=compiler, flags=[level]))
    run, points = backtrace(utrace, target.pid)
    assert set(points) == set(threads.values())
    assert [line.partition(" is cut")[0] for line in run.stderr.splitlines()] == [
        f"utrace: the stack of thread {threads[name]}" for name in CUT]
    for name, tid in threads.items():
        point = points[tid]
        assert (point["kind"], point["pid"]) == ("sample", target.pid)
        assert point["args"] == {"name": "hung" if name == "main" else name,
                                 "state": STATES.get(name, "sleeping")}
        assert_whole(point, name)
    for name in "lock_a_then_b", "lock_b_then_a":
        assert any("pthread_mutex_lock" in (function or "")
                   for function in functions(points[threads[name]]))
    assert_undisturbed(target)


@pytest.mark.x86_64
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_sleeping_thread_is_not_even_woken(utrace, spawn, programs, level):
    target, threads = start_hung(spawn, programs.build("hung.c", flags=[level]))
    del threads["spinning"]
    before = [switches(tid) for tid in threads.values()]
    backtrace(utrace, target.pid)
    assert [switches(tid) for tid in threads.values()] == before


@pytest.mark.x86_64
def test_a_thread_is_stopped_only_if_its_call_can_go_on(utrace, spawn, programs):
    target, threads = start_hung(spawn, programs.build("hung.c", flags=MOVING))
    run, points = backtrace(utrace, target.pid, "-v")
    reasons = {"in_timed_epoll": "its timeout would begin again",
               "in_timed_recv": "its timeout would begin again",
               "in_low_water": "its transfer would be cut short",
               "in_large_write": "its transfer would be cut short",
               "in_whole_recv": "its transfer would be cut short",
               "in_vfork": "it is in an uninterruptible sleep"}
    for name, tid in threads.items():
        if name in reasons:
            assert functions(points[tid])[-1] == name and points[tid]["stack_cut"]
            assert (f"the stack of thread {tid} is cut, since it cannot be stopped: {reasons[name]}"
                    in run.messages)
        else:
            assert_whole(points[tid], name)
    for name in "in_epoll", "in_poll", "in_sigwaitinfo":
        assert f"stopped thread {threads[name]} for a copy" in run.messages
    assert_undisturbed(target)


def test_a_restless_process_loses_no_signal_and_sees_no_eintr(utrace, spawn, programs):
    target = spawn.ready(programs.build("restless.c"), setup=allow_any_tracer)
    computer = int(target.expect(r"^computing (\d+)$"))
    for _ in range(8):
        run, points = backtrace(utrace, target.pid)
        assert "compute" in functions(points[computer]) and not points[computer].get("stack_cut")
        assert all(point["stack"] or point["args"]["state"] == "ended"
                   or run.findall(f"thread {tid} has no stack") for tid, point in points.items())
    assert_undisturbed(target)


@pytest.mark.parametrize("state", ["ignoring", "reading"])
def test_a_thread_that_cannot_be_stopped_unnoticed_is_left_alone(utrace, spawn, programs, state):
    target = spawn.ready(programs.build("fragile.c"), state, setup=allow_any_tracer)
    wait_until(lambda: state != "ignoring" or status_field(target.pid, "State")[0] == "S",
               "the wait")
    for _ in range(8 if state == "ignoring" else 1):
        assert target.pid in backtrace(utrace, target.pid)[1]
    assert_undisturbed(target)


def test_a_stopped_process_stays_stopped(utrace, spawn, programs):
    target = spawn.ready(programs.build("restless.c"), setup=allow_any_tracer)
    computer = int(target.expect(r"^computing (\d+)$"))
    target.signal(signal.SIGSTOP)

    def is_stopped():
        return all(status_field(task.name, "State") == "T (stopped)"
                   for task in Path(f"/proc/{target.pid}/task").iterdir())

    wait_until(is_stopped, "the stop")
    run, points = backtrace(utrace, target.pid)
    assert {point["args"]["state"] for point in points.values()} == {"stopped"}
    assert "compute" in functions(points[computer]) and not points[computer].get("stack_cut")
    wait_until(is_stopped, "the threads to be stopped as before")


@pytest.mark.x86_64
def test_a_thread_that_a_debugger_has_is_shown_as_far_as_it_can_be(utrace, spawn, programs):
    target, threads = start_hung(spawn, programs.build("hung.c", flags=MOVING))
    tid = threads["in_poll"]
    debugger = spawn(sys.executable, "-c", f"""if True:
        import ctypes, sys
        for request in {PTRACE_SEIZE}, {PTRACE_INTERRUPT}:
            assert ctypes.CDLL(None).ptrace(request, {tid}, None, None) == 0
        sys.stdin.read()""")
    wait_until(lambda: state(tid) == "t", "the debugger to hold the thread")
    run, points = backtrace(utrace, target.pid)
    assert points[tid]["args"]["state"] == "debugged" and "in_poll" in functions(points[tid])
    assert run.findall(f"thread {tid} is cut.*process {debugger.pid} is tracing it")
    debugger.finish()
    assert_undisturbed(target)


def test_the_target_goes_on_whenever_utrace_is_killed(utrace, spawn, programs):
    target, threads = start_hung(spawn, programs.build("hung.c", flags=MOVING))
    for stops in range(4):
        run = utrace.start("--backtrace", "-v", "-p", target.pid, stderr=subprocess.PIPE)
        seen = 0
        while seen < stops and (line := run.popen.stderr.readline()):
            seen += b"stopped thread" in line
        run.signal(signal.SIGKILL)
        run.wait(None)
    wait_until(lambda: all(status_field(tid, "TracerPid") == "0" for tid in threads.values()),
               "the threads to be let go")
    assert_undisturbed(target)


@pytest.mark.parametrize("source, prefix", [("waits.cpp", "waits::"), ("waits.go", "main."),
                                            ("waits.rs", "waits::")])
def test_cxx_go_and_rust_have_their_callers(utrace, spawn, programs, source, prefix):
    target = spawn.ready(programs.build(source), setup=allow_any_tracer)

    def own_frames():
        return [[function for function in functions(point) if (function or "").startswith(prefix)]
                for point in backtrace(utrace, target.pid)[1].values()]

    wait_until(lambda: [f"{prefix}inner", f"{prefix}outer"] in [own[:2] for own in own_frames()],
               "a thread to be in inner()")
    target.finish()


def test_text_folded_counted_and_replayed_agree(utrace, spawn, programs, workdir):
    target, threads = start_hung(spawn, programs.build("hung.c"))
    run, points = backtrace(utrace, target.pid, "-o", workdir / "saved")
    for source in ["-p", target.pid, "--backtrace"], ["-i", workdir / "saved"]:
        text = utrace(*source, "--columns=tid").stdout
        assert re.findall(r'^ *(\d+) +thread\(name="(\w+)", state=(\w+)\)', text, re.M) == [
            (str(tid), *point["args"].values()) for tid, point in points.items()]
        folded = utrace(*source, "--format=folded").stdout
        counted = utrace(*source, "-c").stdout
        for name, tid in threads.items():
            assert re.search(rf"^ *{tid} +#\d+ {name} at .*hung.c:\d+$", text, re.M)
            assert re.search(rf";{name}(;.*)? 1$", folded, re.M)
            assert f"\n    {name}\n" in counted


def test_the_owner_needs_no_privileges(utrace, spawn, programs):
    target, threads = start_hung(spawn, programs.build("hung.c"), **as_nobody())
    run, points = backtrace(utrace, target.pid, command=[programs.copy(UTRACE)], **as_nobody())
    for name, tid in threads.items():
        assert_whole(points[tid], name)
    assert_undisturbed(target)


@pytest.mark.root
def test_another_users_process_is_refused(utrace, spawn, programs, puppet):
    target = spawn.ready(puppet)
    assert "ermission denied" in utrace.refused("--backtrace", "-p", target.pid,
                                                command=[programs.copy(UTRACE)], **as_nobody())


@pytest.mark.root
def test_a_container_is_named_by_its_own_files(utrace, spawn, programs, workdir):
    programs.build("puppet.c", flags=["-O0", "-static"], name="root/puppet")
    outer = spawn.ready("unshare", "--pid", "--fork", "chroot", workdir / "root", "/puppet")
    outer.tell("nest")
    _, points = backtrace(utrace, outer.pid, "--children")
    [inner] = set(points) - {outer.pid}
    assert {"nest", "main"} <= set(functions(points[inner]))


@pytest.mark.parametrize("args, words", [(["main"], "a pattern"), (["--for=1"], "--for"),
                                         (["--profile=99"], "--profile")])
def test_the_options_of_a_trace_are_refused(utrace, spawn, puppet, args, words):
    assert words in utrace.refused("--backtrace", "-p", spawn.ready(puppet).pid, *args)
