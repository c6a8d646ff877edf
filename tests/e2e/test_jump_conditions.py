# SPDX-License-Identifier: GPL-2.0-or-later
"""Conditions on numbers are tested in the stubs, and give what the reader would have."""

import operator
from collections import defaultdict

import pytest

from harness.runs import JSON

pytestmark = pytest.mark.jump

OPERATORS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
             ">": operator.gt, ">=": operator.ge, "&": operator.and_}
THERE, NULL, UNREADABLE, CUT, HEADLESS = range(5)


def left_to_the_reader(condition):
    """No stub can test the process's id, and so none can test this."""
    return f"({condition}) || pid == 0"


def value_of(name, number, parcel):
    """What the fixture passed, or None if it is unavailable. The name ends in the type."""
    kind = name.rpartition(">")[2]
    bits = int(kind[1:])
    # Neighbouring members are read as one word, so the s32 of a headless parcel is not.
    readable = {THERE: True, CUT: bits <= 16 and "inner" not in name, HEADLESS: "inner" in name}
    if "->" in name and not readable.get(parcel):
        return None
    number %= 1 << bits
    return number - (number >> bits - 1 << bits if kind[0] == "s" else 0)


def holds(comparison, number, parcel):
    left, sign, right = comparison.removeprefix("!").strip("()").split()
    operands = [value_of(side, number, parcel) if side[0].isalpha() else int(side, 0)
                for side in (left, right)]
    return None not in operands and bool(OPERATORS[sign](*operands)) != comparison.startswith("!")


@pytest.mark.parametrize("condition", [
    "s8 < 0", "s8 >= -127 && s8 <= 126", "s8 < -128 || s8 > 127 || u16 == 65535",
    "u16 > 32767 && u16 != 32769", "s32 == -1 || s32 > 2147483646", "s32 <= -2147483648",
    "u32 >= 2147483648", "u32 < 0 || u32 > 4294967295 || u32 <= 1", "s64 < -4294967296",
    "u64 > 9223372036854775807", "s32 & 0x8080", "!(u64 & 0x100000001)", "s8 < 300 && u16 & 2",
    "-1 > s32 || 255 <= u32 && u1 == 0", "u1 != 0", "parcel->s8 < -1",
    "parcel->u16 != 0", "parcel->s32 != 1 || s8 == 1",
    "!(parcel->inner->u8 > 127)", "parcel->u8 > 0 && s64 > 0 || u32 == 0 && u16 == 0"])
def test_each_width_and_sign_is_compared_as_the_program_has_it(utrace, programs, condition):
    run = utrace(JSON, "weigh", "--if", condition, "--", programs.build("picky.c"), "numbers")
    made = [tuple(map(int, line)) for line in run.findall(r"^weighed (\d+) (\d+) (\d)$")]
    passing = [serial for serial, *passed in made
               if any(all(holds(comparison, *passed) for comparison in term.split(" && "))
                      for term in condition.split(" || "))]
    assert 0 < len(passing) < len(made)
    assert [call["args"]["serial"] for call in run.trace.calls] == passing
    assert run.trace.ends("weigh") == {"return": len(passing)}


def test_members_that_share_a_read_are_each_there_or_not(utrace, programs):
    names = [f"parcel->{way}{member}" for way in ("", "inner->", "inner->inner->")
             for member in ("u8", "s8", "u16", "s32")]
    run = utrace(JSON, "weigh", *(f"-a{name}" for name in names),
                 *(f"-A{name}" for name in names), "--", programs.build("picky.c"), "numbers")
    made = run.findall(r"^weighed \d+ (\d+) (\d)$")
    assert len(run.trace.calls) == len(made) > 0
    for call, (number, parcel) in zip(run.trace.calls, made):
        expected = [value_of(name, int(number), int(parcel)) for name in names]
        for values in call["args"], call.record.get("after"):
            assert [(values or {}).get(name) for name in names] == expected


def stories(run):
    """The events of each thread or task, without what differs from run to run."""
    events = defaultdict(list)
    for record in run.trace.records[1:-1]:
        args = {name: value for name, value in record["args"].items() if name != "d"}
        events[record.get("task", record["tid"])].append(repr(
            [args, *map(record.get, ("type", "func", "depth", "end", "ret"))]))
    assert sum(map(len, events.values())) > 50
    return sorted(events.values())


def assert_alike(utrace, options, condition, command):
    in_stubs, in_reader = (stories(utrace(JSON, *options, "--if", text, "--", *command))
                           for text in (condition, left_to_the_reader(condition)))
    assert in_stubs == in_reader


@pytest.mark.parametrize("scene", ["plain", "leaps", "threads", "signals", "fibers"])
@pytest.mark.parametrize("condition", ["n == 3", "n > 1 && depth != 2"])
def test_rejected_calls_leave_the_others_paired_as_before(utrace, programs, scene, condition):
    assert_alike(utrace, ["walk", "hop"], condition,
                 [programs.build("picky.c", flags=["-O2"]), scene])


@pytest.mark.parametrize("options", [["walk", "--within", "hop"], ["walk", "hop", "--only=enter"],
                                     ["walk", "hop", "-A", "text"]], ids=" ".join)
def test_other_options_see_the_same_calls(utrace, programs, options):
    assert_alike(utrace, options, "n < 3", [programs.build("picky.c", flags=["-O2"]), "leaps"])


def test_goroutines_that_move_and_panic_are_paired_as_before(utrace, programs):
    assert_alike(utrace, ["main.walk"], "n < 2", [programs.build("picky.go")])


@pytest.mark.parametrize("options", [[], ["--only=enter"]], ids=["returns", "entries"])
def test_rejected_calls_take_no_room_and_read_no_string(utrace, programs, options):
    run = utrace(JSON, *options, "-b", "64K", "descend", "--if", "n == 0", "--",
                 programs.build("picky.c"), "quiet")
    assert [call["args"]["text"] for call in run.trace.calls] == ["first", "first", "last"]
    assert int(run.findall(r"^ring words (\d+)$")[0]) < 300
