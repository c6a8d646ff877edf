# SPDX-License-Identifier: GPL-2.0-or-later
"""Real traces that a release saved, against its own replays: see tests/traces/README."""

import json

import pytest

from harness import ROOT
from harness.runs import JSON

TRACES = ROOT / "tests/traces"
NAMES = ["values", "strings", "structs", "stacks", "exceptions", "tasks", "loss"]
REPLAYS = {".txt": [], ".jsonl": [JSON], ".summary.txt": ["--hist"], ".folded": ["--format=folded"]}


def records(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize("suffix", REPLAYS)
@pytest.mark.parametrize("name", NAMES)
def test_a_saved_trace_opens_whole_and_replays_as_it_did(utrace, name, suffix):
    saved = TRACES / f"{name}.jsonl"
    run = utrace("-i", saved, *REPLAYS[suffix])
    assert run.stdout == saved.with_suffix(suffix).read_text()
    end = records(saved.read_text())[-1]
    assert run.totals == (end["calls"], end["lost"])


def test_a_saved_summary_is_not_taken_for_an_empty_trace(utrace):
    assert "this is a summary" in utrace.refused("-i", TRACES / "summary.jsonl")


def test_a_live_summary_has_the_fields_and_counts_of_a_saved_one(utrace, programs, workdir):
    run = utrace(JSON, "--hist", "-o", workdir / "summary", "calc::*", "--",
                 programs.build("throws.cpp"), status=2)
    live = {(record["type"], record.get("func")): record for record in run.trace.records}
    for saved in records((TRACES / "summary.jsonl").read_text()):
        record = live[saved["type"], saved.get("func")]
        assert all(type(record[field]) is type(value) for field, value in saved.items())
        assert record.get("calls") == saved.get("calls")
