# SPDX-License-Identifier: GPL-2.0-or-later
"""Recursion and tail calls get their real values, by whichever means returns are seen."""

import re

import pytest

from harness import elf
from harness.builds import IS_ARM64, every_build
from harness.runs import JSON

NAP_NS = 20_000_000


@pytest.fixture
def chains(programs):
    return programs.build("chains.c")


def results(run):
    return {name: int(value) for name, value in run.findall(r"^result (\w+) (-?\d+)$")}


def outermost_results(run):
    return {call.func: call.record.get("ret") for call in run.trace.calls if not call.depth}


@every_build
def test_every_call_is_closed_with_its_value(utrace, programs, compiler, flags):
    program = programs.build("chains.c", compiler=compiler, flags=flags)
    run = utrace(JSON, "/^[a-z]+_[a-z_]+$/", "leaf", "-N", "*_clones", "-N", "frame_dummy", "-N",
                 "call_weak_fn", "--", program)
    tally = run.tally()
    del tally["unfollowable"]
    assert run.trace.counts() == tally
    assert {call.end for call in run.trace.calls} == {"return"}
    assert outermost_results(run) == results(run)
    assert [call["ret"] for call in run.trace.calls_of("sum_to")] == [
        n * (n + 1) // 2 for n in range(1000, -1, -1)]
    assert max(call.depth for call in run.trace.calls_of("is_even")) == 1000
    assert run.trace.calls_of("chain_start")[0]["dur"] >= NAP_NS


def test_a_tail_call_is_followed_into_code_that_is_not_traced(utrace, chains):
    jumpers = ["chain_start", "into_library", "through_pointer", "is_even"]
    run = utrace(JSON, *jumpers, "--", chains)
    assert outermost_results(run) == {name: results(run)[name] for name in jumpers}
    assert set(run.trace.counts()) == set(jumpers)
    for name in "chain_start", "through_pointer":
        assert run.trace.calls_of(name)[0]["dur"] >= NAP_NS


def test_a_jump_that_cannot_be_followed_has_no_value_and_no_duration(utrace, chains):
    [call] = utrace(JSON, "unfollowable", "--", chains).trace.calls
    assert call.end == "tail"
    assert not {"ret", "dur"} & set(call.record)
    assert "dur" in call["unavailable"]


def mechanisms(run):
    return dict(run.findall(r"^utrace: (\w+): returns by (uretprobe|exit sites): .+"))


@pytest.mark.uprobes
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_uretprobe_is_taken_only_where_it_is_proved_safe(utrace, programs, level):
    program = programs.build("chains.c", flags=[level])
    run = utrace("-v", "--dry-run", "[a-z]*", "--", program)
    safe = {name for name, how in mechanisms(run).items() if how == "uretprobe"}
    if IS_ARM64 or "seccomp filter can kill" in run.stderr:
        assert not safe
    else:
        assert safe == {"leaf", "above_leaf"}
    assert len(re.findall("^r:", run.stdout, re.M)) == len(safe)
    forced = utrace("-v", "--dry-run", "--returns=uretprobe", "[a-z]*", "--", program)
    assert set(forced.findall(r"(\w+): returns by uretprobe: nothing can")) == {
        "leaf", "above_leaf"}


@pytest.mark.uprobes
def test_the_trace_is_the_same_with_either_mechanism(utrace, programs):
    program = programs.build("sorter.c")
    traces = {}
    for returns in "sites", "uretprobe", "auto":
        run = utrace(JSON, "-v", f"--returns={returns}", "draw", "compare", "weigh", "consume",
                     "--", program)
        traces[returns] = [(call.func, call.depth, call.end, call["ret"])
                           for call in run.trace.calls]
        assert returns == "auto" or ("uretprobe" in mechanisms(run).values()) == (
            returns == "uretprobe")
    assert traces["sites"] == traces["uretprobe"] == traces["auto"]


@pytest.fixture(params=["gcc", "clang"])
def switches(programs, request):
    return programs.build("switches.c", compiler=request.param, flags=["-fno-PIE", "-no-pie"])


@pytest.mark.x86_64
def test_a_table_of_functions_after_a_switchs_is_left_by_a_tail_call(utrace, switches):
    run = utrace(JSON, "pick", "--", switches)
    assert [call["ret"] for call in run.trace.calls] == list(map(int, run.findall(r"^= (.*)$")))


@pytest.mark.uprobes
@pytest.mark.x86_64
def test_a_constant_is_not_taken_for_a_table_of_offsets(utrace, switches):
    probes = utrace("--dry-run", "-x", switches, "pick").stdout
    _, stranger = elf.functions(switches)["stranger.cold"]
    assert "p:" in probes and f":{stranger:#x} " not in probes


@pytest.mark.uprobes
def test_forcing_an_unsafe_uretprobe_is_warned_of(utrace, chains):
    run = utrace("-q", "--returns=uretprobe", "--dry-run", "sum_to", "--", chains)
    assert "can crash the target" in run.messages[0]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_return_is_seen_between_two_adjacent_calls(utrace, programs, compiler):
    program = programs.build("adjacent_calls.c", compiler=compiler, flags=["-O2"])
    for name, *patterns in ["own_pid", "own_pid"], ["getpid", "--libcalls", "getpid"]:
        run = utrace(JSON, *patterns, "--", program)
        assert [call.record.get("ret") for call in run.trace.calls_of(name)] == [
            int(run.expect(r"^pid (\d+)$"))] * 3
