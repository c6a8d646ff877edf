# SPDX-License-Identifier: GPL-2.0-or-later
"""Under ptrace, a signal that the program ignores wakes it. The fixtures check their own calls."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness.patches import mappings, wait_until_restored
from harness.waiting import wait_until

pytestmark = [pytest.mark.jump, pytest.mark.x86_64]

FLOOD_SIZE = 1 << 20


@pytest.fixture
def play(utrace, programs):
    def run_scene(scene, flags=()):
        run = utrace("main", "--", programs.build("undisturbed.c", flags=list(flags)), scene)
        assert run.findall("^played$")

    return run_scene


@pytest.mark.parametrize("scene", ["pipe", "pieces", "terminal"])
def test_an_ignored_signal_does_not_cut_a_write_short(play, scene):
    play(scene)


def test_nor_does_it_in_a_static_program(play):
    play("pipe", ["-static"])


def test_ignored_signals_do_not_put_off_a_timeout_for_good(play):
    play("timeouts")


@pytest.mark.parametrize("scene", ["handled_write", "handled_wait", "hangup"])
def test_a_call_that_has_been_continued_still_ends_for_a_handler_or_an_error(play, scene):
    play(scene)


def is_blocked_in_vdso(pid):
    call = Path(f"/proc/{pid}/syscall").read_text().split()
    return len(call) == 9 and any(each.start <= int(call[-1], 16) < each.end
                                  for each in mappings(pid) if each.path == "[vdso]")


@pytest.mark.parametrize("ending", [signal.SIGKILL, None], ids=["killed", "limit"])
def test_the_rest_of_a_write_is_made_and_counted_without_utrace(utrace, programs, ending):
    run = utrace.start("-n", 1, "-o", os.devnull, "sign", "--", programs.build("races.c"), "flood",
                       stdout=subprocess.PIPE)
    pid = run.ready()
    wait_until(lambda: "pipe_write" in Path(f"/proc/{pid}/wchan").read_text(), "the write to block")
    os.kill(pid, signal.SIGWINCH)
    wait_until(lambda: is_blocked_in_vdso(pid), "the write to go on")
    if ending:
        run.signal(ending)
    run.send("!")
    if not ending:
        run.expect(r"lost events$")
    with run.popen.stdout as pipe:
        for _ in range(FLOOD_SIZE >> 12):
            assert len(pipe.read(1 << 12)) == 1 << 12
        # After a wrong count it would abort, and not wait for its input.
        wait_until_restored(pid)
        wait_until(lambda: Path(f"/proc/{pid}/syscall").read_text().startswith("0 0x0 "), "a read")
        run.finish(-ending if ending else 0)
