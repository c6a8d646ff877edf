# SPDX-License-Identifier: GPL-2.0-or-later
"""A stub changes nothing that the program can see. The fixtures check that themselves."""

import re

import pytest

from harness.builds import IS_ARM64
from harness.debug_files import tool
from harness.libraries import build_shelf, private_system
from harness.patches import summary_counts
from harness.runs import JSON

pytestmark = pytest.mark.jump

# With the small ring a stub also waits for the reader.
either_ring = pytest.mark.parametrize("ring", [[], ["-b", "4K"]], ids=["roomy", "full"])


@either_ring
def test_registers_flags_red_zone_vectors_and_errno_are_kept(utrace, programs, ring):
    program = programs.build("machine_state.c")
    [point] = [line.split()[0] for line in tool("nm", program).splitlines()
               if line.endswith(" point")]
    first_argument = "%x0" if IS_ARM64 else "%rdi"
    run = utrace(JSON, *ring, "idle", f"0x{point}", "-a", f"text={first_argument}:str", "--",
                 program)
    count = run.tally()["idle"]
    assert run.trace.ends("idle") == {"return": count}
    assert [point.get("args", {}).get("text") for point in run.trace.of_type("point")] == [
        None, "readable"] * (count // 2)


@either_ring
def test_704_bytes_of_stack_are_enough(utrace, programs, ring):
    run = utrace(JSON, *ring, "frugal", "--", programs.build("tight_stack.c"), 704)
    assert [(call["args"], call["ret"]) for call in run.trace.calls] == [
        ({"text": "text", "number": i}, ord("t") + i) for i in range(run.tally()["frugal"])]


def test_the_allocator_and_the_loader_can_be_traced(utrace, programs):
    program, plugin = programs.build("plugins.c"), build_shelf(programs, "libplugin.so")
    run = utrace(JSON, "malloc@libc", "free@libc", "_dl_*@ld-*", "--", program, plugin,
                 "load", "call", "unload", env=private_system(programs, program))
    assert run.trace.ends("_dl_open") == {"return": 1}
    assert set(run.trace.ends("malloc")) == {"return"}
    assert any(name and name.startswith("_dl_") for name in run.trace.callers("malloc"))


def test_a_bad_pointer_never_faults_and_is_told_exactly(utrace, programs):
    run = utrace(JSON, "take", "-a", "value=link->next->value", "--",
                 programs.build("bad_pointers.c"))
    good, *bad, at_edge, over_edge = run.trace.calls
    assert (good["args"]["text"], good["args"]["value"]) == ("fine", 7)
    assert len(bad) == 7
    for call in bad:
        assert set(call["unavailable"]) == {"text", "value"}, call["args"]["what"]
    assert at_edge["args"]["text"] == "last" and "cut" not in at_edge.record
    assert over_edge["args"]["text"] == "last!" and over_edge["cut"]


STORM = [JSON, "-c", "work", "in_handler", "on_*"]
HANDLERS = "on_first", "on_second", "in_handler"


@pytest.mark.parametrize("stack", [[], ["alternate"]], ids=["same stack", "alternate stack"])
def test_a_storm_of_signals_whose_handlers_are_traced_and_longjmp(utrace, programs, stack):
    run = utrace(*STORM, "-b", "64M", "--", programs.build("storm.c"), *stack)
    counts, tally = summary_counts(run.trace), run.tally()
    assert {name: counts[name] for name in HANDLERS} == run.tally(*HANDLERS)
    assert tally["finished"] <= counts["work"] <= tally["begun"]


def test_a_handler_never_waits_behind_the_record_that_it_interrupted(utrace, programs):
    run = utrace(*STORM, "--only=enter", "-b", "4K", "--", programs.build("storm.c"))
    (calls, lost), tally = run.totals, run.tally()
    handled = sum(tally[name] for name in HANDLERS)
    assert tally["finished"] <= calls + lost - handled <= tally["begun"]


def test_a_goroutine_that_is_nearly_always_in_a_stub_can_be_preempted(utrace, programs):
    run = utrace(JSON, "-c", "main.mix", "--", programs.build("tight_loop.go"))
    assert summary_counts(run.trace) == run.tally()


@pytest.mark.parametrize("pattern", ["main.*", "*"])
def test_gos_profiler_and_preemption_do_not_trip_over_a_stub(utrace, programs, pattern):
    run = utrace(JSON, "-c", pattern, "--", programs.build("preempted.go"), patience=2)
    # With the runtime traced, any hit may be lost: its goroutine has no stack left, or a traced
    # signal handler interrupts its last store and then waits for room.
    trace = run.parse(run.stdout) if pattern == "*" else run.trace
    counts, tally = summary_counts(trace), run.tally()
    assert run.findall("^profiled true$")
    missing = [tally[name] - counts[name] for name in tally]
    assert len(missing) == 2 and min(missing) >= 0 and sum(missing) <= trace.lost


@pytest.mark.x86_64
def test_points_are_skipped_where_go_may_not_have_its_goroutine(utrace, spawn, programs):
    program = programs.build("digest.go")
    points = {}
    for name in "crypto/md5.block.abi0", "crypto/md5.(*digest).Write":
        listing = spawn("objdump", "--no-show-raw-insn", f"--disassemble={name}", program).finish()
        points[name] = [f"0x{at}" for at in re.findall(r"^ +(\w+):\t", listing.stdout, re.M)]
    assembly, caller = points.values()
    run = utrace(JSON, "-v", "-o", program.with_name("trace"), *assembly, *caller, "--", program)
    assert run.stdout == spawn(program).finish().stdout
    unsafe = [name for name, reason in run.skipped.items() if "Go assembly" in reason]
    assert len(assembly) < len(unsafe) < len(assembly) + len(caller) / 10
    assert run.trace.of_type("point")
