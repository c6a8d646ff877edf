# SPDX-License-Identifier: GPL-2.0-or-later
"""Casts, len(), counts, conditions on library types, and the names that utrace adds.

The programs print what each condition and expression comes to: see operands.c.
"""

import json
import re

import pytest

from harness.runs import ENGINE, JSON

CXX_BUILDS = {
    "g++": ("g++", ["-std=c++17"]),
    "libc++": ("clang++", ["-std=c++17", "-O0", "-stdlib=libc++", "-fstandalone-debug"]),
}
LANGUAGES = {
    "c": ("operands.c", "", ["requests"], None, []),
    "go": ("operands.go", "main.", [], None, []),
    "rust": ("operands.rs", "operands::", [], None, ["-Copt-level=0"]),
    **{name: ("operands.cpp", "Row::", [], *build) for name, build in CXX_BUILDS.items()},
}


@pytest.fixture
def operands(programs):
    return programs.build("operands.c")


def build(programs, language):
    """The command, and what the names of its functions begin with."""
    source, prefix, arguments, compiler, flags = LANGUAGES[language]
    return [programs.build(source, compiler=compiler, flags=flags), *arguments], prefix


def printed(process, kind):
    return [line.split("\t") for line in re.findall(rf"^{kind}\t(.*)$", process.stderr, re.M)]


def shown(record):
    reasons = {name: f"<{reason}>" for name, reason in record.get("unavailable", {}).items()}
    return {**record["args"], **reasons}


def assert_values(utrace, spawn, function, command, rows):
    texts = dict.fromkeys(text for row, text, _ in printed(spawn(*command).finish(), "value")
                          if int(row) in rows)
    names = {text: f"v{number}" for number, text in enumerate(texts)}
    run = utrace(JSON, function, "--only=enter", "--no-args", "-arow",
                 *(f"-a{name}={text}" for text, name in names.items()), "--", *command)
    seen = [shown(record) for record in run.trace.of_type("enter")]
    assert names and [values["row"] for values in seen] == list(rows)
    assert {(values["row"], text): values[name] for values in seen for text, name in names.items()
            } == {(int(row), text): json.loads(value)
                  for row, text, value in printed(run, "value") if int(row) in rows}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_condition_holds_just_where_it_does_in_the_source(language, programs, spawn, utrace):
    command, prefix = build(programs, language)
    tests = printed(spawn(*command).finish(), "test")
    texts = {int(number): text for number, _, _, text in tests}
    run = utrace(JSON, f"{prefix}judge", "--no-args", "-atest", "-arow", "--if",
                 " || ".join(f"test == {number} && ({text})" for number, text in texts.items()),
                 "--", *command)
    assert {(text, holds) for _, _, holds, text in tests} == {
        (text, holds) for text in texts.values() for holds in "01"}
    assert {(texts[call["args"]["test"]], call["args"]["row"]) for call in run.trace.calls} == {
        (text, int(row)) for _, row, holds, text in tests if holds == "1"}


@pytest.mark.parametrize("language", LANGUAGES)
def test_an_expression_has_the_value_that_it_has_in_the_source(language, programs, spawn, utrace):
    command, prefix = build(programs, language)
    assert_values(utrace, spawn, f"{prefix}show", command, range(3))


@pytest.mark.parametrize("language", CXX_BUILDS)
@pytest.mark.parametrize("function, rows", [("Right::visit", [10, 11, 12]), ("inspect", [20])])
def test_a_member_is_found_in_any_base(language, function, rows, programs, spawn, utrace):
    assert_values(utrace, spawn, function, build(programs, language)[0], rows)


def test_a_cast_takes_the_types_of_proto(programs, utrace):
    run = utrace(JSON, "show", "--proto", "struct head { int id; unsigned level; };",
                 "-a", "head=*(struct head *)arg1", "--if", "((struct head *)arg1)->id < 0",
                 "--", programs.build("operands.c", flags=["-g0"]), "requests")
    assert [call["args"] for call in run.trace.calls] == [{"head": {"id": -2, "level": 300}}]


def test_a_length_that_was_not_read_to_its_end_is_not_guessed(utrace, operands):
    path = "len(((req_t *)opaque)->path)"
    run = utrace(JSON, "show", f"-an={path}", "--", operands, "requests")
    assert [shown(call.record)["n"] for call in run.trace.calls] == [
        2, "<its end was not read>", 0]
    run = utrace(JSON, "show", "--if", f"{path} > requests[1].level", "--", operands, "requests")
    assert not run.trace.calls and any("raise -s" in message for message in run.messages)


def test_a_thread_has_the_name_that_it_had_at_the_call(utrace, spawn, operands):
    assert_values(utrace, spawn, "step", [operands, "threads"], range(4))


@pytest.mark.parametrize("condition, rows", [
    ('comm ~ "w*"', [1, 3]), ("tid != pid", [1, 2]), ('row > 0 && comm != "worker"', [2, 3])])
def test_a_condition_picks_threads(condition, rows, utrace, operands):
    run = utrace(JSON, "step", "--if", condition, "--", operands, "threads")
    assert [call["args"]["row"] for call in run.trace.calls] == rows


def test_a_variable_of_any_match_keeps_its_name_for_all(utrace, operands):
    run = utrace(JSON, "step", "signal_process", "--if", "pid > 7", "--", operands, "threads")
    assert [call["args"] for call in run.trace.calls] == [{"pid": 8}]
    assert "drops step: there is no 'pid'" in run.messages[0]


def test_a_parameter_of_proto_keeps_its_name(programs, utrace):
    run = utrace(JSON, "signal_process", "--proto", "void signal_process(int pid)",
                 "--if", "pid == 7", "--", programs.build("operands.c", flags=["-g0"]), "threads")
    assert [call["args"] for call in run.trace.calls] == [{"pid": 7}]


def test_an_enumerator_keeps_its_name(utrace, operands):
    run = utrace(JSON, "judge", "-aLOW=row", "--if", "req->level == LOW", "--", operands,
                 "requests")
    assert {call["args"]["row"] for call in run.trace.calls} == {0}


def test_dur_is_the_duration_of_the_call(utrace, operands):
    run = utrace(JSON, "nap", "-Adur", "--if", "dur >= 100ms", "--", operands, "naps")
    assert [call["args"]["ms"] for call in run.trace.calls][-2:] == [100, 200]
    assert all(call.record["after"]["dur"] == call["dur"] >= 100e6 for call in run.trace.calls)


def test_a_condition_takes_the_name_of_a_value(utrace, operands):
    run = utrace(JSON, "judge", "show", "-c", "-an=req->id", "-an=((req_t *)opaque)->id",
                 "--if", "n == 258", "--", operands, "requests")
    assert {row["func"]: row["calls"] for row in map(json.loads, run.stdout.splitlines())
            if row["type"] == "summary"} == {"judge": len(printed(run, "test")) // 3, "show": 1}
    assert not any("ignored" in message for message in run.messages)


@pytest.mark.jump
def test_a_value_of_the_return_is_tested_then(utrace, operands):
    run = utrace(JSON, "nap", "-Aout=*slept", "--if", "out == 100", "--", operands, "naps")
    assert [call["args"]["ms"] for call in run.trace.calls] == [100]


def test_a_pointer_to_a_global_is_named_only_with_pretty(utrace, operands):
    def pointers(*options):
        run = utrace(JSON, "point_at", *options, "--", operands, "pointers")
        return [re.sub("^0x.*", "0x", str(call["args"]["pointer"])) for call in run.trace.calls]

    assert pointers("--pretty") == ["&config", "&counter", "0x", "0x", "None"]
    assert pointers() == ["0x"] * 4 + ["None"]


def test_an_operand_with_an_index_register_needs_the_jump_engine(utrace, operands):
    run = utrace(JSON, "usdt:operands:indexed", "-aarg2:str", "--", operands, "probes")
    points = [[str(value) for _, value in sorted(shown(point).items())]
              for point in run.trace.of_type("point")]
    assert points == (printed(run, "probe") if ENGINE == "jump" else
                      [["<the kernel cannot fetch it>"] * 4] * 3)


@pytest.mark.parametrize("language, option, message", [
    ("c", "-a(struct req *)", "expected a value at column 15"),
    ("c", "-a(struct 9 *)req", "column 9"),
    ("c", "-a*(struct nothing *)req", "there is no struct 'nothing' at column 10"),
    ("c", "-a(float)row", "int is not converted to float"),
    ("c", "-a(char *)len(req->path)", "is not converted to"),
    ("c", "-a*(int *)0x1000", "a fixed address cannot be read"),
    ("c", "--if=dur > 1000", "a time needs a unit"),
    ("c", "-areq->path:bytes[row *]", "expected a number at column 22"),
    ("c", "-areq->path:bytes[row + req]", "the count is not an integer, at column 21"),
    ("c", "-alen(row)", "int has no length"),
    ("c", "-alen(req->path", "expected ')' at column 14"),
    ("c", "-adur", "dur is known only at the return (use -A)"),
    ("c", "--if=test && row > 1s", "int is not a time, so its unit is not known, at column 9"),
    ("c", "--if=req->wait > 5", "a time needs a unit"),
    ("c", "--if=dur > 1x", "expected the end of the number at column 8"),
    ("rust", "--if=r.message == Stop", "'Stop' (variants: Quit, Move, Write), at column 14"),
    ("rust", "--if=r.limit == 5", "as in x == Some(5)"),
    ("rust", "--if=r.limit > None", "variants are compared by == and !="),
    ("g++", "--if=shape == Oval", "(variants: Circle, Square, int, valueless)"),
    ("go", "--if=err == io.EOF", "two interfaces cannot be compared"),
])
def test_a_mistake_is_named_with_its_column(language, option, message, programs, utrace):
    command, prefix = build(programs, language)
    assert message in utrace.refused(f"{prefix}judge", option, "--", *command)
