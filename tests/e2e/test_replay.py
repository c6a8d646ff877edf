# SPDX-License-Identifier: GPL-2.0-or-later
"""-i. The files of tests/traces stand for what users have saved, so they never change."""

import gzip
import json
import os
import re
import signal
import subprocess

import pytest

from harness import ROOT
from harness.runs import FAILED, JSON, UTRACE
from harness.users import as_nobody

SAVED = ROOT / "tests/traces/version1.jsonl"
LINES = SAVED.read_bytes().splitlines(keepends=True)
TEXT = SAVED.with_suffix(".txt").read_text()


@pytest.fixture
def replay(utrace, workdir):
    """Replays these bytes."""
    def run(content, *args, **options):
        (workdir / "saved").write_bytes(content)
        return utrace("-i", "saved", *args, **options)
    return run


def jq(*args, content=b"".join(LINES)):
    return subprocess.run(["jq", *args], input=content, capture_output=True, check=True).stdout


def test_version_1_reads_as_it_always_did_and_without_root(utrace, programs):
    saved = programs.copy(SAVED)
    run = utrace("-i", saved, command=[programs.copy(UTRACE)], **as_nobody())
    assert (run.stdout, run.totals) == (TEXT, (11, 15))
    again = utrace("-i", saved, JSON).stdout
    assert list(map(json.loads, again.splitlines())) == list(map(json.loads, LINES))


def test_stacks_and_points_reach_every_format(replay):
    content = b"".join(LINES)
    assert sorted(replay(content, "--format=folded").stdout.splitlines()) == [
        "__libc_start_call_main;main;sort 1", "__libc_start_call_main;main;sum 2"]
    assert sorted(replay(content, "--format=folded", "load", "dispatch").stdout.splitlines()) == [
        "[cut];dispatch 1", "__libc_start_call_main;main;set_up;load 1"]
    assert "1 call, 50.0%\n    load\n    set_up\n    main\n" in replay(content, "-c").stdout

    events = json.loads(replay(content, "--format=chrome").stdout)["traceEvents"]
    first = {event["name"]: event for event in reversed(events)}
    assert first["load"]["args"]["size"] == str(2 ** 64 - 1)
    assert first["load"]["args"]["(stack)"][1] == "set_up at shop.c:44 [inlined]"
    assert first["syscalls:sys_enter_read"]["args"]["(detail)"].startswith("fd: ")
    assert first["thread_name"]["tid"] == first["serve"]["tid"] != 102
    assert {event["cat"] for event in events if "cat" in event} == {
        "line", "instruction", "inline", "usdt", "kernel", "sample"}


@pytest.mark.parametrize("view", ["-c", "--slower=1us", "--format=folded", "--format=chrome"])
def test_calls_without_a_duration_are_mentioned_once(replay, view):
    run = replay(jq("-c", 'select(.type != "point") | del(.stack)'), view)
    assert sum("2 calls had no duration" in message for message in run.messages) == 1


def test_a_replay_has_the_calls_and_times_of_the_live_run(utrace, replay, tree):
    live = utrace(JSON, "--", tree)
    content = live.stdout.encode()
    assert replay(content, JSON).stdout == live.stdout
    assert replay(content).trace.counts() == live.trace.counts()
    assert replay(content, JSON, "main", "leaf").trace.callers("leaf") == {
        "main": live.tally()["leaf"]}
    assert len(replay(content, JSON, "-n", 9, "-N", "_*").trace.calls) == 9

    exits = jq("-c", 'select(.type == "exit")', content=content)
    for view in "-c", "--format=folded":
        assert replay(exits, view).stdout == replay(content, view).stdout
    main, = live.trace.calls_of("main")
    folded = replay(content, "--format=folded", "--within", "main").stdout
    assert sum(map(int, re.findall(r" (\d+)$", folded, re.M))) == main["dur"]


def test_self_time_survives_the_loss_of_callers_between_exits(replay):
    def exit(id, parent, depth, func, ts, dur):
        return json.dumps(dict(type="exit", id=id, parent=parent, depth=depth, func=func, ts=ts,
                               dur=dur, tid=1)).encode()

    leaves = [exit(10 * n + 1, 10 * n, 3, "leaf", 10 * n, 4) for n in range(1, 3001)]
    content = b"".join([*leaves, exit(15, 1, 1, "outer", 15, 30_000)])
    row = json.loads(replay(content, "-c", JSON).stdout.splitlines()[1])
    assert (row["func"], row["self"]) == ("outer", 30_000 - 4 * 2999)
    assert "not in the order" in replay(leaves[1] + leaves[0], "-c").messages[0]


def chrome_events(replay, records):
    content = "".join(map(json.dumps, records)).encode()
    return json.loads(replay(content, "--format=chrome").stdout)["traceEvents"]


def test_a_timeline_spells_out_a_nul_at_which_perfetto_would_cut(replay):
    call = dict(type="enter", id=1, tid=1, depth=0, func="f", ts=0, args=dict(a="x\0y", b=""))
    assert chrome_events(replay, [call])[0]["args"] == dict(a=r'"x\x00y"', b="")


def test_a_timeline_sets_apart_the_calls_that_are_too_deep_for_perfetto(replay):
    calls = [dict(type="enter", id=depth + 1, parent=depth, tid=1, depth=depth, func="f", ts=depth)
             for depth in range(514)]
    assert [(event["ph"], event["cat"]) for event in chrome_events(replay, calls)
            if "cat" in event] == [
        ("B", "depth 512"), ("B", "depth 513"), ("E", "depth 513"), ("E", "depth 512")]


def test_the_filters_of_a_replay_treat_points_as_part_of_their_call(replay):
    def shown(*args):
        run = replay(b"".join(LINES), JSON, *args)
        records = run.parse(run.stdout).records
        return [record["func"] for record in records if record["type"] in {"enter", "point"}]

    parse = ["parse", "shop.c:12", "syscalls:sys_enter_read"]
    assert shown("--within", "parse@shop") == parse
    assert shown("--within", "load", "--slower", "2us") == ["load", *parse]
    assert shown("--for", "4us") == ["main", "load", *parse]
    assert shown("-D", 1) == ["main", "worker", "serve"]


def test_the_layout_of_the_file_does_not_matter(replay):
    content = b"".join(LINES)
    for variant in (b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"), content.rstrip(),
                    b"".join(LINES[1:]), re.sub(rb'(": ?\d+)([,}])', rb"\1.0\2", content)):
        assert replay(variant).stdout == TEXT
    for variant in jq("-S", "."), jq("-s", "."):
        assert replay(variant, "--hist").stdout == replay(content, "--hist").stdout
    assert replay(content * 2, JSON).totals == (22, 30)


def test_a_trace_that_is_cut_off_is_closed_and_said_to_be(replay):
    run = replay(b"".join(LINES[:4])[:-20], JSON)
    assert "line 4" in run.messages[0]
    assert [(call.func, call.end) for call in run.trace.calls] == [
        ("main", "unseen"), ("load", "unseen")]


def test_a_broken_line_is_named_and_what_came_before_is_shown(replay):
    run = replay(b"".join([*LINES[:3], LINES[3][:60], b"\n", *LINES[4:]]), JSON, status=FAILED)
    assert run.messages[0].startswith("saved: line 4: not valid JSON")
    assert run.trace.counts() == dict(main=1, load=1)


@pytest.mark.parametrize("content, words", [
    (b'{"type":"start","version":2}\n', "version 2"),
    (TEXT.encode(), "--format=json"),
    (gzip.compress(LINES[0]), "compressed"),
    (LINES[0].decode().encode("utf-16"), "UTF-16"),
    (b'{"type":"summary","func":"f"}', "without -c"),
    (b'\n\n{"func":"f"}', 'line 3: the record has no "type"'),
    (LINES[1].replace(b"1000", b"-1"), '"ts" is not in range'),
    (b'{"args":' + b"[" * 100_000, "nested"),
    (b'{"func":"' + b"x" * (9 << 20), "longer"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_what_is_not_a_trace_is_refused_and_spares_the_output(utrace, workdir, content, words):
    (workdir / "saved").write_bytes(content)
    (workdir / "kept").write_text("earlier")
    assert words in utrace.refused("-i", "saved", "-o", "kept")
    assert (workdir / "kept").read_text() == "earlier"


def test_a_replay_refuses_what_it_cannot_do(utrace, programs):
    saved = programs.copy(SAVED)
    assert "both" in utrace.refused("-i", saved, "-o", saved)
    assert saved.read_bytes() == SAVED.read_bytes()
    assert "--profile" in utrace.refused("-i", saved, "--profile=99")
    assert "only one" in utrace.refused("-i", saved, "--", "true")
    assert "no such file" in utrace.refused("-i", "absent")
    assert "directory" in utrace.refused("-i", ".")
    assert "no space" in utrace.refused("-i", saved, "-o", "/dev/full")


def test_a_quiet_pipe_holds_back_neither_lines_nor_ctrl_c_nor_a_closed_output(utrace):
    stream, summary = utrace.start("-i", "-"), utrace.start("-i", "-", "-c", JSON)
    for run in stream, summary:
        run.send(b"".join(LINES[:2]).decode())
    stream.expect(r"main\(.*\{$")
    summary.expect('"start"')
    summary.signal(signal.SIGINT)
    assert '"func":"main"' in summary.wait(0).stdout

    closed = utrace.start("-i", "-", stdout=subprocess.PIPE)
    closed.popen.stdout.close()
    closed.wait(128 + signal.SIGPIPE)


def test_a_stripped_program_gets_its_names_from_a_debug_file(replay, utrace, programs, workdir):
    build_id = "5eed" * 10
    program = programs.build("tree.c", flags=[f"-Wl,--build-id=0x{build_id}"])
    offsets = {row.name: row.file_offset for row in utrace("-l", "-x", program).listing}
    frames = [dict(object="/gone/tree", build_id=build_id, offset=offsets[name])
              for name in ("leaf", "branch_left")]
    content = json.dumps(dict(frames[0], type="enter", id=1, ts=0, tid=1, depth=0, alone=True,
                              func=hex(offsets["leaf"]), stack=frames)).encode()
    search = dict(env={"UTRACE_DEBUG_PATH": str(workdir), "DEBUGINFOD_URLS": ""})

    run = replay(content, **search)
    assert f"#1 ?? in tree+{offsets['branch_left']:#x}" in run.stdout
    assert sum("/gone/tree" in message for message in run.messages) == 1

    debug = workdir / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug"
    os.makedirs(debug.parent)
    subprocess.run(["objcopy", "--only-keep-debug", program, debug], check=True)
    record = json.loads(replay(content, JSON, **search).stdout.splitlines()[1])
    outer = [frame for frame in record["stack"] if not frame.get("inlined")]
    assert [record["func"], *(frame["func"] for frame in outer)] == ["leaf", "leaf", "branch_left"]
    assert all(frame["file"].endswith("tree.c") and frame["line"] for frame in outer)
