# SPDX-License-Identifier: GPL-2.0-or-later
"""The rows about utrace alone: its stages, its memory, and its use of the CPUs."""

import ctypes
import os
import re
import time
from functools import partial
from pathlib import Path

import jobs
import tracers
from processes import Process
from results import Cannot, Sample, Table

MOST_MIB = 64
MOST_GROWTH_MIB = 1
MOST_GROUPING_COST = 1.2
RINGS = {"ftrace ring": "calls", "perf ring": "library"}  # the program for which each is chosen


def _from_memory(shop, stages, rings, score, *options):
    calls = -(-shop.scaled(5_000_000) // rings) * rings
    events, nanoseconds = map(int, shop.read([
        shop.programs / "pipeline", stages, rings, calls, "--dry-run", "-o", os.devnull,
        *options, "-x", shop.built("calls"), "work"]).split())
    return Sample(score(nanoseconds / (2 * calls)), events, 2 * calls)


def pipeline(shop):
    engines = {"-j": ("lanes", "-j"), "uprobes": ("all", "--engine=uprobe")}
    forms = {"as text": ("--format=text", 10), "as JSON": ("--format=json", 3),
             "with -c": ("-c", 20)}
    for form, (option, least) in forms.items():
        table = Table(shop, f"merge 2 rings, pair and format {form}: events on one core", "M/s", {
            name: partial(_from_memory, shop, stages, 2, lambda ns: 1000 / ns, engine, option)
            for name, (stages, engine) in engines.items()})
        table.goal(f"{least}M events/s {form}", ["-j"], lambda rate: (rate >= least, ""))
        yield table.line(f"the reader, {form}", names={name: name for name in engines})


def merge(shop):
    table = Table(shop, "the merge alone, for each event", "ns", {
        f"{rings} rings": partial(_from_memory, shop, "merge", rings, float)
        for rings in (2, 16, 256)})
    table.goal("16 times the rings cost under 4 times as much", ["16 rings", "256 rings"],
               lambda few, many: (many < 4 * few, f"{many / few:.2f}x"))
    yield table


def _reported(process, job, value):
    """A sample that goes by utrace's last line, where the trace is not kept."""
    totals = re.search(r"(\d+) calls?, (\d+) lost", process.messages())
    if not totals:
        raise Cannot(f"utrace gave no totals: {process.complaint()}")
    return Sample(value, min(2 * int(totals[1]), 2 * job.calls - int(totals[2])), 2 * job.calls)


def _peak_memory(shop, job, *options):
    # The peak that wait4 gives would count the program's memory too, and Python's before the exec.
    peak_kib = 0
    with Process(shop, [shop.utrace, "-o", os.devnull, *options, *job.utrace_arguments]) as process:
        while not process.has_ended(within=0.02):
            status = Path(f"/proc/{process.pid}/status").read_text()
            if found := re.search(r"VmHWM:\s*(\d+)", status):
                peak_kib = int(found[1])
    return _reported(process, job, peak_kib / 1024)


def _flat_memory(shop, title, noun, count, manner, *options):
    sizes = {f"{size:,} {noun}": size for size in (shop.scaled(count), 10 * shop.scaled(count))}
    table = Table(shop, f"peak memory beside the rings, {title}", "MiB", {
        name: partial(_peak_memory, shop, jobs.driver(shop, "calls", size, manner), *options)
        for name, size in sizes.items()})
    table.goal(f"flat, to within {MOST_GROWTH_MIB} MiB, {title}", sizes,
               lambda few, many: (many - few <= MOST_GROWTH_MIB, f"{many - few:+.2f} MiB"))
    table.goal(f"under {MOST_MIB} MiB, {title}", sizes, lambda *both: (max(both) < MOST_MIB, ""))
    return table


def memory(shop):
    yield _flat_memory(shop, "as text", "calls", 1_000_000, "loop")
    yield _flat_memory(shop, "with -c", "calls", 1_000_000, "loop", "-c")
    yield _flat_memory(shop, "with --by", "values", 100_000, "loop", "--by=index")


def _summary_seconds(shop, job, *options):
    with tracers.Stopwatch() as watch:
        with Process(shop, [shop.utrace, "-o", os.devnull, *options,
                            *job.utrace_arguments]) as process:
            process.wait()
    return _reported(process, job, watch.seconds)


def groups(shop):
    forms = {"-c": ["-c"], "--by, one value": ["--by=step"], "--by, all distinct": ["--by=index"]}
    for engine, calls in ("uprobe", 1_000_000), ("jump", 20_000_000):
        job = jobs.driver(shop, "calls", shop.scaled(calls))
        table = Table(shop, f"a summary of {job.calls:,} calls, --engine={engine}", "s", {
            name: partial(_summary_seconds, shop, job, f"--engine={engine}", *options)
            for name, options in forms.items()})
        for name in list(forms)[1:]:
            table.goal(f"{name} within {MOST_GROUPING_COST}x of -c, --engine={engine}",
                       ["-c", name], lambda plain, grouped: (
                           grouped <= MOST_GROUPING_COST * plain, f"{grouped / plain:.2f}x"))
        yield table


def ended(shop):
    yield _flat_memory(shop, "as threads end", "threads", 10_000, "threads")
    yield _flat_memory(shop, "as processes end", "processes", 2_000, "processes")


def _cpu_seconds(pid):
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        raise Cannot("utrace ended early")
    return time.clock_gettime(clock.value)


def _idle_cost(shop, job):
    with Process(shop, [shop.utrace, "-o", shop.output, *job.utrace_arguments]) as process:
        process.wait_until(lambda: "utrace: tracing" in process.messages())
        process.has_ended(within=0.2)
        with tracers.Stopwatch() as watch:
            before = _cpu_seconds(process.pid)
            process.has_ended(within=job.calls - 0.5)
            used = _cpu_seconds(process.pid) - before
        process.wait()
    return _reported(process, job, 100 * used / watch.seconds)


def idle(shop):
    table = Table(shop, "utrace's share of a core, at one call a second", "%", {
        ring: partial(_idle_cost, shop, jobs.driver(shop, variant, max(2, shop.scaled(5)), "idle"))
        for ring, variant in RINGS.items()})
    for ring in RINGS:
        table.goal(f"under 1% on the {ring}", [ring], lambda percent: (percent < 1, ""))
    yield table


def busy(shop):
    cpus = os.cpu_count()
    calls = shop.scaled(1_000_000) * cpus
    table = Table(shop, f"{calls:,} calls by {cpus} threads, one for each CPU", "s", {
        ring: partial(tracers.utrace, shop, jobs.driver(shop, variant, calls, "busy"))
        for ring, variant in RINGS.items()})
    for ring in RINGS:
        table.whole(ring)
    yield table
