# SPDX-License-Identifier: GPL-2.0-or-later
"""A real program: the debug build of the system's Python."""

import signal
import sys

import pytest

from harness.runs import JSON

PATTERNS = ["PyDict_*", "PyList_*"]

# Nothing else in the loop calls PyList_Reverse.
REVERSER = """
import ctypes, os, sys
print("ready", os.getpid(), flush=True)
for line in sys.stdin:
    for _ in range(int(line)):
        ctypes.pythonapi.PyList_Reverse(ctypes.py_object([1, 2]))
    print("done", int(line), flush=True)
"""


@pytest.fixture
def python(programs):
    return programs.copy("/usr/bin/python{}.{}-dbg".format(*sys.version_info), "python")


def test_python_starts_up_as_a_balanced_tree_with_nothing_lost(utrace, python):
    run = utrace(*PATTERNS, "--", python, "-c", "pass")
    calls = run.trace.calls
    assert run.totals == (len(calls), 0)
    assert {"PyDict_New", "PyDict_SetItem", "PyList_New"} <= set(run.trace.counts())
    assert any(call.children for call in calls)
    assert {call.end for call in calls} <= {"return", "tail"}


@pytest.mark.attaches
def test_a_running_python_is_attached_to_and_left(utrace, spawn, python):
    target = spawn.ready(python, "-c", REVERSER)
    run = utrace.attach(target, JSON, *PATTERNS)
    target.tell("25")
    run.signal(signal.SIGINT)
    assert run.wait().trace.counts()["PyList_Reverse"] == 25
    target.tell("5")
    target.finish()
