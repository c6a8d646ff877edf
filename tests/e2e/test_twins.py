# SPDX-License-Identifier: GPL-2.0-or-later
"""The values of functions whose code was folded into one copy: see twins.c."""

import re

import pytest

from harness.debug_files import tool
from harness.programs import SOURCES
from harness.runs import JSON

FOLDED = ["-ffunction-sections", "-Wl,--icf=all"]
# mold 3 keeps the name of a function that it folds only among the dynamic symbols.
BUILDS = ["gcc -fuse-ld=lld", "gcc -fuse-ld=gold", "gcc -gdwarf-4 -fuse-ld=mold -rdynamic",
          "clang -fuse-ld=lld", "clang -gdwarf-4 -fuse-ld=lld", "clang -fuse-ld=gold"]
ARGUMENTS = {
    "warmer": {"degrees": -40, "step": 2},
    "further": {"metres": 3_000_000_000, "stride": 5},
    "area": {"width": 6, "height": 7},
    "price": {"amount": 8, "each": 9},
}


def addresses(program, *names):
    table = tool("nm", "-C", program) + tool("nm", "-D", program)
    return {re.search(rf"^(\w+) \w (\w+::)?{name}\b", table, re.M)[1] for name in names}


def line_in(name):
    text = (SOURCES / "twins.c").read_text()
    return "twins.c:%d" % (text[:text.index(f"/* in {name} */")].count("\n") + 1)


def folded(programs, build):
    compiler, *flags = build.split()
    program = programs.build("twins.c", compiler=compiler, flags=[*flags, *FOLDED])
    assert len(addresses(program, "warmer", "further")) == 1
    return program


def check_call(utrace, program, name):
    run = utrace(JSON, "-o", program.with_name("trace"), name, "--",
                 program, name, *ARGUMENTS[name].values())
    assert [(call["args"], call["ret"]) for call in run.trace.calls] == [
        (ARGUMENTS[name], int(run.stdout))]


@pytest.mark.parametrize("build", BUILDS)
def test_a_folded_function_keeps_its_own_names_and_types(build, programs, utrace):
    program = folded(programs, build)
    for name in "warmer", "further":
        check_call(utrace, program, name)


def test_so_does_one_that_gcc_folds_itself(programs, utrace):
    program = programs.build("twins.c")
    assert len(addresses(program, "area", "price")) == 1
    for name in "area", "price":
        check_call(utrace, program, name)


@pytest.mark.x86_64
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_so_does_a_static_one_whose_twin_has_lost_its_symbol(compiler, programs, utrace):
    program = folded(programs, f"{compiler} -O0 -fuse-ld=gold")
    [name] = re.findall(r" t (area|price)$", tool("nm", program), re.M)
    check_call(utrace, program, name)


def test_so_does_the_one_that_mold_keeps_if_none_is_exported(programs, utrace):
    program = programs.build("twins.c", flags=["-fuse-ld=mold", *FOLDED])
    [name, *_] = re.findall(r" [tT] (warmer|further)$", tool("nm", program), re.M)
    check_call(utrace, program, name)


@pytest.mark.parametrize("build", [
    "clang -O0 -fuse-ld=lld", pytest.param("gcc -O0 -fuse-ld=gold", marks=pytest.mark.x86_64)])
def test_a_line_of_a_folded_function_has_its_own_variables(build, programs, utrace):
    program = folded(programs, build)
    for name in "warmer", "further":
        run = utrace(JSON, line_in(name), "--", program, name, *ARGUMENTS[name].values())
        assert [point["args"] for point in run.trace.of_type("point")] == [ARGUMENTS[name]]
        listed = {row.name.rpartition("/")[2]
                  for row in utrace("--lines", name, "-x", program).listing}
        assert listed & {line_in("warmer"), line_in("further")} == {line_in(name)}


def test_an_alias_has_the_variables_of_its_function(programs, utrace):
    listed = utrace("--vars", "onward", "-x", programs.build("twins.c")).stdout
    assert [row.split("\t")[1] for row in listed.splitlines()] == ["metres", "stride", "ret"]


def test_a_rust_function_does_not_borrow_the_description_of_its_twin(programs, utrace):
    program = programs.build("twins.rs", flags=["-O", "-Clink-dead-code"])
    assert len(addresses(program, "warmer", "further")) == 1
    described = 0
    for name, parameter in ("warmer", "degrees"), ("further", "metres"):
        calls = utrace(JSON, f"twins::{name}", "--", program).trace.calls
        shown = {each for call in calls for each in call.record.get("args", {})}
        assert calls and shown <= {parameter}
        described += len(shown)
    assert described
