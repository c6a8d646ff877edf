# SPDX-License-Identifier: GPL-2.0-or-later
"""The names of generated code, from /tmp/perf-PID.map."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from harness.libraries import AUTO
from harness.runs import JSON
from harness.users import as_nobody
from harness.waiting import wait_until
from harness.yama import allow_any_tracer

SCRIPT = """
const fs = require("fs");
function inner() { fs.writeSync(1, `ready ${process.pid}\\n`); fs.readSync(0, Buffer.alloc(1)); }
function outer() { inner(); }
outer();
"""


@pytest.fixture
def map_of():
    """Gives the path of a process's map, and removes that afterwards."""
    paths = []

    def path_of(pid):
        paths.append(Path(f"/tmp/perf-{pid}.map"))
        return paths[-1]

    yield path_of
    for path in paths:
        path.unlink(missing_ok=True)


@pytest.fixture
def jit(spawn, programs, map_of):
    """The fixture, with the path of its map as `map` and the start of a line for it as `code`."""
    process = spawn.ready(programs.build("jit.c", flags=["-fno-omit-frame-pointer"]),
                          setup=allow_any_tracer)
    process.map = map_of(process.pid)
    process.map.unlink(missing_ok=True)
    process.code = process.expect("^code (.*)$")
    return process


def from_obey(stack):
    """The functions from the innermost obey() or reached() up to main."""
    names = [frame["func"] for frame in stack]
    first = min(names.index(name) for name in ("obey", "reached") if name in names)
    return names[first:names.index("main") if "main" in names else None]


def look(utrace, pid):
    run = utrace(JSON, "--backtrace", "-p", pid)
    return run, run.trace.of_type("point")[0]


def name_in(utrace, jit):
    """What the generated function is called, and utrace's messages."""
    run, point = look(utrace, jit.pid)
    inner, name, *outer = from_obey(point["stack"])
    assert (inner, outer) == ("obey", ["enter", "obey"]) and not point.get("stack_cut")
    return name, run.messages


def write_map(path, text):
    path.write_text(text)
    path.chmod(0o644)


def test_a_frame_is_named_by_the_last_line_that_has_it(utrace, jit):
    jit.tell("wait")
    assert name_in(utrace, jit) == (None, [])
    jit.tell("name first", "name second (a, b)")
    assert name_in(utrace, jit) == ("second (a, b)", [])


def test_a_function_without_a_frame_pointer_ends_the_stack(utrace, jit):
    jit.tell("name one", "wait bare")
    run, point = look(utrace, jit.pid)
    assert from_obey(point["stack"]) == ["obey", "bare one"] and point["stack_cut"]
    assert run.findall("keeps no frame pointer, such as 'bare one'")


def test_a_saved_trace_keeps_the_names(utrace, jit, workdir):
    jit.tell("name kept", "wait")
    utrace(JSON, "--backtrace", "-p", jit.pid, "-o", workdir / "saved")
    jit.finish().map.unlink()
    assert ";enter;kept;obey" in utrace("-i", workdir / "saved", "--format=folded").stdout


@pytest.mark.attaches
def test_the_map_is_followed_as_it_grows_and_is_written_anew(utrace, jit):
    run = utrace.attach(jit, JSON, AUTO, "-k", "reached")

    def call(*commands):
        count = len(run.findall('"type":"enter"'))
        jit.tell(*commands, "call")
        run.expect('"type":"enter"', count + 1)

    call()
    call("name one")
    call("name two")
    with jit.map.open("a") as file:
        print(jit.code, "thr", end="", file=file, flush=True)
        call()
        print("ee", file=file, flush=True)
    call()
    write_map(jit.map, f"{jit.code} four\n" + "1 1 other\n" * 50)
    call()
    jit.finish()
    assert [from_obey(record["stack"]) for record in run.wait().trace.of_type("enter")] == [
        ["reached", name, "enter", "obey"] for name in (None, "one", "two", "two", "three", "four")]


@pytest.mark.attaches
def test_names_are_found_after_the_process_has_gone(utrace, jit):
    run = utrace.attach(jit, JSON, AUTO, "-k", "reached")
    run.signal(signal.SIGSTOP)
    jit.tell("name late", "call")
    jit.finish()
    run.signal(signal.SIGCONT)
    [record] = run.wait().trace.of_type("enter")
    assert from_obey(record["stack"]) == ["reached", "late", "enter", "obey"]


@pytest.mark.uprobes
def test_a_profile_has_the_names(utrace, jit):
    jit.tell("name hot")
    jit.send("spin\n")
    jit.expect("^spinning$")
    run = utrace(AUTO, "-p", jit.pid, "--profile=500", "-n", 20, "--format=folded")
    assert run.findall(r";obey;enter;hot;spin \d+$")


def test_lines_that_make_no_sense_are_passed_over(utrace, jit):
    jit.tell("wait")
    start, size = jit.code.split()
    bad = ["", "x", start, jit.code, f"{jit.code} ", f"{start} 0 empty", f"{start} -8 negative",
           f"{start} {'f' * 16} endless", f"1{start:0>16} {size} wrapped", f"{jit.code} a\0b",
           f"{jit.code} {'long' * 50_000}"]
    write_map(jit.map, "".join(f"{line}\n" for line in [f"0x{start} 0x{size} good\r", *bad]))
    assert name_in(utrace, jit) == ("good", [])


def test_a_name_stays_text(utrace, jit):
    jit.tell("wait")
    write_map(jit.map, f"{jit.code} a\033[2J;\a{'b' * 2000}\n")
    assert name_in(utrace, jit)[0] == f"a\033[2J;\a{'b' * 1017}..."
    for form in "text", "folded":
        text = utrace("--backtrace", "-p", jit.pid, f"--format={form}").stdout
        assert "bbb..." in text and not set(text) & set("\033\a")


def test_of_a_huge_map_the_end_is_read(utrace, jit):
    jit.tell("wait", "name old")
    os.truncate(jit.map, 1 << 32)
    with jit.map.open("a") as file:
        file.write(f"\n{jit.code} new\n")
    name, [message] = name_in(utrace, jit)
    assert name == "new" and "it is too large" in message


def replace_by(make):
    def spoil(path):
        aside = path.rename(path.with_name(f"{path.name}.aside"))
        make(aside, path)
    return spoil


@pytest.mark.parametrize("spoil, reason", [
    (replace_by(os.symlink), "it is a symbolic link"),
    (replace_by(os.link), "it is a hard link"),
    (replace_by(lambda _, path: os.mkfifo(path)), "it is not a regular file"),
    (lambda path: path.chmod(0o666), "any user may write to it"),
    (lambda path: os.utime(path, (0, 0)), "it is older than the program"),
    pytest.param(lambda path: os.chown(path, as_nobody()["user"], -1), "it belongs to another user",
                 marks=pytest.mark.root),
], ids=["symlink", "link", "fifo", "writable", "stale", "foreign"])
def test_a_map_that_may_not_be_the_programs_is_not_used(utrace, jit, spoil, reason):
    jit.tell("name planted", "wait")
    spoil(jit.map)
    try:
        assert name_in(utrace, jit) == (
            None, [f"{jit.map} of process {jit.pid} is not used: {reason}"])
    finally:
        Path(f"{jit.map}.aside").unlink(missing_ok=True)


@pytest.mark.root
def test_a_container_has_its_own_tmp_and_pid(utrace, spawn, programs, workdir):
    programs.build("jit.c", flags=["-static", "-fno-omit-frame-pointer"], name="root/jit")
    (workdir / "root/scratch").mkdir()
    (workdir / "root/tmp").symlink_to("/scratch")
    outer = spawn.ready("unshare", "--pid", "--fork", "chroot", workdir / "root", "/jit")
    outer.tell("name contained", "wait")
    assert (workdir / "root/scratch/perf-1.map").exists()
    assert ";enter;contained;obey" in utrace("--backtrace", "-p", outer.pid, "--children",
                                             "--format=folded").stdout


def test_node_has_its_javascript_functions(utrace, spawn, workdir, map_of):
    (workdir / "app.js").write_text(SCRIPT)
    node = spawn.ready(shutil.which("node"), "--perf-basic-prof",
                       "--interpreted-frames-native-stack", "app.js", setup=allow_any_tracer)
    map_of(node.pid)
    wait_until(lambda: Path(f"/proc/{node.pid}/syscall").read_text().split()[1:2] == ["0x0"],
               "node to read stdin")
    _, point = look(utrace, node.pid)
    own = [frame["func"] for frame in point["stack"] if "app.js" in (frame["func"] or "")]
    assert "inner " in own[0] and "outer " in own[1] and not point.get("stack_cut")
    node.finish()
