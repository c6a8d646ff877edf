# SPDX-License-Identifier: GPL-2.0-or-later
"""Source lines, inlined calls and static probes: see lines.c."""

import os
import re

import pytest

from harness.builds import IS_ARM64
from harness.programs import SOURCES
from harness.runs import JSON


def line(comment):
    texts = (SOURCES / "lines.c").read_text().splitlines()
    [number] = [index + 1 for index, text in enumerate(texts) if f"/* {comment} */" in text]
    return f"lines.c:{number}"


def points(trace, func):
    return [point for point in trace.of_type("point") if point["func"] == func]


@pytest.fixture
def lines(programs):
    return programs.build("lines.c")


@pytest.mark.parametrize("build", ["gcc -O0", "gcc -O2", "gcc -O2 -gdwarf-4 -flto", "clang -O0",
                                   "clang -O1"])
def test_lines_and_inlined_calls_are_points_with_their_variables(build, programs, utrace):
    compiler, *flags = build.split()
    program = programs.build("lines.c", compiler=compiler, flags=flags)
    trace = utrace(JSON, "sum_squares", line("in the loop"), "square", "--", program).trace

    in_loop = points(trace, line("in the loop"))
    assert {(point["kind"], point["depth"]) for point in in_loop} == {("line", 1)}
    assert [(point["args"]["i"], point["args"]["sum"]) for point in in_loop] == [
        (0, 0), (1, 0), (2, 1), (3, 5)]
    inlined = points(trace, "square")
    assert [point["kind"] for point in inlined] == ["inline"] * 5
    assert [point["args"] for point in inlined] == [{"side": side} for side in (0, 1, 2, 3, 9)]


def test_a_variable_that_is_optimised_out_hides_no_other(utrace, lines):
    [point] = utrace(JSON, line("after the call"), "--", lines).trace.of_type("point")
    assert (point["args"], point["unavailable"]) == ({"kept": 42}, {"gone": "optimised out"})


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_result_that_the_compiler_dropped_is_not_invented(compiler, programs, utrace):
    program = programs.build("lines.c", compiler=compiler)
    [call] = utrace(JSON, "unheeded", "--", program).trace.calls
    assert (call["args"], call["unavailable"]) == ({"amount": 0}, {"ret": "no caller uses it"})


def test_variables_lines_and_instances_are_listed(utrace, lines):
    place = line("after the call")
    assert utrace("--vars", "forgetful", place, "-x", lines).stdout.splitlines() == [
        "forgetful\tkept\tint", "forgetful\tret\tint",
        f"{place}\tkept\tint", f"{place}\tgone\tint\tunavailable: optimised out"]

    listed = [row.name.rpartition("/")[2]
              for row in utrace("--lines", "sum_squares", "-x", lines).listing]
    assert line("in the loop") in listed and line("no code") not in listed
    assert [row.name for row in utrace("-l", "square", "-x", lines).listing] == [
        "square (inlined)"] * 2


@pytest.mark.parametrize("pattern, message", [
    ("sqaure", r"did you mean square\?"),
    (line("no code"), r"that line has no code; did you mean lines.c:\d+ or lines.c:\d+\?"),
    ("other.c:3", "no debug information names that source file"),
    ("usdt:shop:sail", r"did you mean usdt:shop:sale\?"),
    ("usdt:shop", "usdt:PROVIDER:NAME"),
])
def test_a_miss_says_why(pattern, message, utrace, lines):
    assert re.search(message, utrace.refused("-l", pattern, "-x", lines))


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_static_probe_sets_its_semaphore_and_has_arguments(level, programs, utrace):
    # On arm64, gcc would name the global by a label that is in no symbol table.
    program = programs.build("lines.c", flags=[level, "-g0", "-fno-section-anchors"])
    trace = utrace(JSON, "usdt:shop:*", "-a", "arg1:str", "--if", "arg0 != 0", "--", program).trace
    assert [(point["kind"], point["args"]) for point in points(trace, "usdt:shop:sale")] == [
        ("usdt", {"arg0": number, "arg1": str(program), "arg2": 200, "arg3": -5})
        for number in (-1, 1)]


def test_pythons_static_probes_are_listed_and_fire(programs, utrace):
    python = programs.copy("/usr/bin/python3")
    assert "usdt:python:audit" in {row.name for row in utrace("-l", "usdt:*", "-x", python).listing}

    trace = utrace(JSON, "usdt:python:audit", "-a", "arg0:str", "--if", 'arg0 ~ "mine.*"', "--",
                   python, "-ISc", "import sys; sys.audit('mine.one'); sys.audit('mine.two')").trace
    assert [point["args"]["arg0"] for point in trace.of_type("point")] == ["mine.one", "mine.two"]


def test_split_dwarf_has_the_same_variables_and_is_missed(utrace, spawn, workdir):
    program = workdir / "lines"
    spawn("gcc", "-O2", "-g", "-gsplit-dwarf", "-c", SOURCES / "lines.c",
          "-o", f"{program}.o").finish()
    spawn("gcc", f"{program}.o", "-o", program).finish()
    trace = utrace(JSON, "square", "--", program).trace
    assert [point["args"] for point in points(trace, "square")] == [
        {"side": side} for side in (0, 1, 2, 3, 9)]

    for replace in os.unlink, os.mkfifo:
        replace(workdir / "lines.dwo")
        run = utrace("sum_squares", "forgetful", "--", program)
        assert sum("lines.dwo, which describes" in message for message in run.messages) == 1


def test_copies_in_an_unrolled_loop_are_told_of(programs, utrace):
    program = programs.build("unrolled.c", compiler="clang")
    run = utrace("unrolled.c:13", "note", "--", program)
    places = 5 if IS_ARM64 else 4  # there the page of the address is loaded apart
    for name in "unrolled.c:13", "note":
        assert any(f"{name} has code in {places} places" in message for message in run.messages)
