# SPDX-License-Identifier: GPL-2.0-or-later
"""Rust's enums and library types. The program prints what is expected, or has it in its source."""

import json
import subprocess

import pytest

from harness.runs import JSON

every_level = pytest.mark.parametrize("level", ["0", "2"])


def build(programs, level="0"):
    return programs.build("shapes.rs", flags=["--edition=2021", f"-Copt-level={level}"])


def trace_group(utrace, program, group, *options):
    """The run, and for each call the function, the text and the JSON that the program printed."""
    run = utrace(f"shapes::{group}::*", "-N", "*closure*", *options, "--", program, group)
    return run, [line.split("\t") for line in run.stderr.splitlines() if "\t" in line]


@every_level
@pytest.mark.parametrize("group, options", [
    ("enums", []), ("enums", ["--pretty"]), ("library", ["--pretty"]),
], ids=["plain enums", "pretty enums", "library"])
def test_values_are_shown_as_the_source_has_them(group, options, level, programs, utrace, workdir):
    program = build(programs, level)
    saved, printed = trace_group(utrace, program, group, JSON, *options)
    calls = saved.trace.calls
    (workdir / "saved").write_text(saved.stdout)
    replayed = utrace("-i", "saved").trace.calls
    live = trace_group(utrace, program, group, *options)[0].trace.calls

    assert len(calls) == len(printed) > 20
    for call, in_replay, in_text, (name, text, as_json) in zip(calls, replayed, live, printed):
        assert call.func == f"shapes::{name}"
        assert in_replay["args"] == in_text["args"]
        assert (in_text["args"], call["args"]) == (f"v={text}", {"v": json.loads(as_json)})


def test_types_that_dwz_has_moved_are_still_rusts(programs, utrace):
    program = build(programs, "2")
    subprocess.run(["dwz", program], check=True)
    run, printed = trace_group(utrace, program, "library", "--pretty")

    assert [call["args"] for call in run.trace.calls] == [f"v={text}" for _, text, _ in printed]


def test_without_pretty_a_pointer_stays_an_address(programs, utrace):
    run = utrace(JSON, "shapes::library::borrowed", "shapes::library::owners",
                 "shapes::library::duration", "-a", "*v",
                 "--", build(programs), "library")
    some, none = (call["args"] for call in run.trace.calls_of("shapes::library::borrowed"))
    owners = run.trace.calls_of("shapes::library::owners")[0]["args"]["v"]

    assert (some["*v"], none["*v"]) == ({"Some": {"Move": {"x": 3, "y": 4}}}, "None")
    assert some["v"].startswith("0x") and owners["__0"].startswith("0x")
    assert run.trace.calls_of("shapes::library::duration")[0]["args"]["v"]["secs"] == 90


@pytest.mark.parametrize("level, shown", [
    ("0", ["v=Ok(5)", "v=Err(6)"]), ("2", ["v=Ok(<optimised out>)", "v=Err(<optimised out>)"])])
def test_a_field_that_was_not_passed_has_no_value(level, shown, programs, utrace):
    run = utrace("shapes::tag_only", "--", build(programs, level))

    assert [call["args"] for call in run.trace.calls] == shown


def test_what_is_large_is_cut_or_left_as_an_address(programs, utrace):
    run = utrace("shapes::sized", "--pretty", "--", build(programs))
    args = run.trace.calls[0]["args"]

    assert args.startswith("long=[0, 1, 2, 3, 4, 5, 6, 7]...(len=20), map={len=21}, ")
    assert ", large=0x" in args


def test_a_recursive_enum_leaves_room_for_the_next_arguments(programs, utrace):
    call, = utrace("shapes::crowded", "--pretty", "--", build(programs)).trace.calls

    assert call["args"].startswith('a=Name("x"), b=Name("x"), ')
    assert call["args"].endswith('count=4, text="five", last=Some(6)')


@every_level
def test_a_vtable_of_two_types_does_not_name_the_other(level, programs, utrace):
    run = utrace(JSON, "shapes::twins", "--pretty", "--", build(programs, level))
    passed = [("u32", "shapes::Strip<u32>"), ("f32", "shapes::Strip<i32>")]

    assert len(run.trace.calls) == len(passed)
    for call, names in zip(run.trace.calls, passed):
        for shown, name in zip((call["args"]["marked"], call["args"]["shape"]), names):
            assert shown == name or isinstance(shown, dict)
