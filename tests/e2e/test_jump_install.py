# SPDX-License-Identifier: GPL-2.0-or-later
"""Patching a process that is busy, closed to utrace, or watched by a second utrace."""

import pytest

from harness.runs import JSON, UTRACE, Run
from harness.users import as_nobody

pytestmark = pytest.mark.jump


def test_a_library_is_patched_while_another_thread_maps_memory(utrace, plugins):
    run = utrace(JSON, "shelf_put@libplugin.so", "--", *plugins, "churn",
                 *["load", "call", "unload"] * 50)
    tallies = [int(count) for count in run.findall(r"^tally (\d+) shelf_put$")]
    assert len(tallies) == 50 and run.trace.ends("shelf_put") == {"return": sum(tallies)}


@pytest.mark.root
@pytest.mark.parametrize("mode, user, remark", [
    (0o4755, "0", "set-uid"), (0o4711, "0", "set-uid"), (0o711, "65534", "may not be read")],
    ids=["set-uid", "set-uid and unreadable", "unreadable"])
def test_a_child_that_cannot_be_traced_is_named_and_runs_as_its_own_user(utrace, programs, puppet,
                                                                         mode, user, remark):
    program = programs.copy("/usr/bin/id")
    program.chmod(mode)
    script = f"echo user $({program} -u); {puppet} 'tick 2'"
    run = utrace(JSON, f"tick@{puppet}", "--", programs.copy("/bin/sh"), "-c", script,
                 command=[programs.copy(UTRACE)], **as_nobody())
    assert run.findall(r"^user (\d+)$") == [user]
    assert len(run.findall(f"^utrace: process .*{remark}")) == 1
    assert run.trace.ends("tick") == {"return": 2}


@pytest.mark.root
def test_a_second_utrace_is_told_that_its_uprobes_cannot_reach_patched_pages(utrace, spawn, puppet):
    first = utrace.start(JSON, "tick", "--", puppet)
    second = spawn(UTRACE, "-p", first.ready(), "tick", kind=Run).finish(125)
    assert "a copy that utrace -j has made" in second.skipped["tick"]
    first.tell("tick 3")
    assert first.finish().trace.ends("tick") == {"return": 3}


def test_a_program_that_was_deleted_gets_its_code_back(utrace, programs, puppet):
    run = utrace.start(JSON, "-n", 1, "tick", "--", puppet, command=[programs.copy(UTRACE)],
                       **as_nobody())
    pid = run.ready()
    puppet.unlink()
    run.tell("tick 2")
    run.disarmed()
    with open(f"/proc/{pid}/maps") as maps:
        assert "/memfd:utrace:" not in maps.read()
    assert run.finish().tally() == {"tick": 2}
