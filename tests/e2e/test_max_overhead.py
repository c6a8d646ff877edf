# SPDX-License-Identifier: GPL-2.0-or-later
"""--max-overhead gives up the hottest functions, and still counts each call of the others once."""

import json
import re
import signal
from collections import Counter
from subprocess import PIPE, STDOUT

import pytest

from harness.breakpoints import changed_bytes
from harness.giving_up import given_up, wait_for_more_calls, wait_until_given_up
from harness.runs import JSON
from harness.waiting import wait_until

# The rates here are hot only for uprobes: see test_jump_overhead.py.
pytestmark = pytest.mark.uprobes

# At the fixture's rates, the ring holds the records of many seconds.
LIMIT = "--max-overhead", "2", "-b", "64M"


@pytest.fixture
def program(programs):
    return programs.build("hot_and_cold.c")


def partial_functions(trace):
    return [record["func"] for record in trace.of_type("partial")]


def probe_bytes(utrace, target, program, *patterns):
    """How many bytes of the code the probes of these functions change."""
    run = utrace.attach(target, *patterns, "--max-overhead", "2")
    count = changed_bytes(target.pid, program)
    run.signal(signal.SIGINT)
    run.wait()
    assert count
    return count


def test_the_hot_function_goes_and_the_cold_one_is_counted_once(utrace, spawn, program):
    target = spawn.ready(program)
    cold_bytes = probe_bytes(utrace, target, program, "cold")
    run = utrace.attach(target, "hot", "cold", *LIMIT, JSON)
    assert changed_bytes(target.pid, program) > cold_bytes
    target.tell("fork cold", "cold", "hot")
    wait_until_given_up(run)
    assert changed_bytes(target.pid, program) == cold_bytes
    wait_for_more_calls(run, "cold")
    target.finish()

    trace = run.wait().trace
    assert given_up(run) == partial_functions(trace) == ["hot"]
    assert trace.ends("cold") == {"return": target.tally()["cold"]}
    assert trace.counts()["hot"] < target.tally()["hot"]
    later = trace.records[trace.records.index(trace.of_type("partial")[0]) + 1:]
    assert "hot" not in {record.get("func") for record in later}


def test_an_open_call_ends_unseen_after_those_inside_it(utrace, spawn, program):
    target = spawn.ready(program)
    run = utrace.attach(target, "hot", "cold", *LIMIT, JSON)
    target.tell("open")
    run.expect(r'"func":"cold"')
    target.tell("hot")
    wait_until_given_up(run)
    target.finish()

    [inner] = run.wait().trace.calls_of("cold")
    assert (inner.end, inner.parent.func, inner.parent.end) == ("return", "hot", "unseen")
    assert set(run.trace.ends("hot")) == {"return", "unseen"}


@pytest.mark.parametrize("patterns", [("jumper", "hot"), ("jumper",)], ids=["traced", "untraced"])
def test_a_cold_function_that_jumps_to_a_hot_one_keeps_its_results(utrace, spawn, program,
                                                                   patterns):
    target = spawn.ready(program)
    run = utrace.attach(target, *patterns, *LIMIT, JSON)
    target.tell("jumper", "hot")
    run.expect(r"calls of jumper that return through")
    wait_for_more_calls(run, "jumper")
    target.finish()

    calls = run.wait().trace.calls_of("jumper")
    assert "jumper" not in given_up(run)
    assert [call["ret"] for call in calls] == [2 * i + 1 for i in range(target.tally()["jumper"])]


def test_it_holds_when_many_functions_are_each_a_little_hot(utrace, spawn, program):
    target = spawn.ready(program)
    run = utrace.attach(target, "warm_*", "cold", "-c", *LIMIT, JSON)
    target.tell("cold", "warm", "warm")
    # Half of them make 30,000 calls a second, which no machine does for 2% of a CPU.
    wait_until_given_up(run, 50)
    target.finish()

    rows = run.wait().trace.of_type("summary")
    names = given_up(run)
    kept = {name: count for name, count in target.tally().items() if name not in names}
    assert sorted(row["func"] for row in rows if row.get("partial")) == sorted(names)
    assert "cold" in kept
    assert kept == {row["func"]: row["calls"] for row in rows if not row.get("partial")}


def test_hits_that_the_kernel_filters_out_cost_too(utrace, spawn, program):
    target = spawn.ready(program)
    run = utrace.attach(target, "hot", "--only=enter", "--if", "serial < 0", *LIMIT, JSON)
    target.tell("hot")
    wait_until_given_up(run)
    assert changed_bytes(target.pid, program) == 0
    target.finish()
    assert not run.wait().trace.calls
    assert partial_functions(run.trace) == ["hot"]


def test_it_holds_while_the_output_is_stalled(utrace, spawn, program):
    target = spawn.ready(program)
    cold_bytes = probe_bytes(utrace, target, program, "cold")
    run = utrace.attach(target, "hot", "warm_00", "cold", *LIMIT, JSON, stdout=PIPE)
    target.tell("hot")
    wait_until_given_up(run)
    # By now the pipe is full. The birth of this child stays unread until the end.
    target.tell("fork cold", "first")
    wait_until_given_up(run, 2)
    assert changed_bytes(target.pid, program) == cold_bytes
    target.finish()

    reader = spawn.reader(run, "cat")
    run.wait()
    trace = run.parse(reader.wait().stdout)
    assert not trace.lost
    assert partial_functions(trace) == given_up(run) == ["hot", "warm_00"]
    assert trace.ends("cold") == {"return": target.tally()["cold"]}


def test_it_holds_while_stderr_is_stalled_too(utrace, spawn, program):
    target = spawn.ready(program)
    run = utrace.start("-p", target.pid, "hot", "warm_00", *LIMIT, JSON, stdout=PIPE,
                       stderr=STDOUT)
    assert b"tracing" in run.popen.stdout.readline()
    armed_bytes = changed_bytes(target.pid, program)
    target.tell("hot")
    wait_until(lambda: changed_bytes(target.pid, program) < armed_bytes, "hot to go")
    target.tell("first")
    wait_until(lambda: not changed_bytes(target.pid, program), "warm_00 to go")
    target.finish()

    reader = spawn.reader(run, "cat")
    run.wait()
    assert re.findall(r"gave up (\w+)", reader.wait().stdout) == ["hot", "warm_00"]


def test_a_hot_library_call_goes_with_its_return_sites(utrace, spawn, program):
    target = spawn.ready(program)
    cold_bytes = probe_bytes(utrace, target, program, "cold")
    run = utrace.attach(target, "--libcalls", "getppid", "cold", *LIMIT, JSON)
    target.tell("cold", "import")
    wait_until_given_up(run)
    assert changed_bytes(target.pid, program) == cold_bytes
    target.finish()
    assert run.wait().trace.ends("cold") == {"return": target.tally()["cold"]}
    assert partial_functions(run.trace) == ["getppid"]


def test_without_the_hook_of_a_catch_an_unwound_call_has_no_duration(utrace, spawn, programs):
    target = spawn.ready(programs.build("hot_catches.cpp"))
    run = utrace.attach(target, "thrower", *LIMIT, JSON)
    run.expect(r"took out probes in __cxa_begin_catch, .* now end <unseen>")
    wait_for_more_calls(run, "thrower")
    target.finish()

    calls = run.wait().trace.calls
    ends = [call.end for call in calls]
    assert ends == sorted(ends, reverse=True)
    assert set(ends[-5:]) == {"unseen"}
    assert not given_up(run)


@pytest.mark.parametrize("options, marked", [
    (("--span", "warm_02..gate"), {"warm_02..gate"}),
    (("--span", "gate..gate"), {"gate..gate"}),
    (("--within", "gate", "warm_01"), {"gate", "warm_01"}),
], ids=["span", "span of one function", "within"])
def test_what_depends_on_a_function_that_is_given_up_is_marked(utrace, spawn, program, options,
                                                               marked):
    target = spawn.ready(program)
    run = utrace.attach(target, *options, "-c", *LIMIT, JSON)
    target.tell("gate")
    wait_until_given_up(run)
    target.finish()

    rows = run.wait().trace.of_type("summary")
    assert {row["func"]: row.get("partial") for row in rows} == dict.fromkeys(marked, True)
    assert ("--within: gate was given up" in run.stderr) == ("--within" in options)


def test_a_replay_marks_only_what_it_selects(utrace, spawn, program, workdir):
    target = spawn.ready(program)
    saved = workdir / "saved.jsonl"
    run = utrace.attach(target, "gate", "warm_0[12]", *LIMIT, JSON, "-o", saved)
    target.tell("gate")
    wait_until_given_up(run)
    target.finish()
    run.wait()

    def marks(*options):
        rows = utrace("-i", saved, "-c", JSON, *options).trace.of_type("summary")
        return {row["func"]: row.get("partial", False) for row in rows}

    assert marks("warm_01") == {"warm_01": False}
    assert marks("warm_01", "--within", "gate") == {"gate": True, "warm_01": True}
    assert marks("--span", "warm_02..gate") == {"warm_02..gate": True}


def test_a_server_can_be_left_under_a_summary(utrace, spawn, programs, workdir):
    name = f"hc{workdir.name[-8:]}"
    target = spawn.ready(programs.build("hot_and_cold.c", name=name))
    target.tell("fork hot", "fork hot")
    run = utrace.start("-p", name, "--children", "*", "-c", "--interval", "1m", *LIMIT,
                       JSON).armed()
    target.tell("fork cold")
    wait_until_given_up(run)
    target.tell("cold")
    target.finish()

    rows = run.wait().trace.of_type("summary")
    calls = Counter()
    for row in rows:
        calls[row["func"]] += row["calls"]
    assert given_up(run) == ["hot"]
    assert {row["func"] for row in rows if row.get("partial")} == {"hot"}
    assert calls["cold"] == target.tally()["cold"]


@pytest.mark.slow
def test_with_thousands_of_probes_any_gap_is_said(utrace, spawn, programs):
    """Whether there is one depends on how fast the kernel defines probes."""
    target = spawn.ready(programs.build("hot_and_cold.c", flags=["-DCROWDED"]))
    run = utrace.attach(target, "idle_*", "hot", "cold", *LIMIT, JSON, "--only=exit")
    target.tell("cold", "hot", "hot", "hot", "hot", "hot", "hot")
    wait_until_given_up(run)
    run.expect('"func":"cold"', len(run.findall('"func":"cold"')) + 10)
    target.finish()

    records = [json.loads(line) for line in run.wait().stdout.splitlines()]
    calls = sum(record["type"] == "exit" and record["func"] == "cold" for record in records)
    losses = [record["count"] for record in records if record["type"] == "lost"]
    assert given_up(run) == ["hot"]
    if "all probes were out" in run.stderr:
        assert None in losses
    assert calls <= target.tally()["cold"]
    assert losses or calls == target.tally()["cold"]


def test_nothing_is_given_up_under_the_limit(utrace, spawn, program):
    target = spawn.ready(program)
    run = utrace.attach(target, "hot", "cold", *LIMIT, JSON)
    target.tell("cold")
    run.expect(r'"type":"enter"', 40)
    target.finish()
    assert run.wait().trace.counts() == target.tally()
    assert not given_up(run) and not partial_functions(run.trace)


def test_the_warning_of_a_slowed_target_names_the_option(utrace, puppet):
    run = utrace.start("-c", "tick", "--", puppet).armed()
    wait_until(lambda: run.tell("tick 20000") or "slowing" in run.stderr, "the warning")
    assert "; --max-overhead would limit the cost; " in run.finish().stderr


def test_what_cannot_keep_the_limit_is_refused_by_name(utrace, program):
    message = utrace.refused("--returns=uretprobe", "--max-overhead", "2", "hot", "--", program)
    assert "--max-overhead" in message
