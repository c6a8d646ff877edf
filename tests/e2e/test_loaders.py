# SPDX-License-Identifier: GPL-2.0-or-later
"""A program that is started as an argument of its loader is still the program."""

import re

import pytest

from harness.debug_files import tool
from harness.libraries import build_shelf, build_shopper
from harness.runs import JSON

NAMES = "shop", "shelf_open", "shelf_put"


@pytest.fixture(params=["gcc", "musl-gcc"])
def command(request, programs):
    build_shelf(programs, compiler=request.param)
    program = build_shopper(programs, compiler=request.param)
    loader = re.search(r"interpreter: (.+)]", tool("readelf", "-l", program))[1]
    return [programs.copy(loader, "loader"), "--argv0", "renamed", program]


@pytest.mark.parametrize("wrapper", [[], ["env"]], ids=["directly", "by a wrapper"])
def test_the_program_of_a_started_loader_is_traced(utrace, command, wrapper):
    run = utrace(JSON, *NAMES, "--", *wrapper, *command)
    assert run.trace.counts() == run.tally(*NAMES)
    everything = utrace(JSON, "*", "--", *wrapper, *command)
    assert {call["object"] for call in everything.trace.calls} == {str(command[-1])}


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


def test_a_loader_without_its_program_is_an_error(utrace, command):
    command[-1].unlink()
    assert "could not be loaded" in utrace("shop", "--", *command, status=127).messages[0]
