# SPDX-License-Identifier: GPL-2.0-or-later
"""Each tracer's way to attach to a running process.

Each is armed inside its `with`, and gone after it. The Tally then has what it delivered.
"""

import contextlib
import os
import re
import signal
import time
from dataclasses import dataclass

import tracers
from processes import Process
from results import Cannot
from tracefs import Group


@dataclass
class Subject:
    pid: int
    file: object
    pattern: str
    is_summary: bool = False  # the count and times of the calls are wanted, and not each as text


@dataclass
class Tally:
    events: int = 0
    lost: int = 0
    functions: int = 0
    arming_seconds: float = 0


@contextlib.contextmanager
def nobody(shop, subject):
    yield Tally()


@contextlib.contextmanager
def utrace(shop, subject, *options):
    argv = [shop.utrace, "-o", shop.output, *options, *["-c"] * subject.is_summary,
            "-p", subject.pid, subject.pattern]
    with Process(shop, argv, patience=3) as process:
        process.wait_until(lambda: "utrace: tracing" in process.messages())
        tally = Tally(arming_seconds=time.monotonic() - process.started)
        yield tally
        process.stop(signal.SIGINT)
    totals = re.search(r"tracing (\d+) function.*?(\d+) calls?, (\d+) lost",
                       process.messages(), re.S)
    if not totals:
        raise Cannot(f"utrace gave no totals: {process.complaint()}")
    tally.functions, calls, tally.lost = map(int, totals.groups())
    if subject.is_summary:
        tally.events = 2 * calls - tally.lost
    else:
        tally.events = tracers.count_utrace_events(shop, subject)


@contextlib.contextmanager
def _around_command(shop, command_line):
    """These tracers start a command once they are armed, and end when it does."""
    def open_fifo():
        with contextlib.suppress(OSError):
            writers.append(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK))
        return writers

    fifo, writers = shop.scratch / "fifo", []
    os.mkfifo(fifo)
    with Process(shop, command_line(["/bin/cat", str(fifo)])) as process:
        process.wait_until(open_fifo)
        try:
            yield
        finally:
            os.close(writers[0])
        process.wait()


@contextlib.contextmanager
def perf(shop, subject):
    tally = Tally()
    with Group() as group:
        tracers.perf_probe(shop, group, subject.file,
                           tracers.perf_probes(shop, subject, has_values=not subject.is_summary))
        with _around_command(shop, lambda command: [
                "perf", "record", "-e", f"{group.name}:*", "-m", "8M", "-p", subject.pid,
                "--", *command]):
            yield tally
        shop.run(["perf", "script", "-i", "perf.data"], shop.output)
    tally.events, = tracers.count(shop, " bench_")


@contextlib.contextmanager
def bpftrace(shop, subject):
    tally, place = Tally(), f"{subject.file}:{subject.pattern}"
    script = tracers.bpftrace_script(subject)
    if subject.is_summary:
        script = (f"uprobe:{place} {{ @start[tid] = nsecs; }} uretprobe:{place} "
                  f"{{ @calls = count(); @times = hist(nsecs - @start[tid]); }}")
    with _around_command(shop, lambda command: [
            "bpftrace", "-B", "full", "-o", shop.output, "-e", script, "-c", " ".join(command)]):
        yield tally
    if subject.is_summary:
        tally.events = 2 * sum(map(int, re.findall(r"@calls: (\d+)", shop.output.read_text())))
    else:
        tally.events = sum(tracers.count(shop, "> ", "< "))
