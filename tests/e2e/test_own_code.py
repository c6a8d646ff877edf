# SPDX-License-Identifier: GPL-2.0-or-later
"""--own, and source files as patterns."""

import re
from collections import Counter

import pytest

from harness.programs import write_script
from harness.runs import JSON


def listed(run):
    return {row.name for row in run.listing}


def ran(run):
    return Counter(run.findall(r"^ran (\S+)$"))


def last_word(name):
    return re.findall(r"\w+", re.sub(r"\[.*?\]|::<.*>$", "", name))[-1]


@pytest.mark.parametrize("flags", [[], ["-static"], ["-flto"]], ids=str)
def test_own_code_of_c_has_no_start_up_code_or_libc(utrace, programs, flags):
    run = utrace(JSON, "--own", "--", programs.build("tree.c", flags=flags))
    assert run.trace.counts() == run.tally()
    assert bool(run.findall("--own leaves out what has no debug information")) == (
        "-static" in flags)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_own_code_of_cxx_has_no_library_templates_or_thunks(utrace, programs, compiler):
    run = utrace(JSON, "--own", "--",
                 programs.build("shapes.cpp", compiler=compiler, flags=["-O0"]))
    first, *calls = run.trace.calls
    assert first.func == "main"
    assert len(calls) == ran(run).total() - ran(run)["folded"]
    assert sum(call.func.endswith("operator()") for call in calls) == ran(run)["lambda"]


@pytest.mark.parametrize("flags", [[], ["-trimpath", "-ldflags=-s -w"]], ids=str)
def test_own_code_of_go_has_no_runtime_module_or_wrapper(utrace, programs, flags):
    run = utrace(JSON, "--own", "-N", "ran", "--", programs.build("depot.go", flags=flags))
    assert Counter(last_word(call.func) for call in run.trace.calls
                   if call.func != "main.init") == ran(run) + Counter(["main"])


@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"], ["-Cstrip=debuginfo"]],
                         ids=str)
def test_own_code_of_rust_has_no_standard_library(utrace, programs, flags):
    run = utrace(JSON, "--own", "--", programs.build("methods.rs", flags=flags))
    assert Counter(last_word(call.func) for call in run.trace.calls) == ran(run)
    assert bool(run.findall(r"so --own takes that to be 'methods::\*'")) == (
        "-Cstrip=debuginfo" in flags)


def test_without_debug_information_own_goes_by_names_and_says_so(utrace, programs):
    run = utrace("-l", "--own", "--", programs.build("shapes.cpp", flags=["-O0", "-g0"]))
    assert {"main", "over", "geo::Sq::area"} <= listed(run)
    assert not [name for name in listed(run) if re.match("std::|_|frame_dummy|.*thunk", name)]
    assert run.findall("no debug information on its own code, so --own goes by names")


def test_own_narrows_a_pattern_and_refuses_one_that_it_empties(utrace, programs):
    program = programs.build("shapes.cpp", flags=["-O0"])
    assert len(listed(utrace("-l", "*operator()*", "--", program))) > 1
    assert len(listed(utrace("-l", "*operator()*", "--own", "--", program))) == 1
    assert "--own leaves out every function that matches 'std::sort*'" in utrace.refused(
        "--own", "std::sort*", "--", program)


def test_own_code_includes_a_library_of_the_program_but_not_the_systems(utrace, shopper):
    run = utrace("-l", "--own", "-L", "*", "--", shopper)
    assert {row.file.rpartition("/")[2].partition(".")[0] for row in run.listing} == {
        "shopper", "libshelf"}


def test_own_waits_past_the_stripped_programs_of_a_script(utrace, programs, tree, workdir):
    tool = programs.build("tree.c", flags=["-s", "-rdynamic"], name="tool")
    run = utrace(JSON, "--own", "--", write_script(workdir, f"{tool} >/dev/null 2>&1; {tree}"))
    assert run.trace.counts() == run.tally()


def test_own_is_suggested_only_for_no_pattern_and_mostly_foreign_code(utrace, programs, tree):
    program = programs.build("shapes.cpp", flags=["-O0"])
    advice = "--own leaves those out"
    assert advice in utrace("-c", "--", program).messages[0]
    assert advice not in utrace("-c", "*", "--", program).stderr
    assert advice not in utrace("-c", "--", tree).stderr


@pytest.mark.parametrize("pattern", [
    "tree.c:*", "t*.c:*", "./tree.c:*", "fixtures/tree.c:*", "tests/fix*/*:*", "tests/*:*",
    "tests/fixtures/:*", "/*:*", "tree.c:/./", "tree.c:*@tree"])
def test_a_source_file_selects_the_functions_that_it_defines(utrace, tree, pattern):
    assert listed(utrace("-l", pattern, "--", tree)) == listed(
        utrace("-l", "--own", "--", tree))


@pytest.mark.parametrize("pattern, remark", [
    ("ree.c:*", "no debug information puts a function in such a source file"),
    ("fix*.c:*", "no debug information puts a function in such a source file"),
    ("tree.c:laef", "that source file defines no such function; did you mean leaf?")])
def test_a_source_file_that_selects_nothing_is_explained(utrace, tree, pattern, remark):
    assert remark in utrace.refused("-l", pattern, "-x", tree)


def test_a_source_file_can_be_traced_and_excluded(utrace, tree):
    run = utrace(JSON, "tree.c:branch_*", "--", tree)
    assert run.trace.counts() == run.tally("branch_left", "branch_right")
    run = utrace(JSON, "-N", "tree.c:*", "--", tree)
    assert run.trace.calls and not set(run.trace.counts()) & set(run.tally())


def test_a_source_file_can_enclose_the_trace(utrace, programs):
    run = utrace(JSON, "--own", "--within", "stl_algo.h:sort", "--",
                 programs.build("shapes.cpp", flags=["-O0"]))
    root, *inside = run.trace.calls
    assert root.func.startswith("std::sort<")
    assert [call.depth for call in inside] == [1] * ran(run)["lambda"]
    assert not run.findall("matches the name of no call")


def test_a_stripped_go_program_knows_its_source_files(utrace, programs):
    program = programs.build("depot.go", flags=["-trimpath", "-ldflags=-s -w"])
    assert listed(utrace("-l", "example.com/vendored/*:*", "-x", program)) == {"main.vendored"}


def test_a_saved_trace_has_no_source_files_to_choose_by(utrace):
    for words in ["--own"], ["tree.c:*"], ["-N", "tree.c:*"], ["--within", "tree.c:*"]:
        assert "needs a live target" in utrace.refused("-i", "saved", *words)
