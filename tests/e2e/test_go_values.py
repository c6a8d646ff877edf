# SPDX-License-Identifier: GPL-2.0-or-later
"""Go's locals, results and types, against what the program prints: see described.go."""

import json

import pytest

from harness.programs import SOURCES
from harness.runs import JSON

UNOPTIMISED = ["-gcflags=-N -l"]
TEXT = (SOURCES / "described.go").read_text()
IN_THE_LOOP = "described.go:%d" % (TEXT[:TEXT.index("// in the loop")].count("\n") + 1)


@pytest.fixture
def traced(programs, utrace, workdir):
    """Gives the trace, and what the program printed."""
    def run(order, *patterns, flags=()):
        program = programs.build("described.go", flags=flags)
        run = utrace(JSON, "-o", workdir / "trace", *patterns, "--", program, order)
        return run.trace, list(filter(None, map(json.loads, run.stdout.splitlines())))
    return run


def test_a_line_shows_the_locals_on_the_stack_and_the_heap(traced):
    trace, printed = traced("measure", IN_THE_LOOP, flags=UNOPTIMISED)
    assert len(printed) == 2
    assert [{name: point["args"][name] for name in printed[0]}
            for point in trace.of_type("point")] == printed


def test_a_line_in_optimised_code_shows_the_locals_that_were_spilled(traced):
    trace, printed = traced("measure", IN_THE_LOOP)
    assert len(printed) == 2
    for point, truth in zip(trace.of_type("point"), printed, strict=True):
        shown = {name: value for name, value in point["args"].items() if name in truth}
        assert shown == {name: truth[name] for name in shown}
        assert {"scale", "onHeap"} <= shown.keys()
        assert point["args"].get("arg2") in (None, 99)


def test_a_function_with_defer_has_each_result_once(traced):
    trace, [results] = traced("divide", "main.divide")
    assert [call["ret"] for call in trace.calls] == [results]


def test_a_string_is_text_in_a_generic_function(traced):
    trace, [truth] = traced("larger", "main.larger*")
    [call] = trace.calls
    assert (call["args"]["a"], call["args"]["b"], call["ret"]) == ("pear", "larger", truth["ret"])


def test_a_struct_may_hold_a_slice_of_itself(traced):
    trace, [truth] = traced("tree", "main.weigh")
    assert [call["args"] for call in trace.calls] == [truth]


def test_a_slice_may_hold_structs_that_hold_such_slices(traced):
    trace, [truth] = traced("tree", "main.count")
    assert [call["args"] for call in trace.calls] == [{"forest": truth["tree"]["Twigs"]}]
