# SPDX-License-Identifier: GPL-2.0-or-later
"""Go's results go by their names. The expected values are those in named_results.go."""

import pytest

from harness.runs import FAILED, JSON


@pytest.fixture
def program(programs):
    return programs.build("named_results.go")


def keys(run):
    return [call["args"]["key"] for call in run.trace.calls]


def saved(utrace, program, *options):
    path = program.with_name("trace.json")
    utrace(JSON, "-o", path, *options, "--", program)
    return path


@pytest.mark.parametrize("function, condition, passing", [
    ("get", "err != nil", [2, 4]),
    ("get", "key < n && n < 30", [1]),
    ("check", "err != nil", [3]),
    ("measure", "whole.n == 2 || n == 104", [2, 4]),
    ("spawn", "pid > 0 && total == 1000 && ret.total > 2", [3, 4])])
def test_a_condition_takes_the_name_of_a_result(utrace, program, function, condition, passing):
    assert keys(utrace(JSON, f"main.{function}", "--if", condition, "--", program)) == passing


def test_a_named_result_is_shown_as_at_the_return(utrace, program):
    calls = utrace(JSON, "main.measure", "-an", "-Awhole.width", "--", program).trace.calls
    assert [(call["args"], call["ret"], call["after"]) for call in calls] == [
        ({"key": key}, 100 + key, {"whole.width": 2 * key}) for key in range(1, 5)]


@pytest.mark.parametrize("is_saved", [False, True], ids=["live", "saved"])
def test_it_groups_calls_and_is_added_up(utrace, program, is_saved):
    source = (["-i", saved(utrace, program, "--pretty", "main.measure")] if is_saved
              else ["main.measure", "--", program])
    rows = utrace(JSON, "--by=n", "--total=whole.width", *source).trace.of_type("summary")
    assert {row["by"]["n"]: row["sum"]["whole.width"] for row in rows} == {
        100 + key: 2 * key for key in range(1, 5)}


def test_a_saved_trace_has_the_names_of_results_that_it_tells_from_members(utrace, program):
    path = saved(utrace, program, "--pretty", "main.get", "main.one", "main.measure")
    assert keys(utrace(JSON, "-i", path, "--if", "err != nil")) == [2, 4]
    assert keys(utrace(JSON, "-i", path, "--if", "n == 3 || n == 101")) == [1]
    assert keys(utrace(JSON, "-i", path, "--if", "whole.width == 8")) == [4]


def test_or_else_it_says_what_to_write(utrace, program):
    run = utrace("-i", saved(utrace, program, "main.get"), "--if", "err != nil", status=FAILED)
    assert "the trace has no 'err' (it has ret.err)" in run.stderr


def test_a_saved_argument_is_not_cut_to_the_length_of_a_result(utrace, program):
    path = saved(utrace, program, "--pretty", "main.fill")
    run = utrace("-i", path, "--if", 'buffer:bytes[n] == "old"', status=FAILED)
    assert "it was not saved at the return" in run.stderr
