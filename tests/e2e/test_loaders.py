# SPDX-License-Identifier: GPL-2.0-or-later
"""A program that is started as an argument of its loader is still the program."""

import re

import pytest

from harness.debug_files import tool
from harness.libraries import build_shelf, build_shopper, private_libraries
from harness.runs import JSON

NAMES = "shop", "shelf_open", "shelf_put"


def copy_loader(programs, program):
    loader = re.search(r"interpreter: (.+)]", tool("readelf", "-l", program))[1]
    return programs.copy(loader, "loader")


@pytest.fixture(params=["gcc", "musl-gcc"])
def command(request, programs):
    build_shelf(programs, compiler=request.param)
    program = build_shopper(programs, compiler=request.param)
    return [copy_loader(programs, program), "--argv0", "renamed", program]


@pytest.mark.parametrize("wrapper", [[], ["env"]], ids=["directly", "by a wrapper"])
def test_the_program_of_a_started_loader_is_traced(utrace, command, wrapper):
    run = utrace(JSON, *NAMES, "--", *wrapper, *command)
    assert run.trace.counts() == run.tally(*NAMES)
    everything = utrace(JSON, "*", "--", *wrapper, *command)
    assert {call["object"] for call in everything.trace.calls} == {str(command[-1])}


@pytest.mark.attaches
def test_the_program_of_a_running_loader_is_traced(utrace, spawn, command):
    target = spawn.ready(*command, "-")
    run = utrace.attach(target, JSON, "*")
    target.tell("once", "twice")
    target.finish()
    assert run.wait().trace.counts()["shop"] == target.tally()["shop"]
    assert {call["object"] for call in run.trace.calls} == {str(command[-1])}


def test_a_loader_that_is_named_is_traced_beside_its_program(utrace, command):
    run = utrace(JSON, "_dl_debug_state@loader", "shop", "--", *command)
    assert run.trace.counts()["shop"] == run.tally()["shop"]
    assert run.trace.calls[0]["object"] == str(command[0])


@pytest.mark.parametrize("others", [[], NAMES], ids=["alone", "with the program's"])
def test_a_function_that_only_the_loader_has_is_traced_from_its_start(utrace, command, others):
    named = utrace(JSON, "_dl_debug_state@loader", "--", *command).trace.counts()
    run = utrace(JSON, "_dl_debug_state", *others, "--", *command)
    assert named["_dl_debug_state"] > 0
    assert run.trace.counts() == {**named, **(run.tally(*others) if others else {})}


def test_the_loaders_first_function_is_traced(utrace, command):
    run = utrace(JSON, "/^(_dl_start|__dls3)$/", "--", *command)
    assert [call["object"] for call in run.trace.calls] == [str(command[0])]


def test_a_match_in_the_loader_does_not_hide_one_in_a_library(utrace, command):
    run = utrace(JSON, "/^(_dl_debug_state|shelf_put)$/", "--", *command)
    assert run.trace.counts()["shelf_put"] == run.tally()["shelf_put"]
    assert run.trace.calls[0]["object"] == str(command[0])


def test_the_loaders_copies_of_the_c_librarys_functions_are_not_meant(utrace, programs):
    build_shelf(programs)
    program = build_shopper(programs)
    env = private_libraries(programs, program, "libc.so")
    run = utrace(JSON, "malloc", "strlen", "--", copy_loader(programs, program), program, env=env)
    assert {call["object"] for call in run.trace.calls} == {env["LD_LIBRARY_PATH"] + "/libc.so.6"}


def test_a_loader_without_its_program_is_an_error(utrace, command):
    command[-1].unlink()
    assert "could not be loaded" in utrace("shop", "--", *command, status=127).messages[0]
