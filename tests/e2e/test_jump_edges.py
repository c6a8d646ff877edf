# SPDX-License-Identifier: GPL-2.0-or-later
"""The jump engine, when threads and children do things at awkward moments: see races.c."""

import os
import resource
import subprocess
from pathlib import Path

import pytest

from harness.libraries import build_shelf
from harness.processes import status_field
from harness.runs import JSON, UTRACE
from harness.users import as_nobody
from harness.waiting import wait_until

pytestmark = pytest.mark.jump

PER_LOAD = 2  # calls of shelf_put: its constructor's, and the program's


@pytest.fixture
def play(utrace, programs):
    """Traces one scene to its end. No child of it may fail."""
    races, library = programs.build("races.c"), build_shelf(programs, "libplugin.so")

    def run_scene(scene, argument=library, **options):
        run = utrace(JSON, "sign", f"shelf_put@{library}", "--", races, scene, argument, **options)
        assert run.findall(r"^(played|failed \d+)$") == ["played"]
        return run

    return run_scene


def signatures(run):
    """For each call of sign, whether the trace names the thread that made it."""
    return [call.tid == call["args"]["tid"] for call in run.trace.calls if call.func == "sign"]


def test_threads_that_keep_stopping_leave_no_other_stopped(play):
    assert play("storm").totals == (0, 0)


@pytest.mark.parametrize("scene", ["same_user",
                                   pytest.param("other_users", marks=pytest.mark.root)])
def test_a_library_is_patched_while_another_thread_sets_the_user(play, scene):
    assert play(scene).totals == (200 * PER_LOAD, 0)


def test_more_children_than_descriptors_keep_their_own_calls(play, programs):
    run = play("crowd", command=[programs.copy(UTRACE)], **as_nobody(),
               setup=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert signatures(run) == [True] * 100
    assert len({call.pid for call in run.trace.calls_of("shelf_put")}) == 100


def test_a_child_whose_parent_is_killed_in_the_fork_goes_on(play):
    assert set(signatures(play("orphans", 20))) == {True}


def test_memory_in_the_place_of_stubs_is_not_unmapped(play):
    assert play("squatter").trace.ends("shelf_put") == {"return": 2 * PER_LOAD}


def test_a_process_that_is_let_go_loses_no_signal(play):
    assert len(play("handover").findall("has been let go")) == 30


def test_a_process_that_is_let_go_is_named_however_soon_it_ends(play):
    assert len(play("brief_handover").findall("has been let go")) == 1


@pytest.mark.root
def test_a_tracer_in_a_pid_namespace_can_attach(play):
    assert len(play("contained_tracer").findall("has been let go")) == 1


def test_a_thread_that_outlives_the_first_loads_and_execs(play):
    run = play("succession")
    assert signatures(run) == [True, True]
    assert run.trace.ends("shelf_put") == {"return": PER_LOAD}


def test_blocked_output_keeps_no_thread_for_a_program_that_has_ended(utrace, programs):
    run = utrace.start("sign", "--", programs.build("races.c"), "backlog", stdout=subprocess.PIPE)
    run.ready()
    wait_until(lambda: int(status_field(run.pid, "Threads")) < 10, "utrace's threads to end")
    run.end_input()
    with run.popen.stdout as pipe:
        assert pipe.read().count(b"sign(") > 20
    run.wait()


@pytest.mark.root
def test_threads_with_one_id_in_different_namespaces_are_not_confused(play):
    run = play("namesakes")
    entries = run.parse(run.stdout).of_type("enter")
    assert all(entry["tid"] == entry["args"]["tid"] for entry in entries)
    assert len(entries) <= 40 <= len(entries) + run.totals[1]


def test_a_process_that_is_blocked_in_a_write_at_the_end_is_restored_after_it(utrace, programs):
    run = utrace.start("-n", 1, "-o", os.devnull, "sign", "--", programs.build("races.c"), "flood",
                       stdout=subprocess.PIPE)
    pid = run.ready()
    wait_until(lambda: "pipe_write" in Path(f"/proc/{pid}/wchan").read_text(), "the write to block")
    run.send("!")
    run.expect(r"lost events$")
    with run.popen.stdout as pipe:
        for _ in range(1 << 8):
            assert len(pipe.read(1 << 12)) == 1 << 12
        run.disarmed()
        assert "/memfd:utrace:" not in Path(f"/proc/{pid}/maps").read_text()
        run.finish()
