# SPDX-License-Identifier: GPL-2.0-or-later
"""Summaries, filters, flame graphs and timelines of live runs."""

import json
import signal
from collections import Counter, defaultdict

import pytest

from harness.runs import JSON


@pytest.fixture
def sleeps(programs):
    return programs.build("sleeps.c", flags=["-O0"])


def bounds(run, name):
    """The sorted times that the calls asked to sleep, and those that their caller measured."""
    pairs = [tuple(map(int, pair)) for pair in run.findall(rf"^took {name} (\d+) (\d+)$")]
    return [sorted(column) for column in zip(*pairs)]


def rows_of(run):
    records = map(json.loads, run.stdout.splitlines())
    return {record["func"]: record for record in records if record["type"] == "summary"}


def slices_of(text):
    """The names of a Chrome trace's slices. They must nest on each track."""
    tracks, names = defaultdict(list), Counter()
    for event in json.loads(text)["traceEvents"]:
        track = tracks[event["pid"], event["tid"]]
        if event["ph"] == "B":
            track.append(event)
        elif event["ph"] == "E":
            begin = track.pop()
            assert begin["name"] == event["name"] and begin["ts"] <= event["ts"]
            names[event["name"]] += 1
    assert not any(tracks.values())
    return names


def test_the_summary_agrees_with_known_sleeps(utrace, sleeps):
    run = utrace(JSON, "--hist", "nap", "shift", "countdown", "--", sleeps)
    rows = rows_of(run)
    for name, row in rows.items():
        asked, measured = bounds(run, name)
        assert sum(asked) <= row["total"] <= sum(measured)
        assert asked[-1] <= row["max"] <= measured[-1]
        assert sum(bucket["count"] for bucket in row["hist"]) == row["calls"]
    assert {name: row["calls"] for name, row in rows.items()} == dict(nap=10, shift=1, countdown=4)

    asked, measured = bounds(run, "nap")
    assert asked[0] <= rows["nap"]["min"] <= measured[0]
    assert 0.98 * asked[4] <= rows["nap"]["p50"] <= 1.02 * measured[4]
    assert 0.98 * asked[9] <= rows["nap"]["p99"] <= 1.02 * measured[9]
    assert rows["shift"]["self"] == rows["shift"]["total"] - rows["nap"]["total"] >= 10_000_000
    assert rows["countdown"]["self"] == rows["countdown"]["total"] == rows["countdown"]["max"]


def test_slower_keeps_the_slow_calls_under_their_callers(utrace, sleeps):
    run = utrace(JSON, "--slower", "30ms", "nap", "shift", "--", sleeps)
    assert all(call["dur"] >= 30_000_000 for call in run.trace.calls)
    assert set(run.trace.callers("nap")) == {"shift"}
    assert len(run.trace.calls_of("nap")) <= sum(ns >= 30_000_000 for ns in bounds(run, "nap")[1])


def test_within_and_depth_count_from_the_named_function(utrace, tree):
    run = utrace(JSON, "--within", "branch_right", "--within", "desc*", "-D", 2, "--", tree)
    calls = run.tally()["branch_right"]
    assert run.trace.counts() == dict(branch_right=calls, leaf=2 * calls, descend=2)


def test_folded_stacks_are_the_paths_of_the_call_tree(utrace, sleeps):
    run = utrace("--format=folded", "nap", "shift", "countdown", "--", sleeps)
    times = {path: int(ns) for path, ns in map(str.split, run.stdout.splitlines())}
    assert set(times) == {"shift", "shift;nap", *(";".join(["countdown"] * n) for n in range(1, 5))}
    asked, measured = bounds(run, "nap")
    assert sum(asked) <= times["shift;nap"] <= sum(measured)
    assert times["shift"] + times["shift;nap"] <= bounds(run, "shift")[1][0]


@pytest.mark.attaches
def test_ctrl_c_leaves_a_summary_and_a_whole_timeline(utrace, spawn, puppet):
    runs = []
    for option in "-c", "--format=chrome":
        target = spawn.ready(puppet)
        runs.append(run := utrace.attach(target, option, "tick", "nest"))
        target.tell("nest", "tick 3")
        run.signal(signal.SIGINT)
        assert run.wait(0).totals == (4, 0)
    header, tick, nest = map(str.split, runs[0].stdout.splitlines())
    assert (tick[0], tick[-1], nest) == ("3", "tick", ["1", *"------", "nest"])
    assert slices_of(runs[1].stdout) == dict(tick=3, nest=1)


@pytest.mark.parametrize("words", [
    "-c --format=folded", "--hist --format=chrome", "--only=enter --slower=1ms",
    "--only=enter -D2", "--only=enter --within=main", "--only=enter --hist",
    "--only=enter --format=folded", "--only=exit -k", "-k --profile=99 --format=folded",
])
def test_options_that_contradict_each_other(utrace, tree, words):
    option = words.split()[0].split("=")[0]
    assert option in utrace.refused(*words.split(), "leaf", "--", tree)
