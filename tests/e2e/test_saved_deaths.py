# SPDX-License-Identifier: GPL-2.0-or-later
"""The record of a process that a signal killed, in a saved trace."""

import json

import pytest

from harness.runs import JSON


def call(kind, serial, pid, depth, func, **more):
    return dict(type=kind, id=serial, ts=serial, pid=pid, tid=pid, depth=depth, func=func, **more)


DEATH = dict(type="process", ts=20, pid=7, signal="SIGSEGV")
RECORDS = [
    dict(type="start", version=1),
    call("enter", 1, 7, 0, "serve"), call("enter", 2, 7, 1, "parse"),
    call("enter", 3, 8, 0, "idle"), call("exit", 3, 8, 0, "idle", end="unseen", until=9),
    call("exit", 2, 7, 1, "parse", end="unseen", until=10),
    call("exit", 1, 7, 0, "serve", end="unseen", until=10),
    DEATH, dict(type="end", ts=30),
]


def replay(utrace, workdir, records, options):
    (workdir / "saved").write_text("\n".join(map(json.dumps, records)))
    return utrace("-i", "saved", *options.split())


@pytest.mark.parametrize("options", ["", "idle", "-D1", "--slower=1s", "--within=idle",
                                     "--only=enter"])
def test_a_death_passes_every_filter_and_names_its_call(utrace, workdir, options):
    run = replay(utrace, workdir, RECORDS, f"{JSON} {options}")
    assert DEATH in map(json.loads, run.stdout.splitlines())
    assert "process 7 was killed by SIGSEGV in parse" in run.messages


@pytest.mark.parametrize("options", ["", "--format=folded", "--format=chrome", "-c", f"-c {JSON}"])
def test_a_death_changes_no_other_output(utrace, workdir, options):
    others = [record for record in RECORDS if record != DEATH]
    assert (replay(utrace, workdir, RECORDS, options).stdout ==
            replay(utrace, workdir, others, options).stdout)
