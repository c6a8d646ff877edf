# SPDX-License-Identifier: GPL-2.0-or-later
"""--proto: C declarations for code without debug information."""

import pytest

from harness.expected import expected_calls, shown_calls
from harness.programs import SOURCES
from harness.runs import ENGINE, JSON

HEADER = SOURCES / "declared.h"
COPY = """typedef enum __attribute__((flag_enum)) { QUICK = 1, SAFE = 2 } copy_flags;
_Errno_ int copy(char to[ret], const char from[length], int length, copy_flags flags,
                 _Inout_ int *copies)"""
DECLARED = ["--proto", HEADER, "--proto", COPY]
FUNCTIONS = ["look_up", "serve", "mirror", "scale", "ninth", "measure", "copy"]
LOOK_UP = "int look_up(const char *name, int n)"
BARE = ["-s", "-rdynamic"]


@pytest.fixture
def stripped(programs):
    return programs.build("declared.c", flags=BARE)


def look_ups(run):
    return [call for call in expected_calls(run) if call.startswith("look_up")]


@pytest.mark.parametrize("flags", [BARE, [], ["-O0"]], ids=["stripped", "debug", "unoptimised"])
def test_declarations_name_and_type_the_values(utrace, programs, flags):
    run = utrace(*DECLARED, *FUNCTIONS, "--", programs.build("declared.c", flags=flags))
    assert shown_calls(run) == expected_calls(run)
    assert not run.findall("ignored")


def test_a_declaration_types_conditions_and_expressions(utrace, stripped):
    run = utrace("--proto", LOOK_UP, "look_up", "--if", 'ret < 0 && name == "bob"', "--", stripped)
    assert shown_calls(run) == look_ups(run)[:1]
    run = utrace(JSON, *DECLARED, "serve", "--no-args", "-a", "*request", "--if",
                 "request->verb == PUT && request->at.x < 0", "--", stripped)
    assert [call["args"] for call in run.trace.calls] == [{"*request": {
        "version": 5, "is_urgent": True, "verb": "PUT", "name": "alice", "at": {"x": -3, "y": 4},
        "path": "/a", "next": None}}]


def test_vars_lists_what_was_declared(utrace, stripped):
    assert utrace("--vars", "--proto", LOOK_UP, "look_up", "--", stripped).stdout == (
        "look_up\tname\tchar *\nlook_up\tn\tint\nlook_up\tret\tint\n")


def test_a_function_without_a_symbol_is_declared_by_its_address(utrace, programs):
    [row] = utrace("-l", "look_up", "--", programs.build("declared.c", name="full")).listing
    run = utrace("--proto", f'{LOOK_UP} asm("{row.address:#x}")', f"{row.address:#x}()", "--",
                 programs.build("declared.c", flags=["-s"]))
    assert shown_calls(run) == [call.replace("look_up", hex(row.address)) for call in look_ups(run)]


@pytest.mark.parametrize("pretty", ["never", "always"])
def test_a_declaration_replaces_a_built_in_one(utrace, stripped, pretty):
    run = utrace(JSON, f"--pretty={pretty}", "--libcalls", "--proto", "int strlen(char *text)",
                 "strlen", "--", stripped)
    assert [(call["args"], call["ret"]) for call in run.trace.calls] == [({"text": "bob"}, 3)] * 3


@pytest.mark.parametrize("declaration", [
    "int look_up(const char *a, long b)", "int look_up(const char *a, float b)",
    "int look_up(const char *a, int b, int c)", "long look_up(const char *a, int b)"])
def test_debug_information_wins_where_it_is_contradicted(utrace, programs, declaration):
    run = utrace("--proto", declaration, "look_up", "--", programs.build("declared.c"))
    assert shown_calls(run) == look_ups(run)
    assert len(run.findall("^utrace: --proto is ignored for look_up: its debug information")) == 1


def test_a_declaration_may_show_less_than_debug_information_has(utrace, programs):
    run = utrace(JSON, "--proto", "void look_up(const void key[2])", "look_up", "--",
                 programs.build("declared.c"))
    assert [(call["args"], "ret" in call.record) for call in run.trace.calls] == [
        ({"key": "bo"}, False)] * 3


def test_a_function_of_cxx_is_declared_by_name_unless_it_is_overloaded(utrace, programs):
    program = programs.build("twin_names.cpp", flags=BARE)
    declarations = "int alone(int n); int twin(int n);"
    run = utrace("--proto", declarations, "alone", "twin", "--", program)
    assert shown_calls(run)[0] == expected_calls(run)[0] and not run.findall(r"\d +twin\(n=")
    assert set(run.findall(r'overloaded .*asm\("(\w+)"\)')) == {"_Z4twini", "_Z4twinPKc"}
    run = utrace("--proto", 'int alone(int n); int twin(int n) asm("_Z4twini");'
                 'int twin(const char *s) asm("_Z4twinPKc")', "alone", "twin", "--", program)
    assert shown_calls(run) == expected_calls(run)


def test_a_header_may_come_through_a_pipe_from_cpp(utrace, spawn, stripped):
    text = spawn("gcc", "-E", "-include", "stdio.h", "-include", "stdlib.h", HEADER).finish().stdout
    run = utrace.start("--proto", "/dev/stdin", *FUNCTIONS[:-1], "--", stripped)
    run.send(text)
    assert shown_calls(run.finish()) == expected_calls(run)[:-2]


def test_uprobes_say_that_jumps_can_read_what_an_annotation_asks_for(utrace, stripped):
    run = utrace("--proto", COPY, "copy", "--", stripped)
    assert bool(run.findall("uprobes cannot read errno.* at the return; -j can")) == (
        ENGINE != "jump")


@pytest.mark.parametrize("value, message", [
    ("int look_up(text name)", "bad value '{}' for --proto: there is no type 'text' at column 13"),
    ("int a;\nint look_up(int n",
     "bad value 'int a;...' for --proto: expected ',' or ')' at line 2, column 18"),
    ("bad.h", "bad declaration in bad.h: expected ';' at line 3, column 1"),
    ("none.h", "cannot read none.h for --proto: no such file or directory"),
    ("no such/file.h", "cannot read {} for --proto: no such file or directory"),
    (".", "cannot read . for --proto: is a directory"),
    ("declared", "cannot read declared for --proto: it is not text"),
    ("/dev/zero", "cannot read /dev/zero for --proto: it is not text"),
])
def test_a_bad_value_is_refused_before_the_program_runs(utrace, stripped, workdir, value, message):
    (workdir / "bad.h").write_text("\ufeff/* Two. */\nint a(void)\nint b(void);\n")
    assert utrace.refused("--proto", value, "look_up", "--", stripped) == message.format(value)
