# SPDX-License-Identifier: GPL-2.0-or-later
"""Arguments and results, -a and --if. The expected values are those in the fixtures' source."""

import random
import platform
import re
import subprocess

import pytest

from harness.builds import IS_ARM64
from harness.programs import SOURCES
from harness.runs import ENGINE, FAILED, JSON
from harness.waiting import wait_until

FLOAT = "in a floating-point register"
LIBC = f"/lib/{platform.machine()}-linux-gnu/libc.so.6"
FIRST = "%x0" if IS_ARM64 else "%di"


@pytest.fixture
def values(programs):
    return programs.build("values.c", flags=["-fno-ipa-ra", "-fno-ipa-cp", "-fno-ipa-sra"])


def only(trace, func):
    [call] = trace.calls_of(func)
    return call.record


def column(trace, name):
    """The value in each call, or <the reason> why there is none."""
    return [call["args"][name] if name in call["args"] else f"<{call['unavailable'][name]}>"
            for call in trace.calls]


def assert_floats(record, others, floats):
    """The arguments are these, but uprobes read no floats."""
    if ENGINE == "jump":
        assert record["args"] == {**others, **floats}
    else:
        assert (record["args"], record["unavailable"]) == (others, dict.fromkeys(floats, FLOAT))


def trace_strings(utrace, values, *options):
    run = utrace.start(*options, "--", values, "strings")
    run.expect("called")
    wait_until(lambda: "twelve" in run.stdout, "the last call to be decoded")
    return run.finish().trace


def assert_returned_in_memory(call, value):
    if IS_ARM64:
        assert "ret" not in call and "not returned" in call["unavailable"]["ret"]
    else:
        assert call["ret"] == value


def test_odd_strings_are_told_apart(utrace, values):
    trace = trace_strings(utrace, values, JSON, "text", "twelve")
    crowded = trace.calls.pop()
    is_torn = IS_ARM64 and ENGINE == "uprobe"
    assert column(trace, "s") == [
        None, "", "", "<bad pointer>", "<bad pointer>", "untouched", "x" * 256, "grüß \\xff",
        'a\nb\033[2J"\\', *(["e", "o"] if is_torn else ["end", "oooo"])]
    assert [index for index, call in enumerate(trace.calls) if call.record.get("cut")] == (
        [6, 9, 10] if is_torn else [6, 10])
    assert crowded["args"] == {**{name: name for name in "abcdefghijk"},
                               "l": "x" * (256 if ENGINE == "jump" else 128)}
    assert crowded["cut"] and "ret" not in crowded.record


def test_a_number_at_the_end_of_its_mapping_is_right_or_unavailable(utrace, values):
    trace = trace_strings(utrace, values, JSON, "text", "twelve", "-an=arg0:u32[1]")
    last = trace.calls_of("text")[-1]
    if IS_ARM64:
        assert "end of its mapping" in last["unavailable"]["n"]
    else:
        assert last["args"]["n"] == [int.from_bytes(b"oooo", "little")]


def test_a_string_keeps_to_its_line_and_its_limit(utrace, values):
    trace = trace_strings(utrace, values, "-s", "2048", "text", "twelve")
    shown = [call["args"] for call in trace.calls_of("text")]
    assert shown[:2] == ["s=NULL", 's=""']
    assert shown[6] == 's="%s"...' % ("x" * 2048)
    assert "\033" not in shown[8] and shown[8].startswith(r's="a\nb')


@pytest.mark.parametrize("build", ["gcc -O0", "gcc -O2", "clang -O2", "gcc -O2 -gsplit-dwarf",
                                   "clang -O0 -gsplit-dwarf -gdwarf-4"])
def test_no_value_is_shifted_or_invented(build, utrace, spawn, workdir):
    program = workdir / "values"
    # Not from the cache, since split debug information stays next to the object.
    spawn(*build.split(), "-g", "-D_GNU_SOURCE", "-c", SOURCES / "values.c",
          "-o", f"{program}.o").finish()
    spawn("gcc", f"{program}.o", "-o", program).finish()
    trace = utrace(JSON, "mixed", "eight", "make_large", "swap", "relay", "outer",
                   "--", program, "shapes").trace

    mixed = only(trace, "mixed")
    assert_floats(mixed, {"b": 2, "d": -3}, {"a": 1.5, "c": 1})
    eight = only(trace, "eight")
    assert list(eight["args"].values()) == [97, -2, -3, 65535, -5, 2**32 - 1, -7, 2**64 - 1]
    assert eight["ret"] == -8
    large = only(trace, "make_large")
    assert large["args"] == {"first": 7, "is_rising": True}
    assert_returned_in_memory(large, {"items": [7, 8, 0, 0, -1]})
    swap = only(trace, "swap")
    assert swap["args"] == {"split": {"number": 41, "name": "no lies"}, "mode": "STRICT",
                            "callback": "text"}
    assert swap["ret"] == {"number": 42, "name": "o lies"}
    # With optimisation both return by the untraced function that they jump to.
    assert only(trace, "relay")["ret"] == "lies"
    assert only(trace, "outer")["ret"].startswith("0x")


def test_a_null_on_the_way_never_shows_the_earlier_value(utrace, values):
    added = ["p->next->id", "all=*p", "p->marks[1]", "calls_made", "motto", f"raw=+0({FIRST}):u32",
             f"+0(+16({FIRST})):string", "arg0:s32[1]", "low=ret:u8"]
    trace = utrace(JSON, "visit", *(f"-a{text}" for text in added), "--", values, "nodes").trace
    null = "<NULL pointer>"

    assert column(trace, "p->next->id") == [22, 0, null, null]
    assert column(trace, "raw") == [11, 22, 0, null]
    assert column(trace, "arg0") == [[11], [22], [0], null]
    assert column(trace, "p->marks[1]") == [-2, 0, 0, null]
    assert column(trace, f"+0(+16({FIRST}))") == ["first", None, None, null]
    assert column(trace, "calls_made") == [0, 1, 2, 3]
    assert column(trace, "motto") == ["no lies"] * 4
    assert [call["ret"] for call in trace.calls] == [11, 22, 0, 255]
    assert column(trace, "all")[0] == {
        "id": 11, "next": trace.calls[1]["args"]["p"], "label": "first", "marks": [1, -2, 3],
        "low": 5, "high": -7, "weight": 0.25, "tag": "sixsix"}


@pytest.mark.parametrize("condition, is_in_kernel, expected", [
    ("n < -2 || n >= 6", True, [-4, -3, 6, 7]),
    ('!(mode == LAX) && path ~ "/etc/*"', True, [3, 5, 7]),
    ('path == "/tmp/x" || n & 4', False, [-4, -3, -2, -1, 0, 2, 4, 5, 6, 7]),
    ("ret > 0 && n != 2", True, [5]),
])
def test_a_condition_keeps_exactly_the_calls_that_pass(condition, is_in_kernel, expected, utrace,
                                                       values):
    arguments = ["check", "--if", condition, "--", values, "conditions"]
    trace = utrace(JSON, *arguments).trace
    assert column(trace, "n") == expected
    assert set(trace.ends("check")) == {"return"}
    assert ("filter:" in utrace("--dry-run", *arguments).stdout) == (
        is_in_kernel and ENGINE == "uprobe")


def test_a_rejected_call_does_not_return_for_an_unwound_one(utrace, values):
    run = utrace(JSON, "risky", "main", "--if", "n < 0", "--", values, "conditions")
    assert [(call["args"], call.end) for call in run.trace.calls] == [({"n": -1}, "unwound")]
    assert "drops main: there is no 'n' (known: argc, argv, ret)" in run.messages[0]


def test_no_args_leaves_only_what_is_asked_for(utrace, values):
    trace = utrace(JSON, "--no-args", "-a", "b", "mixed", "make_large",
                   "--", values, "shapes").trace
    assert [call["args"] for call in trace.calls] == [{"b": 2}, {}]
    assert not any("ret" in call.record for call in trace.calls)


@pytest.mark.parametrize("options, message", [
    (["-a", "p->"], "expected the name of a member at column 4"),
    (["--if", "p->id > > 1"], "expected a value at column 9"),
    (["-a", "p:int9"], "there is no type 'int9' (known: s8"),
    (["-a", "q"], "resolves nowhere: in visit, there is no 'q' (known: p, ret)"),
    (["--if", "p->idd"], "node has no member 'idd' (known: id, next, label,"),
    (["--if", 'p->id == "x"'], "the value is not a string"),
    (["--if", "ret", "--only=enter"], "no return is traced"),
])
def test_a_bad_expression_gets_one_clear_line(options, message, utrace, values):
    assert message in utrace.refused("visit", *options, "--", values, "nodes")


def test_without_debug_information_values_are_numbered(programs, utrace):
    program = programs.build("values.c", flags=["-g0", "-O0"])
    trace = utrace(JSON, "check", "-a", "arg0:s32", "-a", "arg1:str", "-a", "calls_made",
                   "--if", "arg0:s32 == 5", "--", program, "conditions").trace
    check = only(trace, "check")
    assert (check["args"], check["ret"]) == ({"arg0": 5, "arg1": "/etc/passwd", "calls_made": 0}, 1)
    assert "no debug information" in utrace.refused("--vars", "check", "-x", program)


@pytest.mark.parametrize("build", ["g++ -O0", "g++ -O2", "clang++ -O0", "clang++ -O2"])
def test_cxx_strings_show_their_text_and_objects_shift_nothing(build, programs, utrace):
    compiler, level = build.split()
    program = programs.build("texts.cpp", compiler=compiler, flags=[level, "-std=c++17"])
    trace = utrace(JSON, "by_*", "guarded", "Box::grow", "foreign", "-a", "*this",
                   "--", program).trace

    assert only(trace, "by_value")["args"] == {"text": "short", "after": 1}
    assert only(trace, "by_reference")["args"] == {
        "text": "a string too long to be kept inline\0!", "number": 2}
    view = only(trace, "by_view")
    assert view["args"] == {"text": "only this", "other": "this"}
    assert_returned_in_memory(view, "only this?")
    guarded = only(trace, "guarded")
    assert (guarded["args"]["guard"], guarded["args"]["after"]) == ({"id": 5}, 2)
    assert_returned_in_memory(guarded, {"id": 7})
    grow = only(trace, "Box::grow")
    assert (grow["args"]["*this"], grow["args"]["by"]) == ({"width": 3, "height": 4}, 2)
    assert only(trace, "foreign")["args"] == {"first": 3, "second": 4}


@pytest.mark.parametrize("level", ["0", "2"])
def test_rust_strings_show_only_their_text(level, programs, utrace):
    program = programs.build("texts.rs", flags=[f"-Copt-level={level}"])
    trace = utrace(JSON, "texts::borrowed", "texts::owned", "--", program).trace

    borrowed = only(trace, "texts::borrowed")
    assert (borrowed["args"], borrowed["ret"]) == ({"text": "only this", "after": 10}, -1)
    assert only(trace, "texts::owned")["args"] == {"text": "this", "other": "only",
                                                   "numbers": [1, 2, 3]}


def test_go_has_strings_slices_and_several_results(programs, utrace):
    program = programs.build("texts.go")
    trace = utrace(JSON, "main.cut", "main.stacked", "--", program).trace
    minor = int(re.search(rb"\xff Go buildinf:.{19}go1\.(\d+)", program.read_bytes(), re.S)[1])
    blank = {"arg1": 7} if minor >= 22 else {}  # Go did not describe it before

    cut = only(trace, "main.cut")
    ratio = {"ratio": 0.5} if ENGINE == "jump" else {}
    assert cut["args"] == {"text": "only this", **blank, "numbers": [1, -2, 3],
                           "p": {"small": -1, "name": "this", **ratio}}
    assert cut["ret"] == {"head": "only", "ok": True}
    assert cut.get("unavailable") == (None if ratio else {"p.ratio": FLOAT})
    stacked = only(trace, "main.stacked")
    assert stacked["args"] == {"grid": [5, 6], "after": 200}
    assert stacked["ret"] == {"r0": [6, 5], "r1": 201}


def test_malloc_has_the_parameter_of_its_alias(programs, utrace, values):
    libc = programs.copy(LIBC, "lib/libc.so.6")
    assert "malloc\tbytes\tsize_t" in utrace("--vars", "malloc", "-x", libc).stdout.splitlines()

    trace = utrace(JSON, "malloc", "--if", "bytes > 1M", "--", values, "library",
                   env={"LD_LIBRARY_PATH": str(libc.parent)}).trace
    assert column(trace, "bytes") == [2 << 20, 4 << 20, 8 << 20]


def test_library_calls_have_built_in_prototypes(utrace, values):
    trace = utrace(JSON, "--libcalls", "open", "getenv", "--", values, "library",
                   env={"GREETING": "hello"}).trace
    assert [(call["args"], call["ret"]) for call in trace.calls] == [
        ({"path": "/nonexistent", "flags": 0}, -1), ({"name": "GREETING"}, "hello")]


@pytest.mark.x86_64
def test_a_32_bit_program_is_refused(programs, utrace):
    program = programs.build("bare.c", flags=["-m32", "-nostdlib", "-static"])
    assert "32-bit x86" in utrace.refused("_start", "--", program)


@pytest.mark.uprobes
def test_all_of_python_is_typed_within_eight_events(programs, utrace):
    python = programs.copy("/usr/bin/python3-dbg")
    definitions = utrace("--dry-run", "*", "-x", python).stdout.splitlines()
    assert len({line.split()[0] for line in definitions}) <= 8
    assert max(map(len, definitions)) < 4094 and any("x64[33]" in line for line in definitions)


def test_corrupt_debug_information_does_no_harm(programs, utrace, values):
    sections = re.findall(r"\] \.debug_\w+ +\w+ +\w+ (\w+) (\w+)",
                          subprocess.check_output(["readelf", "-SW", values], text=True))
    generator = random.Random(1)
    for attempt in range(20):
        contents = bytearray(values.read_bytes())
        for offset, size in generator.choices(sections, k=20):
            at = int(offset, 16) + generator.randrange(int(size, 16))
            contents[at] = generator.randrange(256)
        damaged = programs.directory / f"damaged{attempt}"
        damaged.write_bytes(contents)
        run = utrace("--dry-run", "[a-z]*", "-a", "*arg0", "-x", damaged, status=None)
        assert run.status in (0, FAILED)
