# SPDX-License-Identifier: GPL-2.0-or-later
"""A process gets its code back however the trace ends, and whenever it needs ptrace for itself."""

import random
import signal
import time

import pytest

from harness.libraries import build_shelf, private_system
from harness.patches import has_original_code, wait_until_restored
from harness.runs import JSON, UTRACE, sanitizer_options
from harness.waiting import wait_until

pytestmark = pytest.mark.jump


def ask(run):
    """Has household.c go round once. Returns the semaphore in each process, by pid."""
    def answers():
        return run.findall(r"^(?:parent|child) (\d+) semaphore (\d+)$")

    count = len(answers())
    run.send("x")
    wait_until(lambda: len(answers()) == count + 2, "the parent and the child")
    return {int(pid): int(semaphore) for pid, semaphore in answers()[count:]}


@pytest.fixture
def household(programs):
    return programs.build("household.c")


@pytest.mark.parametrize("limit", [["-n", 2000], ["--for", "200ms"]], ids=["-n", "--for"])
def test_after_a_limit_all_code_is_byte_for_byte_the_files(utrace, programs, puppet, limit):
    run = utrace.start(*limit, "-o", "/dev/null", "-L", "*", "--", puppet,
                       env=private_system(programs, puppet))
    run.tell("tick 2000")
    wait_until_restored(run.ready())
    run.tell("tick 5")
    assert run.finish().tally() == {"tick": 2005}


def test_a_busy_process_is_restored_in_the_midst_of_its_calls(utrace, programs):
    run = utrace.start(JSON, "-n", 1000, "triple", "--", programs.build("busy.c"))
    wait_until_restored(run.ready())
    assert len(run.finish().trace.calls) == 1000


@pytest.mark.parametrize("following", ["--follow", "--no-follow"])
def test_a_child_is_restored_and_its_semaphore_lowered(utrace, household, following):
    run = utrace.start(JSON, following, "-n", 6, "tick", "usdt:house:bell", "--", household)
    parent, child = first = ask(run)
    assert first[parent] == 1 and not has_original_code(parent)
    for _ in range(3):
        ask(run)
    wait_until_restored(parent)
    wait_until_restored(child)
    assert ask(run) == {parent: 0, child: 0}
    assert {call.pid for call in run.finish().trace.calls} == (
        {parent, child} if following == "--follow" else {parent})


@pytest.mark.parametrize("following", ["--follow", "--no-follow"])
def test_the_janitor_restores_the_code_and_lowers_the_semaphores(utrace, household, following):
    run = utrace.start(following, "tick", "usdt:house:bell", "--", household)
    parent, child = first = ask(run)
    assert first[parent] == 1 and not has_original_code(parent)
    run.signal(signal.SIGKILL)
    wait_until_restored(parent)
    wait_until_restored(child)
    assert ask(run) == {parent: 0, child: 0}
    run.finish(-signal.SIGKILL)
    wait_until(lambda: run.findall("^finished$"), "the program to finish")


def test_a_program_that_waits_for_the_ring_goes_on_when_utrace_is_killed(utrace, programs):
    run = utrace.start("-b", "4K", "-o", "/dev/null", "triple", "--", programs.build("busy.c"))
    pid = run.ready()
    run.signal(signal.SIGKILL)
    wait_until_restored(pid)
    run.end_input()
    wait_until(lambda: run.findall("^tally"), "the program to finish")


@pytest.mark.parametrize("seed", range(3))
def test_utrace_may_be_killed_at_any_moment(spawn, programs, seed):
    """The moments are spread over the time that the program takes to get ready."""
    killer, survivor = programs.build("killer.c"), programs.build("survivor.c")
    command = [UTRACE, "-j", "-o", "/dev/null", "*", "*@libplugin.so", "--", survivor,
               build_shelf(programs, "libplugin.so"), 3]
    started = time.monotonic()
    whole = spawn.ready(*command)
    duration_us = int((time.monotonic() - started) * 1e6)
    whole.finish()

    for moment_us in random.Random(seed).sample(range(duration_us), 20):
        trial = spawn(killer, moment_us, *command)
        trial.expect("^killed$")
        wait_until(lambda: trial.status is not None or trial.findall("^ready"), "the program")
        if pids := trial.findall(r"^ready (\d+)$"):
            wait_until_restored(pids[0])
        ends = trial.finish().findall(r"^orphan survivor status (\d+)$")
        assert ends == ["0"] * len(pids), f"killed after {moment_us} us"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_leaksanitizer_still_finds_a_leak(utrace, programs, workdir, compiler):
    program = programs.build("debugger.c", compiler=compiler, flags=["-fsanitize=address"])
    run = utrace(JSON, "step", "--", program, "leak", status=7,
                 env=sanitizer_options(f"log_path={workdir}/report:exitcode=7"))
    [report] = workdir.glob("report.*")
    assert "123 byte(s) leaked in 1 allocation" in report.read_text()
    assert run.parse(run.stdout).ends("step") == {"return": 2}


@pytest.mark.parametrize("how", ["traceme", "attach", "seize"])
def test_a_program_can_ptrace_its_child(utrace, programs, how):
    run = utrace(JSON, "step", "--", programs.build("debugger.c"), how)
    assert run.parse(run.stdout).calls[0]["ret"] == 2
