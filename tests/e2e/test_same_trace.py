# SPDX-License-Identifier: GPL-2.0-or-later
"""Both engines give the same trace: the same records in each thread, with the same values.

Times, ids and addresses differ between any two runs, and are left out. The jump engine may read a
value that is unavailable on uprobes, but never the other way round.
"""

import re
from collections import defaultdict

import pytest

from harness.builds import CXX, PROTECTED
from harness.kernel import refuses_no_follow
from harness.libraries import build_shelf, build_shopper, private_libraries
from harness.programs import SOURCES, write_script
from harness.runs import JSON

pytestmark = pytest.mark.uprobes

LOWEST_ADDRESS = 1 << 22
UNTYPED_ADDRESSES = range(1 << 40, 1 << 48)
VALUES = "args", "ret", "unavailable", "hints"
VARYING = {"ts", "dur", "until", "self", "id", "parent", "pid", "tid", "task"}

every_level = pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O0"), ("gcc", "-O2"), ("gcc", "-Os"), ("gcc", f"-O3 {PROTECTED}"),
    ("clang", "-O0"), ("clang", "-O2")])


def masked(value):
    if isinstance(value, dict):
        return {name: masked(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(masked, value))
    if isinstance(value, str) and re.fullmatch("0x[0-9a-f]+", value):
        return "ADDRESS" if int(value, 16) >= LOWEST_ADDRESS else value
    return "ADDRESS" if isinstance(value, int) and value in UNTYPED_ADDRESSES else value


def shape(record):
    return {name: value for name, value in record.items() if name not in {*VARYING, *VALUES}}


def values(record):
    result = {"ret": record["ret"]} if "ret" in record else {}
    return masked({**record.get("args", {}), **result})


def threads(run):
    """The records of each thread or goroutine. Those are told apart by what they did."""
    found = defaultdict(list)
    for record in run.trace.records:
        if record["type"] in ("enter", "exit", "point"):
            found[record["pid"], record.get("task", record["tid"])].append(record)
    return sorted(found.values(), key=lambda records: (
        repr(list(map(shape, records))), repr(list(map(values, records)))))


def without(value, unread, path=""):
    """The members of `value` but those whose dotted paths are in `unread`."""
    if not isinstance(value, dict):
        return value
    return {name: without(item, unread, f"{path}{name}.") for name, item in value.items()
            if path + name not in unread}


def hints(record, unread):
    return {path: hint for path, hint in record.get("hints", {}).items()
            if not any(f"{path}.".startswith(f"{name}.") for name in unread)}


def check_record(on_uprobes, on_jumps):
    assert shape(on_jumps) == shape(on_uprobes)
    unread = set(on_uprobes.get("unavailable", ()))
    assert set(on_jumps.get("unavailable", ())) <= unread, on_jumps
    assert without(values(on_jumps), unread) == values(on_uprobes), on_jumps
    assert hints(on_jumps, unread) == hints(on_uprobes, unread), on_jumps


@pytest.fixture
def compare(utrace, workdir):
    """Traces a command with each engine. Returns the trace, once it is seen to be the same."""
    def run_both(*words, **options):
        uprobe, jump = (utrace(JSON, f"--engine={engine}", "-o", workdir / engine, *words,
                               status=None, **options) for engine in ("uprobe", "jump"))
        assert jump.status == uprobe.status
        assert set(jump.skipped) <= set(uprobe.skipped)
        assert jump.trace.counts() == uprobe.trace.counts()
        assert threads(uprobe), "nothing was traced"
        for on_uprobes, on_jumps in zip(threads(uprobe), threads(jump), strict=True):
            for records in zip(on_uprobes, on_jumps, strict=True):
                check_record(*records)
        return jump.trace

    return run_both


@every_level
@pytest.mark.parametrize("source", ["sorter.c", "chains.c", "exits.c"])
def test_every_function_of_a_c_program(compare, programs, source, compiler, flags):
    trace = compare("--", programs.build(source, compiler=compiler, flags=flags.split()))
    assert trace.ends("main") == {"return": 1}


@every_level
def test_exceptions(compare, programs, compiler, flags):
    # gcc -Os ends it with a call and a ret, and no padding: there is no room for a jump.
    cramped = ["-N", "*::_M_range_check"] if flags == "-Os" else []
    # These get a string's buffer before it is filled or ended, and it differs from run to run.
    unwritten = [f"--exclude=std::*::{name}" for name in (
        "copy", "assign", "_S_copy*", "_M_data", "_M_local_data", "pointer_to", "_Alloc_hider")]
    trace = compare(*cramped, *unwritten, "--",
                    programs.build("throws.cpp", compiler=CXX[compiler], flags=flags.split()))
    assert set(trace.ends("calc::divide")) == {"return", "unwound"}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_signals_longjmp_vfork_exec_and_cancellation(compare, programs, level):
    trace = compare("outer", "inner", "after", "in_handler", "--",
                    programs.build("sideways.c", flags=[level]), "longjmp", "signal",
                    "signal-longjmp", "vfork", "fork", "exec", "exit", "cancel", "linger")
    assert set(trace.ends("outer")) == {"return", "unwound", "unseen"}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_fibers(compare, programs, level):
    compare("work", "pause_in", "resume", "--", programs.build("fibers.c", flags=[level]), "heap")


@every_level
def test_lines_inlined_calls_and_static_probes(compare, programs, compiler, flags):
    lines = [f"lines.c:{number}" for number, text in
             enumerate((SOURCES / "lines.c").read_text().splitlines(), 1)
             if re.search("in the loop|after the call", text)]
    trace = compare("sum_squares", "forgetful", "square", *lines, "usdt:shop:*", "--",
                    programs.build("lines.c", compiler=compiler, flags=flags.split()))
    assert {point["kind"] for point in trace.of_type("point")} == {"line", "inline", "usdt"}


@pytest.mark.parametrize("options", [
    ["--only=enter"], ["--only=exit"], ["--if", "key > 500"], ["--if", "ret > 500"], ["-D", "3"],
    ["--within", "consume"], ["-n", "100"], ["-a", "node->sides[0]->key"]], ids=" ".join)
def test_filters(compare, programs, options):
    compare(*options, "insert", "weigh", "consume", "--", programs.build("sorter.c", flags=["-O0"]))


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -fno-plt", "-Os -no-pie -Wl,-z,now"])
def test_the_library_calls_of_a_stripped_program(compare, programs, flags):
    build_shelf(programs)
    shopper = build_shopper(programs, "-s", *flags.split())
    trace = compare("--libcalls", "shelf_*", "strlen", "malloc", "free", "--", shopper,
                    env=private_libraries(programs, shopper, "libc.so"))
    assert trace.ends("strlen") == {"return": 3}


def test_functions_of_libraries(compare, programs, shopper):
    trace = compare("shop", "shelf_*@libshelf", "malloc@libc", "free@libc", "--", shopper,
                    env=private_libraries(programs, shopper, "libc.so"))
    assert trace.callers("shelf_find") == {"shop": 3}


def test_a_library_that_is_loaded_by_threads_and_children(compare, plugins):
    trace = compare("obey", "shelf_*@libplugin", "--", *plugins, "child", "load", "call", "unload",
                    "thread", "load", "call", "child")
    assert len({call.tid for call in trace.calls_of("shelf_put")}) == 4


def test_threads(compare, programs):
    trace = compare("work", "run_thread", "--", programs.build("threads.c"))
    assert len({call.tid for call in trace.calls}) == 8


@pytest.mark.parametrize("follow, processes", [("--follow", 7), ("--no-follow", 1)])
def test_children(utrace, compare, programs, follow, processes):
    family = programs.build("family.c")
    if follow == "--no-follow" and refuses_no_follow(utrace, family):
        return
    trace = compare(follow, "work", "split", "--", family)
    assert len({call.pid for call in trace.calls}) == processes


def test_the_programs_of_a_script(compare, workdir, puppet, tree):
    script = write_script(workdir, "./puppet 'tick 2' | cat; (./tree); exec ./puppet 'tick 3'")
    assert set(compare("tick", "leaf", "--", script).counts()) == {"tick", "leaf"}


@pytest.mark.parametrize("compiler, flag", [("gcc", "-static"), ("gcc", "-static-pie"),
                                            ("musl-gcc", "-static")])
def test_a_static_program_and_its_c_library(compare, programs, compiler, flag):
    trace = compare("--no-args", "main", "insert", "compare", "consume", "*alloc", "*free",
                    "qsort*", "*printf*", "exit", "--",
                    programs.build("sorter.c", compiler=compiler, flags=[flag]))
    assert trace.ends("exit") == {"unseen": 1}


@pytest.mark.parametrize("compiler, sanitizer", [
    ("gcc", "address"), ("gcc", "undefined"), ("clang", "address"), ("clang", "thread"),
    ("clang", "memory")])
def test_a_sanitized_program(compare, programs, compiler, sanitizer):
    program = programs.build("sorter.c", compiler=compiler,
                             flags=["-O1", f"-fsanitize={sanitizer}"])
    trace = compare("main", "draw", "insert", "weigh", "consume", "--", program)
    assert trace.calls_of("main")[0]["ret"] == 0


@pytest.mark.parametrize("level", "0123s")
def test_rust_panics(compare, programs, level):
    program = programs.build("panics.rs", flags=[f"-Copt-level={level}"])
    trace = compare("panics::outer", "panics::inner", "panics::main", "--", program)
    assert trace.ends("panics::inner") == {"return": 3, "unwound": 3}


@pytest.mark.parametrize("level", "02")
def test_rust_strings(compare, programs, level):
    compare("texts::*", "--", programs.build("texts.rs", flags=[f"-Copt-level={level}"]))


@pytest.mark.parametrize("flags", [[], ["-gcflags=-N -l"], ["-ldflags=-s -w"]],
                         ids=["plain", "unoptimised", "stripped"])
def test_goroutines_that_grow_and_panic(compare, programs, flags):
    trace = compare("main.worker", "main.descend", "main.fail", "main.survive", "main.quit", "--",
                    programs.build("goroutines.go", flags=flags))
    assert trace.ends("main.fail") == {"unwound": 40}


@pytest.mark.parametrize("flags", [[], ["-gcflags=-N -l"]], ids=["plain", "unoptimised"])
def test_go_strings_and_slices(compare, programs, flags):
    compare("main.*", "--", programs.build("texts.go", flags=flags))
