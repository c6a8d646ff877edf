# SPDX-License-Identifier: GPL-2.0-or-later
"""--interval, --top away from a terminal, and SIGUSR1."""

import fcntl
import json
import signal
import sys
import termios
import uuid
from collections import Counter

import pytest

from harness.runs import JSON
from harness.waiting import wait_until

INTERVAL_NS = 50_000_000
COMMANDS = "getCommand", "setCommand"


@pytest.fixture
def ledger(programs):
    return programs.build("ledger.c", flags=["-O0"])


def unread_bytes(pipe):
    return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)


def commands_in(run):
    counts = Counter()
    for calls, name in run.findall(r"^ +(\d+) .* (\w+Command)$"):
        counts[name] += int(calls)
    return counts


def test_each_call_is_in_one_interval_which_is_printed_without_waiting_for_more(utrace, ledger):
    run = utrace.start("*Command", "--interval=50ms", "--", ledger)
    for count in 7, 5:
        run.tell(f"command {count}")
        wait_until(lambda: commands_in(run) == run.tally(*COMMANDS), "the interval")
        run.expect(r": 0 calls$", len(run.findall(r": 0 calls$")) + 1)
    periods = run.finish().findall(r"^# from (\S+) to (\S+): (\d+) calls?$")

    assert commands_in(run) == run.tally(*COMMANDS)
    assert [start for start, _, _ in periods] == [f"{i * 0.05:.6f}" for i in range(len(periods))]
    assert [end for _, end, _ in periods[:-1]] == [start for start, _, _ in periods[1:]]
    assert sum(int(calls) for _, _, calls in periods) == 12


def test_a_saved_call_is_in_the_interval_in_which_it_ended(utrace, puppet, workdir):
    saved = utrace(JSON, "tick", "nap", "-o", workdir / "saved", "--", puppet,
                   "tick 3", "nap 120", "tick 2", "nap 60", "tick 4").trace
    rows = utrace(JSON, "-i", workdir / "saved", "--interval=50ms", "--hist").trace.of_type(
        "summary")

    assert {(row["func"], row["from"]): row["calls"] for row in rows} == Counter(
        (call.func, (call["ts"] + call["dur"]) // INTERVAL_NS * INTERVAL_NS)
        for call in saved.calls)
    assert all(row["to"] == min(row["from"] + INTERVAL_NS, saved.records[-1]["ts"]) for row in rows)
    assert all(sum(bar["count"] for bar in row["hist"]) == row["calls"] for row in rows)


@pytest.mark.attaches
def test_top_of_a_named_server_falls_back_to_intervals_in_a_pipe(utrace, spawn, programs, ledger):
    name = f"redis-{uuid.uuid4().hex[:9]}"
    target = spawn.ready(programs.copy(ledger, name))
    run = utrace.start("-p", name, "*Command", "--top").armed()
    target.tell("command 20")
    run.expect(r"^# from 0.000000 to 1.000000: ")
    target.finish()
    assert commands_in(run.wait()) == target.tally(*COMMANDS) and "\033" not in run.stdout


@pytest.mark.attaches
def test_sigusr1_prints_the_summary_so_far_and_the_trace_goes_on(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    run = utrace.attach(target, JSON, "-c", "tick")
    for reports, count in enumerate([3, 4], 1):
        target.tell(f"tick {count}")
        run.signal(signal.SIGUSR1)
        run.expect('"summary"', reports)
    target.tell("tick 5")
    target.finish()
    assert [(row["calls"], row.get("interim")) for row in run.wait().trace.of_type("summary")] == [
        (3, True), (7, True), (target.tally()["tick"], None)]


@pytest.mark.attaches
def test_sigusr1_does_not_end_a_trace_that_has_no_summary(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    run = utrace.attach(target, JSON, "tick")
    run.signal(signal.SIGUSR1)
    target.tell("tick 2")
    target.finish()
    assert run.wait().trace.counts() == target.tally()


def test_sigusr1_prints_the_summary_of_a_trace_that_is_still_being_read(utrace, puppet):
    *records, end = utrace(JSON, "tick", "--", puppet, "tick 3").stdout.splitlines(keepends=True)
    run = utrace.start("-i", "-", "-c")
    run.send("".join(records))
    wait_until(lambda: not unread_bytes(run.popen.stdin), "utrace to read the calls")
    run.signal(signal.SIGUSR1)
    run.expect(": 3 calls so far$")
    run.send(end)
    assert run.finish().findall(r"^ +(\d+) .* tick$") == ["3", "3"]


def test_a_profile_leads_with_a_table_by_function_only_on_a_terminal(utrace, workdir):
    stacks = [["leaf", "walk", "walk", "main"]] * 3 + [["walk", "main"]]
    (workdir / "saved").write_text("".join(json.dumps(
        {"type": "point", "kind": "sample", "id": serial, "ts": serial, "pid": 1, "tid": 1,
         "depth": 0, "func": "sample", "stack": [{"func": name} for name in stack]}) + "\n"
        for serial, stack in enumerate(stacks, 1)))
    row = r"^ +(\d+) +([\d.]+)% +([\d.]+)%  (\w+)$"
    shown = utrace("-i", workdir / "saved", terminal=True)

    assert shown.findall(row) == [("3", "75.0", "75.0", "leaf"), ("1", "25.0", "100.0", "walk"),
                                  ("0", "0.0", "100.0", "main")]
    assert shown.stdout.index("%  main") < shown.stdout.index("3 samples, 75.0%")
    assert utrace("-i", workdir / "saved").stdout.startswith("3 samples, 75.0%\n")
