# SPDX-License-Identifier: GPL-2.0-or-later
"""The built-in prototypes, against what programs say that they passed and got back."""

import re
import subprocess

import pytest

from harness.expected import expected_calls, shown_calls
from harness.libraries import private_libraries
from harness.programs import SOURCES
from harness.runs import JSON
from harness.traces import leaves_joined

LIBC = ["-fno-builtin", "-U_FORTIFY_SOURCE", "-w", "-lm"]
THIRD_PARTY = ["-lssl", "-lcrypto", "-lsqlite3", "-lz"]


def functions_of(source):
    return sorted(set(re.findall(r'expect\("(\w+)\(', (SOURCES / source).read_text())))


@pytest.fixture
def libc_calls(programs):
    """The patterns and the program."""
    return ["--libcalls", *functions_of("libc_calls.c"), "--",
            programs.build("libc_calls.c", flags=LIBC)]


def test_calls_of_the_c_library_read_like_their_source(utrace, libc_calls):
    run = utrace("--pretty", *libc_calls)
    assert shown_calls(run) == expected_calls(run)


@pytest.mark.parametrize("linking", ["shared", "static"])
def test_they_apply_inside_the_c_library_too(utrace, programs, linking):
    names = ["connect", "writev", "pread", "dprintf", "kill"]
    program = programs.build("libc_calls.c", flags=LIBC + ["-static"] * (linking == "static"))
    env = private_libraries(programs, program, "libc.so") if linking == "shared" else {}
    run = utrace("--pretty", *names, "--", program, env=env)
    assert shown_calls(run) == [
        call for call in expected_calls(run) if call.split("(")[0] in names]


@pytest.mark.parametrize("where", ["imports", "libraries"])
def test_openssl_sqlite_and_zlib_read_like_their_source(utrace, programs, where):
    program = programs.build("third_party.c", flags=THIRD_PARTY)
    env = private_libraries(programs, program, "libssl", "libsqlite3", "libz.so")
    run = utrace("--pretty", *["--libcalls"] * (where == "imports"), "-D", 1,
                 *functions_of("third_party.c"), "--", program, env=env)
    assert shown_calls(run) == expected_calls(run)


@pytest.mark.uprobes
def test_uprobes_say_what_they_leave_out(utrace, libc_calls):
    for pretty, name, count in ("always", "kill", 1), ("never", "kill", 0), ("always", "pause", 0):
        # -j could not be added to a choice of ring.
        run = utrace("--ring=auto", f"--pretty={pretty}", "--libcalls", name, "main",
                     *libc_calls[-2:])
        assert len(run.findall("uprobes cannot read a library call's errno.*; -j can$")) == count


def test_a_replay_shows_what_a_live_run_does(utrace, libc_calls, workdir):
    run = utrace(JSON, "--pretty", "-o", workdir / "trace", *libc_calls)
    assert shown_calls(utrace("-i", workdir / "trace")) == expected_calls(run)


def test_without_pretty_they_are_numbers_and_addresses(utrace, libc_calls):
    run = utrace(JSON, *libc_calls)
    assert not any("after" in call.record for call in run.trace.calls)
    [connect], [kill] = run.trace.calls_of("connect"), run.trace.calls_of("kill")
    assert list(connect["args"]) == ["fd", "addr", "addrlen"]
    assert connect["args"]["addr"].startswith("0x") and kill["args"]["signal"] == 9
    assert [list(call["args"]) for call in run.trace.calls_of("open")] == [["path", "flags"]] * 2
    assert not any(call.record.get("args") for call in run.trace.calls_of("dprintf"))


def test_a_condition_means_the_same_with_pretty(utrace, libc_calls):
    run = utrace("--pretty", "--if", "addrlen == 16 && ret < 0", "--libcalls", "connect", "--",
                 libc_calls[-1])
    assert shown_calls(run) == [call for call in expected_calls(run) if call.startswith("connect")]


def test_a_programs_own_function_is_not_taken_for_its_namesake(utrace, programs):
    for number, flags in enumerate([["-g0"], ["-g0", "-static"]]):
        program = programs.build("declared.c", flags=["-Dlook_up=warn", "-Dscale=crc32", *flags],
                                 name=f"own{number}")
        run = utrace(JSON, "--pretty", "warn", "crc32", "--", program)
        assert [call.record.get("args") or {} for call in run.trace.calls] == [{}] * 4


def test_the_readmes_example_shows_the_sql_on_a_terminal_only(utrace, programs, workdir):
    python = programs.copy("/usr/bin/python3")
    module = subprocess.check_output([python, "-c", "import _sqlite3; print(_sqlite3.__file__)"])
    env = {**private_libraries(programs, module.decode().strip(), "libsqlite3"), "NO_COLOR": "1"}
    (workdir / "app.py").write_text("import sqlite3; sqlite3.connect('').execute('select 6 * 7')")
    command = ["sqlite3_prepare*@libsqlite3", "--", python, "app.py"]
    shown = leaves_joined(utrace(*command, env=env, terminal=True).stdout)
    # SQLite may prepare a statement of its own inside the call, to read the schema.
    assert re.search(r'(sqlite3_prepare_v\d)\(db=0x\w+, sql="select 6 \* 7", .*\)'
                     r'(?: \{\s(?s:.*)\} \1)? = SQLITE_OK', shown)
    piped = leaves_joined(utrace(*command, env=env).stdout)
    assert re.search(r"sqlite3_prepare_v\d\(\) = 0\n", piped) and "select" not in piped
