# SPDX-License-Identifier: GPL-2.0-or-later
"""Ctrl-C, SIGTERM and SIGHUP end the run in order."""

import contextlib
import os
import re
import signal
import termios
import time
from subprocess import PIPE

import pytest

from harness.libraries import code_in_memory, code_on_disk
from harness.processes import Terminal, is_alive, status_field
from harness.runs import JSON
from harness.waiting import wait_until

ending_signals = pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)


def signals_caught(run):
    """Lets a puppet that has been signalled end, and counts what its handler saw."""
    run.expect("caught a signal")
    run.disarmed()
    time.sleep(0.2)  # room for a second delivery, which must not come
    run.tell("tock 1")
    assert run.status is None
    return len(run.finish(0).findall("caught a signal"))


@ending_signals
@pytest.mark.parametrize("send", ["signal", "signal_group"])
def test_a_launched_program_gets_the_signal_once_and_is_waited_for(utrace, puppet, send, number):
    run = utrace.start(JSON, "tick", "--", puppet)
    run.tell(f"catch {number:d}", "tick 5")
    getattr(run, send)(number)
    assert signals_caught(run) == 1
    assert run.trace.counts() == run.tally("tick")


def test_ctrl_c_on_a_terminal_reaches_the_program_once(utrace, puppet):
    run = utrace.start("tick", "--", puppet, terminal=True)
    run.tell(f"catch {signal.SIGINT:d}")
    run.send("\x03")
    assert signals_caught(run) == 1


@ending_signals
def test_a_program_that_dies_of_the_signal_sets_the_status(utrace, puppet, number):
    run = utrace.start(JSON, "nest", "tick", "--", puppet)
    run.tell("nest", "tick 5")
    run.signal(number)
    run.wait(128 + number)
    assert run.trace.ends("tick") == {"return": 5}
    assert run.trace.ends("nest") == {"unseen": 1}
    assert run.totals == (6, 0)


def test_a_second_ctrl_c_does_not_wait(utrace, puppet):
    run = utrace.start("tick", "--", puppet)
    pid = run.ready()
    run.tell(f"catch {signal.SIGINT:d}")
    run.signal_group(signal.SIGINT)
    run.disarmed()
    time.sleep(0.1)  # any sooner, and it is an echo of the first, such as timeout(1) sends
    run.signal_group(signal.SIGINT)
    run.wait(128 + signal.SIGINT)
    assert is_alive(pid)


def insist(run):
    """Sends SIGINT until one counts as a second."""
    wait_until(lambda: run.signal(signal.SIGINT) or run.status is not None, "utrace to give up")
    return run.wait(0)


def dropped(text):
    """The lines and events that are said to be dropped, together."""
    said = re.search(r"^utrace: the output is cut short: dropped (\d+) unwritten lines?"
                     r"(?: and (\d+) unread events?)?$", text, re.M)
    assert said, text[-500:]
    return int(said[1]) + int(said[2] or 0)


@pytest.mark.attaches
def test_a_second_ctrl_c_counts_what_a_slow_reader_will_not_get(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    run = utrace.attach(target, "--only=enter", "tick", stdout=PIPE)
    target.tell("tick 30000")
    written = insist(run).popen.stdout.readall().count(b"\n")
    assert written + dropped(run.stderr) == target.finish().tally()["tick"]


@pytest.mark.attaches
def test_a_stalled_terminal_does_not_hold_utrace_and_is_told_when_it_reads(utrace, spawn, puppet):
    target, terminal = spawn.ready(puppet), Terminal()
    run = utrace.start("-p", target.pid, "--only=enter", "--color=never", "tick",
                       stdout=terminal.slave, stderr=terminal.slave)
    shown = bytearray()

    def has_shown(pattern):
        terminal.copy_to(shown.extend)
        return re.search(pattern, shown)

    with contextlib.closing(terminal):
        wait_until(lambda: has_shown(b"utrace: tracing"), "the probes")
        target.tell("tick 30000")
        insist(run)
        wait_until(lambda: has_shown(b"cut short.*\n"), "the last message")
    whole = re.findall(rb"tick\(serial=\d+\)$", shown, re.M)
    # The line that was cut may lack only its newline.
    assert len(whole) + dropped(shown.decode()) - target.finish().tally()["tick"] in (0, 1)


def resume(terminal, last):
    """Undoes a Ctrl-S, and gives what is shown up to the line that has `last`."""
    shown = bytearray()
    termios.tcflow(terminal.slave, termios.TCOON)
    wait_until(lambda: terminal.copy_to(shown.extend) or re.search(last + b".*\n", shown), last)
    return shown.decode()


@pytest.mark.attaches
def test_a_message_to_a_stalled_terminal_delays_neither_ctrl_c(utrace, spawn, puppet):
    target, terminal = spawn.ready(puppet), Terminal()
    [tick] = utrace("-l", "tick", "-x", puppet).listing
    with contextlib.closing(terminal):
        termios.tcflow(terminal.slave, termios.TCOOFF)
        run = utrace.start(JSON, "-p", target.pid, "--only=enter", "tick",
                           stdout=terminal.slave, stderr=terminal.slave)
        wait_until(lambda: code_in_memory(target.pid, tick) != code_on_disk(tick), "the probe")
        wait_until(lambda: status_field(run.pid, "State")[0] == "S", "the message to wait")
        run.signal(signal.SIGINT)
        wait_until(lambda: code_in_memory(target.pid, tick) == code_on_disk(tick), "its removal")
        insist(run)
        shown = resume(terminal, b"cut short")
    assert "utrace: tracing 1 function" in shown
    assert dropped(shown) == 2  # the records of the start and the end


@pytest.mark.attaches
def test_the_last_messages_outlive_a_second_ctrl_c(utrace, spawn, puppet, workdir):
    target, terminal, trace = spawn.ready(puppet), Terminal(), workdir / "trace"
    run = utrace.start(JSON, "-p", target.pid, "-o", trace, "--wait", "tick", "absent",
                       stderr=terminal.slave)
    with contextlib.closing(terminal):
        resume(terminal, b"utrace: tracing")
        termios.tcflow(terminal.slave, termios.TCOOFF)
        target.tell("tick 5")
        target.finish()
        wait_until(lambda: '"type":"end"' in trace.read_text(), "the end of the trace")
        insist(run)
        assert "no function matches 'absent'" in resume(terminal, b"5 calls")


def test_a_second_ctrl_c_in_a_replay_says_so_too(utrace, puppet, workdir):
    utrace(JSON, "-o", workdir / "saved", "tick", "--", puppet, "tick 30000")
    run = utrace.start("-i", workdir / "saved", stdout=PIPE)
    assert os.read(run.popen.stdout.fileno(), 1)
    wait_until(lambda: status_field(run.pid, "State")[0] == "S", "the pipe to be full")
    assert dropped(insist(run).stderr) > 0


@pytest.mark.attaches
@ending_signals
def test_an_attach_drains_ends_with_0_and_never_signals_the_target(utrace, spawn, puppet, number):
    target = spawn.ready(puppet)
    run = utrace.attach(target, JSON, "tick")
    target.tell("tick 500")
    run.signal(number)
    run.wait(0)
    target.tell("tock 1")
    assert run.trace.counts() == target.finish(0).tally("tick")


@pytest.mark.attaches
def test_ctrl_c_ends_a_run_that_is_flooded_with_calls(utrace, spawn, programs):
    target = spawn.ready(programs.build("busy.c"))
    run = utrace.attach(target, "-o", "/dev/null", "triple")
    run.signal(signal.SIGINT)
    run.wait(0)
    target.finish(0)


def test_a_signal_that_was_ignored_at_the_start_stays_ignored(utrace, puppet):
    run = utrace.start(JSON, "tick", "--", puppet,
                       setup=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    run.tell("tick 1")
    run.signal_group(signal.SIGHUP)
    run.tell("nap 200", "tick 1")
    assert run.finish(0).trace.counts() == run.tally("tick")


@pytest.mark.parametrize("number", [signal.SIGQUIT, signal.SIGUSR1], ids=lambda number: number.name)
def test_a_signal_for_the_programs_group_does_not_end_the_trace(utrace, puppet, number):
    run = utrace.start(JSON, "tick", "--", puppet)
    run.tell(f"catch {number:d}")
    run.signal_group(number)
    run.expect("caught a signal")
    run.tell("tick 2")
    assert run.finish().trace.counts() == {"tick": 2}
