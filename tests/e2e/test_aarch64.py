# SPDX-License-Identifier: GPL-2.0-or-later
"""What only arm64 has: exclusive sequences, data among code, signed returns and BTI."""

import re

import pytest

from harness.debug_files import tool
from harness.programs import compile_cached
from harness.runs import ENGINE, JSON

pytestmark = pytest.mark.aarch64

GUARDED = ["-DGUARDED", "-shared", "-fPIC", "-nostartfiles", "-mbranch-protection=standard",
           "-Wl,-soname,libguarded.so"]


@pytest.fixture
def awkward(programs):
    return programs.build("aarch64_awkward.c")


@pytest.fixture
def mixed(programs):
    """A program without BTI that is called back by a library with it."""
    library = compile_cached(["aarch64_guarded.c"], None, GUARDED)
    assert "BTI" in tool("readelf", "-n", programs.copy(library, "libguarded.so"))
    return programs.build("aarch64_guarded.c",
                          flags=[f"../../build/fixtures/{library.name}", "-Wl,-rpath,$ORIGIN"])


def test_awkward_code_is_traced_and_computes_what_it_should(utrace, awkward):
    run = utrace(JSON, "odd_*", "-aret", "--", awkward)
    tally = run.tally()
    if ENGINE == "jump":  # it would have to displace the exclusive load that begins it
        assert set(run.skipped) == {"odd_increment"}
        del tally["odd_increment"]
    callers = run.tally("odd_frameless", "odd_signed")
    assert run.trace.counts() == {**tally, "odd_callee": sum(callers.values())}
    assert {call.end for call in run.trace.calls} == {"return"}
    assert run.trace.callers("odd_callee") == callers
    for name, results in [("odd_frameless", [1, 3, 5, 7, 9]), ("odd_signed", [0, 2, 4, 6, 8]),
                          ("odd_detour", [1, 2, 3, 4, 5])]:
        assert [int(str(call["ret"]), 0) for call in run.trace.calls_of(name)] == results


def test_nothing_between_an_exclusive_load_and_its_store_is_probed(utrace, awkward):
    points = [f"odd_swap+{4 * i:#x}" for i in range(11)]
    run = utrace(JSON, *points, "--", awkward)
    # A jump's hit can come just before the load, in the stubs of the branches that lead there.
    load = (6,) if ENGINE == "jump" else ()
    assert set(run.skipped) == {points[i] for i in (2, 6, 7, 8) if i not in load}
    assert all(re.search("exclusive|undisturbed", reason) for reason in run.skipped.values())
    assert [point["func"] for point in run.trace.of_type("point")] == [
        points[i] for i in (0, 1, *load, 3, 4, 5)] * run.tally()["odd_swap"]


@pytest.mark.parametrize("data", ["odd_literal+28", "odd_table+36"])
def test_data_among_the_instructions_is_not_probed(utrace, awkward, data):
    assert "boundary" in utrace.refused(data, "--", awkward)


def test_a_caller_with_bti_survives_the_probes_of_a_callee_without(utrace, mixed):
    run = utrace(JSON, "bare_*", "--", mixed)
    assert set(run.skipped) <= {"bare_return", "bare_merge", "bare_switch"}
    assert all("BTI" in reason for reason in run.skipped.values())
    assert run.trace.counts() == {
        name: count for name, count in run.tally().items() if name not in run.skipped}
    assert {call.end for call in run.trace.calls} == {"return"}


@pytest.mark.parametrize("returns", ["sites", pytest.param("uretprobe", marks=pytest.mark.uprobes)])
def test_code_with_bti_and_signed_returns_is_traced(utrace, mixed, returns):
    run = utrace(JSON, f"--returns={returns}", "guarded_*@libguarded", "--", mixed)
    assert run.trace.callers("guarded_inner") == {"guarded_call": 10}
    assert [call["ret"] for call in run.trace.calls_of("guarded_call")] == [
        call["args"]["value"] for call in run.trace.calls_of("guarded_inner")]


@pytest.mark.uprobes
def test_a_stack_is_unwound_through_signed_return_addresses(utrace, mixed):
    run = utrace(JSON, "--ring=perf", "-k", "bare_plain", "--", mixed)
    for entry in run.trace.of_type("enter"):
        names = [frame.get("func") for frame in entry["stack"]]
        assert names[:4] == ["bare_plain", "guarded_inner", "guarded_call", "main"]
        assert names[-1] == "_start"
    assert run.trace.counts() == run.tally("bare_plain")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_return_that_checks_a_signature_is_seen_from_before(utrace, programs, compiler):
    program = programs.build("chains.c", compiler=compiler,
                             flags=["-O0", "-march=armv8.3-a", "-mbranch-protection=pac-ret"])
    assert "retaa" in tool("objdump", "--disassemble=sum_to", program)
    run = utrace(JSON, "sum_to", "--", program)
    assert [call["ret"] for call in run.trace.calls] == [
        n * (n + 1) // 2 for n in range(1000, -1, -1)]
