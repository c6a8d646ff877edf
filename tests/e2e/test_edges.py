# SPDX-License-Identifier: GPL-2.0-or-later
"""Values at the edge of what can be shown or judged: see edges.c."""

import pytest

from harness.libraries import AUTO
from harness.runs import FAILED, JSON


@pytest.fixture
def edges(programs):
    return programs.build("edges.c")


def test_an_index_is_held_against_the_length_in_go(programs, utrace):
    program = programs.build("texts.go")
    [call] = utrace(JSON, "main.cut", "--no-args", "-a", "numbers[2]", "-a", "numbers[3]",
                    "-a", "text[9]", "--", program).trace.calls
    assert call["args"] == {"numbers[2]": 3}
    assert call["unavailable"] == {"numbers[3]": "past the end", "text[9]": "past the end"}
    assert not utrace(JSON, "main.cut", "--if", "text[9] != 0", "--", program).trace.calls


@pytest.mark.parametrize("condition, expected, is_open", [
    ('path ~ "*.txt"', [1], True),
    ('path !~ "*.bak"', [1], True),
    ('path ~ "aa*" && path !~ "b*.txt" && path != "aa"', [2], False),
])
def test_a_cut_string_passes_only_what_it_settles(condition, expected, is_open, utrace, edges):
    run = utrace(JSON, "named", "--if", condition, "--", edges)
    assert [call["args"]["n"] for call in run.trace.calls] == expected
    assert sum("too short to judge" in message for message in run.messages) == is_open


def test_extreme_numbers_are_not_misread(utrace, edges):
    [call] = utrace(JSON, "extreme", "--no-args", "-a", "reals[0]", "-a", "reals[1]",
                    "-a", "reals[2]", "--if", "u == -1 && u <= -1 && !(u > -1)",
                    "--", edges).trace.calls
    assert call["args"] == {"reals[2]": 1.5}
    assert call["unavailable"] == {"reals[0]": "too large to show",
                                   "reals[1]": "too small to show"}


def test_a_mistyped_enumerator_lists_the_real_ones(utrace, edges):
    run = utrace("extreme", "--if", "mode == STRCT", "--", edges, status=FAILED)
    assert "(enumerators: LAX, STRICT)" in run.messages[0]


@pytest.mark.uprobes
def test_only_calls_that_pass_copy_their_stack(utrace, edges):
    arguments = ["flushing", AUTO, "-k", "--if", "n == 1 || n > 4", "--", edges]
    trace = utrace(JSON, *arguments).trace
    assert [(call["args"]["n"], call["ret"]) for call in trace.calls] == [(1, 2), (5, 10)]
    for record in trace.of_type("enter"):
        assert "main" in [frame["func"] for frame in record["stack"]]
    passing, failing = [line.split("filter: ")[1] for line in
                        utrace("--dry-run", *arguments).stdout.splitlines() if "filter: " in line]
    assert failing == f"!({passing})"


@pytest.mark.parametrize("level, result", [(0, 21), (2, None)])
def test_only_unoptimised_rust_keeps_an_ignored_result(level, result, programs, utrace):
    program = programs.build("ignored.rs", flags=[f"-Copt-level={level}"])
    [call] = utrace(JSON, "ignored::triple", "--", program).trace.calls
    assert call.record.get("ret") == result
