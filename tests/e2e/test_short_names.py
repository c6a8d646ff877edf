# SPDX-License-Identifier: GPL-2.0-or-later
"""Names as a debugger takes them, and as --pretty gives them."""

import re
import sys
from collections import Counter

import pytest

from harness.programs import write_script
from harness.runs import JSON


def ran(run):
    return Counter(run.findall(r"^ran (\S+)$"))


@pytest.fixture(params=["g++", "clang++"])
def shapes(request, programs):
    return programs.build("shapes.cpp", compiler=request.param, flags=["-O0"])


def test_cxx_functions_are_found_by_their_last_components(utrace, shapes):
    run = utrace(JSON, "Sq::area", "twice", "Box::open", "hidden", "Sq::operator<", "--", shapes)
    assert run.trace.counts() == {
        "geo::Sq::area": ran(run)["area"], "geo::Sq::operator<": ran(run)["less"],
        "(anonymous namespace)::hidden": ran(run)["hidden"],
        "twice<int>": 1, "twice<long>": 1, "geo::Box<int>::open": 1, "geo::Box<long>::open": 1}
    assert "'Sq::area' is taken to mean geo::Sq::area" in run.messages


def test_a_function_that_is_always_inlined_is_found_by_either_name(utrace, shapes):
    for name in "folded", "geo::folded":
        run = utrace(name, "--", shapes)
        assert run.stdout.count("folded(") == ran(run)["folded"]
    assert "no function matches" in utrace.refused("-l", "Sq::folded", "-x", shapes)


def test_a_full_name_in_a_library_comes_before_a_short_one(utrace, shapes):
    assert {row.name for row in utrace("-l", "open", "--", shapes).listing} == {"open"}


def test_a_parameter_list_picks_one_overload(utrace, shapes):
    for pattern, label in {
            "over(int)": "over(int)",
            "over(const char *, size_t)": "over(char const*, unsigned long)",
            "over(const std::string &)": "over(std::string const&)",
            "over(const vector<int>&)": "over(std::vector<int> const&)",
            "get(void)": "geo::Sq::get()",
            "Sq::get() const": "geo::Sq::get() const"}.items():
        for typed in pattern, label:
            assert [row.name for row in utrace("--pretty", "-l", typed, "-x", shapes).listing] == [
                label]
    run = utrace(JSON, "over(const char *, size_t)", "--", shapes)
    assert [(call.func, call["args"]["text"]) for call in run.trace.calls] == [("over", "text")]
    assert "over(int)" in utrace.refused("-l", "over(char)", "-x", shapes)


def test_overloads_and_thunks_are_labelled_only_with_pretty(utrace, shapes, workdir):
    patterns, saved = ["over", "*area*", "--", shapes], workdir / "saved"
    assert set(utrace(JSON, *patterns).trace.counts()) == {
        "over", "geo::Sq::area", "non-virtual thunk to geo::Sq::area() const"}
    overloads = {"over(int)", "over(char const*, unsigned long)", "over(std::string const&)",
                 "over(std::vector<int> const&)"}
    assert utrace(JSON, "--pretty", "-o", saved, *patterns).trace.counts() == Counter(
        [*overloads, "geo::Sq::area", "geo::Sq::area [thunk]"])
    assert set(utrace(JSON, "-i", saved, "over").trace.counts()) == overloads
    summary = utrace("-c", "--pretty", *patterns).stdout
    assert all(re.search(f" {re.escape(name)}$", summary, re.M) for name in overloads)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_parts_of_a_coroutine_are_labelled(utrace, programs, compiler):
    program = programs.build("coroutine.cpp", compiler=compiler, flags=["-O0", "-std=c++20"])
    run = utrace(JSON, "--pretty", "count", "-D", 1, "--", program)
    assert [call.func for call in run.trace.calls] == [
        "count", *["count [resume]"] * ran(run)["resume"], "count [destroy]"]
    assert len(utrace("-l", "count [resume]", "-x", program).listing) == 1


def test_clangs_parts_of_a_coroutine_have_its_parameters_and_no_result(utrace, programs):
    program = programs.build("coroutine.cpp", compiler="clang++", flags=["-O0", "-std=c++20"])
    ramp, *parts = utrace(JSON, "--pretty", "count", "--", program).trace.calls
    assert ramp["ret"]["handle"].startswith("0x") and parts
    for part in parts:
        assert part["args"] == {"first": 3, "limit": 5}
        assert not part.record.keys() & {"ret", "unavailable"}


def test_lambdas_and_templates_have_short_labels_that_can_be_typed(utrace, programs):
    program = programs.build("lambdas.cpp", flags=["-O0"])
    labels = [call.func for call in utrace(JSON, "--pretty", "--own", "--", program).trace.calls]
    assert sorted(labels) == [
        "Box<std::string>::size", "Box<std::string>::size::{lambda#1}::operator()", "main",
        "main::{lambda#1}::operator()", "over(int)", "over(int)::{lambda()#1}::operator()",
        "over(std::string const&)", "over(std::string const&)::{lambda()#1}::operator()",
        "total", "total::{lambda#1}::operator()",
        "total::{lambda#1}::operator()::{lambda#1}::operator()"]
    for label in labels:
        assert [row.name for row in utrace("--pretty", "-l", label, "-x", program).listing] == [
            label]


def test_a_short_name_can_enclose_the_trace(utrace, shapes):
    run = utrace(JSON, "over", "--within", "twice", "--", shapes)
    assert [call.func for call in run.trace.calls] == ["twice<int>", "twice<long>"]


def test_a_short_name_excludes_only_among_short_names(utrace, shapes):
    run = utrace("-l", "geo::Sq::*", "-N", "area", "-x", shapes)
    assert "geo::Sq::area" in [row.name for row in run.listing]
    assert run.messages == ["-N 'area' does not exclude geo::Sq::area; that takes the full name"]
    run = utrace("-l", "Sq::*", "-N", "area", "-x", shapes)
    assert "geo::Sq::get" in run.stdout and "area" not in run.stdout


def test_a_short_name_waits_for_the_file_that_it_names(utrace, shapes, workdir):
    run = utrace(JSON, "Sq::area@shapes", "--", write_script(workdir, str(shapes)))
    assert run.trace.counts() == {"geo::Sq::area": ran(run)["area"]}


@pytest.mark.parametrize("flags", [[], ["-trimpath", "-ldflags=-s -w"]], ids=str)
def test_go_functions_are_found_as_delve_finds_them(utrace, programs, flags):
    run = utrace(JSON, "main.Store.Get", "Store.Len", "Stack.Push", "main.First", "finish", "--",
                 programs.build("depot.go", flags=flags))
    assert Counter(re.sub(r"\[.*\]", "", call.func).rpartition(".")[2]
                   for call in run.trace.calls) == ran(run)


@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]], ids=str)
def test_rust_functions_are_found_by_their_last_components(utrace, programs, mangling):
    run = utrace(JSON, "Jar::open", "Jar::clone", "Crate::lift", "Pour::pour", "seal", "pass", "--",
                 programs.build("methods.rs", flags=mangling))
    assert Counter(re.search(r"(\w+)(::<.*>)?$", call.func)[1] for call in run.trace.calls) == {
        name: ran(run)[name] for name in ("open", "clone", "lift", "pour", "seal", "pass")}


def test_python_is_named_with_a_pattern_that_does_work(utrace, programs):
    python = programs.copy("/usr/bin/python{}.{}".format(*sys.version_info), "python")
    command = ["--", python, "-S", "-c", "pass"]
    advice = re.search("the target runs Python, but only native functions .* such as '(.*?)'",
                       utrace.refused("greet", *command))
    assert utrace(JSON, advice[1], *command).trace.calls


def test_node_is_named_when_a_function_is_not_native(utrace, programs):
    node = programs.copy("/usr/bin/node")
    assert "the target runs JavaScript" in utrace.refused("-l", "greetVisitor", "--", node)
