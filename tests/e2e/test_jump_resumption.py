# SPDX-License-Identifier: GPL-2.0-or-later
"""Wherever a thread stands as patches go in or come out, it goes on, and nothing stays behind."""

import contextlib
import os
import signal
from pathlib import Path

import pytest

from harness.libraries import private_system
from harness.patches import has_original_code, mappings, rings, wait_until_restored
from harness.processes import is_alive, status_field
from harness.runs import JSON
from harness.waiting import wait_until

pytestmark = [pytest.mark.jump, pytest.mark.attaches]

QUIET = ["-c", "-o", "/dev/null"]


@pytest.fixture
def standing(programs, spawn):
    program = programs.build("standing.c")
    target = spawn.ready(program, env=private_system(programs, program), job=True,
                         setup=lambda: os.nice(10))
    target.tell("release")
    return target


def left_behind(pid):
    return [each.path for each in mappings(pid) if "/memfd:utrace" in each.path]


def wait_until_mapped_as(pid, before):
    wait_until(lambda: mappings(pid) == before, f"{pid} to have the mappings that it had")
    assert has_original_code(pid)


def is_janitor_of(run, pid):
    """It has the run's command line, which names the target."""
    with contextlib.suppress(OSError):
        return (Path(f"/proc/{pid}/comm").read_bytes() == b"utrace-janitor\n" and
                Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:-1] == run.argv)


def janitors_of(run):
    return [int(pid) for pid in os.listdir("/proc") if pid.isdigit() and is_janitor_of(run, pid)]


def wait_until_left_alone(run, pid, before):
    wait_until(lambda: not janitors_of(run), "the janitor to finish")
    wait_until_mapped_as(pid, before)


def kill_with_janitor(run):
    [janitor] = janitors_of(run)
    os.kill(janitor, signal.SIGKILL)
    wait_until(lambda: not is_alive(janitor), "the janitor to die")
    run.signal(signal.SIGKILL)
    run.wait(-signal.SIGKILL)


@pytest.mark.x86_64
@pytest.mark.parametrize("function", ["straight", "hopper"])
def test_signal_handlers_return_into_code_that_was_patched_meanwhile(utrace, standing, function):
    standing.tell(function)
    run = utrace.attach(standing, JSON, function)
    standing.tell("release")
    # Those that stood at the first instruction, one for each way of waiting, begin a call.
    assert run.interrupt().trace.counts() == {function: 5}
    standing.finish()


@pytest.mark.x86_64
def test_a_thread_that_is_stopped_inside_a_window_goes_on(utrace, standing):
    standing.send("stop\n")
    wait_until(lambda: all(status_field(tid, "State").startswith("T")
                           for tid in os.listdir(f"/proc/{standing.pid}/task")), "it to stop")
    run = utrace.attach(standing, *QUIET, "straight")
    standing.signal(signal.SIGCONT)
    standing.tell("release")
    run.interrupt()
    standing.finish()


@pytest.mark.x86_64
@pytest.mark.parametrize("function", ["straight", "hopper"])
def test_signal_handlers_return_to_pads_and_stubs_after_the_trace(utrace, standing, function):
    windows = utrace("--dry-run", function, "--", standing.argv[0]).stdout
    assert ("a hop" in windows) == (function == "hopper")
    run = utrace.attach(standing, *QUIET, function)
    standing.tell(function)
    run.interrupt()
    wait_until_restored(standing.pid)
    assert rings(standing.pid)
    standing.tell("release")
    standing.finish()


@pytest.mark.x86_64
def test_windows_that_old_stubs_would_jump_into_are_refused(utrace, standing):
    run = utrace.attach(standing, *QUIET, "straight")
    standing.tell("straight")
    run.interrupt()
    wait_until(lambda: not janitors_of(run), "the janitor to finish")
    assert "still in the stubs of an earlier trace" in utrace.refused(
        "-p", standing.pid, "straight+4")
    standing.tell("release")
    utrace.attach(standing, *QUIET, "straight+4").interrupt()
    standing.finish()


def test_threads_that_a_handler_has_switched_away_from_go_on(utrace, programs, spawn):
    program = programs.build("time_slices.c")
    target = spawn.ready(program, env=private_system(programs, program))
    target.tell("run")
    run = utrace.attach(target, *QUIET, "add_four")
    target.tell("run")
    run.interrupt()
    wait_until_restored(target.pid)
    target.tell("run")
    target.finish()


def test_busy_threads_leave_the_stubs_and_the_mappings_are_as_before(utrace, standing):
    standing.tell("busy 8")
    before = mappings(standing.pid)
    for _ in range(3):
        run = utrace.attach(standing, *QUIET, "straight")
        standing.tell("catch", "release")
        run.interrupt()
        wait_until_mapped_as(standing.pid, before)
    standing.finish()


def test_stubs_that_a_handler_will_return_to_stay_until_a_later_attach(utrace, standing):
    standing.tell("busy 1")
    before = mappings(standing.pid)
    run = utrace.attach(standing, *QUIET, "straight")
    standing.tell("catch")
    run.interrupt()
    wait_until(lambda: len(left_behind(standing.pid)) == 3, "only stubs, state and ring to stay")
    kept = left_behind(standing.pid)

    utrace.attach(standing, *QUIET, "straight").interrupt()
    wait_until(lambda: left_behind(standing.pid) == kept, "no more to stay than before")

    standing.tell("release")
    utrace.attach(standing, *QUIET, "straight").interrupt()
    wait_until_mapped_as(standing.pid, before)
    standing.finish()


def test_the_next_attach_clears_what_a_killed_utrace_and_janitor_left(utrace, standing):
    standing.tell("busy 2")
    before = mappings(standing.pid)
    kill_with_janitor(utrace.attach(standing, *QUIET, "straight"))
    assert not has_original_code(standing.pid)
    run = utrace("-p", standing.pid, JSON, "-n", 5, "straight")
    assert run.parse(run.stdout).counts() == {"straight": 5}
    wait_until_mapped_as(standing.pid, before)
    standing.finish()


def test_the_janitor_unmaps_everything(utrace, standing):
    standing.tell("busy 2")
    before = mappings(standing.pid)
    utrace.attach(standing, *QUIET, "straight").signal(signal.SIGKILL)
    wait_until_mapped_as(standing.pid, before)
    standing.finish()


def kill_as_it_stops_a_thread(run, pid, is_too_late):
    """The last thread is the first to be stopped."""
    last = os.listdir(f"/proc/{pid}/task")[-1]
    while status_field(last, "TracerPid") == "0" and not is_too_late():
        pass
    run.signal(signal.SIGKILL)
    run.wait(None)


@pytest.mark.x86_64
def test_no_call_fails_when_utrace_is_killed_as_it_stops_the_threads(utrace, standing):
    standing.tell("sleep")
    before = mappings(standing.pid)
    for _ in range(2):
        run = utrace.start("-p", standing.pid, *QUIET, "straight")
        kill_as_it_stops_a_thread(run, standing.pid, lambda: run.stderr)
        wait_until_left_alone(run, standing.pid, before)

        run = utrace.attach(standing, *QUIET, "straight")
        run.signal(signal.SIGINT)
        kill_as_it_stops_a_thread(run, standing.pid, lambda: run.status is not None)
        wait_until_left_alone(run, standing.pid, before)
    standing.finish()


@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"]], ids=["plain", "stripped"])
def test_goroutines_that_are_parked_inside_a_window_go_on(utrace, programs, spawn, flags):
    target = spawn.ready(programs.build("parked.go", flags=flags))
    run = utrace.attach(target, JSON, "-c", "main.mix")
    assert target.finish().findall("^finished$")
    [row] = run.parse(run.wait().stdout).of_type("summary")
    assert row["calls"] > 0


def test_the_stubs_stay_for_a_copy_that_has_replaced_patched_code(utrace, programs, spawn):
    program = programs.build("remaps.c")
    target = spawn.ready(program, env=private_system(programs, program))
    run = utrace.attach(target, *QUIET, "*")
    target.tell("mremap", "call")
    run.interrupt()
    wait_until(lambda: not janitors_of(run), "the janitor to finish")
    assert rings(target.pid)
    target.tell("call")
    target.finish()
