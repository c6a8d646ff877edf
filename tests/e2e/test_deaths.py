# SPDX-License-Identifier: GPL-2.0-or-later
"""A target that a signal kills."""

import fcntl
import json
import os
import signal
from pathlib import Path

import pytest

from harness.patches import has_original_code
from harness.processes import is_alive, status_field
from harness.runs import JSON, utrace_words
from harness.waiting import wait_until

ALL = "main", "bystand", "dereference", "give_up", "leave"


@pytest.fixture
def crashes(programs):
    return programs.build("crashes.c")


def deaths(run):
    """Those that are on stderr, once the trace is seen to have the same."""
    said = run.findall(r"^utrace: process (\d+) was killed by (\w+)(?: in ([\w ]+))?")
    records = [json.loads(line) for line in run.stdout.splitlines()]
    assert [(int(pid), name) for pid, name, _ in said] == [
        (record["pid"], record["signal"]) for record in records if record["type"] == "process"]
    return [(int(pid), name, call) for pid, name, call in said]


WAYS = [("null", signal.SIGSEGV, "dereference"), ("thread", signal.SIGSEGV, "dereference"),
        *((int(number), number, "give_up")
          for number in (signal.SIGABRT, signal.SIGTERM, signal.SIGKILL))]


@pytest.mark.parametrize("way, number, call", WAYS)
def test_the_signal_and_the_open_call_of_a_started_program_are_named(utrace, crashes, way, number,
                                                                     call):
    run = utrace.start("-q", JSON, *ALL, "--", crashes, way)
    pid = run.ready()
    run.send("\n")
    assert deaths(run.wait(128 + number)) == [(pid, number.name, call)]


@pytest.mark.root
@pytest.mark.parametrize("way, number, call", WAYS)
def test_so_are_those_of_an_attached_process(utrace, spawn, crashes, way, number, call):
    target = spawn.ready(crashes, way)
    run = utrace.attach(target, JSON, *ALL)
    target.send("\n")
    assert deaths(run.wait()) == [(target.pid, number.name, call)]


@pytest.mark.root
def test_also_if_it_dies_before_the_trace_is_announced(utrace, spawn, crashes):
    target = spawn.ready(crashes, "null")
    reading, writing = os.pipe()
    os.write(writing, b"\n" * fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ))
    run = utrace.start("-p", target.pid, "dereference", stderr=writing)
    os.close(writing)
    wait_until(lambda: not has_original_code(target.pid) and
               "poll" in Path(f"/proc/{run.pid}/wchan").read_text(), "utrace to wait for stderr")
    target.send("\n")
    target.wait(None)
    messages = spawn("cat", stdin=reading)
    os.close(reading)
    messages.expect(f"process {target.pid} was killed by SIGSEGV in dereference")
    run.wait()


def test_and_those_of_a_child(utrace, crashes):
    run = utrace.start(JSON, *ALL, "--", crashes, "child")
    run.send("\n")
    assert deaths(run.wait()) == [(int(run.expect(r"^child (\d+)")), "SIGSEGV", "dereference")]


@pytest.mark.uprobes
def test_with_x_only_a_process_in_the_trace_is_named(utrace, spawn, crashes):
    run = utrace.start(JSON, "-x", crashes, "dereference").armed()
    for way in int(signal.SIGABRT), "null":
        target = spawn.ready(crashes, way)
        target.send("\n")
        target.wait(None)
    run.expect("was killed")
    run.signal(signal.SIGINT)
    assert deaths(run.wait()) == [(target.pid, "SIGSEGV", "dereference")]


def test_an_exit_status_is_not_taken_for_a_signal(utrace, crashes):
    run = utrace.start(JSON, *ALL, "--", crashes, "exit")
    run.send("\n")
    assert deaths(run.wait(128 + signal.SIGSEGV)) == []


@pytest.mark.root
def test_in_a_pid_namespace_the_started_programs_is_still_named(spawn, crashes):
    run = spawn("unshare", "--pid", "--fork", "--mount-proc", *utrace_words(), "--ring=auto",
                "dereference", "--", crashes, "null")
    pid = run.ready()
    run.send("\n")
    run.wait(128 + signal.SIGSEGV).expect(f"process {pid} was killed by SIGSEGV in dereference")


@pytest.mark.uprobes
def test_a_death_at_a_copied_probe_is_explained(utrace, programs):
    program = programs.build("remaps.c", flags=["-DDISCREET"])
    run = utrace.start("moved", "--", program)
    pid = run.ready()
    run.signal(signal.SIGSTOP)  # or it might save the program
    wait_until(lambda: status_field(run.pid, "State")[0] == "T", "utrace to stop")
    run.send("mremap\ncall\n")
    wait_until(lambda: not is_alive(pid), "the program to die")
    run.signal(signal.SIGCONT)
    assert run.wait(128 + signal.SIGTRAP).findall(
        "killed by SIGTRAP; a probe does that if the program has copied")


@pytest.mark.jump
def test_jumps_are_not_blamed_for_a_sigtrap(utrace, crashes):
    run = utrace.start("-q", *ALL, "--", crashes, int(signal.SIGTRAP))
    pid = run.ready()
    run.send("\n")
    assert run.wait(128 + signal.SIGTRAP).messages == [
        f"process {pid} was killed by SIGTRAP in give_up"]
