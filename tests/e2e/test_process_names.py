# SPDX-License-Identifier: GPL-2.0-or-later
"""-p NAME and --children."""

import os
import secrets

import pytest

from harness.processes import status_field
from harness.programs import write_script
from harness.runs import JSON, UTRACE

pytestmark = pytest.mark.attaches


def unique(length=12):
    """A name that nothing else on the machine has."""
    return f"u{secrets.token_hex(length)}"[:length]


def start_family(spawn, *command):
    family = spawn(*command)
    family.expect("^ready", 3)
    return family


def served(run, *families):
    """The processes in the trace, and those that say that they made the call."""
    for family in families:
        family.finish()
    return (sorted(call.pid for call in run.wait().trace.calls),
            sorted(int(pid) for family in families for pid in family.findall(r"^served (\d+)")))


def attach(utrace, *args):
    return utrace.start(JSON, "serve", "-p", *args).armed()


@pytest.mark.parametrize("length", [12, 15, 40])
@pytest.mark.parametrize("by", ["executable", "deleted executable", "link"])
def test_every_process_of_the_name_is_traced(utrace, spawn, programs, workdir, by, length):
    name = unique(length)
    program = programs.build("retitled.c", name="retitled" if by == "link" else name)
    if by == "link":
        (workdir / name).symlink_to(program)
    family = start_family(spawn, workdir / name, *([] if by == "link" else ["other"]))
    if by == "deleted executable":
        program.unlink()
    run = attach(utrace, name)
    traced, expected = served(run, family)
    assert traced == expected and len(expected) == 3
    assert run.messages == ["tracing 1 function in 3 processes", "3 calls, 0 lost events"]


def test_a_long_name_is_not_taken_for_another_that_begins_the_same(utrace, spawn, programs):
    start = unique(20)
    ours, other = (start_family(spawn, programs.build("retitled.c", name=start + end))
                   for end in ("", "x"))
    run = attach(utrace, start)
    other.finish()
    traced, expected = served(run, ours)
    assert traced == expected


def test_names_paths_and_ids_go_together(utrace, spawn, programs):
    paths = [programs.build("retitled.c", name=unique()) for _ in range(2)]
    families = [start_family(spawn, path) for path in paths]
    run = attach(utrace, f"{paths[0].name},{paths[1]},{families[0].pid}")
    traced, expected = served(run, *families)
    assert traced == expected


def test_a_process_that_is_born_before_the_probes_go_in_is_traced(utrace, spawn, programs, workdir):
    program = programs.build("retitled.c", name=unique())
    families = [start_family(spawn, program)]
    os.mkfifo(workdir / "fifo")
    run = utrace.start(JSON, "serve", "-p", program.name, "-o", workdir / "fifo")
    run.expect("waiting for a reader")
    families.append(start_family(spawn, program))
    reader = spawn("cat", workdir / "fifo")
    run.armed()
    for family in families:
        family.finish()
    run.wait()
    assert len({call.pid for call in run.parse(reader.wait().stdout).calls}) == 6


@pytest.mark.uprobes
def test_a_script_goes_by_its_own_name(utrace, spawn, workdir):
    script = write_script(workdir, "echo ready $$; read line").rename(workdir / unique(30))
    shell = spawn.ready(script)
    run = utrace("-p", script.name, "--event", "sched:sched_switch", "--for", "1ms")
    assert run.messages[0].endswith(f" in process {shell.pid}")


def test_a_name_that_no_process_has_is_refused(utrace):
    name = unique()
    assert utrace.refused("-p", name, "serve") == (
        f"cannot attach to '{name}': no process has that name")


def test_utrace_and_its_helpers_are_passed_over(utrace, spawn, programs, puppet):
    copy = programs.copy(UTRACE, unique())
    target = spawn.ready(puppet)
    other = utrace.start("-p", target.pid, "tick", command=[copy]).armed()
    run = utrace("-p", copy.name, "--children", "main", "--for", "1ms", command=[copy])
    assert run.messages[0] == f"tracing 1 function in process {other.pid}"
    other.popen.terminate()
    other.wait()
    assert "no process has that name" in utrace.refused("-p", copy.name, "main", command=[copy])


def test_children_are_all_the_descendants_that_exist(utrace, spawn, programs):
    family = start_family(spawn, programs.build("retitled.c"))
    run = attach(utrace, family.pid, "--children")
    traced, expected = served(run, family)
    assert traced == expected and not run.findall("not traced")


def test_children_may_run_other_programs(utrace, spawn, programs):
    shell = programs.copy("/bin/sh")
    family = start_family(spawn, shell, "-c", f"{programs.build('retitled.c')}; true")
    traced, expected = served(attach(utrace, family.pid, "--children"), family)
    assert traced == expected and family.pid not in traced


def test_a_stripped_relative_does_not_bring_in_its_libraries(utrace, spawn, programs):
    program = programs.build("retitled.c")
    family = start_family(spawn, programs.copy("/bin/sh"), "-c", f"{program}; true")
    listing = utrace("-l", "*", "-p", family.pid, "--children").listing
    assert {row.file for row in listing} == {str(program)}


def test_a_relative_path_through_a_link_names_those_that_run_the_file(utrace, spawn, programs,
                                                                      workdir):
    program = programs.build("retitled.c", name=unique())
    (workdir / "link").symlink_to(program)
    family = start_family(spawn, program)
    traced, expected = served(attach(utrace, "./link"), family)
    assert traced == expected


def test_children_that_come_and_go_are_no_error(utrace, spawn, programs, puppet):
    shell = programs.copy("/bin/sh", unique())
    loop = spawn(shell, "-c", f"while :; do {puppet} 'nap 1' >/dev/null; done & {puppet}; true")
    child = loop.ready()
    for _ in range(5):
        run = utrace("-p", shell.name, "--children", "tick", "--for", "1ms")
        assert len(run.messages) == 2, run.messages
    assert status_field(child, "TracerPid") == "0"
