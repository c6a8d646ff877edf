# SPDX-License-Identifier: GPL-2.0-or-later
"""Floats, which only the jump engine reads. The expected values are those in floats.c."""

from functools import partial

import pytest

from harness.programs import SOURCES
from harness.runs import ENGINE, FAILED, JSON

FLOAT = "in a floating-point register"
HINT = "uprobes cannot read floating-point registers; -j can"
BUILDS = ["gcc -O0", "gcc -O2", "clang -O0", "clang -O2"]


def build_floats(programs, build="gcc -O2"):
    compiler, *flags = build.split()
    return programs.build("floats.c", compiler=compiler,
                          flags=[*flags, "-fno-builtin", "-fno-unroll-loops", "-lm"])


def values_of(trace):
    return [(call.func, call["args"], call["ret"]) for call in trace.calls]


@pytest.mark.jump
@pytest.mark.parametrize("build", BUILDS)
def test_arguments_and_results_are_read(utrace, programs, build):
    run = utrace(JSON, "scale", "flip", "add_sample", "ninth", "relay*", "--",
                 build_floats(programs, build))
    assert values_of(run.trace) == [
        ("scale", {"steps": 1, "base": 0.5, "factor": 0.25}, 1.125),
        ("scale", {"steps": 0, "base": "-inf", "factor": 0.1}, "-inf"),
        ("flip", {"point": {"x": 1.5, "y": -2.5, "weight": 0.125}},
         {"x": -2.5, "y": 1.5, "weight": -0.125}),
        ("add_sample", {"so_far": {"count": 1, "mean": 0.75}, "sample": 0.5},
         {"count": 2, "mean": 1.25}),
        ("ninth", dict(zip("abcdefghi", [1, 2, 3, 4, 5, 6, 7, 8, 9.5])), 45.5),
        ("relay", {"base": 1.25}, 3.5),
        ("scale", {"steps": 1, "base": 1.25, "factor": 2}, 3.5),
        ("relay_by_pointer", {"base": 2.25}, 6.5),
        ("scale", {"steps": 2, "base": 2.25, "factor": 2}, 6.5)]
    assert HINT not in run.messages


@pytest.mark.jump
def test_the_result_of_a_tail_call_to_an_untraced_function_is_read(utrace, programs):
    run = utrace(JSON, "relay*", "--", build_floats(programs))
    assert [call["ret"] for call in run.trace.calls] == [3.5, 6.5]


@pytest.mark.jump
@pytest.mark.parametrize("condition, results", [
    ("base > 2", [6.5]), ("factor == 0.25", [1.125]), ("factor == 0.1", ["-inf"]),
    ("ret > 1.2 && ret < 4", [3.5]),
])
def test_a_condition_takes_them(utrace, programs, condition, results):
    run = utrace(JSON, "scale", "--if", condition, "--", build_floats(programs))
    assert [call["ret"] for call in run.trace.calls] == results


@pytest.mark.jump
@pytest.mark.parametrize("build", BUILDS)
def test_a_line_shows_those_in_registers(utrace, programs, build):
    source = (SOURCES / "floats.c").read_text()
    line = source[:source.index("the line in accumulate")].count("\n") + 1
    run = utrace(JSON, f"floats.c:{line}", "--", build_floats(programs, build))
    assert [(point["args"]["step"], point["args"]["total"])
            for point in run.trace.of_type("point")] == [(0.5, 1), (0.5, 1.5)]


def test_a_static_probe_has_them_where_the_engine_can_read_them(utrace, programs):
    run = utrace(JSON, "usdt:floats:pair", "--", build_floats(programs))
    [point] = run.trace.of_type("point")
    if ENGINE == "jump":
        assert point["args"] == {"arg0": 6.5, "arg1": -0.75}
    else:
        assert point["unavailable"] == {"arg0": FLOAT, "arg1": FLOAT}


@pytest.mark.jump
def test_the_functions_of_libm_have_prototypes(utrace, programs):
    run = utrace(JSON, "--libcalls", "pow", "sqrtf", "--", build_floats(programs))
    assert values_of(run.trace) == [("pow", {"x": 2, "y": 3}, 8), ("sqrtf", {"x": 6.25}, 2.5)]


@pytest.mark.uprobes
def test_on_uprobes_one_message_names_the_engine_that_reads_them(utrace, programs):
    program = build_floats(programs)
    utrace = partial(utrace, "--ring=auto")  # -j could not be added to a choice of ring
    run = utrace(JSON, "scale", "flip", "--", program)
    assert run.messages.count(HINT) == 1
    assert run.trace.calls[0]["unavailable"] == dict.fromkeys(["base", "factor", "ret"], FLOAT)
    assert HINT in utrace("scale", "--if", "base > 1", "--", program, status=FAILED).messages
    assert HINT not in utrace("main", "--", program).messages
    assert HINT not in utrace("scale", "-c", "--", program).messages


@pytest.mark.jump
@pytest.mark.parametrize("build", BUILDS)
def test_a_float_without_a_prototype_is_not_read_from_its_double(utrace, spawn, workdir, build):
    (workdir / "old.c").write_text("""
        __attribute__((noinline)) double add(narrow, wide) float narrow; double wide;
        { return narrow + wide; }
        int main(int argc, char **argv) { return add(argc * 1.5, argc * 2.5) != 4; }""")
    spawn(*build.split(), "-g", "-w", "-std=gnu89", "old.c", "-o", "old").finish()
    [call] = utrace(JSON, "add", "--", "./old").trace.calls
    assert call["args"].get("narrow") is None and "narrow" in call["unavailable"]
    assert (call["args"]["wide"], call["ret"]) == (2.5, 4)
