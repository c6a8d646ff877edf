# SPDX-License-Identifier: GPL-2.0-or-later
"""Where the trace and the program's output go, and what happens when they cannot."""

import json
import os
import signal
from collections import Counter
from subprocess import PIPE

import pytest

from harness.processes import is_alive
from harness.runs import FAILED, JSON
from harness.waiting import wait_until


def test_stdout_is_for_the_trace_and_the_programs_goes_to_stderr(utrace, spawn, tree):
    run = utrace.start(JSON, "leaf", "--", tree, stdout=PIPE)
    jq = spawn.reader(run, "jq", "-c", 'select(.type == "exit") | .func').wait()
    assert "tally" in run.wait().stderr
    assert Counter(map(json.loads, jq.stdout.splitlines())) == run.tally("leaf")


def test_with_o_the_program_keeps_its_stdout(utrace, spawn, tree, workdir):
    output = workdir / "trace"
    output.write_text("an older and longer file\n" * 1000)
    run = utrace("-o", output, "leaf", "--", tree)
    assert run.stdout == spawn(tree).wait().stdout
    assert run.trace.counts() == run.tally("leaf")


@pytest.mark.parametrize("options", [[], [JSON]], ids=["text", "json"])
def test_calls_come_out_of_a_pipe_while_the_program_runs(utrace, spawn, puppet, options):
    run = utrace.start(*options, "tick", "nest", "--", puppet, stdout=PIPE)
    cat = spawn.reader(run, "cat")
    run.tell("tick 1")
    cat.expect("tick")
    run.tell("nest")
    cat.expect("nest")
    run.finish()
    assert run.parse(cat.wait().stdout).counts() == run.tally()


@pytest.mark.attaches
def test_head_ends_a_quiet_attach_and_the_target_runs_on(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    run = utrace.attach(target, "tick", stdout=PIPE)
    head = spawn.reader(run, "head", "-3")
    target.tell("tick 3")
    assert len(head.wait().stdout.splitlines()) == 3
    run.wait(128 + signal.SIGPIPE)
    target.tell("tick 1")
    target.finish()


def test_head_ends_a_quiet_launch_and_the_program_with_it(utrace, spawn, puppet):
    run = utrace.start("tick", "--", puppet, stdout=PIPE)
    spawn.reader(run, "head", "-3")
    pid = run.ready()
    run.send("tick 3\n")
    run.wait(128 + signal.SIGPIPE)
    wait_until(lambda: not is_alive(pid), "the program to die")


def test_a_closed_pipe_reaches_the_program_as_sigpipe(utrace, puppet):
    run = utrace.start("tick", "--", puppet, stdout=PIPE)
    run.tell(f"catch {signal.SIGPIPE:d}")
    run.popen.stdout.close()
    wait_until(lambda: run.findall("^caught"), "the program, which outlives utrace, to say so")
    run.disarmed().finish(128 + signal.SIGPIPE)


@pytest.mark.attaches
def test_head_ends_a_busy_run(utrace, spawn, programs):
    target = spawn.ready(programs.build("busy.c"))
    run = utrace.start("-p", target.pid, "triple", stdout=PIPE)
    spawn.reader(run, "head", "-3")
    run.wait(128 + signal.SIGPIPE)
    target.finish(0)


@pytest.mark.parametrize("options", [[], [JSON]], ids=["text", "json"])
def test_a_full_disk_is_a_failure(utrace, tree, options):
    run = utrace(*options, "-o", "/dev/full", "leaf", "--", tree, status=FAILED)
    assert run.findall("(?i)^utrace: .*no space left")


@pytest.mark.attaches
def test_a_full_disk_ends_an_attach_and_the_target_runs_on(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    run = utrace.attach(target, "-o", "/dev/full", "tick")
    target.tell("tick 1")
    run.wait(FAILED)
    target.tell("tick 1")
    target.finish()


@pytest.mark.parametrize("target", [
    "launch", pytest.param("attach", marks=pytest.mark.attaches), "replay"])
def test_ctrl_c_ends_the_wait_for_a_reader_of_a_fifo(utrace, spawn, puppet, workdir, target):
    os.mkfifo(workdir / "fifo")
    words = (["-p", spawn.ready(puppet).pid] if target == "attach" else
             ["-i", "-"] if target == "replay" else ["--", puppet])
    run = utrace.start("-o", "fifo", "tick", *words)
    run.expect("waiting for a reader of fifo")
    run.signal(signal.SIGINT)
    run.wait(128 + signal.SIGINT if target == "launch" else 0)


def test_a_reader_that_comes_late_to_a_fifo_gets_the_whole_trace(utrace, spawn, tree, workdir):
    os.mkfifo(workdir / "fifo")
    run = utrace.start("-o", "fifo", "leaf", "--", tree)
    run.expect("waiting for a reader of fifo")
    assert run.parse(spawn("cat", "fifo").wait().stdout).counts() == run.wait().tally("leaf")


def test_a_file_that_is_truncated_meanwhile_has_just_the_later_calls(utrace, puppet, workdir):
    output = workdir / "trace"
    run = utrace.start("-o", output, "tick", "tock", "--", puppet)
    run.tell("tick 1")
    wait_until(lambda: output.exists() and "= 0\n" in output.read_text(), "the first call")
    os.truncate(output, 0)
    run.tell("tock 2")
    assert run.finish().trace.counts() == run.tally("tock")


def test_a_listing_to_a_full_disk_is_a_failure(utrace, tree):
    with open("/dev/full", "w") as full:
        assert "no space left" in utrace.refused("-l", "leaf", "--", tree, stdout=full).lower()
