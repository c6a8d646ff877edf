# SPDX-License-Identifier: GPL-2.0-or-later
"""A reader that does not keep up costs events, which are counted, and never memory."""

import os
import signal
from subprocess import PIPE

import pytest

from harness.processes import status_field
from harness.runs import JSON, sanitizer_options
from harness.waiting import wait_until

FLOOD = "tick 50000"
LIFECYCLE_RECORDS = 4  # a task's fork and exit share the ring with its calls


class Pipeline:
    """`utrace -p PUPPET | cat`, with a small ring, where cat can be stalled."""

    def __init__(self, utrace, spawn, puppet, *args):
        self.target = spawn.ready(puppet)
        # On one CPU it has one ring, which a flood is sure to fill.
        os.sched_setaffinity(self.target.pid, {min(os.sched_getaffinity(0))})
        self.run = utrace.attach(self.target, "-b", "64K", "tick", "tock", "nest", *args,
                                 stdout=PIPE, env=sanitizer_options("quarantine_size_mb=1"))
        self.cat = spawn.reader(self.run, "cat")

    def stall(self):
        self.cat.signal(signal.SIGSTOP)

    def catch_up(self):
        """Lets the reader go on, and calls tock until one such call has come through."""
        def tock_seen():
            self.target.tell("tock 1")
            return "tock" in self.cat.stdout

        self.cat.signal(signal.SIGCONT)
        wait_until(tock_seen, "utrace to catch up")

    def finish(self):
        self.target.finish()
        self.cat.signal(signal.SIGCONT)
        self.run.wait()
        return self.run.parse(self.cat.wait().stdout)


@pytest.fixture
def pipeline(utrace, spawn, puppet):
    return lambda *args: Pipeline(utrace, spawn, puppet, *args)


@pytest.mark.attaches
@pytest.mark.parametrize("catch_up", [True, False], ids=["in the middle", "at the end"])
def test_reported_and_lost_add_up_to_what_was_made(pipeline, catch_up):
    pipe = pipeline(JSON, "--only=enter")
    pipe.stall()
    pipe.target.tell(FLOOD)
    if catch_up:
        pipe.catch_up()
    trace = pipe.finish()

    made = sum(pipe.target.tally().values())
    assert trace.lost > 0
    assert made <= len(trace.calls) + trace.lost <= made + LIFECYCLE_RECORDS
    assert pipe.run.totals == (len(trace.calls), trace.lost)


@pytest.mark.attaches
def test_a_loss_is_shown_where_it_happened(pipeline):
    pipe = pipeline(JSON, "--only=enter")
    pipe.target.tell("nest")
    pipe.cat.expect("nest")
    pipe.stall()
    pipe.target.tell(FLOOD)
    pipe.catch_up()
    sequence = [record.get("func", record["type"]) for record in pipe.finish().records]
    assert sequence.index("nest") < sequence.index("lost") < sequence.index("tock")
    assert "lost" not in sequence[sequence.index("tock"):]


@pytest.mark.attaches
@pytest.mark.parametrize("options", [[], [JSON]], ids=["text", "json"])
def test_a_call_whose_return_was_lost_ends_unseen(pipeline, options):
    pipe = pipeline(*options)
    pipe.target.tell("nest")
    pipe.cat.expect("nest")
    pipe.stall()
    pipe.target.tell(FLOOD, "leave", FLOOD)
    pipe.catch_up()
    trace = pipe.finish()
    assert trace.ends("nest") == {"unseen": 1}
    assert set(trace.callers("tock")) == {None}
    assert "lost" in pipe.cat.stdout[:pipe.cat.stdout.index("tock")]


def test_quiet_still_warns_of_a_loss(utrace, spawn, puppet):
    run = utrace.start("-q", "-b", "64K", "--only=enter", "tick", "--", puppet, stdout=PIPE)
    run.tell(FLOOD)
    spawn.reader(run, "cat")
    assert run.finish().findall("^utrace: .*lost")


@pytest.mark.attaches
def test_memory_does_not_grow_behind_a_stalled_reader(pipeline):
    def peak_kib():
        return int(status_field(pipe.run.pid, "VmHWM").split()[0])

    pipe = pipeline(JSON, "--only=enter")
    pipe.stall()
    pipe.target.tell(FLOOD)
    before = peak_kib()
    pipe.target.tell(*[FLOOD] * 8)
    assert peak_kib() - before < 4096
    assert pipe.finish().lost > 0
