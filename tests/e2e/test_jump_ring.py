# SPDX-License-Identifier: GPL-2.0-or-later
"""The ring, which the target writes: who wrote a record, and what happens when it is full."""

import json
import os
import signal
from subprocess import PIPE

import pytest

from harness.patches import rings, summary_counts
from harness.processes import status_field
from harness.runs import JSON, sanitizer_options
from harness.waiting import wait_until

pytestmark = pytest.mark.jump

NOBODY = 65534


@pytest.mark.parametrize("manner", ["reused", "vfork", "raw-fork", "shared-memory", "raw-thread",
                                    pytest.param("lent", marks=pytest.mark.x86_64)])
def test_a_call_has_its_own_thread_whatever_the_thread_pointer(utrace, programs, manner):
    run = utrace(JSON, "mark", "--", programs.build("identities.c"), manner)
    assert run.trace.ends("mark") == {"return": run.tally()["mark"]}
    assert [call.record for call in run.trace.calls
            if call["args"] != {"pid": call.pid, "tid": call.tid}][:3] == []


def test_a_call_before_there_is_a_thread_pointer_is_traced(utrace, programs):
    run = utrace(JSON, "early", "--", programs.build("early.c", flags=["-static"]))
    pid = run.ready()
    assert [(call.pid, call.tid, call["ret"]) for call in run.trace.calls] == [
        (pid, pid, 2), (pid, pid, 3)]


@pytest.mark.parametrize("way", ["kill", "stop"])
def test_a_writer_that_is_cut_off_in_a_record_blocks_nobody(utrace, programs, way):
    run = utrace.start(JSON, "-b", "16K", "steady", "doomed", "--",
                       programs.build("bad_writers.c"), way)
    run.expect(r'"type":"exit".*"func":"steady".*"serial":199\b', count=20)
    trace = run.finish().trace
    assert trace.ends("steady") == {"return": run.tally()["steady"]}
    assert all(call["args"]["text"] == call.func for call in trace.calls)
    assert all(call["ret"] == ord(call.func[0]) + call["args"]["serial"]
               for call in trace.calls if call.end == "return")


@pytest.mark.parametrize("seed", range(10))
def test_a_target_that_scribbles_on_the_ring_harms_only_its_trace(utrace, programs, seed):
    run = utrace(JSON, "-b", "16K", "steady", "--", programs.build("bad_writers.c"), seed)
    assert run.tally()["steady"] == 800
    records = [json.loads(line) for line in run.stdout.splitlines()]
    returned = [each for each in records if each.get("end") == "return"]
    assert all(each["ret"] == ord("s") + each["args"]["serial"] for each in returned)
    assert len(returned) == 800 or records[-1]["lost"] or run.findall("^utrace: .*written over")


@pytest.mark.root  # for map_files
def test_the_size_of_the_ring_is_sealed(utrace, puppet):
    run = utrace.start(JSON, "tick", "--", puppet)
    pid = run.ready()
    assert rings(pid)
    for ring in rings(pid):
        for size in 0, 1 << 40:
            with pytest.raises(PermissionError):
                os.truncate(f"/proc/{pid}/map_files/{ring.start:x}-{ring.end:x}", size)
    run.tell("tick 3")
    assert run.finish().trace.counts() == {"tick": 3}


@pytest.mark.root
def test_a_child_that_changes_its_user_gets_a_ring_of_its_own(utrace, programs):
    run = utrace.start(JSON, "tick", "--", programs.build("household.c"), NOBODY)
    run.send("x")
    pids = [int(run.expect(rf"^{who} (\d+)")) for who in ("parent", "child")]
    parents, childs = ({ring.inode for ring in rings(pid)} for pid in pids)
    assert parents and childs and not parents & childs
    assert [(call.pid, call["args"]["uid"]) for call in run.finish().trace.calls] == [
        (pids[0], 0), (pids[1], NOBODY)]


def test_a_full_ring_is_waited_for_while_the_reader_advances(utrace, puppet):
    run = utrace(JSON, "-b", "4K", "tick", "--", puppet, "tick 30000")
    assert [call["ret"] for call in run.trace.calls] == list(range(30000))


def test_threads_wait_for_a_full_ring_too(utrace, programs):
    run = utrace(JSON, "-c", "-b", "4K", "mark", "--", programs.build("identities.c"), "raw-thread")
    assert summary_counts(run.trace) == run.tally()


# On arm64 the program waits for a stopped utrace at its next system call.
@pytest.mark.parametrize("stall", [pytest.param("stopped", marks=pytest.mark.x86_64), "blocked"])
def test_a_full_ring_drops_and_counts_when_the_reader_does_not(utrace, spawn, puppet, stall):
    run = utrace.start(JSON, "--only=enter", "-b", "4K", "tick", "--", puppet, stdout=PIPE)
    cat = spawn.reader(run, "cat")
    run.ready()
    stalled = run if stall == "stopped" else cat
    stalled.signal(signal.SIGSTOP)
    run.tell("tick 200000")
    stalled.signal(signal.SIGCONT)
    run.finish()
    trace = run.parse(cat.wait().stdout)
    assert trace.lost > 0 and len(trace.calls) + trace.lost == 200000


def test_the_ring_is_read_to_its_end_if_the_program_ends_while_the_output_is_blocked(
        utrace, spawn, puppet):
    run = utrace.start(JSON, "--only=enter", "-b", "4K", "tick", "--", puppet, stdout=PIPE)
    pid = run.ready()
    run.tell("tick 200000")
    run.end_input()
    wait_until(lambda: status_field(pid, "State") is None, "utrace to reap the program")
    trace = run.parse(spawn.reader(run, "cat").wait().stdout)
    assert run.wait().totals == (len(trace.calls), 200000 - len(trace.calls))


@pytest.mark.parametrize("view", [[], ["-c"]], ids=["text", "summary"])
def test_memory_is_flat_in_the_number_of_calls(utrace, puppet, view):
    def peaks_kib():
        return [int(status_field(pid, "VmHWM").split()[0]) for pid in (run.pid, run.ready())]

    # ASan's own store of allocation stacks grows.
    run = utrace.start(*view, "-o", "/dev/null", "-b", "1M", "tick", "--", puppet,
                       env=sanitizer_options("quarantine_size_mb=1:malloc_context_size=0"))
    run.tell("tick 200000")
    before = peaks_kib()
    run.tell("tick 1000000")
    assert max(now - then for then, now in zip(before, peaks_kib())) < 1024
    assert run.finish().totals == (1_200_000, 0)
