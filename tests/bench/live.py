# SPDX-License-Identifier: GPL-2.0-or-later
"""The rows in which a running process is attached to. "utrace" in their tables is -j -p."""

import json
import os
import re
import signal
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import attaching
import servers
import tracers
from attaching import Subject
from processes import Process
from results import Cannot, Sample, Table, cannot, once

LOAD_SECONDS = 1.5
LEAST_SHARE = 0.9
MOST_PAUSE_MS = 10
SETTLING_SECONDS = 0.2
MOST_ARMING_SECONDS = 1
QUERIES = 5

TRACERS = {
    "untraced": attaching.nobody,
    "utrace": lambda shop, subject: attaching.utrace(shop, subject, "-j"),
    "uprobes": lambda shop, subject: attaching.utrace(shop, subject, "--engine=uprobe"),
    "perf": attaching.perf,
    "bpftrace": attaching.bpftrace,
}
CANNOT_ATTACH = cannot("it cannot attach")


def _rate(shop, server):
    return server.serve(shop, LOAD_SECONDS * shop.scale) / 1000


def _attached(shop, server, is_summary, tracer):
    with server.running(shop):
        with tracer(shop, Subject(server.pid, server.file, server.pattern, is_summary)) as tally:
            rate, calls = _rate(shop, server), server.calls()
    return Sample(rate) if tracer is attaching.nobody else Sample(rate, tally.events, 2 * calls)


def _afterwards(shop, server):
    with server.running(shop):
        with TRACERS["utrace"](shop, Subject(server.pid, server.file, server.pattern)):
            server.calls()
        return Sample(_rate(shop, server))


def _under_uftrace(shop, server, is_summary):
    with tracers.uftrace_buffers(shop):
        with server.running(shop, tracers.uftrace_record(server.pattern, server.pattern,
                                                         has_values=not is_summary)):
            rate, calls = _rate(shop, server), server.calls()
        events = (2 * tracers.count_uftrace_calls(shop) if is_summary
                  else tracers.count_uftrace_events(shop, server))
    return Sample(rate, events, 2 * calls, "it started the server, and reports afterwards")


def _throughput(shop, title, server, is_summary):
    contestants = {name: partial(_attached, shop, server, is_summary, tracer)
                   for name, tracer in TRACERS.items()}
    table = Table(shop, title, "k/s", {
        # The figures that are nearest each other are taken nearest in time.
        "after utrace has left": partial(_afterwards, shop, server),
        "uftrace": partial(_under_uftrace, shop, server, is_summary), **contestants})
    table.whole()
    table.keeps(LEAST_SHARE)
    return table


def nginx(shop):
    server = servers.Nginx(shop)
    table = _throughput(shop, f"requests to nginx, with {server.pattern} as text to a file",
                        server, is_summary=False)
    table.ahead("uftrace")
    yield table.share_line("nginx, text to a file")


def redis(shop):
    server = servers.Redis(shop)
    yield _throughput(shop, f"GETs by redis-benchmark -P {server.PIPELINE}, with a summary of call",
                      server, is_summary=True).share_line("redis, -c")


def _longest_pause_ms(target):
    """Since it was last asked."""
    def answers():
        return re.findall(r"^paused: (\d+) ns", target.messages(), re.M)

    target.has_ended(within=SETTLING_SECONDS)
    before = len(answers())
    os.kill(target.pid, signal.SIGUSR1)
    target.wait_until(lambda: len(answers()) > before)
    return int(answers()[-1]) / 1e6


def _pauses(shop, manner, tracer):
    """From the tracer's start until it is armed, and from then until it has ended."""
    program = shop.built("paused")
    with Process(shop, [program, manner], patience=3) as target:
        target.wait_until(lambda: len(list(Path(f"/proc/{target.pid}/task").iterdir())) > 64)
        _longest_pause_ms(target)
        with tracer(shop, Subject(target.pid, program, "work_*", is_summary=True)) as tally:
            attach_ms = _longest_pause_ms(target)
        detach_ms = _longest_pause_ms(target)
        target.stop()
    if not tally.events and tracer is not attaching.nobody:
        raise Cannot("it saw no call")
    return [Sample(ms, tally.events, tally.events + tally.lost) for ms in (attach_ms, detach_ms)]


def _pause_tables(shop, manner, title, rivals):
    def attach(name):
        at_attach, at_detach = _pauses(shop, manner, TRACERS[name])
        detaches[name].append(at_detach)
        return at_attach

    def detach(name):
        if not detaches[name]:
            raise Cannot("as above")
        return detaches[name].pop()

    detaches = defaultdict(list)
    for measure in attach, detach:
        moment = measure.__name__
        table = Table(shop, f"100 functions, 64 {manner} threads: {title}, at {moment}", "ms", {
            **{name: partial(measure, name) for name in ("untraced", "utrace", "uprobes")},
            **{name: once(partial(measure, name)) for name in rivals},
            "uftrace": CANNOT_ATTACH})
        table.goal(f"under {MOST_PAUSE_MS} ms at {moment}, with {manner} threads", ["utrace"],
                   lambda pause: (pause < MOST_PAUSE_MS, ""))
        yield table.line(f"pause at {moment}, {manner}", "-j")


def pause(shop):
    yield from _pause_tables(shop, "sleeping", "the latest that any one wakes",
                             ["perf", "bpftrace"])


def pause_busy(shop):
    yield from _pause_tables(shop, "busy", "the longest that none runs", [])


def _until_armed(shop, server, *options):
    with server.backend(shop) as pid:
        with attaching.utrace(shop, Subject(pid, server.file, "*", is_summary=True),
                              "--format=json", *options) as tally:
            for _ in range(QUERIES):
                server.query()
    seen = sum(record["calls"] for record in map(json.loads, shop.output.read_text().splitlines())
               if record.get("func") == server.ONCE_A_QUERY)
    if seen != QUERIES:
        raise Cannot(f"it saw {seen} calls of {server.ONCE_A_QUERY} in {QUERIES} queries")
    return Sample(tally.arming_seconds, tally.events, tally.events + tally.lost,
                  f"{tally.functions:,} functions")


def postgres(shop):
    def bpftrace():
        with server.backend(shop) as pid:
            started = time.monotonic()
            with attaching.bpftrace(shop, Subject(pid, server.file, "*", is_summary=True)):
                return Sample(time.monotonic() - started)

    server = servers.Postgres(shop)
    table = Table(shop, "'*' on a PostgreSQL backend, until armed", "s", {
        "utrace": partial(_until_armed, shop, server, "-j"),
        "uprobes": once(partial(_until_armed, shop, server, "--engine=uprobe")),
        "perf": cannot("not run: it would remove some 20,000 events one by one"),
        "bpftrace": once(bpftrace),
        "uftrace": CANNOT_ATTACH})
    table.goal(f"armed in under {MOST_ARMING_SECONDS} s", ["utrace"],
               lambda seconds: (seconds < MOST_ARMING_SECONDS, ""))
    yield table.line("arming PostgreSQL, '*'", "-j")
