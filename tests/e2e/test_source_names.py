# SPDX-License-Identifier: GPL-2.0-or-later
"""The name in the source finds a function, whatever the compiler has called its symbol."""

import re
from collections import Counter

import pytest

from harness.runs import JSON

every_mangling = pytest.mark.parametrize(
    "mangling", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])


def last_names(names):
    return Counter(re.search(r"(\w+)(::<.*>)?$", name)[1] for name in names)


@every_mangling
def test_a_rust_crate_includes_its_methods(utrace, programs, workdir, mangling):
    saved = workdir / "saved"
    run = utrace(JSON, "-o", saved, "methods::*", "--",
                 programs.build("methods.rs", flags=mangling))
    names = [call.func for call in run.trace.calls]
    assert last_names(names) == Counter(run.findall(r"^ran (\w+)$"))
    assert "<methods::Jar as core::clone::Clone>::clone" in names
    assert "<&methods::Jar as methods::part::cold::Chill>::chill" in names
    replay = utrace(JSON, "-i", saved, "methods::*", "-N", "core::*", "-N", "methods::Jar::open")
    assert [call.func for call in replay.trace.calls] == [
        name for name in names if not name.endswith("::open")]


@every_mangling
def test_a_rust_method_is_found_by_its_plain_path(utrace, programs, mangling):
    program = programs.build("methods.rs", flags=mangling)
    for path in ("Jar::open", "Jar::grams", "Jar::clone", "Jar::seal", "Jar::chill", "Pour::pour",
                 "Weigh::kilos", "pass"):
        listing = utrace("-l", f"methods::{path}", "-x", program).listing
        assert last_names(row.name for row in listing) == {path.split("::")[-1]: 1}


@every_mangling
@pytest.mark.parametrize("flags", [[], ["-O"], ["-O", "-Clto"]], ids=str)
def test_a_caught_rust_panic_adopts_no_deeper_call(utrace, programs, mangling, flags):
    run = utrace(JSON, "recovers::attempt", "recovers::fail", "recovers::later", "--",
                 programs.build("recovers.rs", flags=[*mangling, *flags]))
    assert [(call.func, call.depth, call.end) for call in run.trace.calls] == [
        ("recovers::attempt", 0, "unwound"), ("recovers::fail", 1, "unwound"),
        ("recovers::later", 0, "return")] * 2


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_nested_function_is_found_without_its_number(utrace, programs, level):
    run = utrace(JSON, "nested", "--", programs.build("renamed.c", flags=[level]))
    assert run.trace.counts() == run.tally("nested")
    assert [(call["args"], call["ret"]) for call in run.trace.calls] == [
        ({"number": 10}, 11), ({"number": 20}, 21)]


@pytest.mark.parametrize("flags", [
    ["-flto"], ["-flto=thin"], ["-flto", "-fno-sanitize-cfi-canonical-jump-tables"]], ids=str)
def test_the_body_behind_a_cfi_stub_is_traced_once(utrace, programs, flags):
    program = programs.build("renamed.c", compiler="clang", flags=[
        *flags, "-fsanitize=cfi-icall", "-fvisibility=hidden", "-fuse-ld=lld"])
    for patterns in ["shared", "own"], ["shared*", "own*"]:
        run = utrace(JSON, *patterns, "--", program)
        assert run.trace.counts() == run.tally()
        assert [call["args"]["number"] for call in run.trace.calls] == [1, 1, 5, 5]
