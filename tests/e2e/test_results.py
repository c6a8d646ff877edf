# SPDX-License-Identifier: GPL-2.0-or-later
"""The views under a condition on the result, and replays that must agree with the live run."""

import json

import pytest

from harness import ROOT
from harness.builds import IS_ARM64
from harness.runs import JSON


@pytest.fixture
def results(programs):
    return programs.build("results.c", flags=["-O2"])


def records(run, kind):
    return [each for each in map(json.loads, run.stdout.splitlines()) if each["type"] == kind]


def saying(run, words):
    return sum(words in message for message in run.messages)


def test_calls_whose_result_was_not_seen_are_mentioned(utrace, results):
    run = utrace("forward", "--if", "ret < 0", "--", results)
    assert saying(run, "1 call had no result to test") == 1
    run = utrace("forward", "--if", "ret < 0 && x > 0", "--", results)
    assert not saying(run, "no result to test")


@pytest.mark.parametrize("scope", [[], ["--within=top"]])
def test_no_time_is_counted_twice(utrace, results, workdir, scope):
    args = ["descend", "leaf", *scope, "--if", "ret > 0 && ret != 2", "--", results]
    live = utrace(JSON, *args)
    (workdir / "saved").write_text(live.stdout)
    assert utrace("-i", "saved", JSON).stdout == live.stdout
    took = {(each["func"], each["ret"]): each["dur"] for each in records(live, "exit")}
    outer, leaves = took["descend", 3], took["leaf", 1] + took["leaf", 3]

    rows = {row["func"]: row for row in records(utrace("-i", "saved", "-c", JSON), "summary")}
    assert (rows["descend"]["total"], rows["descend"]["self"]) == (outer, outer - leaves)
    folded = dict(map(str.split, utrace("-i", "saved", "--format=folded").stdout.splitlines()))
    assert sum(map(int, folded.values())) == took.get(("top", 0), outer + took["leaf", 9])
    assert int(folded["top;" * len(scope) + "descend;descend;leaf"]) == took["leaf", 1]

    rows = {row["func"]: row for row in records(utrace("-c", JSON, *args), "summary")}
    assert rows["descend"]["self"] < rows["descend"]["total"] == rows["descend"]["max"]

    events = json.loads(utrace("-i", "saved", "--format=chrome").stdout)["traceEvents"]
    times = [event["ts"] for event in events if event["ph"] in "BE"]
    assert times == sorted(times)
    assert [event["args"]["n"] for event in events if event["ph"] == "X"] == [1, 3]
    assert saying(utrace("-i", "saved", "-D1"), "does not count as a level") == 1
    assert saying(utrace("-i", "saved", "--within=descend"), "they are left out") == 1


def test_a_function_of_within_is_exempt_from_the_condition(utrace, results):
    run = utrace(JSON, "descend", "leaf", "--within=descend", "--if", "ret == 2", "--", results)
    assert [(each["func"], each["ret"], each["depth"]) for each in records(run, "exit")] == [
        ("descend", 0, 3), ("descend", 1, 2), ("leaf", 2, 2), ("descend", 2, 1), ("descend", 3, 0)]


def test_a_replay_has_the_points_and_values_of_the_live_run(utrace, results, workdir):
    source = (ROOT / "tests/fixtures/results.c").read_text()
    line = source[:source.index("the line in leaf")].count("\n") + 1
    live = utrace(JSON, f"results.c:{line}", "top+0x0", "top", "show", "--", results)
    (workdir / "saved").write_text(live.stdout)
    for pattern, count in (f"results.c:{line}", 6), ("top+0x0", 1), (f"top+0@{results}", 1):
        run = utrace("-i", "saved", JSON, pattern)
        assert (len(records(run, "point")), records(run, "exit")) == (count, [])
    text = utrace("-i", "saved", "show").stdout
    assert r"""show(text="\xff\\xff\\x5c", c='\n')""" in text
    character = r"\u{e9}" if IS_ARM64 else r"\xe9"  # char is unsigned there
    assert rf"""show(text="\\xff", c='{character}')""" in text
    assert r"""show(text="", c='\0')""" in text
    assert utrace("-i", "saved", "--no-args", "top").stdout.endswith(" top()\n")
