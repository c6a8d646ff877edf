# SPDX-License-Identifier: GPL-2.0-or-later
"""-j -p on a process that is shut in: namespaces, filters, and files that are out of its reach."""

import os
from pathlib import Path

import pytest

from harness.kernel import can_map_a_file_twice
from harness.libraries import private_system
from harness.patches import mappings, patched_pages, read_memory, wait_until_restored
from harness.runs import FAILED, JSON, UTRACE
from harness.users import as_nobody
from harness.waiting import wait_until

pytestmark = pytest.mark.jump

NAMESPACES = ["unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork"]
GREETING = {"name": "world"}


@pytest.fixture
def program(programs, workdir):
    (workdir / "empty").mkdir()
    return programs.build("tenant.c", flags=["-O0", "-pthread"])


@pytest.fixture
def as_owner(programs):
    return dict(command=[programs.copy(UTRACE)], **as_nobody())


def only_child(process):
    return int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())


def arguments(run):
    return [call["args"] for call in run.trace.calls]


def code_layout(pid):
    """Which page of which file is at each address of code, or at least which bytes."""
    if not can_map_a_file_twice():
        return {(address, each.permissions, read_memory(pid, address, address + 4096))
                for each in mappings(pid)
                if "x" in each.permissions and each.inode and "utrace-" not in each.path
                for address in range(each.start, each.end, 4096)}
    return {(address, each.offset + address - each.start, each.inode, each.permissions)
            for each in mappings(pid) if "x" in each.permissions and "utrace-" not in each.path
            for address in range(each.start, each.end, 4096)}


def wait_for_layout(pid, layout):
    wait_until(lambda: code_layout(pid) == layout, f"{pid} to have its files mapped back")


@pytest.mark.root
def test_root_has_the_values_of_a_container_with_a_filter_and_no_files(utrace, spawn, program):
    container = spawn.ready(*NAMESPACES, program, "chroot", "mild-filter", **as_nobody())
    pid = only_child(container)
    before = code_layout(pid)
    for _ in range(2):
        run = utrace.start(JSON, "greet", "-p", pid).armed()
        container.tell("greet", "thread", "fork")
        assert arguments(run.interrupt()) == [GREETING] * 3
        assert [call.pid == pid for call in run.trace.calls] == [True, True, False]
        wait_for_layout(pid, before)
        wait_until_restored(pid)
    container.finish()


@pytest.mark.root  # some systems let nobody else make a user namespace
def test_the_owner_attaches_to_a_container_from_outside(utrace, spawn, program, as_owner):
    container = spawn.ready(*NAMESPACES, program, **as_nobody())
    pid = only_child(container)
    run = utrace.start(JSON, "greet", "-p", pid, **as_owner).armed()
    container.tell("greet", "thread", "fork", "chroot")
    assert arguments(run.interrupt()) == [GREETING] * 3
    wait_until_restored(pid)
    container.finish()


@pytest.mark.root
@pytest.mark.parametrize("how, order", [("harsh-filter", "greet"), ("harsh-thread", "wake")])
def test_one_threads_fatal_filter_keeps_all_stubs_from_system_calls(utrace, spawn, program, how,
                                                                    order):
    tenant = spawn.ready(program, "mild-filter", how)
    run = utrace.attach(tenant, JSON, "greet")
    tenant.tell(order)
    [call] = run.interrupt().trace.calls
    assert "seccomp" in call["unavailable"]["name"]
    tenant.finish()


def test_without_root_a_filter_is_a_reason_to_refuse(utrace, spawn, program, as_owner):
    tenant = spawn.ready(program, "mild-filter", **as_nobody())
    assert utrace("-p", tenant.pid, "greet", status=FAILED, **as_owner).findall("seccomp.*root")
    tenant.tell("greet")
    tenant.finish()


def test_a_process_in_strict_mode_is_refused(utrace, spawn, program):
    tenant = spawn(program, "strict")
    tenant.expect("^strict$")
    assert "strict mode" in utrace("-p", tenant.pid, "greet", status=FAILED).messages[-1]
    tenant.finish()


def test_a_filter_that_comes_later_does_not_keep_the_patches_in(utrace, spawn, program, as_owner):
    tenant = spawn.ready(program, **as_nobody())
    run = utrace.attach(tenant, JSON, "greet", **as_owner)
    tenant.tell("harsh-filter", "greet")
    assert run.interrupt().trace.counts() == {"greet": 1}
    [pages] = [each for each in patched_pages(tenant.pid) if program.name in each.path]
    original = program.read_bytes()[pages.offset:]
    wait_until(lambda: original.startswith(read_memory(tenant.pid, pages.start, pages.end)),
               "the file's bytes to be written back")
    tenant.finish()


def test_a_filter_of_utraces_own_is_not_taken_for_the_processs(utrace, spawn, program):
    tenant = spawn.ready(program, "harsh-filter")
    run = utrace("-p", tenant.pid, "greet", status=FAILED,
                 command=[program, "mild-filter", "--", UTRACE])
    assert run.findall("cannot read while under one itself")
    tenant.finish()


def test_a_full_table_of_descriptors_is_as_it_was_afterwards(utrace, spawn, program):
    tenant = spawn.ready(program, "hoard")

    def descriptors():
        return Path(f"/proc/{tenant.pid}/limits").read_text(), os.listdir(f"/proc/{tenant.pid}/fd")

    before = descriptors()
    run = utrace.attach(tenant, JSON, "greet")
    assert descriptors() == before
    tenant.tell("greet")
    assert arguments(run.interrupt()) == [GREETING]
    wait_until_restored(tenant.pid)
    assert descriptors() == before
    tenant.finish()


def test_files_that_are_deleted_during_the_trace_are_mapped_back(utrace, spawn, programs, program,
                                                                 as_owner, workdir):
    tenant = spawn.ready(program, env=private_system(programs, program), **as_nobody())
    before = code_layout(tenant.pid)
    run = utrace.attach(tenant, JSON, "greet", **as_owner)
    for file in program, *(workdir / "private").iterdir():
        file.unlink()
    tenant.tell("thread")
    assert arguments(run.interrupt()) == [GREETING]
    if can_map_a_file_twice():
        wait_for_layout(tenant.pid, before)
    else:
        assert run.findall(r"keeps its patches, which now do nothing: .*\(deleted\)")
    tenant.tell("thread")
    tenant.finish()


@pytest.mark.root
def test_a_pid_namespace_that_forbids_executable_memfds_is_refused(utrace, spawn, program):
    setting = Path("/proc/sys/vm/memfd_noexec")
    forbid = f"echo 2 > {setting}; " if setting.exists() else ""
    container = spawn.ready("unshare", "--pid", "--fork", "sh", "-ec", f"{forbid}exec {program}")
    run = utrace.start("--for=1ms", "greet", "-p", only_child(container))
    assert bool(run.wait(FAILED if forbid else 0).findall("vm.memfd_noexec")) == bool(forbid)
    container.tell("greet")
    container.finish()


@pytest.mark.x86_64
@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["shared", "static"])
def test_a_process_with_musl_is_not_stopped_at_its_system_calls(utrace, spawn, programs, flags):
    headers = ["-idirafter/usr/include", "-idirafter/usr/include/x86_64-linux-gnu"]
    tenant = spawn.ready(programs.build("tenant.c", compiler="musl-gcc",
                                        flags=["-O0", *headers, *flags]))
    run = utrace.attach(tenant, JSON, "greet")
    tenant.tell("greet", "thread", "fork")
    assert arguments(run.interrupt()) == [GREETING] * 3
    assert not run.findall("every system call")
    tenant.finish()


@pytest.fixture
def upgraded(spawn, programs, program, workdir):
    """A process of nobody's, all of whose files have been replaced."""
    tenant = spawn.ready(program, env=private_system(programs, program), **as_nobody())
    for file in program, *(workdir / "private").iterdir():
        file.unlink()
        file.write_bytes(b"another version")
    return tenant


@pytest.mark.root
def test_root_attaches_again_and_again_after_an_upgrade(utrace, upgraded):
    before = code_layout(upgraded.pid)
    for _ in range(2):
        run = utrace.attach(upgraded, JSON, "greet")
        upgraded.tell("thread", "fork")
        assert arguments(run.interrupt()) == [GREETING] * 2
        wait_for_layout(upgraded.pid, before)
    upgraded.finish()


def test_the_owner_is_refused_where_the_c_library_can_no_longer_be_read(utrace, upgraded, as_owner):
    run = utrace("-p", upgraded.pid, "--for=1ms", "greet", status=FAILED, **as_owner)
    assert "cannot be read" in run.messages[-1]
    upgraded.tell("thread", "fork")
    upgraded.finish()
