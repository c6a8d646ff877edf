# SPDX-License-Identifier: GPL-2.0-or-later
"""--format=chrome as Perfetto's trace processor reads it.

pytest does not find a file of this name by itself: `make test-perfetto` runs it. A timeline is held
against the fixture's own counting, and to the nanosecond against the JSON that it was made from.
"""

import json
import os
import signal
import subprocess
from collections import Counter, namedtuple
from pathlib import Path

import pytest

from harness import ROOT
from harness.runs import JSON

QUERY = Path(os.environ["PERFETTO_QUERY"]).resolve()
CHROME = "--format=chrome"
MAX_DEPTH = 512  # Perfetto's

# The function that gives the arguments is the one that Perfetto's UI shows them with.
SLICES = """
    select s.name, s.ts, s.dur, s.depth, p.name, s.category, track.type,
           process.pid, process.name, thread.tid, thread.name,
           __intrinsic_arg_set_to_json(s.arg_set_id)
    from slice s join track on s.track_id = track.id left join slice p on s.parent_id = p.id
    left join thread_track on s.track_id = thread_track.id
    left join thread using (utid) left join process using (upid)
    order by s.ts, s.depth"""
COMPLAINTS = "select name, value from stats where severity != 'info' and value"

Slice = namedtuple("Slice", "name ts dur depth parent category track pid process tid thread args")


def query(path, sql):
    output = subprocess.run([QUERY, path, sql], stdout=subprocess.PIPE, check=True).stdout
    width, *cells = (None if cell == "[NULL]" else cell for cell in output.decode().split("\0"))
    return list(zip(*[iter(cells)] * int(width)))[1:]


def slice_of(row):
    texts = Slice(*row)
    numbers = {name: int(getattr(texts, name) or 0) for name in "ts dur depth pid tid".split()}
    return texts._replace(**numbers, args=json.loads(texts.args or "{}").get("args", {}))


def load(path, **complaints):
    """The slices and instants. Perfetto may complain of nothing else."""
    assert {name: int(count) for name, count in query(path, COMPLAINTS)} == complaints
    return [slice_of(row) for row in query(path, SLICES)]


def named(slices, name):
    return [each for each in slices if each.name == name]


def counts(slices):
    return Counter(each.name for each in slices)


def check_calls(slices, calls):
    """Each call is one slice, on its track and inside its caller."""
    drawn = {(each.pid, each.thread if each.tid >> 22 else each.tid, each.ts, each.depth): each
             for each in slices}
    assert len(drawn) == len(calls) > 0
    for call in calls:
        track = f"task {call['task']}" if "task" in call.record else call.tid
        found = drawn[call.pid, track, call["ts"], call.depth]
        assert (found.name, found.parent) == (call.func, call.parent and call.parent.func)
        assert found.args.get("(end)", "return") == call.end
        assert found.dur >= 0 and call.record.get("dur") in (found.dur, None)


@pytest.fixture
def timeline(utrace, workdir):
    """Runs utrace. Returns the run and the slices."""
    def run(*args, **complaints):
        return (utrace(CHROME, "-o", "timeline", *args),
                load(workdir / "timeline", **complaints))
    return run


@pytest.fixture
def replayed(utrace, timeline, workdir):
    """Saves a trace. Returns the run and the slices, which agree with what was saved."""
    def run(*args, status=0):
        live = utrace(JSON, "-o", workdir / "saved", *args, status=status)
        _, slices = timeline("-i", "saved")
        check_calls(slices, live.trace.calls)
        return live, slices
    return run


def save(workdir, records):
    (workdir / "saved").write_text("".join(json.dumps(record) + "\n" for record in records))


def test_a_timeline_that_is_wrong_is_noticed(workdir):
    events = [dict(ph="X", name="f", ts=ts, dur=10, pid=1, tid=1) for ts in (1, 5)]
    (workdir / "overlap").write_text(json.dumps(dict(traceEvents=events)))
    assert query(workdir / "overlap", COMPLAINTS)

    (workdir / "cut").write_text(json.dumps(dict(traceEvents=events))[:-9])
    with pytest.raises(subprocess.CalledProcessError, match="exit status 1"):
        query(workdir / "cut", COMPLAINTS)

    events = [dict(events[0], args={"p[i]": 1})]
    (workdir / "key").write_text(json.dumps(dict(traceEvents=events)))
    with pytest.raises(subprocess.CalledProcessError, match="exit status 1"):
        load(workdir / "key")


def test_calls_are_nested_slices_with_their_values(timeline, tree):
    run, slices = timeline("main", "before_main", "branch_*", "leaf", "descend", "--", tree)
    assert counts(slices) == run.tally()
    assert {(each.process, each.thread) for each in slices} == {("tree", "tree")}
    assert [(each.parent, each.args) for each in named(slices, "leaf")[:3]] == [
        ("branch_left", {"value": 0, "(ret)": 0}), ("branch_left", {"value": 1, "(ret)": 2}),
        ("branch_left", {"value": 2, "(ret)": 5})]
    assert [(each.depth, each.args["levels"]) for each in named(slices, "descend")] == [
        (depth, 101 - depth) for depth in range(1, 101)]


def test_a_slice_lasts_as_long_as_its_call(timeline, programs):
    run, slices = timeline("nap", "--", programs.build("sleeps.c"))
    took = run.findall(r"^took nap (\d+) (\d+)$")
    assert len(slices) == len(took) > 0
    for each, (asked, measured) in zip(slices, took):
        assert int(asked) * 0.95 <= each.dur <= int(measured) * 1.05


def test_threads_and_processes_have_their_last_names(utrace, programs, workdir):
    program = programs.build("named_threads.c")
    (workdir / "child").symlink_to(program)
    run = utrace.start(CHROME, "-o", "timeline", "-f", "check", "--", program, workdir / "child")
    run.send("\n")
    run.finish(0)
    slices = load(workdir / "timeline")
    assert Counter(each.tid for each in slices) == Counter(
        map(int, run.findall(r"^checked (\d+) ")))
    assert {(each.process, each.thread) for each in slices} == {
        ("child", "child"), *(("named_threads", name) for name in [
            "named_threads", "two words", 'a\033[2J\n"\\xff', "fifteen_letters", "given"])}


def test_goroutines_have_a_track_each(replayed, programs):
    _, slices = replayed("main.worker", "main.survive", "main.fail", "main.quit", "--",
                         programs.build("goroutines.go"))
    workers = named(slices, "main.worker")
    assert sorted(each.args["(ret)"] for each in workers) == list(range(1, 41))
    assert len({each.tid for each in workers}) == 40


def test_fibers_have_a_track_each(replayed, programs):
    run, slices = replayed("work", "pause_in", "resume", "--", programs.build("fibers.c"))
    assert counts(slices) == run.tally()
    assert len({each.tid for each in named(slices, "work")}) == 3


def test_tasks_of_one_number_in_two_processes_stay_apart(timeline, workdir):
    calls = [dict(id=pid, pid=pid, tid=pid, task=1, depth=0, func="f", ts=pid) for pid in (7, 8)]
    save(workdir, [*(dict(call, type="enter") for call in calls),
                   *(dict(call, type="exit", dur=10 * call["id"]) for call in calls)])
    _, slices = timeline("-i", "saved")
    assert [(each.pid, each.thread, each.depth, each.dur) for each in slices] == [
        (7, "task 1", 0, 70), (8, "task 1", 0, 80)]


def test_a_span_is_a_slice_around_its_calls(replayed, programs):
    span = "usdt:db:query__start..usdt:db:query__done"
    _, slices = replayed("--span", span, "execute", "-a", "text=arg0:str", "--",
                         programs.build("queries.c"), "a", "fail", "slow")
    assert [each.args["text"] for each in named(slices, span)] == ["a", "fail", "slow"]
    assert [each.parent for each in named(slices, "execute")] == [span] * 3


def test_a_span_that_begins_in_one_call_and_ends_in_another_nests(replayed, programs):
    _, slices = replayed("--span", "begin..commit", "open_session", "execute", "--",
                         programs.build("queries.c"), "open", "a", "commit", "begin", "commit")
    assert counts(slices)["begin..commit"] == 2


def test_points_are_instants_inside_their_call(timeline, programs):
    _, slices = timeline("query", "usdt:db:query__start", "-a", "text=arg0:str", "--",
                         programs.build("queries.c"), "a", "b")
    assert [(each.dur, each.parent, each.args["text"]) for each in slices
            if each.category == "usdt"] == [(0, "query", "a"), (0, "query", "b")]


def test_calls_that_an_exception_ends_are_closed(replayed, programs):
    _, slices = replayed("--own", "--", programs.build("throws.cpp"), status=2)
    assert any(each.args.get("(end)") == "unwound" for each in slices)


@pytest.mark.parametrize("options", [["--only=exit"], ["--if", "ret >= 0"], ["--slower=1ns"]])
def test_calls_that_are_written_at_their_end_nest_as_well(timeline, tree, options):
    run, slices = timeline("branch_*", "leaf", *options, "--", tree)
    tally = run.tally()
    assert Counter((each.parent, each.name) for each in slices) == {
        (None, "branch_left"): tally["branch_left"], ("branch_left", "leaf"): tally["branch_left"],
        (None, "branch_right"): tally["branch_right"],
        ("branch_right", "leaf"): 2 * tally["branch_right"]}


def test_entries_alone_are_instants(timeline, tree):
    run, slices = timeline("leaf", "--only=enter", "--", tree)
    assert [(each.dur, each.category) for each in slices] == [(0, "enter")] * run.tally()["leaf"]


def test_a_trace_without_calls_loads(timeline, tree):
    assert timeline("leaf", "--if", "value < 0", "--", tree)[1] == []


def test_a_stack_is_an_array(timeline, tree):
    _, slices = timeline("leaf", "-k", "--", tree)
    assert [frame.split()[0] for frame in slices[0].args["(stack)"][:3]] == [
        "leaf", "branch_left", "main"]


@pytest.mark.parametrize("options, expected", [
    ([], {"p": "{x=1, sides=[2, 3]}", "p->x": 1, "p->sides(1)": 3}),
    (["--no-args"], {"p": {"x": 1, "sides(1)": 3}}),
])
def test_keys_that_look_like_paths_are_read(timeline, programs, options, expected):
    _, (only,) = timeline("corner", *options, "-ap.x", "-ap.sides[1]", "-aret", "--",
                          programs.build("scalars.c"))
    assert only.args == {**expected, "(ret)": 4}


def test_values_come_through_unchanged(timeline, workdir):
    same = dict(exact=2**53, negative=-2**53, truth=True, real=0.25, large=1e300, small=-1e-300,
                empty="", text='"\\\n\t\x1bé\U0001f600')
    digits = dict(u64=2**64 - 1, s128=-2**127)
    save(workdir, [dict(type="exit", id=1, pid=1, tid=1, depth=0, func='operator""_é', ts=1,
                        dur=1, args={**same, **digits, "nul": "a\0b"})])
    _, (only,) = timeline("-i", "saved")
    assert only.name == 'operator""_é'
    assert only.args == {**same, **{name: str(n) for name, n in digits.items()},
                         "nul": r'"a\x00b"'}


def test_times_are_exact_after_a_week(timeline, workdir):
    times = [7 * 86400 * 10**9 + 1001 * n for n in range(1000)]
    save(workdir, [dict(type="exit", id=ts, pid=1, tid=1, depth=0, func="f", ts=ts, dur=ts % 1000)
                   for ts in times])
    assert [(each.ts, each.dur) for each in timeline("-i", "saved")[1]] == [
        (ts, ts % 1000) for ts in times]


def test_calls_too_deep_for_perfetto_do_not_end_their_callers(timeline, workdir):
    calls = [dict(id=depth + 1, parent=depth, pid=1, tid=1, depth=depth, func="f", ts=depth)
             for depth in range(MAX_DEPTH + 10)]
    save(workdir, [*(dict(call, type="enter") for call in calls),
                   *(dict(call, type="exit", dur=2000 - 2 * call["ts"]) for call in calls[::-1])])
    _, slices = timeline("-i", "saved", slice_max_depth_exceeded=10)
    assert [each.dur for each in slices] == [2000 - 2 * depth for depth in range(MAX_DEPTH)]


@pytest.mark.attaches
def test_lost_events_are_marked_across_all_tracks(utrace, spawn, puppet, workdir):
    target = spawn.ready(puppet)
    run = utrace.attach(target, CHROME, "-o", "timeline", "-b", "64K", "tick")
    run.signal(signal.SIGSTOP)
    target.tell("tick 50000")
    run.signal(signal.SIGCONT)
    target.finish()
    calls, lost = run.wait().totals
    slices = load(workdir / "timeline")
    marks = named(slices, "lost events")
    assert lost > 0 and len(named(slices, "tick")) == calls
    assert marks and all("global" in mark.track for mark in marks)
    assert sum(mark.args["count"] for mark in marks) == lost


@pytest.mark.parametrize("name", ["exceptions", "loss", "stacks", "strings", "structs", "tasks",
                                  "values", "version1"])
def test_a_trace_of_an_earlier_release_is_drawn_whole(utrace, timeline, name):
    saved = ROOT / f"tests/traces/{name}.jsonl"
    run = utrace("-i", saved, JSON)
    trace = run.parse(run.stdout)
    _, slices = timeline("-i", saved)
    check_calls([each for each in slices if each.tid and not each.category], trace.calls)
    assert len(slices) == len(trace.calls + trace.of_type("point") + trace.of_type("lost"))
