# SPDX-License-Identifier: GPL-2.0-or-later
"""--span, against the times that queries.c takes of itself."""

import json
import os
import re
import signal
import uuid
from collections import Counter

import pytest

from harness.libraries import AUTO, PERF
from harness.runs import FAILED, JSON
from harness.traces import leaves_joined

QUERY = "usdt:db:query__start..usdt:db:query__done"
TEXT = ("-a", "text=arg0:str")
COMMIT_NS = 30_000_000
SLACK_NS = 1_000_000


@pytest.fixture
def queries(programs):
    return programs.build("queries.c")


def taken(process):
    return {text: (int(least), int(most))
            for text, least, most in process.findall(r"^took (.+) (\d+) (\d+)$")}


def outline(trace):
    return [(call.depth, call["args"].get("text"), call.end) for call in trace.calls]


def check_times(calls, times):
    """The jump engine's clock may run a little off the kernel's."""
    assert sorted(call["args"]["text"] for call in calls) == sorted(times)
    for call in calls:
        least, most = times[call["args"]["text"]]
        assert least * 0.95 - SLACK_NS <= call["dur"] <= most * 1.05 + SLACK_NS


def test_two_points_are_one_call_with_the_values_of_the_first(utrace, queries):
    run = utrace("--span", QUERY, *TEXT, JSON, "--", queries, "a", "slow b", "c")
    assert run.trace.counts() == {QUERY: 3} and not run.trace.of_type("point")
    check_times(run.trace.calls, taken(run))


@pytest.mark.attaches
def test_a_server_has_its_queries_timed_by_their_text(utrace, spawn, programs):
    server = programs.build("queries.c", name=f"db{uuid.uuid4().hex[:12]}")
    target = spawn(server, "wait", "clients", "fail", "slow", "one")
    target.ready()
    run = utrace.start("-p", server.name, "--span", QUERY, "--by", "arg0:str", JSON).armed()
    target.finish()
    rows = run.wait().trace.of_type("summary")
    assert {row["func"] for row in rows} == {QUERY}
    by_text = {text: row for row in rows for text in row["by"].values()}
    assert {text: row["calls"] for text, row in by_text.items()} == Counter(
        ["fail", *target.findall(r"^took (\w+) ")])
    least, most = taken(target)["slow"]
    assert least - SLACK_NS <= by_text["slow"]["total"] <= most + SLACK_NS


@pytest.mark.uprobes
@pytest.mark.parametrize("span", [QUERY, "begin..commit"])
def test_its_time_asleep_is_no_cpu_time(utrace, queries, span):
    run = utrace(PERF, "--span", span, "--cpu", JSON, "--", queries, "begin", "slow", "commit")
    (call,) = run.trace.calls
    assert 0 < call["cpu"] < call["dur"]


def test_each_thread_has_its_own(utrace, queries):
    run = utrace("--span", QUERY, *TEXT, JSON, "--", queries, "clients")
    assert Counter(outline(run.trace)) == {
        (0, text, "return"): count
        for text, count in Counter(run.findall(r"^took (\w+) ")).items()}


def test_a_begin_without_an_end_spoils_no_later_span(utrace, queries):
    run = utrace("--span", QUERY, *TEXT, JSON, "--", queries, "fail 1", "fail 2", "a", "fail 3")
    assert outline(run.trace) == [(0, "fail 1", "unseen"), (0, "fail 2", "unseen"),
                                  (0, "a", "return"), (0, "fail 3", "unseen")]
    check_times(run.trace.calls[2:3], taken(run))


def test_a_begin_that_is_deeper_on_the_stack_is_nested(utrace, queries):
    run = utrace("--span", QUERY, *TEXT, JSON, "--", queries, "++slow")
    assert [call.depth for call in run.trace.calls] == [0, 1, 2]
    check_times(run.trace.calls, taken(run))


def test_spans_nest_once_their_ends_have_shown_that_they_do(utrace, queries):
    run = utrace("--span", "begin..commit", JSON, "--", queries,
                 "begin1", "begin2", "commit", "commit", "begin3", "begin4", "commit", "commit")
    assert outline(run.trace) == [(0, "begin1", "unseen"), (0, "begin2", "return"),
                                  (0, "begin3", "return"), (1, "begin4", "return")]


def test_a_span_of_functions_lasts_until_the_end_returns(utrace, queries):
    run = utrace("--span", "begin..commit", "execute", JSON, "--", queries,
                 "commit", "begin", "a", "commit")
    assert outline(run.trace) == [(0, "slow commit", "return"), (0, "begin", "return"),
                                  (1, "begin", "return"), (1, "a", "return"),
                                  (1, "slow commit", "return")]
    assert run.trace.calls[1]["dur"] >= COMMIT_NS * 0.9


def test_a_span_that_begins_inside_its_end_lasts_until_that_returns(utrace, programs):
    run = utrace("--span", "execute..commit", JSON, "--",
                 programs.build("queries.c", flags=["-O0"]), "commit", "commit", "commit")
    assert outline(run.trace) == [(0, "slow commit", "return")] * 3
    for span, following in zip(run.trace.calls, run.trace.calls[1:]):
        assert COMMIT_NS * 0.9 <= span["dur"] <= following["ts"] - span["ts"]


@pytest.mark.jump
@pytest.mark.x86_64
def test_a_span_with_an_end_that_cannot_be_probed_is_refused(utrace, programs):
    program = programs.build("many.c", flags=["-DPACKED"])
    skipped = min(utrace("many_*", "--", program).skipped)
    run = utrace("--span", f"main..{skipped}", "many_*", "--", program, status=FAILED)
    assert run.messages[-1] == "one end of a --span cannot be probed"


def test_one_point_may_end_a_span_and_begin_the_next(utrace, queries):
    run = utrace("--span", "usdt:db:query__start..usdt:db:query__start", *TEXT, JSON, "--",
                 queries, "a", "b")
    assert outline(run.trace) == [(0, "a", "return"), (0, "b", "unseen")]


def test_calls_and_spans_nest_in_each_other(utrace, queries):
    run = utrace("--span", QUERY, "--span", "begin..commit", "query", "execute", JSON, "--",
                 queries, "begin", "a", "fail", "b", "commit")
    assert run.trace.callers("query") == {"begin..commit": 3}
    assert run.trace.callers(QUERY) == {"query": 3}
    assert run.trace.callers("execute") == {QUERY: 3, "begin..commit": 2}
    assert run.trace.ends(QUERY) == {"return": 2, "unseen": 1}
    assert run.trace.ends("begin..commit") == {"return": 1}
    assert "does not nest" not in run.stderr


@pytest.mark.parametrize("span, other, words", [
    ("begin..commit", "open_session", ["open", "commit"]),
    ("begin..usdt:db:query__done", "query", ["begin", "a"])])
def test_a_span_that_crosses_a_call_becomes_a_task(utrace, queries, span, other, words):
    run = utrace("--span", span, other, JSON, "--", queries, *words * 3)
    assert [(call.end, "task" in call.record) for call in run.trace.calls_of(span)] == [
        ("unseen", False), ("return", True), ("return", True)]
    assert run.trace.ends(other) == {"return": 3}
    assert run.stderr.count(f"'{span}' does not nest") == 1


def test_the_end_of_a_span_that_fails_the_condition_ends_no_other(utrace, queries):
    run = utrace("--span", QUERY, *TEXT, "--if", 'text != "b" && text != "slow"', JSON, "--",
                 queries, "fail", "b", "+slow")
    assert outline(run.trace) == [(0, "fail", "unseen"), (0, "+slow", "return")]
    check_times(run.trace.calls[1:], {"+slow": taken(run)["+slow"]})


def test_a_condition_is_of_the_begin_alone(utrace, queries):
    run = utrace("--span", "begin..commit", "--if", "text[5] == '1'", JSON, "--", queries,
                 "begin1", "commit", "begin1", "begin2", "commit")
    assert outline(run.trace) == [(0, "begin1", "return"), (0, "begin1", "unseen")]


def test_the_filters_take_it_for_a_call(utrace, queries):
    run = utrace("--span", "begin..commit", "--within", "begin..commit", "execute", "--slower",
                 "20ms", "-D", "1", "--", queries, "slow", "begin", "commit")
    assert re.fullmatch(r'.* begin\.\.commit\(text="begin"\)\n', leaves_joined(run.stdout))


def test_chrome_draws_it(utrace, queries):
    run = utrace("--span", QUERY, "--format=chrome", "--", queries, "a", "b")
    events = json.loads(run.stdout)["traceEvents"]
    assert len([event for event in events
                if event.get("name") == QUERY and event["ph"] in "BX"]) == 2


def test_its_stack_is_that_of_the_begin(utrace, queries):
    run = utrace(AUTO, "--span", "begin..commit", "-k", JSON, "--", queries, "open", "commit")
    (entry,) = run.trace.of_type("enter")
    assert [frame["func"] for frame in entry["stack"][:2]] == ["begin", "open_session"]


def test_a_saved_trace_of_the_points_gives_the_spans(utrace, queries, workdir):
    saved = workdir / "saved.json"
    run = utrace("usdt:db:*", "query", "execute", *TEXT, JSON, "-o", saved, "--", queries,
                 "a", "fail", "slow")
    alone = utrace("-i", saved, "--span", QUERY, JSON).trace
    assert outline(alone) == [(0, "a", "return"), (0, "fail", "unseen"), (0, "slow", "return")]
    check_times(alone.calls[::2], taken(run))
    assert utrace("-i", saved, "--span", QUERY, "execute", JSON).trace.callers("execute") == {
        QUERY: run.tally()["execute"]}
    assert outline(utrace("-i", saved, "--span", QUERY, "--if", 'text == "a"', JSON).trace) == [
        (0, "a", "return")]
    assert "--span: 'nothing' matches" in utrace("-i", saved, "--span", "query..nothing").stderr


def test_saved_spans_replay_as_they_were(utrace, queries, workdir):
    saved = workdir / "saved.json"
    utrace("--span", QUERY, "--span", "begin..commit", "execute", "open_session", JSON, "-o", saved,
           "--", queries, "a", "fail", "+b", "open", "commit", "open", "c", "commit")
    assert utrace("-i", saved, JSON).stdout == saved.read_text()


@pytest.mark.attaches
def test_no_span_reaches_across_lost_events(utrace, spawn, queries):
    target = spawn(queries, "wait", "begin", *["clients"] * 40, "wait", "commit")
    os.sched_setaffinity(target.ready(), [min(os.sched_getaffinity(0))])
    run = utrace.attach(target, "--span", "begin..commit", "execute", "-b", "4k", JSON)
    run.freeze()
    target.send("x")
    target.expect(r"^ready", 2)
    run.signal(signal.SIGCONT)
    target.finish()
    trace = run.parse(run.wait().stdout)
    assert trace.lost
    assert not [call for call in trace.calls if call.func != "execute" and call.end != "unseen"]


@pytest.mark.parametrize("span, words", [
    ("begin", "expected two patterns with .. between them"),
    ("begin..", "expected two patterns with .. between them"),
    ("begin../(/", "bad pattern '/(/'"),
    ("begin..comit", "no function matches 'comit'")])
def test_a_bad_span_is_refused(utrace, queries, span, words):
    assert words in utrace.refused("--span", span, "--", queries)


def test_a_pattern_may_have_dots_of_its_own(utrace, queries):
    span = f"/^b..in$/@{queries.parent}/../{queries.parent.name}/queries../^c..mit$/"
    assert utrace("--span", span, JSON, "--", queries, "begin", "commit").trace.ends(span) == {
        "return": 1}
