# SPDX-License-Identifier: GPL-2.0-or-later
"""--columns, and the names of threads."""

import json
import re
import shutil

import pytest

from harness.runs import ENGINE, JSON

NAMES = ["first", "first", "first", "two words", "first", 'a\033[2J\n"\\xff', "first",
         "fifteen_letters", "given", "first", "second", "first", ""]


@pytest.fixture
def command(programs, tmp_path):
    program = programs.build("named_threads.c", flags=["-O0", "-g"])
    first, second = tmp_path / "first", tmp_path / "second"
    shutil.copy(program, first)
    second.hardlink_to(first)
    return first, second


@pytest.fixture
def saved(utrace, command, tmp_path):
    path = tmp_path / "trace.jsonl"
    utrace(JSON, "-o", path, "check", "--", *command)
    return path


def names_of(run):
    names = [call.record.get("comm", "") for call in run.trace.calls]
    assert names == [call["args"]["name"] for call in run.trace.calls]
    return names


def test_a_call_has_the_name_that_its_thread_had_then(utrace, command):
    assert names_of(utrace(JSON, "check", "--", *command)) == NAMES


@pytest.mark.attaches
def test_so_it_has_in_a_process_that_ran_before(utrace, spawn, command):
    target = spawn.ready(*command)
    run = utrace.attach(target, JSON, "check")
    if ENGINE == "jump":  # it polls for a name that another thread gives
        target.send("l")
        run.expect('"name":"given"')
    target.send("\n")
    assert names_of(run.wait()) == NAMES[1:]


def test_a_name_is_one_word_of_text_in_a_pipe(utrace, command):
    run = utrace("--columns", "comm,tid", "--only=enter", "--no-args", "check", "--", *command)
    rows = [line.split() for line in run.stdout.splitlines()]
    assert [tid for _, tid, _ in rows] == run.findall(r"^checked (\d+)")
    assert [comm for comm, _, _ in rows][2:6] == ["first", r"two\x20words", "first",
                                                  r'a\x1b[2J\n"\xff']


def test_chrome_s_tracks_have_their_threads_last_names(utrace, command, saved):
    live = utrace("--format=chrome", "check", "--", *command)
    for run in live, utrace("--format=chrome", "-i", saved):
        events = json.loads(run.stdout)["traceEvents"]
        threads, processes = ({event["tid"]: event["args"]["name"] for event in events
                               if event["name"] == kind}
                              for kind in ("thread_name", "process_name"))
        assert threads.keys() == {event["tid"] for event in events}
        assert list(threads.values()) == [NAMES[i] for i in (0, 3, 5, 7, 8, 10)]
        assert list(processes.values()) == ["first", "second"]


@pytest.mark.parametrize("columns, shape", [
    ("none", r"check\("),
    ("dur", r" +\d+\.\d{3}  check\("),
    ("tid,time", r" *\d+ \d+\.\d{6}  check\("),
    ("task,comm,pid", r"     - first +\d+  check\("),
])
def test_the_columns_come_in_the_order_that_is_asked_for(utrace, saved, columns, shape):
    assert re.match(shape, utrace("-i", saved, "--only=exit", "--columns", columns).stdout)


def test_the_usual_columns_can_be_named(utrace, saved):
    assert utrace("-i", saved, "--columns=time,pid,tid,dur").stdout == utrace("-i", saved).stdout


def test_a_saved_trace_without_cpu_times_says_so(utrace, saved):
    assert "the trace was saved without CPU times (--cpu)" in utrace("-i", saved, "--cpu").messages


def test_a_terminal_has_their_headings(utrace, saved):
    run = utrace("-i", saved, "--color=never", "--columns", "tid,comm", terminal=True)
    heading, first = run.stdout.splitlines()[:2]
    assert heading.split() == ["TID", "COMM", "CALL"]
    assert heading.index("CALL") == first.index("check(")


@pytest.mark.parametrize("options, cause", [
    (["--columns", "tid,name"], "expected none, or some of time,pid,tid,task,comm,dur"),
    (["--columns", "tid,"], "expected none"),
    (["--columns", "tid,tid"], "tid is there twice"),
    (["--columns", "tid", JSON], "--columns is for the lines of calls, as text"),
])
def test_other_columns_are_refused(utrace, options, cause):
    assert cause in utrace.refused(*options, "--", "true")
