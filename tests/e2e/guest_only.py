# SPDX-License-Identifier: GPL-2.0-or-later
"""Tests that change the whole machine, and so run only in a guest of tests/vm/boot.

pytest does not find a file of this name by itself. The guest needs VM_CPUS=3,maxcpus=128. A
lockdown cannot be lifted, so that test is the last.
"""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import tracefs
from harness.gaps import around_gaps
from harness.libraries import PERF
from harness.processes import status_field
from harness.runs import JSON, UTRACE
from harness.waiting import wait_until

FTRACE = "--ring=ftrace"
CPUS = Path("/sys/devices/system/cpu")
CAME_ONLINE = r"CPU {} came online; any calls on it in its first \d+ ms are missing"


def set_online(cpu, is_online):
    (CPUS / f"cpu{cpu}/online").write_text(str(int(is_online)))


@pytest.fixture(autouse=True)
def guest():
    assert UTRACE == Path("/job/utrace"), "this is no guest of tests/vm/boot"
    assert (CPUS / "possible").read_text() == "0-127\n"
    assert (CPUS / "present").read_text() == "0-2\n"
    for cpu in 1, 2:
        set_online(cpu, True)


def tick_on(target, cpu):
    os.sched_setaffinity(target.pid, {cpu})
    target.tell("tick 20")


def test_the_ftrace_ring_sleeps_and_has_whole_buffers(utrace, spawn, puppet):
    run = utrace.attach(spawn.ready(puppet), FTRACE, "tick")
    [instance] = tracefs.instances(run.pid)
    assert int((instance / "per_cpu/cpu0/buffer_size_kb").read_text()) >= 8 << 10
    sleeps = int(status_field(run.pid, "voluntary_ctxt_switches"))
    wait_until(lambda: int(status_field(run.pid, "voluntary_ctxt_switches")) > sleeps + 10,
               "utrace to sleep")


def test_the_perf_ring_has_a_whole_buffer_for_each_cpu_that_exists(utrace, spawn, puppet):
    run = utrace.attach(spawn.ready(puppet), PERF, "tick")
    buffers = re.findall(r"^(\w+)-(\w+) .*\[perf_event\]$",
                         Path(f"/proc/{run.pid}/maps").read_text(), re.M)
    assert [(int(end, 16) - int(start, 16)) >> 20 for start, end in buffers] == [8] * 3


@pytest.mark.parametrize("which, absent", [(FTRACE, [1, 2]), (PERF, [2])], ids=["ftrace", "perf"])
def test_a_cpu_that_comes_goes_and_comes_again_misses_nothing(utrace, spawn, puppet, which, absent):
    for cpu in absent:
        set_online(cpu, False)
    target = spawn.ready(puppet)
    run = utrace.attach(target, JSON, which, "tick")
    for _ in range(2):
        set_online(2, True)
        tick_on(target, 2)
        tick_on(target, 0)
        set_online(2, False)
    assert target.finish().tally() == run.wait().trace.counts()


def test_with_most_cpus_offline_the_perf_ring_takes_one_in_after_a_gap(utrace, spawn, puppet):
    for cpu in 1, 2:
        set_online(cpu, False)
    run = utrace.start(JSON, PERF, f"tick@{puppet}", "--", "sh", "-c", f"{puppet}; true")
    child = run.ready()
    run.tell("tick 20")
    set_online(2, True)
    run.expect(CAME_ONLINE.format(2))
    os.sched_setaffinity(child, {2})
    run.tell("tick 20")
    trace, gaps = around_gaps(run.finish())
    assert trace.ends("tick") == {"return": run.tally()["tick"]} and len(gaps) == 1


def test_the_perf_ring_of_every_process_takes_a_cpu_back(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    run = utrace.start(JSON, PERF, "-x", puppet, "tick").armed()
    tick_on(target, 2)
    set_online(2, False)
    tick_on(target, 0)
    run.expect('"type":"exit"', 40)
    set_online(2, True)
    run.expect(CAME_ONLINE.format(2))
    tick_on(target, 2)
    run.signal(signal.SIGINT)
    assert around_gaps(run.wait())[0].counts() == target.finish().tally()


def test_a_lockdown_is_named(utrace, puppet):
    subprocess.run(["unshare", "--mount", "sh", "-ec",
                    "mount -t securityfs none /sys/kernel/security; "
                    "echo confidentiality >/sys/kernel/security/lockdown"], check=True)
    assert "locked down" in utrace.refused("--engine=uprobe", "tick", "--", puppet)
