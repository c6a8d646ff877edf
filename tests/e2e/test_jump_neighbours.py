# SPDX-License-Identifier: GPL-2.0-or-later
"""-j -p beside a debugger or a second utrace, in each order. The target survives them all."""


import pytest

from harness.libraries import private_system
from harness.patches import has_original_code, mappings, wait_until_restored
from harness.processes import status_field
from harness.runs import FAILED, JSON
from harness.waiting import wait_until

pytestmark = pytest.mark.jump

UPROBES = "--engine=uprobe"


@pytest.fixture
def program(programs):
    return programs.build("tenant.c", flags=["-O0", "-pthread"])


@pytest.fixture
def tenant(spawn, programs, program):
    """With a C library of its own, in which nobody else has a uprobe."""
    return spawn.ready(program, env=private_system(programs, program))


class Debugger:
    def __init__(self, spawn, target):
        self.gdb = spawn("gdb", "-q", "-nx", "-iex", "set debuginfod enabled off",
                         "-iex", "set debug-file-directory", "-iex", "set confirm off",
                         "-p", target.pid)
        self.do("echo")
        assert status_field(target.pid, "TracerPid") == str(self.gdb.pid)

    def do(self, *commands):
        count = len(self.gdb.findall("obeyed$"))
        self.gdb.send("".join(f"{each}\n" for each in (*commands, "echo obeyed\\n")))
        self.gdb.expect("obeyed$", count + 1)


def refusal(utrace, target, *args):
    run = utrace("-p", target.pid, *args, status=FAILED)
    return run.messages[-1]


def is_untouched(pid):
    return has_original_code(pid) and not any("utrace-" in each.path for each in mappings(pid))


def test_a_process_that_has_a_debugger_is_refused(utrace, spawn, tenant):
    debugger = Debugger(spawn, tenant)
    assert f"gdb, pid {debugger.gdb.pid}" in refusal(utrace, tenant, "greet")
    debugger.gdb.finish()
    assert is_untouched(tenant.pid)
    tenant.tell("greet")
    tenant.finish()


def test_a_debugger_can_break_anywhere_but_in_a_patched_page(utrace, spawn, tenant):
    run = utrace.attach(tenant, JSON, "greet")
    debugger = Debugger(spawn, tenant)
    debugger.do("break *greet+1", "continue")
    assert debugger.gdb.findall("Cannot insert breakpoint 1")
    debugger.do("delete", "break elsewhere")
    tenant.send("greet\nelsewhere\n")
    debugger.do("continue")
    assert debugger.gdb.findall("Breakpoint 2, elsewhere")
    debugger.gdb.finish()
    tenant.tell("greet")
    assert run.interrupt().trace.ends("greet") == {"return": 2}
    wait_until_restored(tenant.pid)
    assert tenant.finish().tally() == {"greet": 2, "elsewhere": 1}


def test_the_patches_come_out_once_a_debugger_that_outstays_the_trace_has_left(utrace, spawn,
                                                                               tenant):
    run = utrace.attach(tenant, "greet")
    debugger = Debugger(spawn, tenant)
    assert run.interrupt().findall(f"^utrace: process {tenant.pid} has another tracer")
    tenant.send("greet\nthread\nelsewhere\n")
    debugger.do("break elsewhere", "continue")
    debugger.gdb.finish()
    wait_until_restored(tenant.pid)
    tenant.tell("greet")
    assert tenant.finish().tally() == {"greet": 3, "elsewhere": 1}


def test_a_second_jump_engine_is_refused_until_the_first_has_gone(utrace, tenant):
    first = utrace.attach(tenant, JSON, "greet")
    assert "another utrace" in refusal(utrace, tenant, "elsewhere")
    tenant.tell("greet", "thread")
    assert first.interrupt().trace.counts() == {"greet": 2}
    wait_until_restored(tenant.pid)
    second = utrace.attach(tenant, JSON, "elsewhere")
    tenant.tell("greet", "elsewhere")
    tenant.finish()
    assert second.wait().trace.counts() == {"elsewhere": 1}


def test_a_program_that_the_jump_engine_has_started_is_refused(utrace, program):
    first = utrace.start(JSON, "greet", "--", program)
    second = utrace("-p", first.ready(), "elsewhere", status=FAILED)
    assert "another utrace" in second.messages[-1]
    first.tell("greet")
    assert first.finish().trace.counts() == {"greet": 1}


@pytest.mark.root
@pytest.mark.parametrize("order", [1, -1], ids=["uprobes first", "jumps first"])
def test_the_two_engines_work_side_by_side_in_different_pages(utrace, tenant, order):
    orders = [(UPROBES, "elsewhere"), ("-j", "greet")][::order]
    runs = {name: utrace.attach(tenant, JSON, engine, name) for engine, name in orders}
    tenant.tell("greet", "elsewhere", "thread", "elsewhere")
    counts = tenant.finish().tally()
    for name, run in runs.items():
        assert run.wait().trace.ends(name) == {"return": counts[name]}


@pytest.mark.root
@pytest.mark.parametrize("first, second, cause", [
    (UPROBES, "-j", "another tracer has a uprobe"),
    ("-j", UPROBES, "greet: .* a copy that utrace -j has made")], ids=["uprobes", "jumps"])
def test_the_engine_that_has_a_page_first_keeps_it(utrace, tenant, first, second, cause):
    run = utrace.attach(tenant, JSON, first, "greet")
    assert utrace("-p", tenant.pid, second, "greet", status=FAILED).findall(cause)
    tenant.tell("greet", "thread")
    assert run.interrupt().trace.ends("greet") == {"return": 2}
    wait_until_restored(tenant.pid)
    tenant.finish()


@pytest.mark.root
def test_a_uprobe_beside_a_hook_in_the_c_library_is_a_reason_to_refuse(utrace, tenant):
    run = utrace.attach(tenant, UPROBES, "mprotect@libc.so.6")
    assert "another tracer has a uprobe" in refusal(utrace, tenant, "greet")
    run.interrupt()
    wait_until(lambda: is_untouched(tenant.pid), "all of both runs to be gone")
    tenant.tell("thread")
    tenant.finish()


def test_an_attached_process_can_still_make_its_code_writable(utrace, tenant):
    run = utrace.attach(tenant, JSON, "greet")
    tenant.tell("greet", "rewrite", "greet")
    wait_until_restored(tenant.pid)
    assert tenant.finish().tally("greet") == {"greet": 2}
    assert run.wait().trace.counts() == {"greet": 1}
    assert run.findall("made patched code writable")
