# SPDX-License-Identifier: GPL-2.0-or-later
"""The rows of the jump engine, which is "utrace" in their tables."""

import re
from functools import partial

import jobs
import tracers
from processes import Process
from results import Cannot, Sample, Table, once

MOST_ARMING_SECONDS = 5
MOST_ARMING_GROWTH = 12  # for ten times the functions


def _engines(shop, job):
    return {"utrace": partial(tracers.utrace, shop, job, "-j"),
            "uftrace": partial(tracers.uftrace, shop, job),
            "uprobes": partial(tracers.utrace, shop, job, "--engine=uprobe")}


def jump_cost(shop):
    job = jobs.TimedLoop(shop, shop.scaled(1_000_000))
    table = Table(shop, "the target's CPU time for a call with two integers and a result", "ns", {
        "untraced": partial(tracers.untraced, shop, job),
        **_engines(shop, job),
        "perf": partial(tracers.perf, shop, job),
        "bpftrace": partial(tracers.bpftrace, shop, job),
        "uprobes, exit sites": partial(tracers.utrace, shop, job, "--engine=uprobe",
                                       "--returns=sites")})
    table.whole()
    table.ahead("uftrace", 2)
    table.ahead("uprobes", 50)
    table.ahead("uprobes, exit sites", 50)
    yield table.line("one call, in the target", "-j")


def jump_calls(shop):
    job = jobs.driver(shop, "calls", shop.scaled(1_000_000))
    table = Table(shop, f"{job.calls:,} calls with values to a text file, start to exit", "s",
                  _engines(shop, job))
    table.whole()
    table.ahead("uftrace", 3)
    yield table


def _summary(shop, *arguments):
    """The time of a whole run with -c."""
    with tracers.Stopwatch() as watch:
        with Process(shop, [shop.utrace, "-c", "-o", shop.output, *arguments],
                     patience=3) as process:
            process.wait()
    totals = re.search(r"(\d+) calls?, (\d+) lost", process.messages())
    if not totals:
        raise Cannot(f"utrace gave no totals: {process.complaint()}")
    functions = sum(map(int, re.findall(r"tracing (\d+) function", process.messages())))
    events = 2 * int(totals[1])
    return Sample(watch.seconds, events, events + int(totals[2]), f"{functions:,} functions")


def _uftrace_summary(shop, argv):
    with tracers.uftrace_buffers(shop), tracers.Stopwatch() as watch:
        shop.run(["uftrace", "record", "--no-libcall", "--no-event", "-P", ".", *argv])
        calls = tracers.count_uftrace_calls(shop)
    if not calls:
        raise Cannot("it recorded no call")
    return Sample(watch.seconds, note=f"{2 * calls:,} events")


def jump_python(shop):
    argv = [jobs.debug_python(shop), "-c", "pass"]
    table = Table(shop, f"'*' -c on {argv[0].name} -c pass", "s", {
        "utrace": partial(_summary, shop, "-j", "*", "--", *argv),
        "uftrace": partial(_uftrace_summary, shop, argv),
        "uprobes": once(partial(_summary, shop, "--engine=uprobe", "*", "--", *argv))})
    table.whole()
    table.ahead("uftrace", 2)
    table.ahead("uprobes", 40)
    yield table.line("-c '*' on python3-dbg", "-j")


def jump_arming(shop):
    code = jobs.node_code(shop)
    node = ["env", f"LD_LIBRARY_PATH={shop.directory}"] if ".so" in code.name else []
    node += [shop.installed("node"), "--version"]
    sizes = {f"{size:,} functions": jobs.many(shop, size) for size in (10_000, 100_000)}
    table = Table(shop, "start to exit, with every function armed", "s", {
        "node": partial(_summary, shop, "-j", f"*@{code}", "--", *node),
        **{name: partial(_summary, shop, "-j", *job.utrace_arguments)
           for name, job in sizes.items()},
        "uftrace, 100,000": partial(_uftrace_summary, shop, sizes["100,000 functions"].argv),
        "uprobes, 10,000": partial(_summary, shop, "--engine=uprobe",
                                   *sizes["10,000 functions"].utrace_arguments)})
    for name in "node", "100,000 functions":
        table.goal(f"{name} in under {MOST_ARMING_SECONDS} s", [name],
                   lambda seconds: (seconds < MOST_ARMING_SECONDS, ""))
    table.goal(f"10 times the functions take under {MOST_ARMING_GROWTH} times as long", sizes,
               lambda few, many: (many < MOST_ARMING_GROWTH * few, f"{many / few:.2f}x"))
    table.line("a run on 100,000 functions",
               names={"-j": "100,000 functions", "uftrace": "uftrace, 100,000"})
    yield table.line("a run on all of node", names={"-j": "node"})
