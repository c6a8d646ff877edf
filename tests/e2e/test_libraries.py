# SPDX-License-Identifier: GPL-2.0-or-later
"""Functions in libraries, as the real loader chose them."""

import json
import signal
import subprocess

import pytest

from harness.builds import IS_ARM64, PROTECTED
from harness.libraries import (AUTO, build_shelf, build_shopper, code_in_memory, code_on_disk,
                               private_libraries)
from harness.runs import JSON
from harness.waiting import wait_until

SHELF = ["shelf_open", "shelf_put", "shelf_weigh", "shelf_find"]


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), ("gcc", ["-Wl,-z,norelro"]), ("gcc", ["-no-pie", "-Wl,-z,now"]), ("musl-gcc", [])],
    ids=["glibc", "without RELRO", "bound now", "musl"])
def test_a_name_that_the_program_lacks_is_found_in_its_libraries(utrace, programs, compiler, flags):
    build_shelf(programs, compiler=compiler)
    run = utrace(JSON, *SHELF, "--", build_shopper(programs, *flags, compiler=compiler))
    assert run.trace.counts() == run.tally(*SHELF)
    assert {call["ret"] for call in run.trace.calls_of("shelf_find")} == {20}


def test_libraries_are_searched_only_if_need_be_or_if_asked(utrace, programs, shopper):
    env = private_libraries(programs, shopper, "libc.so")
    assert [row.name for row in utrace("-l", "sh[eo]*", "--", shopper, env=env).listing] == ["shop"]
    assert {row.name for row in utrace("-l", "-L", "sh[eo]*", "-N", "*_close@libshelf", "--",
                                       shopper,
                                       env=env).listing} == {"shop", *SHELF}


def test_every_version_counts_unless_one_is_named(utrace, shopper):
    def results(pattern):
        return {call["ret"] for call in utrace(JSON, pattern, "--", shopper).trace.calls}

    assert results("shelf_weigh@libshelf") == {1, 2}
    assert results("shelf_weigh@@SHELF_1") == {1}


def test_aliases_are_one_probe_under_the_name_asked_for(utrace, programs, shopper):
    env = private_libraries(programs, shopper, "libc.so")
    run = utrace(JSON, "__libc_malloc", "mallo[c]", "strlen", "--", shopper, env=env)
    assert set(run.trace.counts()) == {"__libc_malloc", "strlen"}
    assert {call["object"] for call in run.trace.calls} == {f"{env['LD_LIBRARY_PATH']}/libc.so.6"}
    assert [call["ret"] for call in run.trace.calls_of("strlen")].count(29) == run.tally()["shop"]
    [chosen] = utrace("-l", "strlen", "--", shopper, env=env).listing
    assert {call["offset"] for call in run.trace.calls_of("strlen")} == {chosen.file_offset}


@pytest.mark.parametrize("variable", ["LD_LIBRARY_PATH", "LD_PRELOAD"])
def test_the_loaders_own_choice_of_file_is_traced(utrace, programs, shopper, variable):
    other = build_shelf(programs, "other/libshelf.so.1")
    value = other if variable == "LD_PRELOAD" else other.parent
    run = utrace(JSON, "shelf_put", "--", "env", f"{variable}={value}", shopper)
    assert run.trace.counts() == run.tally("shelf_put")
    assert {call["object"] for call in run.trace.calls} == {str(other)}


def test_a_missing_library_is_the_loaders_error(utrace, programs):
    run = utrace("shelf_put", "--", build_shopper(programs), status=127)
    assert "libshelf.so.1" in run.stderr and "could not be loaded" in run.messages[0]


def test_no_match_in_a_library_is_an_error_before_the_program_runs(utrace, shopper):
    assert "did you mean shelf_put?" in utrace.refused("shelf_putt@libshelf", "--", shopper)
    assert "--wait" in utrace.refused("shelf_nothing", "--", shopper)


@pytest.mark.uprobes
def test_a_bystander_gets_no_breakpoint(utrace, spawn, shopper):
    target, bystander = spawn.ready(shopper, "-"), spawn.ready(shopper, "-")
    listing = utrace("-l", "shop", "shelf_put", "-p", target.pid).listing
    for function in listing:
        run = utrace.attach(target, JSON, AUTO, "-v", function.name)
        for process in target, bystander:
            process.tell("once")
        assert code_in_memory(target.pid, function) != code_on_disk(function)
        assert code_in_memory(bystander.pid, function) == code_on_disk(function)
        run.signal(signal.SIGINT)
        assert [call.pid for call in run.wait().trace.calls] == [target.pid]
        assert code_in_memory(target.pid, function) == code_on_disk(function)
        assert run.findall("using the perf ring: .+")
    assert len(listing) == 2


@pytest.mark.uprobes
def test_a_file_that_nobody_else_maps_takes_the_cheaper_ring(utrace, tree):
    assert utrace(AUTO, "-v", "main", "--", tree).findall("using the ftrace ring: .+")


@pytest.mark.root
@pytest.mark.parametrize("change", ["deleted", "replaced"])
def test_the_mapped_file_is_traced_whatever_is_at_its_path(utrace, spawn, programs, shopper, tree,
                                                           change):
    target = spawn.ready(shopper, "-")
    for path in shopper, shopper.with_name("libshelf.so.1"):
        path.unlink()
        if change == "replaced":
            programs.copy(tree, path.name)
    run = utrace.attach(target, JSON, "shop", "shelf_find@libshelf")
    target.tell("once", "twice")
    target.finish()
    assert run.wait().trace.counts() == target.tally("shop", "shelf_find")


def test_a_run_time_address_is_named(utrace, spawn, shopper):
    target = spawn.ready(shopper, "-")
    [put] = utrace("-l", "shelf_put", "-p", target.pid).listing
    with open(f"/proc/{target.pid}/maps") as maps:
        base = next(int(line.split("-")[0], 16) for line in maps if put.file in line)
    [row] = utrace("-l", "-p", target.pid, hex(base + put.address + 5)).listing
    assert (row.name, row.address, row.file) == ("shelf_put+0x5", put.address + 5, put.file)


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), ("gcc", ["-fno-plt"]), ("clang", ["-fno-plt"]), ("gcc", ["-Wl,-z,now"]),
    ("gcc", [PROTECTED] if IS_ARM64 else [PROTECTED, "-Wl,-z,ibtplt"]),
    ("gcc", ["-fuse-ld=mold"])], ids=str)
def test_a_stripped_program_shows_its_library_calls(utrace, programs, compiler, flags):
    build_shelf(programs)
    run = utrace(JSON, "--", build_shopper(programs, "-s", *flags, compiler=compiler))
    rounds = run.tally()["shop"]
    for name, result in ("shelf_put", 1), ("shelf_find", 20), ("strlen", 29):
        assert [call["ret"] for call in run.trace.calls_of(name)] == [result] * rounds
    assert run.trace.ends("malloc") == run.trace.ends("free") == {"return": rounds}


def test_patterns_narrow_the_library_calls(utrace, shopper):
    run = utrace(JSON, "--libcalls", "shop", "shelf_[pf]*", "shelf_weigh@libshelf", "--", shopper)
    assert {call["object"] for call in run.trace.calls} == {str(shopper)}
    assert set(run.trace.counts()) == {"shop", "shelf_put", "shelf_find", "shelf_weigh"}
    assert run.trace.callers("shelf_put") == {"shop": run.tally()["shop"]}


@pytest.mark.uprobes
def test_every_process_that_loads_a_file_is_traced(utrace, spawn, shopper):
    early = spawn.ready(shopper, "-")
    run = utrace.start(JSON, "-x", shopper.with_name("libshelf.so.1"), "shelf_find").armed()
    early.tell("once")
    late = spawn(shopper).finish()
    run.signal(signal.SIGINT)
    assert [call.pid for call in run.wait().trace.calls] == [early.pid] + [late.pid] * 3


@pytest.mark.uprobes
@pytest.mark.parametrize("ring", ["ftrace", "perf"])
def test_utrace_never_traces_itself(utrace, spawn, programs, shopper, ring):
    env = private_libraries(programs, shopper, "libc.so")
    run = utrace.start(JSON, "-x", f"{env['LD_LIBRARY_PATH']}/libc.so.6", "write", "poll",
                       f"--ring={ring}", env=env).armed()
    other = spawn(shopper, env=env).finish()
    run.expect('"write"')
    run.signal(signal.SIGINT)
    assert {call.pid for call in run.wait().trace.calls} == {other.pid}


QUERY = "import sqlite3; print(sqlite3.connect(':memory:').execute('select 6 * 7').fetchone())"


def test_sqlite_is_traced_inside_python(utrace, programs):
    python = programs.copy("/usr/bin/python3")
    module = subprocess.check_output([python, "-c", "import _sqlite3; print(_sqlite3.__file__)"])
    env = private_libraries(programs, module.decode().strip(), "libsqlite3")
    run = utrace(JSON, "sqlite3_prepare*@libsqlite3", "sqlite3_open*@libsqlite3", "--", python,
                 "-c",
                 QUERY, env=env)
    assert run.findall(r"^\(42,\)$")
    for name in "sqlite3_open_v2", "sqlite3_prepare_v2":
        assert {(call.end, call["ret"]) for call in run.trace.calls_of(name)} == {("return", 0)}


NGINX = """daemon off; pid nginx.pid; error_log stderr; worker_processes 1; events {}
http { client_body_temp_path body; fastcgi_temp_path fastcgi; proxy_temp_path proxy;
scgi_temp_path scgi; uwsgi_temp_path uwsgi;
access_log off; server { listen unix:%s; return 200 "hello"; } }"""

GET = """import socket, sys
with socket.socket(socket.AF_UNIX) as server:
    server.connect(sys.argv[1]); server.send(b"GET / HTTP/1.0\\r\\n\\r\\n")
    print(server.makefile().read())"""


@pytest.mark.attaches
def test_an_nginx_worker_is_attached_to(utrace, spawn, programs, workdir):
    (workdir / "nginx.conf").write_text(NGINX % (workdir / "socket"))
    master = spawn(programs.copy("/usr/sbin/nginx"), "-e", "stderr", "-p", workdir, "-c",
                   "nginx.conf")
    with open(f"/proc/{master.pid}/task/{master.pid}/children") as children:
        worker = int(wait_until(lambda: children.seek(0) or children.read(), "the worker"))
    run = utrace.start(JSON, "ngx_http_*", "-p", worker).armed()
    for _ in range(3):
        assert "hello" in spawn("/usr/bin/python3", "-c", GET, workdir / "socket").finish().stdout
    run.signal(signal.SIGINT)
    assert run.wait().trace.counts()["ngx_http_process_request"] == 3
    assert json.loads(run.stdout.splitlines()[1])["pid"] == worker
