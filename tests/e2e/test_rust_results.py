# SPDX-License-Identifier: GPL-2.0-or-later
"""Rust's results that are not scalars, in each of the places that they may have."""

import re

import pytest

from harness.builds import IS_ARM64
from harness.runs import ENGINE, JSON
from harness.traces import leaves_joined

NOT_READ = "not read, so perhaps not stored"

every_level = pytest.mark.parametrize("level", [0, 3])


def build(programs, level, name=None):
    return programs.build("results.rs", flags=[f"-Copt-level={level}", "--edition=2021"], name=name)


def shown_results(path):
    """As {:?} has them."""
    return [re.sub(r"\{x=(\d+), y=(\d+)\}", r" { x: \1, y: \2 }", line.rsplit(" = ")[-1])
            for line in leaves_joined(path.read_text()).splitlines()]


@every_level
def test_results_in_registers_read_as_the_program_prints_them(level, programs, utrace, workdir):
    run = utrace("results::parse", "results::half", "results::odd", "-o", workdir / "trace",
                 "--", build(programs, level))
    printed = [line for index, line in enumerate(run.stdout.splitlines()[:12]) if index % 4 != 3]
    assert shown_results(workdir / "trace") == printed
    assert 'results::parse(s="12") = Ok(12)\n' in leaves_joined((workdir / "trace").read_text())


@pytest.mark.x86_64
@every_level
def test_a_result_in_memory_is_read_and_shifts_no_argument(level, programs, utrace, workdir):
    run = utrace("results::turn", "-o", workdir / "trace", "--", build(programs, level))
    assert shown_results(workdir / "trace") == run.stdout.splitlines()[3:12:4]
    assert re.findall(r"by=(\w+)", (workdir / "trace").read_text()) == ["8", "0", "7"]


@every_level
def test_an_address_that_is_not_returned_needs_the_jump_engine(level, programs, utrace):
    # -j could not be added to a choice of ring.
    run = utrace(JSON, "--ring=auto", "results::label", "--", build(programs, level))
    results = [call.record.get("ret") or call["unavailable"]["ret"] for call in run.trace.calls]
    hint = "uprobes cannot read a result whose address is not returned; -j can"
    if IS_ARM64:
        assert results == 2 * ["in memory whose address is not returned"]
    elif level and ENGINE != "jump":
        assert results == 2 * ["its address is not kept until the return"]
        assert hint in run.messages
    else:
        assert results == [{"Some": "42"}, "None"] and hint not in run.messages


def test_one_half_of_a_pair_is_not_taken_for_the_other(programs, utrace):
    [call] = utrace(JSON, "results::both", "--", build(programs, 3)).trace.calls
    assert call["args"] == {"n": 10} and "ret" not in call.record and call["unavailable"]["ret"]


@every_level
def test_a_bool_is_one_bit_and_a_masked_number_is_not(level, programs, utrace):
    calls = utrace(JSON, "results::parity", "--", build(programs, level)).trace.calls
    assert [call["args"]["is_wanted"] for call in calls] == [True, False]
    assert [call["args"].get("n") for call in calls] in ([5, 6], [None, None])


@every_level
def test_a_condition_tests_a_results_variant(level, programs, utrace):
    run = utrace(JSON, "results::parse", "--if", "ret == Err", "--", build(programs, level))
    assert [(call["args"], call["ret"]) for call in run.trace.calls] == [
        ({"s": "twelve"}, {"Err": len("twelve")})]


def test_what_is_overwritten_unread_is_not_shown_in_optimised_code(programs, utrace):
    [plain], [optimised] = (
        utrace(JSON, "--pretty", "results::replace", "--",
               build(programs, level, f"at{level}")).trace.calls for level in (0, 3))
    assert plain["args"] == {"words": [1, 2, 3, 4], "out": [5, 6, 7, 8], "n": 10}
    assert (optimised["args"].get("words") or optimised["unavailable"]["words"]) in (
        [1, 2, 3, 4], NOT_READ)
    assert optimised["unavailable"]["out"] == NOT_READ


def test_the_target_of_a_reference_that_is_only_compared_is_not_shown(programs, utrace):
    calls = utrace(JSON, "--pretty", "results::is_given", "--", build(programs, 3)).trace.calls
    assert [call.record.get("unavailable") for call in calls] == [{"limit.Some": NOT_READ}, None]


@every_level
def test_an_assignment_that_left_no_store_leaves_no_wrong_value(level, programs, utrace):
    [call] = utrace(JSON, "--pretty", "discard", "--", build(programs, level)).trace.calls
    words = call["args"].get("words", 4 * [None])
    assert all(word in (passed, None) for word, passed in zip(words, [1, 2, 3, 4]))
    assert call["args"].get("boxed", 5) == 5 and call["ret"] == 20
    assert level or "unavailable" not in call.record


@every_level
def test_a_parameter_does_not_take_the_value_that_is_assigned_to_it(level, programs, utrace):
    [call] = utrace(JSON, "copy", "--own", "--", build(programs, level)).trace.calls
    assert (call["args"].get("from", 1), call["args"].get("to", 2), call["ret"]) == (1, 2, 1)


@pytest.mark.x86_64
@every_level
def test_microsofts_convention_is_not_taken_for_rusts(level, programs, utrace):
    [call] = utrace(JSON, "results::foreign", "--", build(programs, level)).trace.calls
    passed = {"a": {"Some": 1}, "b": 20, "c": {"Some": 3}, "d": {"Some": 4}}
    whole = {name: value for name, value in call["args"].items()
             if not any(path.startswith(name) for path in call["unavailable"])}
    assert "b" in whole and whole == {name: passed[name] for name in whole}
    assert "ret" not in call.record
