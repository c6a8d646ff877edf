# SPDX-License-Identifier: GPL-2.0-or-later
"""Each tracer's way to write a job's entries and returns, with values, as text to a file.

The time is that of all its commands. The events are then counted in that file.
"""

import contextlib
import re
import time
from pathlib import Path

from results import Sample
from tracefs import Group

PERF_PROBES_AT_ONCE = 64  # it takes no more than 128


class Stopwatch:
    def __enter__(self):
        self.started = time.monotonic()
        return self

    def __exit__(self, *_):
        self.seconds = time.monotonic() - self.started


def count(shop, *expressions):
    """The matches of each expression in the output, which may be too large to read at once."""
    totals = [0] * len(expressions)
    with open(shop.output, errors="replace") as file:
        while text := file.read(1 << 24) + file.readline():
            totals = [total + len(re.findall(expression, text))
                      for total, expression in zip(totals, expressions)]
    return totals


def _names(job):
    return job.pattern.replace("*", r"[\w.]*")


def _sample(job, watch, events):
    return Sample(job.score(watch.seconds), events, 2 * job.calls)


def untraced(shop, job):
    with Stopwatch() as watch:
        job.run(shop, job.argv)
    return Sample(job.score(watch.seconds))


def bare_kernel(shop, job, *options, stack_size=0):
    """The time, and the number of records, with utrace's probes and no reader."""
    definitions = shop.read([shop.utrace, "--dry-run", *options, *job.utrace_arguments])
    with Stopwatch() as watch, Group() as group:
        group.define(definitions)
        if job.is_in_library or stack_size:
            ids = [(event / "id").read_text().strip() for event in group.events()]
            job.run(shop, [shop.programs / "perf_floor", stack_size, *ids, "--", *job.argv],
                    shop.output)
            records = int(shop.output.read_text())
        else:
            group.record()
            job.run(shop, job.argv)
            records = group.count_records()
    return watch, records


def floor(shop, job):
    return _sample(job, *bare_kernel(shop, job))


def count_utrace_events(shop, job):
    entries, unseen = count(shop, rf" {_names(job)}\(", "<unseen>")
    return 2 * entries - unseen


def utrace(shop, job, *options):
    with Stopwatch() as watch:
        job.run(shop, [shop.utrace, "-o", shop.output, *options, *job.utrace_arguments])
    return _sample(job, watch, count_utrace_events(shop, job))


def perf_probe(shop, group, file, probes):
    # It refuses the name of an event in any other group.
    options = [f"--add={group.name}:{group.name}_{i}={probe}" for i, probe in enumerate(probes)]
    for first in range(0, len(options), PERF_PROBES_AT_ONCE):
        shop.run(["perf", "probe", "-x", file, *options[first:first + PERF_PROBES_AT_ONCE]])


def _perf(shop, job, probes, *options):
    with Stopwatch() as watch, Group() as group:
        perf_probe(shop, group, job.file, probes)
        job.run(shop, ["perf", "record", "-e", f"{group.name}:*", *options, "--", *job.argv])
        shop.run(["perf", "script", "-i", "perf.data"], shop.output)
    return watch


def perf_probes(shop, job, has_values=True):
    listing = shop.read([shop.utrace, "-l", "-x", job.file, job.pattern])
    rests = (" %di:s64 %si:s64", "%return $retval:s64") if has_values else ("", "%return")
    return [line.split("\t")[0] + rest for line in listing.splitlines() for rest in rests]


def perf(shop, job):
    probes = perf_probes(shop, job)
    return _sample(job, _perf(shop, job, probes, "-m", "8M"), *count(shop, " bench_"))


def bpftrace_script(job):
    place = f"{job.file}:{job.pattern}"
    return (f'uprobe:{place} {{ printf("> %llu %d %ld %ld\\n", nsecs, tid, arg0, arg1); }}'
            f'uretprobe:{place} {{ printf("< %llu %d %ld\\n", nsecs, tid, retval); }}')


def bpftrace(shop, job):
    with Stopwatch() as watch:
        job.run(shop, ["bpftrace", "-B", "full", "-o", shop.output, "-e", bpftrace_script(job),
                       "-c", " ".join(map(str, job.argv))])
    return _sample(job, watch, sum(count(shop, "> ", "< ")))


@contextlib.contextmanager
def uftrace_buffers(shop):
    """When it is cut short, it leaves its buffers, which are named after its sessions."""
    try:
        yield
    finally:
        for session in shop.scratch.glob("uftrace.data/sid-*.map"):
            for buffer in Path("/dev/shm").glob(f"uftrace-{session.stem[len('sid-'):]}-*"):
                buffer.unlink(missing_ok=True)


def uftrace_record(place, pattern, has_values=True):
    values = ["-A", f"{pattern}@arg1,arg2", "-R", f"{pattern}@retval"] if has_values else []
    return ["uftrace", "record", "--no-libcall", "--no-event", "--match=glob", "-P", place, *values]


def _replay_uftrace(shop):
    shop.run(["uftrace", "replay", "--no-pager"], shop.output)


def _count_replayed(shop, job):
    return sum(count(shop, rf" {_names(job)}\(", " = "))


def count_uftrace_events(shop, job):
    _replay_uftrace(shop)
    return _count_replayed(shop, job)


def count_uftrace_calls(shop):
    shop.run(["uftrace", "report", "--no-pager", "-f", "call"], shop.output)
    return sum(map(int, re.findall(r"^ *(\d+) ", shop.output.read_text(), re.M)))


def uftrace(shop, job):
    place = f"{job.pattern}@{job.file.name}" if job.is_in_library else job.pattern
    with uftrace_buffers(shop), Stopwatch() as watch:
        job.run(shop, [*uftrace_record(place, job.pattern), *job.argv])
        _replay_uftrace(shop)
    return _sample(job, watch, _count_replayed(shop, job))


def ltrace(shop, job):
    place = f"{job.pattern}@{job.file.name if job.is_in_library else 'MAIN'}"
    with Stopwatch() as watch:
        job.run(shop, ["ltrace", "-L", "-x", place, "-o", shop.output, *job.argv])
    return _sample(job, watch, sum(count(shop, rf"{_names(job)}(?:@[\w.]+)?\(", " = ")))


def utrace_stacks(shop, job, *options):
    with Stopwatch() as watch:
        job.run(shop, [shop.utrace, "-k", "--only=enter", "-o", shop.output, *options,
                       *job.utrace_arguments])
    return Sample(watch.seconds, *count(shop, "#19 main "), job.calls)


def perf_stacks(shop, job):
    watch = _perf(shop, job, [job.pattern], "-m", "128M", "--call-graph", "dwarf")
    return Sample(watch.seconds, *count(shop, r" main\+0x"), job.calls)
