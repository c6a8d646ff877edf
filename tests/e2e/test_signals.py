# SPDX-License-Identifier: GPL-2.0-or-later
"""Ctrl-C, SIGTERM and SIGHUP end the run in order."""

import signal
import time

import pytest

from harness.processes import is_alive
from harness.runs import JSON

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


@ending_signals
def test_an_attach_drains_ends_with_0_and_never_signals_the_target(utrace, spawn, puppet, number):
    target = spawn.ready(puppet)
    run = utrace.attach(target, JSON, "tick")
    target.tell("tick 500")
    run.signal(number)
    run.wait(0)
    target.tell("tock 1")
    assert run.trace.counts() == target.finish(0).tally("tick")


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
