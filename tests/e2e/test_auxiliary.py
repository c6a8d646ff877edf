# SPDX-License-Identifier: GPL-2.0-or-later
"""Probes that serve another function are kept only while they do not cost out of proportion."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import elf
from harness.breakpoints import changed_bytes
from harness.libraries import AUTO, PERF, private_libraries
from harness.runs import JSON, sanitizer_options

JUMPERS = ["by_name", "by_pointer", "by_known_pointer", "bystander"]
GAVE_UP = r"^utrace: gave up probes in (.+), which fired mostly for other callers; calls of (.+) "
ROOMY = "--buffer=32M"

both_rings = pytest.mark.parametrize("ring", ["--ring=ftrace", PERF])


def given(process):
    return [(name, int(value)) for name, value in process.findall(r"^= (\w+) (-?\d+)$")]


def outcomes(calls):
    return [(call.func, call["ret"] if call.end == "return" else call.end) for call in calls]


@pytest.fixture
def borrowers(programs):
    return programs.build("borrowers.c")


def has_breakpoint(pid, program, function):
    """Whether the function's code in the process differs from the file's, by nm's bounds."""
    listing = subprocess.run(["nm", "-S", program], capture_output=True, text=True).stdout
    start, size = (int(number, 16) for number in
                   re.search(rf"^(\w+) (\w+) . {function}$", listing, re.M).groups())
    base = int(re.search(rf"^(\w+)-.* {re.escape(str(program))}$",
                         Path(f"/proc/{pid}/maps").read_text(), re.M)[1], 16)
    _, file_offset = elf.functions(program)[function]
    with open(f"/proc/{pid}/mem", "rb") as memory:
        return os.pread(memory.fileno(), size, base + start) != (
            program.read_bytes()[file_offset:][:size])


@pytest.mark.uprobes
@both_rings
def test_a_crowded_callee_is_given_up_and_call_sites_take_over(utrace, spawn, borrowers, ring):
    target = spawn.ready(borrowers)
    run = utrace.attach(target, JSON, ring, ROOMY, *JUMPERS)
    target.tell("name", "pointers", "hold")
    assert has_breakpoint(target.pid, borrowers, "popular")
    target.tell("crowd")
    assert run.expect(GAVE_UP)[0] == "popular"
    assert not has_breakpoint(target.pid, borrowers, "popular")
    target.tell("release", "name", "pointers", "hold", "release", "calm")
    target.finish()
    assert sorted(outcomes(run.wait().trace.calls)) == sorted(given(target))


@pytest.mark.uprobes
@both_rings
def test_a_call_from_an_unknown_place_then_ends_as_a_tail_call(utrace, spawn, borrowers, ring):
    target = spawn.ready(borrowers)
    run = utrace.attach(target, JSON, ring, ROOMY, *JUMPERS)
    target.tell("crowd")
    assert "by_pointer" in run.expect(GAVE_UP)[1]
    target.tell("pointers", "name", "calm")
    target.finish()
    assert outcomes(run.wait().trace.calls) == [("by_pointer", "tail"), *given(target)[1:]]


@pytest.mark.uprobes
def test_a_crowded_landing_is_given_up(utrace, spawn, borrowers):
    target = spawn.ready(borrowers)
    run = utrace.attach(target, JSON, ROOMY, "into_library")
    target.tell("landing", "crowd landing")
    assert run.expect(GAVE_UP)[0] == "pass_landing"
    assert not has_breakpoint(target.pid, borrowers, "pass_landing")
    target.tell("calm", "landing")
    target.finish()
    assert outcomes(run.wait().trace.calls) == [("into_library", 42), ("into_library", "tail")]


@pytest.mark.uprobes
@both_rings
def test_they_are_given_up_while_the_trace_is_not_being_read(utrace, spawn, borrowers, ring):
    target = spawn.ready(borrowers)
    run = utrace.attach(target, JSON, ring, ROOMY, "chat", *JUMPERS, stdout=subprocess.PIPE)
    cat = spawn.reader(run, "cat")
    cat.signal(signal.SIGSTOP)
    target.tell("chatter", "pointers", "crowd")
    run.expect(GAVE_UP)
    assert not has_breakpoint(target.pid, borrowers, "popular")
    target.tell("calm", "name")
    target.finish()
    cat.signal(signal.SIGCONT)
    run.wait()
    calls = run.parse(cat.wait().stdout).calls
    assert outcomes(call for call in calls if call.func != "chat") == given(target)


@pytest.mark.uprobes
@pytest.mark.parametrize("condition", [[], ["--if", "ret == 3"], ["--if", "n == 0"]], ids=str)
def test_a_callee_that_is_busy_for_traced_calls_is_kept(utrace, spawn, borrowers, condition):
    target = spawn.ready(borrowers)
    run = utrace.attach(target, "-c", "by_name", *condition)
    target.tell("names")
    target.finish()
    assert run.wait().totals == (1 if condition else 20000, 0)
    assert not run.findall(GAVE_UP)


@pytest.mark.uprobes
@pytest.mark.parametrize("options", [["--ring=ftrace"], [PERF], [AUTO, "-k"]], ids=str)
def test_calls_that_the_kernel_filters_out_are_no_waste(utrace, spawn, borrowers, options):
    target = spawn.ready(borrowers)
    run = utrace.attach(target, JSON, *options, "by_leaf", "--if", "n == 7")
    target.tell("leaves", "leaf")
    target.finish()
    assert outcomes(run.wait().trace.calls) == given(target)
    assert not run.findall(GAVE_UP)


@pytest.mark.uprobes
def test_a_crowded_callee_is_given_up_in_spite_of_a_filter(utrace, spawn, borrowers):
    target = spawn.ready(borrowers)
    run = utrace.attach(target, JSON, ROOMY, "by_name", "by_leaf", "--if", "n == 7")
    target.tell("crowd")
    assert run.expect(GAVE_UP)[0] == "popular"
    target.tell("calm", "leaf")
    target.finish()
    assert outcomes(run.wait().trace.calls) == given(target)


class Caller:
    """call_sites.c, with a C library of its own."""

    def __init__(self, programs, *flags):
        self.program = programs.build("call_sites.c", flags=["-O0", "-fno-builtin", "-s", *flags])
        self.env = private_libraries(programs, self.program, "libc.so")

    def command(self, *options):
        return [JSON, AUTO, *options, "--libcalls", "strlen", "atoi", "bsearch", "--", self.program]


def interposer(programs):
    return str(programs.build("call_sites.c", flags=["-O0", "-DINTERPOSER", "-shared", "-fPIC"],
                              name="libfirst.so"))


def measured(run):
    return outcomes(call for call in run.trace.calls if call.func != "bsearch")


@pytest.mark.uprobes
@pytest.mark.parametrize("binding", ["lazy", "now"])
@pytest.mark.parametrize("is_interposed", [False, True], ids=["plain", "interposed"])
def test_thousands_of_call_sites_need_few_probes(utrace, programs, binding, is_interposed):
    caller = Caller(programs, f"-Wl,-z,{binding}")
    if is_interposed:
        caller.env.update(sanitizer_options("verify_asan_link_order=0"),
                          LD_PRELOAD=interposer(programs))
    probes = utrace(*caller.command("--dry-run"), env=caller.env).stdout.splitlines()
    assert len(probes) < 100 and all(line.startswith("p:") for line in probes)
    run = utrace(*caller.command(), env=caller.env)
    assert measured(run) == given(run)
    assert ("atoi", -123 if is_interposed else 123) in given(run)
    assert run.trace.ends("bsearch") == {"unwound": 1}


@pytest.mark.uprobes
def test_a_program_that_is_run_by_its_loader_needs_as_few(utrace, programs):
    caller = Caller(programs)
    headers = subprocess.run(["readelf", "-l", caller.program], capture_output=True, text=True)
    *options, program = caller.command()
    command = [*options, re.search(r"interpreter: (.+)\]", headers.stdout)[1], program]
    assert len(utrace("--dry-run", *command, env=caller.env).stdout.splitlines()) < 100
    run = utrace(*command, env=caller.env)
    assert measured(run) == given(run)


@pytest.mark.uprobes
def test_no_result_is_lost_when_call_sites_take_over_from_a_library(utrace, programs):
    caller = Caller(programs)
    run = utrace.start(*caller.command("-v", ROOMY), "busy", env=caller.env)
    run.expect(r"^utrace: moved probes from .* to the call sites$")
    run.expect(r"^= strlen", len(given(run)) + 3)
    assert measured(run.finish()) == given(run)


@pytest.mark.uprobes
@pytest.mark.slow
def test_a_crowded_library_is_left_before_the_call_sites_are_ready(utrace, programs):
    caller = Caller(programs, "-DMORE_CALLS")
    crowd = programs.build("call_sites.c", flags=["-O0", "-fno-builtin", "-DCROWD"], name="crowd")
    run = utrace.start(*caller.command(ROOMY), "crowd", crowd, env=caller.env)
    child = run.expect(r"^crowd (\d+)$")
    run.expect(r"^utrace: took out probes in .*strlen.* end <tail> until")
    assert not changed_bytes(child, Path(caller.env["LD_LIBRARY_PATH"], "libc.so.6"))
    os.kill(int(child), signal.SIGKILL)  # it would take the CPU that the new probes need
    run.expect(r"^utrace: moved probes")
    run.expect(r"^= strlen", len(given(run)) + 3)
    seen = measured(run.finish())
    assert seen[-1] == given(run)[-1] and ("strlen", "tail") in seen
    for outcome, truth in zip(seen, given(run), strict=True):
        assert outcome in (truth, ("strlen", "tail"))


@pytest.mark.uprobes
def test_no_result_is_lost_when_a_long_run_leaves_its_libraries(utrace, programs):
    caller = Caller(programs)
    run = utrace.start(*caller.command("-v"), "calm", env=caller.env)
    run.expect(r"^utrace: moved probes from .* to the call sites$")
    run.expect(r"^= strlen", len(given(run)) + 3)
    assert measured(run.finish()) == given(run)


def test_a_result_is_not_lost_at_the_exit_of_another_import(utrace, programs):
    caller = Caller(programs)
    run = utrace(JSON, AUTO, "--libcalls", "strlen", "memcpy", "strndup", "--", caller.program,
                 "copy", env=caller.env)
    assert ("strndup", "a copy") in outcomes(run.trace.calls)


@pytest.mark.uprobes
def test_a_program_run_again_with_other_libraries_is_not_nested_falsely(utrace, programs):
    caller = Caller(programs)
    run = utrace(*caller.command(), "again", interposer(programs), env=caller.env)
    assert {call["depth"] for call in run.trace.calls} == {0}
    assert measured(run) == [(name, "unseen" if value == -123 else value)
                             for name, value in given(run)]
    assert run.findall(r"^utrace: after an exec, .* such as atoi, may end <unseen>")


@pytest.mark.jump
def test_with_jumps_it_keeps_all_its_results(utrace, programs):
    caller = Caller(programs)
    run = utrace(*caller.command(), "again", interposer(programs), env=caller.env)
    assert ("atoi", -123) in given(run) and measured(run) == given(run)


def test_a_program_run_again_with_the_same_libraries_keeps_its_results(utrace, programs):
    caller = Caller(programs)
    run = utrace(*caller.command(), "again", "", env=caller.env)
    assert len(given(run)) == 6 and measured(run) == given(run)


@pytest.mark.uprobes
@pytest.mark.slow
def test_a_long_wait_is_announced_before_it_begins(utrace, programs):
    caller = Caller(programs)
    run = utrace(*caller.command("--ring=ftrace"), env=caller.env)
    assert re.match(r"the kernel may take about \d+ s to define 48\d\d probes.*--only=enter",
                    run.messages[0])
    assert measured(run) == given(run)
