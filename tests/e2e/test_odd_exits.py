# SPDX-License-Identifier: GPL-2.0-or-later
"""Hand-written, hardened and scattered code leaves in odd ways, and none of them is unwinding."""

import pytest

from harness.runs import JSON

pytestmark = pytest.mark.x86_64


def given(run, prefix="="):
    return [(name, int(value)) for name, value in run.findall(rf"^{prefix} (\w+) (-?\d+)$")]


def outermost(run):
    return [(call.func, call["ret"] if call.end == "return" else call.end)
            for call in run.trace.calls if not call.depth]


@pytest.mark.parametrize("inner", [[], ["takes_pushed", "doubled"]], ids=["alone", "with targets"])
def test_an_exit_with_a_changed_stack_gives_a_result_or_is_a_tail_call(utrace, programs, inner):
    run = utrace(JSON, "pushes_*", "pops_*", "swaps_*", *inner, "--",
                 programs.build("unbalanced.c"))
    *followed, swapped, through_pointer = outermost(run)[:7]
    assert followed == given(run)
    assert swapped == ("swaps_its_return", "tail")
    assert through_pointer == ("pushes_and_jumps", "tail")
    assert "unwound" not in {call.end for call in run.trace.calls}


@pytest.mark.parametrize("compiler, flags", [
    ("clang", "-mlvi-hardening"),
    ("clang", "-mlvi-cfi -O0"),
    ("clang", "-mretpoline"),
    ("gcc", "-mindirect-branch=thunk -mfunction-return=thunk"),
    ("gcc", "-mindirect-branch=thunk-inline -mfunction-return=thunk-inline")])
def test_hardened_returns_and_jumps_have_their_values(utrace, programs, compiler, flags):
    program = programs.build("chains.c", compiler=compiler,
                             flags=["-fcf-protection=none", *flags.split()])
    run = utrace(JSON, "sum_to", "is_*", "chain_*", "into_library", "through_pointer", "*leaf",
                 "knows_*", "--", program)
    assert outermost(run) == given(run, "result")
    assert {call.end for call in run.trace.calls} == {"return"}


@pytest.mark.parametrize("flags", ["-O2", "-O0", "-fuse-ld=lld -Wl,--optimize-bb-jumps"])
def test_every_exit_of_a_function_in_basic_block_sections_is_found(utrace, programs, flags):
    program = programs.build("split.cpp", compiler="clang++", flags=[
        "-fbasic-block-sections=all", "-ffunction-sections", *flags.split()])
    run = utrace(JSON, "catcher", "seldom", "frameless", "--", program)
    assert outermost(run) == given(run)
