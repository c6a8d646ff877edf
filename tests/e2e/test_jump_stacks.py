# SPDX-License-Identifier: GPL-2.0-or-later
"""The stacks that stubs copy, and those that they walk once utrace has seen the way."""

import pytest

from harness.libraries import AUTO
from harness.runs import JSON

WIDE = ["reached", "compare", "sized", "wide"]
START = ["main", "_start"]


@pytest.fixture
def routes(programs):
    return programs.build("routes.c")


def own_stacks(run, program):
    """The program's own functions in each stack, and "..." if that is cut."""
    return [[frame["func"] for frame in record["stack"] if frame["object"] == str(program)]
            + ["..."] * record.get("stack_cut", False) for record in run.trace.of_type("enter")]


def take(run, target, *commands, count):
    """Returns once utrace has unwound that many more stacks."""
    before = len(run.findall(r'"type":"enter"'))
    target.tell(*commands)
    run.expect(r'"type":"enter"', before + count)


@pytest.mark.parametrize("compiler, is_attached", [("gcc", False), ("clang", True)])
def test_a_stack_is_the_same_the_second_time(utrace, spawn, programs, compiler, is_attached):
    program = programs.build("routes.c", compiler=compiler)
    if is_attached:
        target = spawn.ready(program)
        run = utrace.attach(target, JSON, AUTO, "-k", "reached")
    else:
        run = target = utrace.start(JSON, AUTO, "-k", "reached", "--", program)
    for _ in range(2):
        take(run, target, "wide", "thread", "child", "raised", "deep", "fiber", count=6)
    target.finish()
    stacks = [(record["stack"], record.get("stack_cut"))
              for record in run.wait().trace.of_type("enter")]
    wide, thread, child, raised, deep, fiber = own_stacks(run, program)[:6]

    assert stacks[:6] == stacks[6:]
    assert (wide, thread) == (WIDE + START, [*WIDE, "in_thread"])
    assert child == [*WIDE, "child", *START]
    assert raised == ["reached", "handler", "raised", *START]
    assert deep == ["reached", *["descend"] * (len(deep) - 2), "..."] and len(deep) > 30
    assert fiber[:len(WIDE)] == WIDE and "main" not in fiber


def test_a_wild_frame_pointer_cuts_the_stack_and_does_no_harm(utrace, routes):
    run = utrace.start(JSON, AUTO, "-k", "reached", "--", routes)
    for _ in range(2):
        take(run, run, "smashed", count=5)
    stacks = own_stacks(run.finish(), routes)
    top = ["reached", "smash", "victim"]

    assert stacks[0] == stacks[5] == [*top, "smash_all_ways"]
    assert stacks[1:5] == stacks[6:] == [[*top, "..."]] * 4


@pytest.mark.x86_64
def test_what_lay_above_a_fibers_stack_is_not_read_once_it_has_gone(utrace, routes):
    run = utrace.start(JSON, AUTO, "-k", "reached", "--", routes)
    for _ in range(2):
        take(run, run, "careless", count=1)
    assert own_stacks(run.finish(), routes)[1] == [*WIDE, "call_on", "..."]


@pytest.mark.jump
def test_under_seccomp_a_known_stack_is_whole_and_a_new_one_is_said_to_be_cut(utrace, routes):
    run = utrace.start(JSON, "-k", "reached", "--", routes)
    take(run, run, "wide", count=1)
    run.tell("confine", "wide", "other")
    before, known, new = own_stacks(run.finish(), routes)

    assert before == known == WIDE + START
    assert (new[:2], new[-1]) == (["reached", "other"], "...")
    assert len(run.findall(r"^utrace: stacks of process \d+ are cut .* seccomp")) == 1


@pytest.mark.jump
@pytest.mark.parametrize("route", ["storm", pytest.param("stepped", marks=pytest.mark.x86_64)])
def test_the_stack_of_a_handler_goes_on_through_the_stub_that_it_interrupted(utrace, routes, route):
    run = utrace.start(JSON, "-k", "reached", "--only=enter", "--if", "n == 1", "--", routes)
    run.tell(route)
    stacks = own_stacks(run.finish(), routes)

    assert [len(stacks)] == [int(count) for count in run.findall(r"^signals (\d+)$")]
    assert {tuple(stack) for stack in stacks} - {("reached", "handler", route, *START)} == {
        ("reached", "handler", "reached", route, *START)}


@pytest.mark.jump
def test_a_stack_is_taken_with_704_bytes_of_stack_left(utrace, programs):
    run = utrace(JSON, "-k", "frugal", "--", programs.build("tight_stack.c"), 704)
    assert [[frame["func"] for frame in record["stack"][:2]]
            for record in run.trace.of_type("enter")] == [
        ["frugal", "call_on"]] * run.tally()["frugal"]


def test_a_library_that_takes_the_place_of_another_is_named_as_itself(utrace, programs, plugins):
    other = programs.copy(plugins[1], "libother.so")
    program = programs.build("swaps.c")
    run = utrace.start(JSON, AUTO, "-k", f"shelf_put@{plugins[1]}", f"shelf_put@{other}", "--",
                       program)
    order = [plugins[1], other] * 2
    for library in order:
        take(run, run, str(library), count=1)
    assert [(record["stack"][1]["func"], record["stack"][1]["object"], record.get("stack_cut"))
            for record in run.finish().trace.of_type("enter")] == [
        ("shelf_open", str(library), None) for library in order]
