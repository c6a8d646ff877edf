# SPDX-License-Identifier: GPL-2.0-or-later
"""Call stacks, timer samples and kernel events, live."""

import re
import signal
import subprocess

import pytest

from harness.libraries import AUTO
from harness.runs import JSON

OWN = ["fourth", "inlined", "third", "second", "first", "main", "_start"]


def stacks(run, function):
    return [record["stack"] for record in run.trace.of_type("enter") if record["func"] == function]


def gdb_backtrace(program, function):
    """The function and line of each frame."""
    text = subprocess.run(
        ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex",
         "set backtrace past-main",
         "-ex", f"break *{function}", "-ex", "run", "-ex", "bt",
         program], capture_output=True, text=True, check=True).stdout
    return re.findall(r"^#\d+ +(?:0x\w+ in )?(\S+) \(.*?(?::(\d+))?$", text, re.M)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_stack_without_frame_pointers_agrees_with_gdb(utrace, programs, compiler):
    program = programs.build("callers.c", compiler=compiler, flags=["-fomit-frame-pointer"])
    run = utrace(JSON, AUTO, "-k", "fourth", "third", "second", "first", "--", program)
    [stack] = stacks(run, "fourth")
    assert {call.end for call in run.trace.calls} == {"return"}
    assert [frame["func"] for frame in stack if frame["object"] == str(program)] == OWN
    assert all(frame["func"] and frame["build_id"] for frame in stack)
    assert [(frame["func"], str(frame.get("line") or "")) for frame in stack[1:]
            if frame["func"] in OWN] == [
        frame for frame in gdb_backtrace(program, "fourth")[1:] if frame[0] in OWN]
    assert not any(record.get("stack_cut") for record in run.trace.records)


@pytest.mark.uprobes
def test_a_stack_is_named_after_its_process_has_gone(utrace, spawn, plugins):
    run = utrace.start(JSON, AUTO, "-k", f"shelf_put@{plugins[1]}", "--", *plugins)
    run.ready()
    run.signal(signal.SIGSTOP)
    run.tell("child", "thread")
    run.signal(signal.SIGCONT)
    callers = [stack[1]["func"] for stack in stacks(run.finish(), "shelf_put")]
    assert callers == ["shelf_open", "obey"] * 2


def test_a_stack_deeper_than_the_copy_is_marked_as_cut(utrace, programs):
    run = utrace(JSON, AUTO, "-k", "sum_to", "--", programs.build("chains.c", flags=["-O0"]))
    first, *_, last = run.trace.of_type("enter")
    assert not first.get("stack_cut") and last["stack_cut"]


@pytest.mark.uprobes
def test_a_profile_finds_where_the_time_goes(utrace, programs):
    run = utrace(AUTO, "--profile=500", "--format=folded", "--", programs.build("callers.c"),
                 "spin")
    counts = [(stack, int(count)) for stack, count in run.findall(r"^(\S.*;.*) (\d+)$")]
    spinning = sum(count for stack, count in counts if ";main;spin" in stack)
    assert spinning > 0.8 * sum(count for _, count in counts) > 0


@pytest.mark.uprobes
def test_kernel_events_are_in_place_inside_the_calls(utrace, programs):
    run = utrace(JSON, "first", "second", "--event", "syscalls:sys_*_getppid", "--",
                 programs.build("callers.c"))
    enter, leave = run.trace.of_type("point")
    assert [point["func"] for point in (enter, leave)] == [
        "syscalls:sys_enter_getppid", "syscalls:sys_exit_getppid"]
    assert enter["parent"] == leave["parent"] == run.trace.calls_of("first")[0]["id"]
    assert (leave["kind"], leave["args"]["ret"]) == ("kernel", run.pid)


@pytest.mark.uprobes
def test_the_end_of_a_process_is_reported_or_warned_of(utrace, programs):
    run = utrace(JSON, "--event", "sched:sched_process_exit", "--", programs.build("callers.c"))
    if run.findall("sched_process_exit was not reported.*--ring=ftrace"):
        assert not run.trace.of_type("point")
        return
    [end] = run.trace.of_type("point")
    assert end["args"]["comm"] == "callers" and "comm=callers" in end["detail"]


@pytest.mark.uprobes
def test_kernel_addresses_are_named_and_only_the_target_is_reported(utrace, puppet):
    run = utrace(JSON, "--event", "timer:hrtimer_start", "--event", "sched:sched_switch", "--",
                 puppet, "nap 20", "nap 20")
    points = run.trace.of_type("point")
    assert len({point["pid"] for point in points}) == 1 and not run.trace.calls
    assert {point["args"]["prev_comm"] for point in points
            if point["func"] == "sched:sched_switch"} == {"puppet"}
    assert sum("function=hrtimer_wakeup" in point["detail"] for point in points) == 2


@pytest.mark.parametrize("event", ["sched", "sched:nothing*"])
@pytest.mark.uprobes
def test_an_unknown_kernel_event_is_refused(utrace, tree, event):
    assert event in utrace.refused("--event", event, "--", tree)


@pytest.mark.uprobes
def test_any_process_that_runs_the_file_has_stacks_however_short_it_lives(utrace, spawn, programs):
    program = programs.build("callers.c")
    run = utrace.start(JSON, AUTO, "-k", "-x", program, "fourth").armed()
    spawn(program).finish()
    run.signal(signal.SIGINT)
    [stack] = stacks(run.wait(), "fourth")
    assert [frame["func"] for frame in stack if frame["object"] == str(program)] == OWN


@pytest.mark.uprobes
def test_a_refused_run_leaves_no_output_file(utrace, tree, workdir):
    assert "stacks" in utrace.refused("--ring=ftrace", "-k", "-o", workdir / "new", "--", tree)
    assert not (workdir / "new").exists()
