# SPDX-License-Identifier: GPL-2.0-or-later
"""Everything is traced, and compared with the untraced run or with another tool's count."""

import re
import subprocess
import sys
from collections import Counter

import pytest

from harness.runs import JSON


def callgrind_counts(program):
    report = program.with_name("callgrind.out")
    subprocess.run(["valgrind", "--tool=callgrind", "--compress-strings=no", "--separate-recs=1",
                    f"--callgrind-out-file={report}", program], check=True, capture_output=True)
    counts = Counter()
    for name, count in re.findall(r"^cfn=(.*)\ncalls=(\d+)", report.read_text(), re.M):
        if ".cold" not in name:  # callgrind takes the jump there for a call
            counts[name.partition(".")[0]] += int(count)
    return counts


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.x86_64  # on arm64, callgrind counts some jumps as calls
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_counts_equal_those_of_callgrind(utrace, programs, compiler, level):
    program = programs.build("sorter.c", compiler=compiler, flags=[level, "-gdwarf-4"])
    own = ["main", "draw", "compare", "make", "insert", "weigh", "consume"]
    expected = callgrind_counts(program)
    counts = utrace(JSON, "*", "--", program).trace.counts()
    assert all(expected[name] for name in own)
    assert {name: counts[name] for name in own} == {name: expected[name] for name in own}


def compare_with_untraced(utrace, spawn, *command):
    """Returns the traced run."""
    untraced = spawn(*command).finish(None)
    run = utrace.start("--no-args", "-o", "/dev/null", "*", "--", *command, patience=20)
    assert run.finish(untraced.status).stdout == untraced.stdout != ""
    return run


@pytest.mark.slow
def test_a_go_web_server_behaves_as_untraced(utrace, spawn, programs):
    run = compare_with_untraced(utrace, spawn, programs.build("web.go"))
    assert run.status == 3
    assert run.totals[0] > 10_000


SCRIPT = """
def numbers():
    try:
        yield from range(3)
        1 / 0
    except ZeroDivisionError as error:
        yield str(error)
print(sorted(map(str, numbers())), 2 ** 100)
raise SystemExit(5)
"""


@pytest.mark.slow
def test_python_behaves_as_untraced(utrace, spawn, programs):
    python = programs.copy("/usr/bin/python{}.{}-dbg".format(*sys.version_info), "python")
    run = compare_with_untraced(utrace, spawn, python, "-I", "-S", "-c", SCRIPT)
    assert run.status == 5
    assert run.totals[0] > 1_000_000
