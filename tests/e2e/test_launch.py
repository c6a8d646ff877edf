# SPDX-License-Identifier: GPL-2.0-or-later
"""A program that utrace starts cannot tell, and none of its calls is missed."""

import os
import pwd
import resource
import signal

import pytest

from harness.runs import ENGINE, JSON


@pytest.fixture
def inherit(programs):
    return programs.build("inherit.c")


def unusual_setup():
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2, signal.SIGTERM])
    resource.setrlimit(resource.RLIMIT_NOFILE, (500, 1000))
    os.umask(0o27)


def test_no_call_is_missed_from_the_first_instruction(utrace, tree):
    run = utrace(JSON, "_start", "before_main", "main", "--", tree)
    assert [call.func for call in run.trace.calls] == ["_start", "before_main", "main"]


@pytest.mark.parametrize("setup", [None, unusual_setup], ids=["plain", "unusual"])
def test_the_program_inherits_what_it_would_untraced(utrace, spawn, inherit, workdir, setup):
    command = [inherit, "two words", "", "$HOME;*", "--", "-o"]
    with open(os.devnull) as extra:
        options = dict(env={"ODD": "a b=c"}, pass_fds=[extra.fileno()], setup=setup)
        untraced = spawn(*command, **options)
        traced = utrace.start("-o", workdir / "trace", "main", "--", *command, **options)
    for process in untraced, traced:
        process.send("a line\n")
        process.finish()
    assert "input a line" in untraced.stdout
    tracer = traced.pid if ENGINE == "jump" else 0
    assert traced.stdout.splitlines() == untraced.stdout.replace(
        "TracerPid:\t0", f"TracerPid:\t{tracer}").splitlines()


def test_the_program_is_found_on_path(utrace, programs):
    folder = programs.build("inherit.c", name="bin/inherit").parent
    run = utrace(JSON, "main", "--", "inherit", env={"PATH": f"/nonexistent:{folder}"})
    assert run.findall("^argument (.*)") == ["inherit"]
    assert run.trace.counts() == {"main": 1}


@pytest.mark.root
def test_the_program_can_run_as_another_user(utrace, inherit):
    user = pwd.getpwnam("nobody")
    run = utrace(JSON, "-u", "nobody", "main", "--", inherit, extra_groups=[0, 1])

    def ids(field):
        return {int(word) for word in run.expect(f"^{field}:(.*)").split()}

    assert ids("Uid") == {user.pw_uid}
    assert ids("Gid") == {user.pw_gid}
    assert ids("Groups") == set(os.getgrouplist("nobody", user.pw_gid))
    assert ids("CapEff") == {0}
    assert run.trace.counts() == {"main": 1}


@pytest.mark.parametrize("status", [0, 1, 42, 255])
def test_the_status_is_the_programs_own(utrace, puppet, status):
    run = utrace(JSON, "tick", "--", puppet, "tick 2", f"exit {status}", status=status)
    assert run.trace.counts() == run.tally()


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGKILL], ids=lambda number: number.name)
def test_a_killed_program_gives_128_plus_the_signal_and_a_whole_trace(utrace, puppet, number):
    run = utrace(JSON, "main", "tick", "--", puppet, "tick 2", f"raise {number:d}",
                 status=128 + number)
    assert run.trace.ends("tick") == {"return": 2}
    assert run.trace.ends("main") == {"unseen": 1}


def test_another_copy_of_the_program_is_not_reported(utrace, spawn, puppet):
    stranger = spawn.ready(puppet)
    run = utrace.start(JSON, "t?ck", "--", puppet).armed()
    stranger.tell("tock 5")
    run.tell("tick 3")
    assert run.finish().trace.counts() == run.tally()
