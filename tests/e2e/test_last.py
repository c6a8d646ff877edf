# SPDX-License-Identifier: GPL-2.0-or-later
"""--last: what happened just before the end."""

import json
import signal

import pytest

from harness.runs import JSON

REQUESTS = 1000
CRASHED = 128 + signal.SIGSEGV
TRACED = "main", "idle", "serve", "parse"


@pytest.fixture
def late_crash(programs):
    return programs.build("late_crash.c", flags=["-O0", "-g"])


def outline(trace):
    return [(call.func, call["args"].get("request"), call.record.get("ret"), call.end)
            for call in trace.calls if call.func in ("serve", "parse")]


def last_requests(count):
    good = [call for request in range(REQUESTS - count + 1, REQUESTS + 1)
            for call in (("serve", request, 2 * request + 1, "return"),
                         ("parse", request, 2 * request, "return"))]
    return good + [(func, REQUESTS + 1, None, "unseen") for func in ("serve", "parse")]


@pytest.mark.root
def test_the_calls_before_a_crash_are_shown_with_those_that_were_open(utrace, spawn, late_crash):
    target = spawn.ready(late_crash, REQUESTS)
    run = utrace.attach(target, JSON, "*", "--last", 200)
    target.send("\n")
    trace = run.wait().trace
    assert outline(trace) == last_requests(100)
    assert trace.ends("idle") == {"unseen": 1}
    assert [record["signal"] for record in trace.of_type("process")] == ["SIGSEGV"]


def test_what_is_left_out_is_counted(utrace, late_crash):
    run = utrace(JSON, *TRACED, "--last", 6, "--", late_crash, REQUESTS, status=CRASHED)
    assert outline(run.trace) == last_requests(3)
    assert run.trace.callers("serve") == {"main": 4}
    assert f"--last left out {2 * (REQUESTS - 3)} earlier calls" in run.messages


def test_a_caller_outlasts_the_calls_inside_it(utrace, late_crash):
    run = utrace(JSON, *TRACED, "--last", 3, "--", late_crash, REQUESTS, status=CRASHED)
    assert outline(run.trace) == [last_requests(2)[0], *last_requests(1)]


def test_a_trace_that_is_short_enough_is_whole(utrace, late_crash):
    run = utrace(*TRACED, "--last", 11, "--", late_crash, 5, status=CRASHED)
    assert run.trace.counts() == {"main": 1, "idle": 1, "serve": 6, "parse": 6}
    assert not run.findall("left out")


def test_a_saved_trace_gives_the_same(utrace, late_crash, tmp_path):
    saved = tmp_path / "trace.jsonl"
    utrace(JSON, "-o", saved, *TRACED, "--", late_crash, REQUESTS, status=CRASHED)
    assert outline(utrace(JSON, "-i", saved, "--last", 20).trace) == last_requests(10)
    chrome = json.loads(utrace("--format=chrome", "-i", saved, "--last", 20).stdout)
    phases = [event["ph"] for event in chrome["traceEvents"]]
    assert phases.count("B") == phases.count("E") == 20 + 4


def test_the_filters_come_first(utrace, late_crash):
    run = utrace(JSON, "parse", "--if", "request < 10", "--last", 2, "--", late_crash, REQUESTS,
                 status=CRASHED)
    assert outline(run.trace) == [("parse", 8, 16, "return"), ("parse", 9, 18, "return")]


@pytest.mark.parametrize("options, cause", [
    (["--last", "0"], "the least is 1"),
    (["--last", "2M"], "the most is 1048576"),
    (["--last", "5", "-c"], "--last prints calls"),
])
def test_what_cannot_be_kept_is_refused(utrace, options, cause):
    assert cause in utrace.refused(*options, "--", "true")
