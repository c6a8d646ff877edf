# SPDX-License-Identifier: GPL-2.0-or-later
"""Each entry is paired with its own way out, and no probe changes what the program computes."""

import pytest

from harness.builds import PROTECTED
from harness.runs import JSON


@pytest.fixture
def exits(programs):
    return programs.build("exits.c")


def test_calls_nest_as_they_were_made(utrace, tree):
    run = utrace(JSON, "main", "branch_*", "leaf", "--", tree)
    tally = run.tally()
    assert run.trace.callers("main") == {None: 1}
    assert run.trace.callers("branch_left") == {"main": tally["branch_left"]}
    assert run.trace.callers("leaf") == {
        "branch_left": tally["branch_left"], "branch_right": 2 * tally["branch_right"]}


def test_a_recursion_deeper_than_the_kernels_return_probes_is_closed(utrace, tree):
    run = utrace(JSON, "descend", "--", tree)
    levels = run.tally()["descend"]
    assert levels > 64
    assert [(call.depth, call.end) for call in run.trace.calls] == [
        (depth, "return") for depth in range(levels)]


@pytest.mark.parametrize("function", ["only_ret", "two_rets"])
def test_every_ret_ends_the_call(utrace, exits, function):
    run = utrace(JSON, function, "--", exits)
    assert run.trace.ends(function) == {"return": run.tally()[function]}


@pytest.mark.parametrize("flags", [["-pie"], ["-fno-PIE", "-no-pie"], ["-O0"], [PROTECTED]],
                         ids=lambda flags: flags[-1])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_jump_table_is_not_an_exit(utrace, programs, compiler, flags):
    exits = programs.build("exits.c", compiler=compiler, flags=flags)
    run = utrace(JSON, "dispatch", "in_case", "--", exits)
    assert run.trace.ends("dispatch") == {"return": run.tally()["dispatch"]}
    assert run.trace.callers("in_case") == {"dispatch": run.tally()["in_case"]}


@pytest.mark.parametrize("callee", [[], ["landing"]], ids=["alone", "with the callee"])
def test_a_tail_jump_is_an_exit(utrace, exits, callee):
    jumpers = ["tail_direct", "tail_conditional", "tail_indirect"]
    run = utrace(JSON, "main", *jumpers, *callee, "--", exits)
    assert run.trace.counts() == {"main": 1, **run.tally(*jumpers, *callee)}
    for function in jumpers:
        assert set(run.trace.ends(function)) <= {"return", "tail"}
        assert set(run.trace.callers(function)) == {"main"}


def test_a_conditional_tail_jump_that_is_not_taken_is_not_an_exit(utrace, exits):
    run = utrace(JSON, "tail_conditional", "--", exits)
    not_taken = run.trace.calls[::2]
    assert [call.end for call in not_taken] == ["return"] * (run.tally()["tail_conditional"] // 2)


def test_a_loop_back_to_the_first_instruction_is_not_another_call(utrace, exits):
    run = utrace(JSON, "loops_to_entry", "--", exits)
    assert run.trace.ends("loops_to_entry") == {"return": run.tally()["loops_to_entry"]}


def test_probing_every_exit_leaves_the_result_alone(utrace, spawn, exits):
    untraced = spawn(exits).finish()
    assert utrace("--", exits).expect("^sum .*") == untraced.expect("^sum .*")


def test_the_entry_point_is_a_call_that_never_returns(utrace, programs):
    run = utrace(JSON, "_start", "--", programs.build("inherit.c"), "first")
    assert run.trace.ends("_start") == {"unseen": 1}
    # A return probe there would have overwritten argc.
    assert run.findall("^argument (.*)")[1:] == ["first"]


def test_calls_open_when_the_process_exits_end_unseen(utrace, puppet):
    run = utrace(JSON, "main", "do_exit", "tick", "--", puppet, "tick 1", "exit 0")
    assert [(call.func, call.end) for call in run.trace.calls] == [
        ("main", "unseen"), ("tick", "return"), ("do_exit", "unseen")]


def test_an_exception_passes_through_traced_functions(utrace, programs):
    run = utrace(JSON, "app::validate", "app::refuse", "--", programs.build("classes.cpp"))
    tally = run.tally()
    assert run.trace.counts() == run.tally("app::validate", "app::refuse")
    assert run.trace.ends("app::validate")["return"] == tally["app::validate"] - tally["caught"]
    assert set(run.trace.callers("app::validate")) == {None}


@pytest.mark.x86_64
@pytest.mark.parametrize("only", [[], ["--only=enter"]], ids=["calls", "entries"])
def test_an_awkward_first_instruction_is_traced_safely_or_named(utrace, programs, only):
    run = utrace(JSON, *only, "begins_*", "--", programs.build("awkward.c"))
    assert not {"begins_plainly", "begins_plainly_too"} & set(run.skipped)
    assert run.trace.counts() == {
        name: count for name, count in run.tally().items() if name not in run.skipped}
