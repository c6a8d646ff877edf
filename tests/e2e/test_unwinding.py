# SPDX-License-Identifier: GPL-2.0-or-later
"""Frames that are left sideways end truthfully, and the program never notices."""

from collections import Counter, defaultdict

import pytest

from harness.builds import CXX, every_build
from harness.runs import JSON

FUNCTIONS = ["outer", "inner", "after", "in_handler"]

# How outer and inner end, and what the handler's calls come to.
WAYS = {
    "longjmp": "unwound", "signal": "return", "signal-longjmp": "unwound", "vfork": "return",
    "fork": "return", "exec": "unwound", "exit": "unwound", "cancel": "unwound",
    "linger": "unseen",
}


def by_way(run):
    """Splits the calls of one process after another by the way that each was told."""
    pids = dict(run.findall(r"^way (\S+) (\d+)$"))
    calls = defaultdict(list)
    for call in run.trace.calls:
        calls[call.pid].append(call)
    return {way: calls[int(pid)] for way, pid in pids.items()}


@every_build
def test_every_way_out_gives_a_balanced_and_truthful_tree(utrace, programs, compiler, flags):
    program = programs.build("sideways.c", compiler=compiler, flags=flags)
    run = utrace(JSON, *FUNCTIONS, "--", program, *WAYS)
    assert run.trace.counts() == run.tally(*FUNCTIONS)
    for way, calls in by_way(run).items():
        ends = {(call.func, call.end) for call in calls}
        handler = {("in_handler", WAYS[way])} if way.startswith("signal") else set()
        assert ends == {("outer", WAYS[way]), ("inner", WAYS[way]), ("after", "return"),
                        *handler}, way
        assert all(call.depth == 0 for call in calls if call.func == "outer"), way
        assert all(call.parent.func == "inner" for call in calls if call.func == "in_handler")
        assert all(("dur" in call.record) == (call.end != "unseen") for call in calls)
    assert set(by_way(run)) == set(WAYS)


def test_setjmp_and_vfork_themselves_can_be_traced(utrace, programs):
    program = programs.build("sideways.c", flags=["-static"])
    run = utrace(JSON, "outer", "after", "*setjmp", "vfork", "--", program, "longjmp", "vfork")
    assert run.findall("^after .*") == ["after 7"] * 2
    assert run.trace.ends("outer") == {"unwound": 3, "return": 3}
    assert run.trace.ends("vfork") == {"return": 3}
    assert all(call["ret"] > 0 for call in run.trace.calls_of("vfork"))
    assert {(call.end, call["ret"]) for call in run.trace.calls_of("__sigsetjmp")} == {
        ("return", 0)}


@every_build
def test_an_exception_closes_the_frames_it_crosses(utrace, spawn, programs, compiler, flags):
    program = programs.build("throws.cpp", compiler=CXX[compiler], flags=flags)
    untraced = spawn(program).finish(None)
    run = utrace(JSON, "-o", program.with_name("trace"), "*", "--", program,
                 status=untraced.status)
    tally, trace = run.tally(), run.trace
    assert run.stdout == untraced.stdout
    assert trace.ends("calc::attempt") == {"return": tally["calc::attempt"]}
    assert trace.ends("calc::evaluate") == {
        "unwound": tally["caught"], "return": tally["calc::evaluate"] - tally["caught"]}
    assert trace.ends("calc::divide")["unwound"] == tally["thrown"]
    assert trace.callers("calc::Guard::~Guard") == {"calc::evaluate": tally["calc::evaluate"]}


@pytest.mark.parametrize("level", ["0", "2"])
def test_a_rust_panic_closes_the_frames_it_crosses(utrace, programs, level):
    program = programs.build("panics.rs", flags=[f"-Copt-level={level}"])
    run = utrace(JSON, "panics::outer", "panics::inner", "--", program)
    expected = [{"returned": "return", "panicked": "unwound"}[outcome]
                for outcome in run.findall("^(?:returned|panicked)$")]
    assert Counter(expected) == {"return": 3, "unwound": 3}
    for function in "panics::outer", "panics::inner":
        assert [call.end for call in run.trace.calls_of(function)] == expected


@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-fno-plt"], ["-static"]], ids=lambda f: f[-1])
def test_dead_frames_adopt_no_later_call(utrace, programs, flags):
    run = utrace(JSON, "request", "thrower", "later", "--",
                 programs.build("catches.cpp", flags=flags))
    assert [(call.func, call.depth, call.end) for call in run.trace.calls] == [
        ("request", 0, "unwound"), ("thrower", 1, "unwound"), ("later", 0, "return")] * 2


def check_fibers(trace, tally):
    assert trace.counts() == tally
    assert {call.end for call in trace.calls} == {"return"}
    assert set(trace.callers("work")) == set(trace.callers("resume")) == {None}
    for work in trace.calls_of("work"):
        assert [call["ret"] for call in work.children] == [
            work["ret"] * 100 + step for step in range(4)]


@every_build
def test_each_return_in_a_fiber_is_paired_with_its_own_entry(utrace, programs, compiler, flags):
    program = programs.build("fibers.c", compiler=compiler, flags=flags)
    run = utrace(JSON, "work", "pause_in", "resume", "--", program,
                 "heap" if "-O0" in flags else "stack")
    check_fibers(run.trace, run.tally())


@pytest.mark.attaches
def test_fibers_from_before_the_attach_are_told_apart(utrace, spawn, programs):
    target = spawn.ready(programs.build("fibers.c"), "wait")
    run = utrace.attach(target, JSON, "work", "pause_in", "resume")
    target.finish()
    check_fibers(run.wait().trace, target.tally())
