# SPDX-License-Identifier: GPL-2.0-or-later
"""Code that is not as its file has it: copied, writable, patched, or under a debugger."""

import signal

import pytest

from harness.breakpoints import changed_bytes
from harness.libraries import AUTO
from harness.processes import status_field
from harness.programs import write_script
from harness.runs import ENGINE, JSON
from harness.waiting import wait_until

BOTH = "moved", "stays"
COPY = "a copy that is not mapped from the file"


@pytest.fixture
def remaps(programs):
    return programs.build("remaps.c")


@pytest.fixture
def discreet(programs):
    return programs.build("remaps.c", flags=["-DDISCREET"])


@pytest.mark.uprobes
@pytest.mark.parametrize("change, reason", [
    ("mremap", COPY), ("mmap", COPY), ("share", "in a shared mapping"),
    ("unprotect", "in a writable mapping"), ("hook", "differs from the file's")])
def test_an_attach_skips_and_names_what_cannot_be_probed(utrace, spawn, remaps, change, reason):
    target = spawn.ready(remaps)
    target.tell(change)
    run = utrace.attach(target, JSON, *BOTH)
    target.tell("call", "call")
    target.finish()
    assert run.wait().trace.counts() == target.tally("stays")
    assert list(run.skipped) == ["moved"] and reason in run.skipped["moved"]


@pytest.mark.uprobes
def test_with_nothing_left_to_probe_the_attach_fails(utrace, spawn, remaps):
    target = spawn.ready(remaps)
    target.tell("mremap")
    assert utrace("-p", target.pid, "moved", status=125).messages[-1].startswith("none of")


@pytest.mark.parametrize("change", ["mremap", "mmap"])
@pytest.mark.parametrize("start", ["direct", "script", "path"])
def test_a_started_program_survives_copying_its_code(utrace, workdir, remaps, change, start):
    program = remaps if start == "direct" else write_script(workdir, './remaps "$@"')
    patterns = [f"{name}@{remaps}" for name in BOTH] if start == "path" else BOTH
    run = utrace(JSON, *patterns, "--", program, "call", change, "call", "call")
    assert run.tally() == {"moved": 3, "stays": 3}
    if ENGINE == "jump":  # the copy has the jumps, and they work
        assert run.trace.counts() == run.tally()
    else:
        assert run.trace.counts() == {"moved": 1, "stays": 3}
        assert COPY in run.skipped["moved"]


def test_so_does_a_child_that_copies_it(utrace, remaps):
    run = utrace(JSON, *BOTH, "--", remaps, "fork", "mremap", "call")
    assert run.trace.counts() == run.tally(*(BOTH if ENGINE == "jump" else ["stays"]))


@pytest.mark.uprobes
def test_and_a_run_that_begins_after_the_program_was_let_go(utrace, remaps):
    run = utrace.start(JSON, *BOTH, "--", remaps)
    pid = run.ready()
    run.tell("mremap")
    run.send("idle\n" * 2000)
    wait_until(lambda: status_field(pid, "TracerPid") == "0", "the program to be let go")
    run.tell("again")
    assert run.finish().trace.counts() == run.tally("stays")


@pytest.mark.uprobes
def test_a_program_that_may_copy_its_code_is_let_go_after_its_start(utrace, remaps):
    run = utrace.start("stays", "-o", "trace", "--", remaps)
    pid = run.ready()
    run.send("call\n" * 2000)
    run.expect("^done call", 2000)
    assert status_field(pid, "TracerPid") == "0"
    run.finish()


@pytest.mark.attaches
def test_an_untraced_run_of_such_a_program_gets_no_probe_to_copy(utrace, spawn, remaps):
    run = utrace.attach(spawn.ready(remaps), AUTO, "moved")
    assert spawn(remaps, "mremap", "call").wait().tally("moved") == {"moved": 1}
    assert run.status is None


@pytest.mark.uprobes
def test_tracing_every_run_of_it_is_warned_of(utrace, remaps):
    assert utrace("-x", remaps, "moved", "--for", "1ms").findall("may copy its code.*SIGTRAP")


@pytest.mark.uprobes
def test_a_copy_made_during_an_attach_is_rid_of_its_breakpoints(utrace, spawn, discreet):
    target = spawn.ready(discreet)
    run = utrace.attach(target, JSON, *BOTH)
    target.tell("call", "mremap")
    run.expect(f"skipped moved: in process {target.pid}, its code is {COPY}")
    target.tell("call")
    target.finish()
    assert run.wait().trace.counts() == {"moved": 1, "stays": 2}


@pytest.mark.uprobes
def test_so_is_one_made_just_before_the_end(utrace, spawn, discreet):
    target = spawn.ready(discreet)
    run = utrace.attach(target, "moved")
    run.signal(signal.SIGSTOP)
    target.tell("mremap")
    run.signal(signal.SIGTERM)
    run.signal(signal.SIGCONT)
    run.wait()
    target.tell("call")
    assert run.findall(f"moved.*{COPY}")


@pytest.mark.uprobes
def test_a_probe_that_a_hook_has_overwritten_is_named(utrace, spawn, remaps):
    target = spawn.ready(remaps)
    run = utrace.attach(target, "moved")
    target.tell("hook")
    run.expect("calls of moved cannot be seen .* differs from the file's")


@pytest.mark.uprobes
def test_probes_that_went_with_their_pages_are_missed(utrace, spawn, remaps):
    target = spawn.ready(remaps)
    run = utrace.attach(target, "moved")
    target.tell("discard")
    run.expect("calls of moved cannot be seen .* has lost its probes")


@pytest.mark.uprobes
def test_a_page_that_becomes_writable_keeps_its_probes(utrace, remaps):
    run = utrace("-q", JSON, *BOTH, "--", remaps, "unprotect", "call")
    assert run.trace.counts() == run.tally() and not run.messages


@pytest.mark.jump
def test_with_jumps_a_program_that_rewrites_its_code_is_left_to_it(utrace, remaps):
    run = utrace(JSON, *BOTH, "--", remaps, "call", "hook", "call")
    assert run.tally() == {"moved": 1, "stays": 2}
    assert run.trace.counts() == {"moved": 1, "stays": 1}
    assert run.findall("no longer traced, because it has made patched code writable")


@pytest.mark.uprobes
def test_of_two_processes_the_one_that_can_be_probed_is(utrace, spawn, remaps):
    plain, writable = spawn.ready(remaps), spawn.ready(remaps)
    writable.tell("unprotect")
    run = utrace.attach(plain, JSON, "-p", writable.pid, "moved")
    run.expect(f"calls of moved cannot be seen in process {writable.pid}: .* writable")
    plain.tell("call")
    plain.finish()
    writable.finish()
    assert run.wait().trace.counts() == plain.tally("moved")


@pytest.mark.uprobes
def test_code_in_a_writable_segment_is_skipped(utrace, programs):
    program = programs.build("puppet.c", flags=["-static", "-Wl,-N,--defsym=__ehdr_start=0"])
    assert "writable segment" in utrace("-x", program, "tick", status=125).skipped["tick"]


def debug(spawn, target, *commands):
    """gdb, attached and with the target running."""
    gdb = spawn("gdb", "-q", "-nx", "-batch", "-p", target.pid,
                *(word for command in [*commands, "continue"] for word in ("-ex", command)))
    wait_until(lambda: status_field(target.pid, "TracerPid") == str(gdb.pid), "gdb to attach")
    return gdb


@pytest.mark.uprobes
def test_no_probe_goes_on_a_debuggers_breakpoint(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    gdb = debug(spawn, target, "break *tick", "ignore 1 100")
    wait_until(lambda: changed_bytes(target.pid, puppet), "the breakpoint")
    run = utrace.attach(target, JSON, "tick", "tock")
    target.tell("tick 2", "tock 3")
    run.signal(signal.SIGTERM)
    assert run.wait().trace.counts() == {"tock": 3}
    assert "debugger's breakpoint" in run.skipped["tick"]
    assert run.findall(rf"has a debugger .*\(gdb, pid {gdb.pid}\)")
    target.tell("tick 1")
    target.finish()


@pytest.mark.uprobes
def test_a_debugger_that_comes_later_is_warned_of(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    run = utrace.attach(target, "tick")
    debug(spawn, target)
    run.expect(f"process {target.pid} has a debugger")


@pytest.mark.uprobes
def test_a_possible_copier_that_only_waits_is_let_go_and_not_interrupted(utrace, remaps):
    run = utrace.start("stays", "-o", "trace", "--", remaps)
    pid = run.ready()
    run.send("epoll\n")
    wait_until(lambda: status_field(pid, "TracerPid") == "0", "the program to be let go")
    run.tell("call")
    assert run.finish().findall("^done epoll")
