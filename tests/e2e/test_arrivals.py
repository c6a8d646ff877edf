# SPDX-License-Identifier: GPL-2.0-or-later
"""Libraries and programs that arrive during the run."""

import os
import re
import signal
import subprocess
import time

import pytest

from harness.kernel import perf_is_exact_across_forks
from harness.libraries import AUTO, PERF, SHARED
from harness.processes import is_alive, status_field
from harness.programs import write_script
from harness.runs import ENGINE, JSON, utrace_words
from harness.tracefs import TRACEFS
from harness.waiting import wait_until

TWICE = ["load", "call", "unload"] * 2


@pytest.mark.parametrize("suffix", ["@libplugin", "@libplug*", "@PATH", "--wait"])
def test_no_call_of_a_plugin_is_missed(utrace, plugins, suffix):
    suffix = suffix.replace("PATH", str(plugins[1]))
    names = ["shelf_open", "shelf_put"]
    patterns = [*names, suffix] if suffix == "--wait" else [name + suffix for name in names]
    run = utrace(JSON, *patterns, "--", *plugins, "child", *TWICE, "thread", "child")
    assert run.trace.counts() == run.tally(*names) == {"shelf_open": 5, "shelf_put": 10}


def test_a_script_is_followed_into_both_runs_and_not_the_stranger(utrace, spawn, workdir, puppet):
    stranger = spawn.ready(puppet)
    run = utrace.start(JSON, "tick", "--",
                       write_script(workdir, "./puppet 'tick 2'; echo between; read x\n"
                                             "./puppet 'tick 3'"))
    run.expect("^between")
    stranger.tell("tick 100")
    run.send("\n")
    calls = run.finish().trace.calls
    assert len(calls) == run.tally()["tick"] == 5
    assert len({call.pid for call in calls} - {stranger.pid}) == 2


def test_a_script_needs_a_pattern(utrace, workdir):
    assert "'*'" in utrace.refused("--", write_script(workdir, "true"))


def test_a_pattern_that_never_matched_is_reported_at_the_end(utrace, workdir, puppet):
    run = utrace("-q", "tick", "tikc", "x@libnone", "--",
                 write_script(workdir, "./puppet 'exit 3'"), status=3)
    assert [("tikc" in text, "libnone" in text) for text in run.messages] == [
        (True, False), (False, True)]


@pytest.mark.uprobes
def test_the_program_is_let_go_when_no_pattern_waits(utrace, shopper):
    run = utrace.start("shelf_put@libshelf", "--", shopper, "-")
    assert status_field(run.ready(), "TracerPid") == "0"
    run.finish()


def count_stops(run, pid, command):
    """How often the process sleeps while it obeys 3,000 times, with one system call for each."""
    done = len(run.findall(f"^done {command}$"))
    before = int(status_field(pid, "voluntary_ctxt_switches"))
    run.send(f"{command}\n" * 3000)
    run.expect(f"^done {command}$", done + 3000)
    return int(status_field(pid, "voluntary_ctxt_switches")) - before


# With -j, a process on arm64 stops at every system call.
@(pytest.mark.x86_64 if ENGINE == "jump" else pytest.mark.uprobes)
@pytest.mark.parametrize("pattern", ["tick", "tick@puppet"])
def test_behind_a_script_a_busy_program_that_has_matched_is_not_stopped(utrace, workdir, puppet,
                                                                        pattern):
    run = utrace.start(JSON, pattern, "--", write_script(workdir, "./puppet; ./puppet 'tick 3'"))
    pid = run.ready()
    count_stops(run, pid, "tock 0")
    assert count_stops(run, pid, "tick 1") < 100
    assert run.finish().trace.counts() == run.tally("tick") == {"tick": 3003}


@pytest.mark.uprobes
@pytest.mark.parametrize("more", ["--wait", "*@libplug*", "never"])
def test_it_is_while_more_is_expected(utrace, workdir, puppet, more):
    run = utrace.start("tick", more, "-o", "trace", "--", write_script(workdir, "./puppet"))
    assert count_stops(run, run.ready(), "tock 0") >= 3000
    run.finish()


@pytest.mark.jump
@pytest.mark.x86_64
@pytest.mark.parametrize("more", ["--wait", "*@libplug*", "never"])
def test_with_jumps_it_is_not_even_then(utrace, workdir, puppet, more):
    run = utrace.start("tick", more, "-o", "trace", "--", write_script(workdir, "./puppet"))
    assert count_stops(run, run.ready(), "tock 0") < 100
    run.finish()


def start_settled(utrace, workdir, plugins):
    run = utrace.start("-v", JSON, "/^(main|shelf_put)$/", "-L", "-N", "main", "--",
                       write_script(workdir, f"exec {plugins[0]} {plugins[1]}"))
    run.ready()
    run.send("idle\n" * 2000)
    if ENGINE == "uprobe":
        run.expect("no longer stopping process")
    return run


@pytest.mark.x86_64
def test_the_children_of_such_a_program_are_still_held(utrace, workdir, plugins):
    run = start_settled(utrace, workdir, plugins)
    run.tell("child")
    assert run.finish().trace.counts() == run.tally("shelf_put") == {"shelf_put": 2}
    assert not run.findall("missing|ended before")


def test_an_ignored_signal_interrupts_none_of_its_calls(utrace, workdir, plugins):
    run = start_settled(utrace, workdir, plugins)
    run.tell("doze")
    assert run.finish().expect("^dozed (.*)") == "0"


def test_one_with_a_leak_sanitizer_still_ends_well(utrace, workdir, programs):
    programs.build("puppet.c", flags=["-fsanitize=leak"])
    run = utrace.start(JSON, "tick", "--", write_script(workdir, "ASAN_OPTIONS= ./puppet"))
    count_stops(run, run.ready(), "tick 1")
    assert run.finish().trace.counts() == run.tally("tick")


@pytest.mark.uprobes
def test_what_it_loads_itself_is_armed_late(utrace, workdir, plugins):
    run = start_settled(utrace, workdir, plugins)
    run.tell("load")
    run.expect(r"armed 1 function in \S+libplugin.so up to \d+ ms after .* missing")
    run.tell("call")
    # The constructor's call is seen too if utrace gets the processor first.
    assert [call["args"]["item"] for call in run.finish().trace.calls] in ([1], [0, 1])


@pytest.mark.jump
def test_with_jumps_what_it_loads_itself_misses_no_call(utrace, workdir, plugins):
    run = start_settled(utrace, workdir, plugins)
    run.tell("load", "call")
    assert run.finish().trace.counts() == run.tally("shelf_put") == {"shelf_put": 2}
    assert not run.findall("missing")


@pytest.mark.uprobes
def test_no_uretprobe_is_taken_under_system_call_stops(utrace, workdir, puppet):
    run = utrace("-v", "tick", "--", write_script(workdir, "./puppet 'tick 1'"))
    assert run.findall("tick: returns by exit sites")


@pytest.mark.parametrize("delay", range(0, 40, 10))
def test_a_followed_program_survives_the_death_of_utrace(utrace, workdir, plugins, delay):
    run = utrace.start("shelf_put", "--", write_script(
        workdir,
        f"for i in $(seq 40); do {plugins[0]} {plugins[1]} child || exit; done; echo fine"))
    run.expect("^ready", delay + 1)
    run.signal(signal.SIGKILL)
    wait_until(lambda: run.findall("^fine$"), "the script to finish")
    assert len(run.findall("^tally 2 shelf_put")) == 40


def test_a_followed_program_stops_and_goes_on(utrace, plugins):
    run = utrace.start(JSON, "shelf_put@libplugin", "--", *plugins)
    pid = run.ready()
    os.kill(pid, signal.SIGSTOP)
    run.send("load\n")
    wait_until(lambda: status_field(pid, "State")[0] in "tT", "the stop")
    assert status_field(pid, "TracerPid") == str(run.pid) and not run.findall("^done")
    os.kill(pid, signal.SIGCONT)
    run.expect("^done load")
    run.tell("call")
    assert run.finish().trace.counts() == {"shelf_put": 2}


def test_ctrl_z_suspends_the_job_and_fg_resumes_it(spawn, plugins):
    shell = spawn("bash", "--norc", "-i", terminal=True, env={"PS1": "", "HISTFILE": ""})
    shell.send(f"{' '.join(utrace_words())} -o trace shelf_put@libplugin -- "
               f"{plugins[0]} {plugins[1]}\n")
    pid = int(shell.expect(r"ready (\d+)"))
    shell.send("\x1a")
    shell.expect("Stopped")
    assert status_field(pid, "State")[0] in "tT"
    shell.send("fg\n")
    wait_until(lambda: status_field(pid, "State")[0] == "S", "the program to go on")
    time.sleep(1.1)  # work that begins later than this is not slow, and shows no progress line
    shell.tell("load")
    shell.send("\x04")
    shell.expect("utrace: 1 call, 0 lost")
    assert not is_alive(pid)


@pytest.mark.attaches
def test_after_an_attach_a_file_named_by_path_is_armed_ahead(utrace, spawn, plugins):
    target = spawn.ready(*plugins)
    run = utrace.attach(target, JSON, f"shelf_put@{plugins[1]}")
    target.tell(*TWICE, "child")
    target.finish()
    assert run.wait().trace.counts() == target.tally("shelf_put")
    assert len(run.messages) == 2


@pytest.mark.uprobes
def test_after_an_attach_any_other_file_is_armed_late_and_the_gap_is_said(utrace, spawn, plugins):
    target = spawn.ready(*plugins)
    run = utrace.attach(target, JSON, "shelf_put@libplugin")
    target.tell("load")
    run.expect(r"armed 1 function in \S+libplugin.so up to \d+ ms after .* missing")
    target.tell("call", "call")
    target.finish()
    assert run.wait().trace.counts() == {"shelf_put": 2}


def test_processes_born_while_a_library_is_armed_miss_nothing(utrace, plugins):
    for _ in range(3):
        run = utrace(JSON, "shelf_put@libplugin", "--", *plugins, "brood")
        made, seen = run.tally("shelf_put"), run.trace.counts()
        assert made == {"shelf_put": 120}
        is_warned = run.findall("before Linux 6.12 the perf ring is not exact")
        if ENGINE == "jump" or perf_is_exact_across_forks():
            assert seen == made and not is_warned
        else:
            assert seen == made or (is_warned and 0 < seen["shelf_put"] < 120)


def test_an_ignored_signal_interrupts_no_system_call(utrace, plugins):
    assert utrace("shelf_put@libplugin", "--", *plugins, "doze").expect("^dozed (.*)") == "0"


@pytest.mark.uprobes
def test_nor_does_one_that_another_thread_takes(utrace, programs):
    """With -j no thread stops at its system calls, so it can: utrace-jump(7) says so."""
    run = utrace("main", "*@libnever*", "--", programs.build("woken.c"))
    assert run.expect("^interrupted (.*)") == "0"


def test_a_process_that_wants_another_tracer_is_let_go(utrace, programs):
    program = programs.build("tree.c", flags=["-fsanitize=leak"])
    run = utrace(JSON, "leaf", "--", "env", "ASAN_OPTIONS=", program)
    assert run.trace.counts() == run.tally("leaf")
    assert run.findall("let go of process")


def test_probes_come_out_of_a_file_that_is_overwritten(utrace, programs, plugins):
    run = utrace.start(JSON, "shelf_put@libplugin", "--", *plugins)
    run.tell("load", "unload")
    plugins[1].write_bytes(programs.build("shelf.c", flags=[*SHARED, "-O0"]).read_bytes())
    run.tell("load", "call", "unload")
    run.finish(125)
    assert run.findall("libplugin.so was overwritten")
    assert run.trace.counts() == {"shelf_put": 1}
    assert run.tally()["shelf_put"] == 3


@pytest.mark.uprobes
def test_a_library_that_comes_and_goes_after_an_attach_is_still_found(utrace, spawn, plugins):
    target = spawn.ready(*plugins)
    run = utrace.attach(target, JSON, AUTO, "shelf_put@libplugin")
    target.tell("thread")
    run.expect("armed 1 function")
    target.tell("thread")
    target.finish()
    assert run.wait().trace.counts()["shelf_put"] >= 2


def run_many(utrace, workdir, each, *args):
    """Returns once a script has done `each` for 40 values of $i, and utrace has caught up."""
    script = write_script(workdir, f"for i in $(seq 40); do {each}; done\n"
                                   "./puppet 'tick 1'; echo over; read x\n"
                                   "for p in p*[0-9]; do [ ! -e $p ] || ./$p 'tick 1'; done")
    run = utrace.start(JSON, *args, "--", script)
    run.expect("^over")
    return run


def deleted_files(pid):
    listing = subprocess.run(["ls", "-l", f"/proc/{pid}/fd"], capture_output=True, text=True)
    return set(re.findall(r"/p\d+ \(deleted\)$", listing.stdout, re.M))


def count_events(pid):
    lines = (TRACEFS / "uprobe_events").read_text().splitlines()
    return len({line.split()[0] for line in lines if f":utrace_{pid}_" in line})


@pytest.mark.uprobes
def test_programs_that_were_deleted_are_given_back(utrace, workdir, puppet):
    run = run_many(utrace, workdir, "cp puppet p$i; ./p$i 'tick 2'; rm p$i", PERF, "tick",
                   "--max-functions=20")
    wait_until(lambda: len(deleted_files(run.pid)) <= 10, "the files to be closed")
    assert count_events(run.pid) <= 10
    assert run.finish().trace.counts() == run.tally("tick") == {"tick": 81}


@pytest.mark.uprobes
@pytest.mark.parametrize("ring", ["ftrace", "perf"])
def test_programs_that_stay_share_events_and_miss_no_call(utrace, workdir, puppet, ring):
    run = run_many(utrace, workdir, "cp puppet p$i; ./p$i 'tick 2'", f"--ring={ring}", "tick")
    if ring == "perf":
        wait_until(lambda: count_events(run.pid) <= 10, "the events to be joined")
    calls = run.finish().trace.calls
    assert len(calls) == run.tally()["tick"] == 121
    assert [call["ret"] for call in calls] == [0, 1] * 40 + [0] * 41


@pytest.mark.uprobes
def test_a_set_uid_file_that_is_armed_ahead_on_the_perf_ring_is_warned_of(utrace, puppet):
    puppet.chmod(0o4755)
    run = utrace(PERF, f"tick@{puppet}", "-u", "nobody", "--", "env", puppet, "tick 3")
    assert run.findall("may not see the first calls")
