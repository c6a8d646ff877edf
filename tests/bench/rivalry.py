# SPDX-License-Identifier: GPL-2.0-or-later
"""The rows in which utrace meets other tools. Each yields its tables."""

import time
from functools import partial

import jobs
import tracers
from processes import Process
from results import Cannot, Sample, Table, cannot
from tracefs import Group

TRACERS = tracers.floor, tracers.utrace, tracers.perf, tracers.bpftrace, tracers.uftrace
LTRACE_SHARE = 50  # it stops the program at each event, so it is given one call in this many


def _everybody(shop, job, smaller=None):
    """`smaller` is the job for ltrace."""
    def scaled_ltrace():
        sample = tracers.ltrace(shop, smaller)
        if not isinstance(job, jobs.Server):
            sample.value *= job.calls / smaller.calls
        sample.note = f"scaled from {smaller.calls:,} calls"
        return sample

    return {**{tracer.__name__: partial(tracer, shop, job) for tracer in TRACERS},
            "-j": partial(tracers.utrace, shop, job, "-j"),
            "ltrace": scaled_ltrace if smaller else partial(tracers.ltrace, shop, job)}


def _ahead_of_both(table, factor=1):
    table.ahead("perf", factor)
    table.ahead("bpftrace", factor)
    return table


def _million_calls(shop, variant, what, label, floor_factor, rival_factor):
    count = shop.scaled(1_000_000)
    job = jobs.driver(shop, variant, count)
    smaller = jobs.driver(shop, variant, max(1, count // LTRACE_SHARE))
    table = Table(shop, f"{count:,} calls of a function {what}", "s",
                  _everybody(shop, job, smaller))
    table.whole()
    table.near_floor(floor_factor)
    return _ahead_of_both(table, rival_factor).line(f"{count:,} {label}", "uprobes")


def calls(shop):
    yield _million_calls(shop, "calls", "that begins with push", "calls", 1.2, 2)


def cet(shop):
    yield _million_calls(shop, "cet", "built with -fcf-protection", "with endbr64", 1.2, 4)


def pointer(shop):
    yield _million_calls(shop, "pointer", "that calls through a pointer", "via pointer",
                         1.25, 1)


def library(shop):
    yield _million_calls(shop, "library", "in a library", "in a library", 1.25, 1)


def python(shop):
    def counted(rounds):
        job = jobs.dictionaries(shop, rounds)
        _, job.calls = tracers.bare_kernel(shop, job, "--only=enter", "--no-args")
        return job

    rounds = shop.scaled(30_000)
    job, smaller = counted(rounds), counted(rounds // LTRACE_SHARE)
    table = Table(shop, f"{job.calls:,} calls of PyDict_* in {job.file.name}", "s", {
        "untraced": partial(tracers.untraced, shop, job), **_everybody(shop, job, smaller)})
    yield _ahead_of_both(table).line(f"{job.calls:,} of PyDict_*", "uprobes")


def server(shop):
    requests = shop.scaled(200_000)
    job, smaller = jobs.Server(shop, requests), jobs.Server(shop, requests // LTRACE_SHARE + 1)
    yield _ahead_of_both(Table(shop, f"{job.calls:,} requests to nginx, tracing {job.pattern}",
                               "k/s", {"untraced": partial(tracers.untraced, shop, job),
                                       **_everybody(shop, job, smaller)}))


def start(shop):
    table = Table(shop, "start to exit, 1 function", "s",
                  _everybody(shop, jobs.driver(shop, "calls", 1)))
    table.ahead("bpftrace", 1.5)
    yield table.line("a run on 1 function", "uprobes")


def start100(shop):
    table = Table(shop, "start to exit, 100 functions", "s", _everybody(shop, jobs.many(shop, 100)))
    table.ahead("perf", 20)
    yield table.line("a run on 100 functions", "uprobes")


def _start_thousands(shop, functions):
    table = Table(shop, f"start to exit, {functions:,} functions", "s", {
        **_everybody(shop, jobs.many(shop, functions)),
        "perf": cannot(f"not run: it would remove {2 * functions:,} events one by one"),
    })
    table.near_floor(1.5)
    return table.line(f"a run on {functions:,} functions", "uprobes")


def start1000(shop):
    yield _start_thousands(shop, 1000)


def start10000(shop):
    yield _start_thousands(shop, 10_000)


def listing(shop):
    def measure(*argv):
        with tracers.Stopwatch() as watch:
            shop.run(argv, shop.output)
        lines, known = tracers.count(shop, "\n", r"uv_run\b|MakeCallback")
        if not known:
            raise Cannot("its list lacks node's functions")
        return Sample(watch.seconds, note=f"{lines:,} lines")

    file = jobs.node_code(shop)
    megabytes = file.stat().st_size / 1e6
    table = Table(shop, f"list the functions of {file.name} ({megabytes:.0f} MB)", "s", {
        "utrace": partial(measure, shop.utrace, "-l", "-x", file, "*"),
        "nm": partial(measure, "nm", "-C", *(["-D"] if ".so" in file.name else []), file),
        "perf": partial(measure, "perf", "probe", "-x", file, "--funcs", "--filter=*"),
        "bpftrace": partial(measure, "bpftrace", "-l", f"uprobe:{file}:*"),
        "uftrace": cannot("it has no listing"),
        "ltrace": cannot("it has no listing"),
    })
    table.ahead("nm")
    table.ahead("bpftrace")
    yield table.line("listing node's functions",
                     names={"-j": "utrace", "uprobes": "utrace", "perf": "perf",
                            "bpftrace": "bpftrace"})


def typed(shop):
    file, function = jobs.debug_python(shop), "PyRun_SimpleStringFlags"

    def utrace(*options):
        argv = [shop.utrace, "-o", shop.output, *options, function, "--", file, "-S", "-c", "pass"]
        with Process(shop, argv) as process:
            process.wait_until(lambda: "utrace: tracing" in process.messages())
            seconds = time.monotonic() - process.started
            process.wait()
        if 'command="pass' not in shop.output.read_text():
            raise Cannot("it did not show the parameter by name and type")
        return Sample(seconds)

    def perf():
        with Group() as group:
            with tracers.Stopwatch() as watch:
                tracers.perf_probe(shop, group, file, [f"{function} command:string flags"])
        return Sample(watch.seconds, note="perf probe alone, which defines and does not arm")

    def floor(kilobytes=None):
        definitions = shop.read([shop.utrace, "--dry-run", "-x", file, function])
        with Group() as group:
            with tracers.Stopwatch() as watch:
                group.define(definitions)
                group.record(kilobytes)
        return Sample(watch.seconds)

    table = Table(shop, f"{function} with its types in {file.name}, until armed", "s", {
        "floor": floor,
        "floor, 8M buffers": partial(floor, 8192),
        "utrace": utrace,
        "-j": partial(utrace, "-j"),
        "perf": perf,
        **dict.fromkeys(["bpftrace", "uftrace", "ltrace"],
                        cannot("it does not say when it is armed")),
    })
    table.ahead("perf")
    yield table.line("until armed, with types", "uprobes")


def stacks(shop):
    def floor():
        watch, records = tracers.bare_kernel(shop, job, "--only=enter", stack_size=32 << 10)
        return Sample(watch.seconds, records, job.calls)

    job = jobs.driver(shop, "optimised", shop.scaled(100_000), "deep")
    table = Table(shop, f"{job.calls:,} stacks, 20 deep, without frame pointers", "s", {
        "floor": floor,
        "utrace": partial(tracers.utrace_stacks, shop, job),
        "-j": partial(tracers.utrace_stacks, shop, job, "-j"),
        "perf": partial(tracers.perf_stacks, shop, job),
        "bpftrace": cannot("it needs frame pointers"),
        "uftrace": cannot("it knows only the callers that it traces"),
        "ltrace": cannot("Debian builds it without an unwinder"),
    })
    table.ahead("perf", 3)
    yield table.line(f"{job.calls:,} stacks of 20", "uprobes")
