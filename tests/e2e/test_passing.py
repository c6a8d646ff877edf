# SPDX-License-Identifier: GPL-2.0-or-later
"""Parameters that debug information places badly or not at all: see passing.c."""

import shutil
from pathlib import Path

import pytest

from harness.debug_files import tool
from harness.programs import compile_cached
from harness.runs import JSON

NUMBER = 5
UNUSED, USED = NUMBER * 11, NUMBER * 13
START, LENGTH = NUMBER * 17, NUMBER * 19


def only_call(utrace, pattern, program, number=NUMBER, **options):
    """Gives the call, and the words that the program printed."""
    run = utrace(JSON, "-o", program.with_name("trace"), pattern, "--", program, number, **options)
    [call] = run.trace.calls
    return call, run.stdout.split()


def in_halves(programs, *flags, as_library=False):
    """The functions and their caller, compiled by clang one at a time."""
    kind = ["-shared", "-fPIC", "-Wl,-soname,libcallees.so"] if as_library else ["-c"]
    callees = compile_cached(["passing.c"], "clang",
                             ["-DCALLEES", *flags, *kind, "-Qunused-arguments"])
    if as_library:
        programs.copy(callees, "libcallees.so")
    return programs.build("passing.c", compiler="clang",
                          flags=["-DCALLER", *flags, str(callees), "-Wl,-rpath,$ORIGIN"])


@pytest.mark.parametrize("as_library", [False, True], ids=["object", "library"])
def test_a_caller_in_another_file_passes_even_what_is_unused(as_library, programs, utrace):
    program = in_halves(programs, as_library=as_library)
    assert only_call(utrace, "ignores", program)[0]["args"] == {"unused": UNUSED, "used": USED}
    assert only_call(utrace, "half", program)[0]["args"] == {
        "span": {"start": START, "length": LENGTH}}


@pytest.mark.parametrize("build", [
    lambda programs: programs.build("passing.c", compiler="clang"),
    lambda programs: in_halves(programs, "-DRELAY", as_library=True),
    lambda programs: in_halves(programs, "-flto", "-fuse-ld=lld", "-rdynamic"),
], ids=["one file", "through the PLT", "LTO"])
def test_a_caller_that_saw_the_body_is_not_trusted_to(build, programs, utrace):
    call, _ = only_call(utrace, "ignores", build(programs))
    assert (call["args"], call["unavailable"]) == ({"used": USED}, {"unused": "optimised out"})


def test_any_caller_of_a_weak_function_passes_everything(programs, utrace):
    call, _ = only_call(utrace, "replaceable", programs.build("passing.c", compiler="clang"))
    assert call["args"] == {"unused": UNUSED, "used": USED}


def test_what_the_code_reads_is_passed_though_it_has_no_location(programs, utrace):
    call, _ = only_call(utrace, "choose", programs.build("passing.c", compiler="clang"))
    assert call["args"] == {"is_second": True, "pair": {"low": START, "high": LENGTH}}


def test_the_unused_half_of_a_struct_is_not_read(programs, utrace):
    call, _ = only_call(utrace, "half", programs.build("passing.c", compiler="clang"))
    assert call["args"]["span"]["length"] == LENGTH
    assert call["unavailable"] == {"span.start": "optimised out"}


@pytest.mark.x86_64
def test_an_empty_piece_of_a_location_is_not_read(programs, utrace):
    call, _ = only_call(utrace, "half", programs.build("absent_piece.S"))
    assert call["args"]["span"]["length"] == 95
    assert call["unavailable"] == {"span.start": "optimised out"}


@pytest.mark.x86_64
def test_the_constant_of_some_member_is_not_taken_for_the_first(programs, utrace):
    call, _ = only_call(utrace, "fixed", programs.build("absent_piece.S"))
    assert (call["args"], call["unavailable"]["span"]) == ({}, "optimised out")


def test_a_parameter_is_not_shown_with_the_constant_of_another(programs, utrace):
    program = programs.build("unpassed.cpp", compiler="clang++")
    call, _ = only_call(utrace, "overwrites", program)
    assert call["args"] == {"third": 17}
    assert call["unavailable"] == dict.fromkeys(["first", "second"], "its place is not known")


def test_parameters_that_are_swapped_at_once_are_not_shown_swapped(programs, utrace):
    call, _ = only_call(utrace, "swaps", programs.build("passing.c", compiler="clang"))
    assert call["unavailable"] == dict.fromkeys(["first", "second"], "its place is not known")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_transparent_union_is_its_pointer(level, programs, utrace):
    call, printed = only_call(utrace, "family", programs.build("passing.c", flags=[level]))
    assert call["args"] == {"before": NUMBER, "address": printed[0], "after": -NUMBER}
    assert call["ret"] == int(printed[1])


def test_so_is_the_address_in_the_c_librarys_debug_information(programs, utrace, workdir):
    program = programs.build("passing.c")
    libc = programs.copy(tool("gcc", "-print-file-name=libc.so.6").strip())
    call, printed = only_call(utrace, f"connect@{libc}", program,
                              env={"LD_LIBRARY_PATH": str(workdir)})
    assert call["args"] == {"fd": -1, "addr": printed[0], "len": 16}


@pytest.mark.x86_64
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("number", [NUMBER, 2000])
def test_a_function_with_a_section_for_each_block_has_arguments(number, level, programs, utrace):
    program = programs.build("passing.c", compiler="clang",
                             flags=[level, "-fbasic-block-sections=all", "-ffunction-sections"])
    call, printed = only_call(utrace, "branches", program, number)
    assert (call["args"], call["ret"]) == ({"count": number, "unit": str(program)}, int(printed[2]))


@pytest.mark.x86_64
@pytest.mark.parametrize("version", [4, 5])
def test_a_function_that_bolt_has_split_has_arguments(version, programs, utrace, workdir):
    original = programs.build("passing.c", flags=[
        f"-gdwarf-{version}", "-fno-reorder-blocks-and-partition", "-Wl,--emit-relocs"])
    profile, program = workdir / "profile", workdir / "bolted"
    profile.write_text("no_lbr\n1 branches 0 100\n")
    # Debian 12 has it only with a version in its name.
    bolt = shutil.which("llvm-bolt") or max(Path("/usr/bin").glob("llvm-bolt-[0-9]*"))
    tool(bolt, original, f"-data={profile}", "-split-functions", "-split-strategy=all",
         "-update-debug-sections", "-o", program)
    assert "branches.cold" in tool("nm", program)

    trace = utrace(JSON, "branches", "note", "--", program, NUMBER).trace
    assert [call["args"] for call in trace.calls] == [{"count": NUMBER, "unit": str(program)}]
    assert [point["args"] for point in trace.of_type("point")] == [{"number": NUMBER}]
