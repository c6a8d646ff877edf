# SPDX-License-Identifier: GPL-2.0-or-later
"""From a name to the right place in the file, however the program was built."""

from collections import Counter

import pytest

from harness import elf
from harness.builds import PROTECTED
from harness.runs import JSON

LINKS = {
    "pie": ["-fPIE", "-pie"],
    "non-pie": ["-fno-PIE", "-no-pie"],
    "static": ["-static"],
    "lld": ["-fuse-ld=lld"],
    "mold": ["-fuse-ld=mold"],
    "unoptimised": ["-O0"],
    "protected": [PROTECTED],
}


@pytest.fixture
def symbols(programs):
    return programs.build("symbols.c", "symbols_twin.c", flags=["-freorder-blocks-and-partition"])


@pytest.fixture
def classes(programs):
    return programs.build("classes.cpp")


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_every_build_gives_the_same_counts(utrace, programs, compiler, link):
    tree = programs.build("tree.c", compiler=compiler, flags=LINKS[link])
    run = utrace(JSON, "main", "before_main", "branch_*", "leaf", "descend", "--", tree)
    assert run.trace.counts() == run.tally()
    assert {call.end for call in run.trace.calls} == {"return"}


def test_a_stripped_program_is_traced_by_its_dynamic_symbols(utrace, programs):
    tree = programs.build("tree.c", flags=["-rdynamic", "-s"])
    assert not elf.functions(tree)
    run = utrace(JSON, "leaf", "--", tree)
    assert run.trace.counts() == run.tally("leaf")


def test_two_static_functions_of_one_name_are_told_apart(utrace, symbols):
    run = utrace(JSON, "helper", "--", symbols)
    by_offset = Counter(call["offset"] for call in run.trace.calls_of("helper"))
    expected = run.tally("helper in symbols.c", "helper in symbols_twin.c")
    assert sorted(by_offset.values()) == sorted(expected.values())


@pytest.mark.parametrize("name", ["original", "nickname"])
def test_an_alias_goes_by_the_name_that_was_asked_for(utrace, symbols, name):
    run = utrace(JSON, name, "--", symbols)
    assert run.trace.counts() == {name: run.tally()["original"]}


def test_a_function_matched_by_two_names_is_reported_once(utrace, symbols):
    run = utrace(JSON, "original", "nickname", "orig*", "--", symbols)
    assert list(run.trace.counts().values()) == [run.tally()["original"]]


def test_a_clone_goes_by_its_source_name(utrace, symbols):
    assert any(name.startswith("scaled.constprop") for name in elf.functions(symbols))
    run = utrace(JSON, "scaled", "--", symbols)
    assert run.trace.counts() == run.tally("scaled")


def test_a_cold_part_is_never_a_call_and_its_exits_count(utrace, symbols):
    assert "checked.cold" in elf.functions(symbols)
    run = utrace(JSON, "checked*", "complain", "--", symbols)
    assert set(run.trace.counts()) == {"checked", "complain"}
    assert run.trace.ends("checked") == {"return": run.tally()["checked"]}
    assert set(run.trace.callers("complain")) == {"checked"}


def test_a_symbol_without_a_size_is_traced(utrace, symbols):
    run = utrace(JSON, "sizeless", "--", symbols)
    assert run.trace.counts() == run.tally("sizeless")


def test_long_names_that_differ_in_the_last_character_are_told_apart(utrace, symbols):
    run = utrace(JSON, "long_name*", "--", symbols)
    expected = {name: count for name, count in run.tally().items() if len(name) > 300}
    assert len(expected) == 2
    assert run.trace.counts() == expected


def test_very_long_template_names_are_demangled_and_told_apart(utrace, classes):
    run = utrace(JSON, "*tagged*", "--", classes)
    stem = "long_twenty_letters_" * 100
    assert run.trace.counts() == {
        f"tagged<{stem}{last}>": run.tally()[f"tagged {last}"] for last in "ab"}


@pytest.mark.parametrize("pattern, names", [
    ("app::Parser::parse", ["app::Parser::parse"]),
    ("app::Parser::operator[]", ["app::Parser::operator[]"]),
    ("app::Parser::*", ["app::Parser::parse", "app::Parser::operator[]"]),
    ("_ZN3app6refuseEi", ["app::refuse"]),
])
def test_cpp_functions_match_demangled_or_mangled(utrace, classes, pattern, names):
    run = utrace(JSON, pattern, "--", classes)
    assert run.trace.counts() == run.tally(*names)


@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
def test_rust_functions_are_named_without_their_hash(utrace, programs, flags):
    run = utrace(JSON, "modules::shapes::area", "--", programs.build("modules.rs", flags=flags))
    assert run.trace.counts() == run.tally()


@pytest.mark.parametrize("folder", ["a b", "a:b", "a#b", "a\nb"])
def test_the_program_may_live_in_an_oddly_named_folder(utrace, programs, folder):
    tree = programs.build("tree.c", name=f"{folder}/tree")
    run = utrace(JSON, "leaf", "--", tree)
    assert run.trace.counts() == run.tally("leaf")
    assert {call["object"] for call in run.trace.calls} == {str(tree)}
