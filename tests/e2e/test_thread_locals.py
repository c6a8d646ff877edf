# SPDX-License-Identifier: GPL-2.0-or-later
"""Thread-local variables and errno. The expected values are those in per_thread.c."""

from functools import partial

import pytest

from harness.builds import IS_ARM64
from harness.debug_files import tool
from harness.programs import compile_cached
from harness.runs import FAILED, JSON
from test_after import shown

UNALLOCATED = "<not allocated in this thread yet>"
ERRORS = ["ENOENT", "EEXIST", "ENOTDIR"]
PROGRAMS = ["gcc", "gcc -no-pie", "gcc -static", "gcc -static-pie", "musl-gcc", "musl-gcc -static"]
# How a library's code finds its variables.
MODELS = {
    "dynamic": "-mtls-dialect=trad" if IS_ARM64 else "-mtls-dialect=gnu",
    "descriptors": "-mtls-dialect=desc" if IS_ARM64 else "-mtls-dialect=gnu2",
    "initial-exec": "-ftls-model=initial-exec",
}


def build_program(programs, build, *more):
    compiler, *flags = build.split()
    return programs.build("per_thread.c", compiler=compiler, flags=[*flags, *more])


def build_library(programs, compiler, model, number=7):
    """Gives the cached file, to link with, and the test's own copy."""
    name = f"libper{number}.so"
    cached = compile_cached(["per_thread.c"], compiler, [
        f"-DLIBRARY={number}", "-shared", "-fPIC", MODELS[model], f"-Wl,-soname,{name}"])
    return cached, programs.copy(cached, name)


def before_and_after(run, *names):
    return [[tuple(shown(call.record, field)[name] for name in names)
             for field in ("args", "after")] for call in run.trace.calls]


def both_ways(*names):
    return [option + name for option in ("-a", "-A") for name in names]


@pytest.mark.jump
@pytest.mark.parametrize("build", [*PROGRAMS, "gcc -fuse-ld=lld", "gcc -gdwarf-4"])
def test_each_thread_has_its_own_variables_of_the_program(utrace, programs, build):
    names = "small", "aligned", "label"
    run = utrace(JSON, "step", *both_ways(*names), "--", build_program(programs, build))
    assert before_and_after(run, *names) == [[(3, 0, "main"), (4, -1, "main")],
                                             [(3, 0, "main"), (5, -2, "second")]]


@pytest.mark.jump
def test_a_symbol_is_enough(utrace, programs):
    run = utrace(JSON, "step", "--if", "small == 3", "-Asmall", "--",
                 build_program(programs, "gcc -g0"))
    assert [call["after"] for call in run.trace.calls] == [{"small": 4}, {"small": 5}]


@pytest.mark.jump
@pytest.mark.parametrize("compiler", ["gcc", "musl-gcc"])
@pytest.mark.parametrize("model", MODELS)
def test_so_it_has_of_a_library(utrace, programs, compiler, model):
    cached, library = build_library(programs, compiler, model)
    program = build_program(programs, compiler, "-DLINKED", str(cached), "-Wl,-rpath,$ORIGIN")
    names = "exported", "hidden.total", "hidden.tag"
    run = utrace(JSON, f"add@{library}", *both_ways(*names), "--", program)
    assert before_and_after(run, *names) == [
        [(7 + before, 70 + before, "lib"), (7 + after, 70 + after, "lib")]
        for before, after in [(0, 1), (1, 2), (0, 2), (2, 4)]]

    run = utrace(JSON, "work", "-Aexported", "--", program)
    assert [call["after"] for call in run.trace.calls] == [{"exported": 9}, {"exported": 11}]
    run = utrace(JSON, f"fail_in_library@{library}", "-Aerrno", "--", program)
    assert [call["after"] for call in run.trace.calls] == [{"errno": "EBUSY"}] * 2


@pytest.mark.jump
@pytest.mark.parametrize("compiler, model", [
    ("gcc", "dynamic"), ("gcc", "descriptors"), ("gcc", "initial-exec"),
    ("musl-gcc", "dynamic"), ("musl-gcc", "descriptors")])
def test_a_loaded_library_never_shows_the_block_of_the_last_one(utrace, programs, compiler, model):
    libraries = [build_library(programs, compiler, model, number)[1] for number in (7, 9)]
    names = "exported", "hidden.total"
    run = utrace(JSON, "-w", "add@libper*", *both_ways(*names), "--",
                 build_program(programs, compiler, "-DLOADS"), *libraries)
    # glibc allocates a block at its first use, unless it has spare room for a descriptor's.
    is_lazy = (compiler, model) == ("gcc", "dynamic")
    expected = []
    for number in 7, 9:
        first, second, third = [(number + calls, 10 * number + calls) for calls in range(3)]
        expected += [[(UNALLOCATED,) * 2 if is_lazy else first, second], [second, third]]
    assert before_and_after(run, *names) == expected


@pytest.mark.jump
@pytest.mark.parametrize("build", PROGRAMS)
def test_errno_is_shown_and_tested_by_name(utrace, programs, build):
    program = build_program(programs, build)
    run = utrace(JSON, "try_*", *both_ways("errno"), "--", program)
    assert before_and_after(run, "errno") == [
        [(before,), (after,)] for before, after in zip([0, *ERRORS], ERRORS)]
    run = utrace(JSON, "try_*", "--if", "ret < 0 && errno == ENOENT", "--", program)
    assert [call["args"] for call in run.trace.calls] == [{"path": "/nonexistent/file"}]


@pytest.mark.jump
@pytest.mark.parametrize("build", [
    "gcc", "gcc -static", pytest.param("musl-gcc -static", marks=pytest.mark.x86_64)])
def test_errno_is_found_in_a_stripped_program(utrace, programs, build):
    program = build_program(programs, build, "-fasynchronous-unwind-tables")
    [address] = [line.split()[0] for line in tool("nm", program).splitlines()
                 if line.endswith(" try_open")]
    tool("strip", program)
    run = utrace(JSON, f"0x{int(address, 16):x}()", "-Aerrno", "--", program)
    assert [call["after"] for call in run.trace.calls] == [{"errno": "ENOENT"},
                                                           {"errno": "ENOTDIR"}]


def test_a_name_that_is_no_error_is_refused(utrace, programs):
    message = utrace.refused("try_open", "--if", "errno == ENOPE", "--",
                             build_program(programs, "gcc"))
    assert "there is no variable or enumerator 'ENOPE' (enumerators: EPERM, ENOENT" in message


@pytest.mark.uprobes
def test_uprobes_read_neither_and_name_the_engine_that_does(utrace, programs):
    hint = "uprobes cannot read errno and other thread-local variables; -j can"
    utrace = partial(utrace, "--ring=auto")  # -j could not be added to a choice of ring
    program = build_program(programs, "gcc")
    run = utrace(JSON, "step", "-asmall", "-Aerrno", "--", program)
    assert run.trace.calls[0]["unavailable"] == {"small": "thread-local",
                                                 "after.errno": "thread-local"}
    assert run.messages.count(hint) == 1
    assert hint in utrace("step", "--if", "errno == EIO", "--", program, status=FAILED).messages
