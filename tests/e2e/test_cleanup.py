# SPDX-License-Identifier: GPL-2.0-or-later
"""Nothing stays in the kernel, however a run ends, and nobody else's probes are touched.

The harness checks every orderly ending of every test. These are the other endings.
"""

import os
import resource
import signal

import pytest

from harness import elf, tracefs
from harness.breakpoints import changed_bytes
from harness.processes import is_alive
from harness.runs import FAILED, JSON, sanitizer_options
from harness.waiting import wait_until

MOMENTS = {"instance made": tracefs.instances, "first probe defined": tracefs.events}


def start_and_reach(utrace, moment, *args):
    run = utrace.start("many_*", *args)
    wait_until(lambda: MOMENTS[moment](run.pid), moment)
    return run


def kill_with_its_janitor(run):
    (janitor,) = tracefs.janitors(run.pid)
    os.kill(janitor, signal.SIGKILL)
    wait_until(lambda: not is_alive(janitor), "the janitor to die")
    run.signal(signal.SIGKILL)
    run.wait(-signal.SIGKILL)


@pytest.mark.uprobes
def test_a_run_has_one_instance_and_few_events_for_many_probes(utrace, spawn, programs):
    run = utrace.attach(spawn.ready(programs.build("many.c")), "many_1??")
    assert len(tracefs.instances(run.pid)) == 1
    assert 1 <= len(tracefs.events(run.pid)) <= 8


@pytest.mark.uprobes
@pytest.mark.parametrize("moment", MOMENTS)
def test_ctrl_c_halfway_through_attaching_leaves_nothing(utrace, spawn, programs, moment):
    target = spawn.ready(programs.build("many.c"))
    run = start_and_reach(utrace, moment, "-p", target.pid)
    run.signal(signal.SIGINT)
    run.wait(0)
    assert len(target.finish(0).tally()) == 5000


@pytest.mark.uprobes
@pytest.mark.parametrize("send", ["signal", "signal_group"])
def test_ctrl_c_halfway_through_a_launch_leaves_nothing(utrace, programs, send):
    run = start_and_reach(utrace, "first probe defined", "--", programs.build("many.c"))
    getattr(run, send)(signal.SIGINT)
    run.wait(128 + signal.SIGINT)


@pytest.mark.uprobes
def test_kill_9_halfway_through_attaching_leaves_nothing(utrace, spawn, programs):
    target = spawn.ready(programs.build("many.c"))
    run = start_and_reach(utrace, "first probe defined", "-p", target.pid)
    run.signal(signal.SIGKILL)
    run.wait(-signal.SIGKILL).disarmed()
    target.finish(0)


@pytest.mark.uprobes
@pytest.mark.parametrize("moment", ["going in", "coming out"])
@pytest.mark.parametrize("send", ["signal", "signal_group"])
def test_kill_9_while_the_code_is_being_patched_leaves_no_breakpoint(utrace, spawn, programs, send,
                                                                     moment):
    program = programs.build("many.c")
    target = spawn.ready(program)
    run = utrace.start("-p", target.pid, "many_1???")
    wait_until(lambda: changed_bytes(target.pid, program), "the first breakpoint")
    if moment == "coming out":
        run.armed()
        planted = changed_bytes(target.pid, program)
        run.signal(signal.SIGINT)
        wait_until(lambda: changed_bytes(target.pid, program) < planted, "one to go")
    getattr(run, send)(signal.SIGKILL)
    run.wait(None).disarmed()
    assert changed_bytes(target.pid, program) == 0
    target.finish(0)


@pytest.mark.uprobes
def test_running_out_of_descriptors_at_any_step_leaves_nothing(utrace, spawn, puppet):
    target = spawn.ready(puppet)

    def run_with(descriptors):
        return utrace(
            "-p", target.pid, "--for", "1ms", "tick", status=None,
            env=sanitizer_options("detect_leaks=0"),
            setup=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors)))

    descriptors = 5
    while (run := run_with(descriptors)).status != 0:
        assert run.status == FAILED and run.messages
        assert descriptors < 10_000
        descriptors += 1 if descriptors < 20 else descriptors
    assert descriptors > 5


@pytest.mark.uprobes
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV], ids=lambda number: number.name)
def test_the_janitor_cleans_up_after_a_sudden_death(utrace, puppet, number):
    run = utrace.start("tick", "nest", "--", puppet, env=sanitizer_options("handle_segv=0"))
    pid = run.ready()
    run.tell("nest")
    (janitor,) = tracefs.janitors(run.pid)
    run.signal(number)
    run.wait(-number).disarmed()
    wait_until(lambda: not is_alive(janitor), "the janitor to go")

    run.send("leave\ntick 2\n")
    run.end_input()
    wait_until(lambda: not is_alive(pid), "the program to end")
    assert run.tally() == {"nest": 1, "tick": 2}


def test_the_janitor_survives_the_killing_of_the_process_group(utrace, puppet):
    run = utrace.start("tick", "--", puppet).armed()
    run.signal_group(signal.SIGKILL)
    run.wait(-signal.SIGKILL).disarmed()


@pytest.mark.uprobes
def test_the_janitor_goes_with_a_run_that_ends_well(utrace, puppet):
    run = utrace.start("tick", "--", puppet).armed()
    (janitor,) = tracefs.janitors(run.pid)
    run.finish()
    wait_until(lambda: not is_alive(janitor), "the janitor to go")


@pytest.mark.uprobes
def test_cleanup_removes_what_a_dead_janitor_left(utrace, spawn, puppet):
    dead = utrace.attach(spawn.ready(puppet), "tick")
    kill_with_its_janitor(dead)
    utrace("--cleanup")
    dead.disarmed()


@pytest.mark.uprobes
def test_the_next_run_removes_what_a_dead_janitor_left(utrace, spawn, puppet, tree):
    dead = utrace.attach(spawn.ready(puppet), "tick")
    kill_with_its_janitor(dead)
    utrace("leaf", "--", tree)
    dead.disarmed()


@pytest.mark.uprobes
def test_runs_on_one_process_live_side_by_side(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    brief, ticks, both = (utrace.attach(target, JSON, names) for names in ("tick", "tick", "t?ck"))
    target.tell("tick 3")
    brief.signal(signal.SIGINT)
    brief.wait()
    utrace("--cleanup")
    target.tell("tick 4", "tock 5")
    target.finish()
    assert brief.trace.counts() == {"tick": 3}
    assert ticks.wait().trace.counts() == target.tally("tick")
    assert both.wait().trace.counts() == target.tally()


@pytest.mark.uprobes
def test_another_runs_uretprobe_does_not_unwind_a_call(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    runs = [utrace.attach(target, JSON, f"--returns={way}", "tick")
            for way in ("sites", "uretprobe")]
    target.tell("tick 3")
    target.finish()
    assert [run.wait().trace.ends("tick") for run in runs] == [{"return": 3}] * 2


def test_runs_that_start_together_do_not_sweep_each_other(utrace, programs):
    trees = [programs.build("tree.c", name=f"tree{i}") for i in range(6)]
    for run in [utrace.start(JSON, "leaf", "--", tree) for tree in trees]:
        assert run.finish().trace.counts() == run.tally("leaf")


@pytest.mark.uprobes
def test_somebody_elses_probe_is_untouched(utrace, spawn, puppet):
    _, offset = elf.functions(puppet)["tick"]
    with tracefs.foreign_probe(puppet, offset) as instance:
        run = utrace(JSON, "tick", "--", puppet, "tick 3")
        utrace("--cleanup")
        afterwards = spawn(puppet, "tick 4").wait()
        hits = (instance / "trace").read_text().count(" probe: ")
    assert run.trace.counts() == run.tally()
    assert hits == (run.tally() + afterwards.tally())["tick"]
