# SPDX-License-Identifier: GPL-2.0-or-later
"""Real programs, with every function of every library patched, behave as they do untraced."""

import re
import sys
from collections import Counter
from pathlib import Path

import pytest

from harness import ROOT
from harness.debug_files import tool
from harness.libraries import private_system
from harness.patches import summary_counts
from harness.programs import SOURCES
from harness.runs import JSON

pytestmark = [pytest.mark.jump, pytest.mark.slow]

PYTHON = "python{}.{}".format(*sys.version_info)
PYTHON_SCRIPT = """
import json, os, re, threading
thread = threading.Thread(target=print, args=[json.dumps({"power": 2 ** 100})])
thread.start()
thread.join()
while len(os.listdir("/proc/self/task")) > 1:  # or fork() may warn of the thread that is ending
    os.sched_yield()
if os.fork() == 0:
    os._exit(len(re.findall("a+", "banana")))
print(os.wait()[1])
raise SystemExit(5)
"""
PERL_SCRIPT = r"""
my %seen; $seen{lc $_}++ for "The cat and the hat" =~ /(\w+)/g;
print map { "$_=$seen{$_}\n" } sort keys %seen;
eval { die "oops\n" }; print $@;
$SIG{USR1} = sub { print "signal\n" }; kill USR1 => $$;
exit 3 unless fork; wait; printf "%d %.3f\n", $? >> 8, atan2(1, 1) * 4; exit 4
"""
BASH_SCRIPT = """
f() { (( $1 < 2 )) && echo 1 || echo $(( $1 * $(f $(( $1 - 1 ))) )); }
trap 'echo signal' USR1; kill -USR1 $$
f 6 | while read -r line; do echo "${line/2/two}" {a..c}; done
[[ abc =~ b(.) ]] && echo "${BASH_REMATCH[1]}"; exit 6
"""
NODE_SCRIPT = """
let sum = 0;
for (let i = 0; i < 1e6; i++) sum += i % 7;
try { null.x } catch (error) { console.log(error.message) }
const packed = require("zlib").gzipSync("abc".repeat(1000));
console.log(sum, require("crypto").createHash("sha256").update(packed).digest("hex"));
setTimeout(() => process.exit(9), 1);
"""

# The status of each, and its arguments.
COMMANDS = {
    f"{PYTHON}-dbg": (5, "-S", "-u", "-c", PYTHON_SCRIPT),
    "git": (1, "diff", "--no-index", "--patience", "--word-diff", "--stat", "--patch",
            SOURCES / "puppet.c", SOURCES / "plugins.c"),
    "perl": (4, "-e", PERL_SCRIPT),
    "bash": (6, "-c", BASH_SCRIPT),
    "xz": (0, "--threads=2", "--block-size=4K", "--stdout", ROOT / "COPYING"),
    "gdb": (0, "-nx", "-batch", "-ex", "print nothing", "-ex", "ptype struct tally", "-ex",
            "disassemble tick", "-ex", "info line tock", "puppet"),
    "cc1": (0, "-quiet", "-O2", "-o", "-", SOURCES / "bare.c"),
    "node": (9, "-e", NODE_SCRIPT),
}


def private_copy(programs, name):
    """The program, and the `env` that gives it copies of its libraries and Python's modules."""
    path = tool("gcc", "-print-prog-name=cc1").strip() if name == "cc1" else f"/usr/bin/{name}"
    program, modules = programs.copy(path), []
    if name.startswith("python"):
        pattern = "*.cpython-{}{}d-*.so".format(*sys.version_info)
        modules = [programs.copy(module, f"modules/{module.name}")
                   for module in Path(f"/usr/lib/{PYTHON}/lib-dynload").glob(pattern)]
    return program, {**private_system(programs, program, *modules), "HOME": str(programs.directory),
                     "PYTHONPATH": str(programs.directory / "modules"), "PYTHONHASHSEED": "0"}


def unwind_table_functions(path):
    """Patterns for the functions of a file that has no symbols, but for its PLT."""
    text = re.search(r"\.text +PROGBITS +(\w+) \w+ (\w+)", tool("readelf", "-SW", path))
    start, size = int(text[1], 16), int(text[2], 16)
    table = tool("readelf", "--debug-dump=frames,no-follow-links", path)
    addresses = re.findall(r"FDE .* pc=(\w+)", table)
    return [f"0x{address}()" for address in addresses if start <= int(address, 16) < start + size]


def trace_everything(utrace, workdir, *command, more=(), status=0, **options):
    return utrace(JSON, "-c", "-o", workdir / "summary", "--max-functions=1M", "-L", "*", *more,
                  "--", *command, status=status, patience=10, **options)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_real_program_behaves_as_untraced(utrace, spawn, programs, workdir, puppet, name):
    status, *arguments = COMMANDS[name]
    program, env = private_copy(programs, name)
    untraced = spawn(program, *arguments, env=env).finish(status)
    more = unwind_table_functions(program) if name in ("git", "xz") else []
    run = trace_everything(utrace, workdir, program, *arguments, more=more, status=status, env=env)
    assert run.stdout == untraced.stdout != ""
    assert re.sub(r"(?m)^utrace: .*\n", "", run.stderr) == untraced.stderr
    assert str(program) in {row["object"] for row in run.trace.of_type("summary") if row["calls"]}


def test_a_go_web_server_behaves_as_untraced(utrace, spawn, programs, workdir):
    program = programs.build("web.go")
    run = trace_everything(utrace, workdir, program, status=3)
    assert run.stdout == spawn(program).finish(3).stdout
    assert summary_counts(run.trace)["main.greet"] == 3


def test_some_of_pythons_own_tests_pass(utrace, programs, workdir):
    python, env = private_copy(programs, f"{PYTHON}-dbg")
    tests = ["test_generator_stop", "test_exception_variations", "test_thread", "test_select",
             "test_bool", "test_errno"]
    run = trace_everything(utrace, workdir, python, "-m", "unittest",
                           *(f"test.{name}" for name in tests), env=env)
    assert int(run.expect(r"^Ran (\d+) tests")) > 80 and run.findall("^OK")
    assert run.totals[0] > 10_000_000 and run.totals[1] == 0


@pytest.mark.parametrize("name", [PYTHON, "libc.so.6", "git"])
def test_at_least_99_percent_of_the_functions_are_patched(utrace, programs, name):
    program, env = private_copy(programs, "git" if name == "libc.so.6" else name)
    patterns = unwind_table_functions(program) if name == "git" else [f"*@{name}"]
    functions = len(utrace("-l", *patterns, "--", program, env=env).listing)
    run = utrace("-v", "-c", *patterns, "--", program, "--version", env=env)
    patched = int(run.expect(r"^utrace: tracing (\d+) functions"))
    print(f"{name}: {patched} of {functions} functions are patched")
    assert functions > 2000 and patched >= 0.99 * functions, Counter(run.skipped.values())


@pytest.mark.x86_64  # on arm64, callgrind counts some jumps as calls
def test_pythons_counts_equal_those_of_callgrind(utrace, spawn, programs, workdir):
    """These functions do the same whatever the addresses and the environment. Those of _PyLong do
    not: Python makes integers of addresses, which under valgrind are small enough for one digit."""
    python, env = private_copy(programs, f"{PYTHON}-dbg")
    # -P: an import would list the working directory, where each run leaves a file.
    command = python, "-S", "-P", "-c", "print(sorted(str(2 ** n) for n in range(200)))"
    spawn("valgrind", "--tool=callgrind", "--compress-strings=no", "--separate-recs=1",
          "--callgrind-out-file=callgrind.out", *command, env=env, patience=4).finish()
    expected = Counter()
    families = "PyLong|PyList|_PyPegen|_PyAST|symtable|compiler"
    for name, count in re.findall(rf"^cfn=((?:{families})_\w+)\ncalls=(\d+)",
                                  (workdir / "callgrind.out").read_text(), re.M):
        expected[name] += int(count)
    run = trace_everything(utrace, workdir, *command, env=env)
    counts = summary_counts(run.trace)
    assert len(expected) > 50
    assert {name: counts[name] for name in expected} == expected
