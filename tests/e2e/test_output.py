# SPDX-License-Identifier: GPL-2.0-or-later
"""The text and JSON formats, and the messages around them."""

import datetime
import re
import signal
import time

import pytest

from harness import elf, tracefs
from harness.runs import JSON
from harness.waiting import wait_until

COLOUR = re.compile(r"\x1b\[[\d;]*m")
NAP_MS = 20


def test_text_and_json_show_the_same_tree(utrace, tree):
    def outline(run):
        return [(call.func, call.depth, call.end) for call in run.trace.calls]

    assert outline(utrace("--", tree)) == outline(utrace(JSON, "--", tree))


def test_text_has_a_name_and_a_parenthesis_once_per_call(utrace, tree):
    run = utrace("--", tree)
    assert {name: run.stdout.count(f" {name}(") for name in run.tally()} == run.tally()


def test_a_short_call_with_nothing_inside_is_one_line(utrace, puppet):
    run = utrace("tick", "--", puppet, "tick 100")
    assert run.trace.counts() == run.tally()
    # A call that the scheduler interrupts is not short.
    assert len(run.stdout.splitlines()) < 150


def test_text_columns_are_seconds_pid_tid_and_microseconds(utrace, puppet):
    run = utrace.start("nap", "--", puppet)
    pid = run.ready()
    run.tell(f"nap {NAP_MS}", "nap 0")
    first, second = run.finish().trace.calls
    assert (first.pid, first.tid) == (pid, pid)
    assert NAP_MS * 1000 <= float(first["duration"]) < NAP_MS * 1000 * 1000
    assert NAP_MS / 1000 <= float(second["time"]) < NAP_MS


def test_json_times_are_nanoseconds_and_calls_lie_within_their_callers(utrace, puppet):
    run = utrace(JSON, "main", "nap", "--", puppet, f"nap {NAP_MS}", "nap 0")
    main, first, second = run.trace.calls
    assert first["dur"] >= NAP_MS * 1_000_000
    moments = [0, main["ts"], first["ts"], first["ts"] + first["dur"], second["ts"],
               second["ts"] + second["dur"], main["ts"] + main["dur"]]
    assert moments == sorted(moments)


def test_json_says_where_a_function_is(utrace, programs):
    tree = programs.build("tree.c", flags=["-no-pie"])
    _, offset = elf.functions(tree)["leaf"]
    run = utrace(JSON, "leaf", "--", tree)
    assert {(call["object"], call["offset"]) for call in run.trace.calls} == {(str(tree), offset)}


def test_t_shows_the_local_time_of_day(utrace, tree):
    zone = datetime.timezone(datetime.timedelta(hours=5))
    before = datetime.datetime.now(zone) - datetime.timedelta(seconds=1)
    run = utrace("-t", "main", "--", tree, env={"TZ": "EAST-5"})
    after = datetime.datetime.now(zone) + datetime.timedelta(seconds=1)
    shown = datetime.time.fromisoformat(run.trace.calls[0]["time"])
    assert any(before <= datetime.datetime.combine(day, shown, zone) <= after
               for day in (before.date(), after.date()))


@pytest.mark.parametrize("only", ["enter", "exit"])
def test_only_reports_one_record_per_call(utrace, tree, only):
    run = utrace(JSON, f"--only={only}", "leaf", "descend", "--", tree)
    assert run.trace.counts() == run.tally("leaf", "descend")


@pytest.mark.parametrize("only", ["enter", "exit"])
def test_only_prints_one_line_per_call(utrace, tree, only):
    run = utrace(f"--only={only}", "descend", "--", tree)
    assert len(run.stdout.splitlines()) == run.stdout.count("descend(") == run.tally()["descend"]


@pytest.mark.uprobes
def test_only_enter_probes_no_returns(utrace, tree):
    run = utrace("--dry-run", "--only=enter", "leaf", "--", tree)
    assert [line[:2] for line in run.stdout.splitlines()] == ["p:"]


@pytest.mark.parametrize("options", [[], [JSON], ["-l"]], ids=["text", "json", "listing"])
def test_control_codes_in_a_name_never_reach_the_output(utrace, tree, options):
    # The last is in the symbol table; the first is the name that the program tallies under.
    before, _, after = tree.read_bytes().rpartition(b"branch_left\0")
    tree.write_bytes(before + b"branch\x1b[\n\xff\"\0" + after)
    run = utrace(*options, "branch*", "-N", "branch_right", "--", tree)
    assert not re.search("[\x1b\ufffd]", run.stdout)
    if options == ["-l"]:
        assert len(run.listing) == 1
    else:
        assert len(run.trace.calls) == run.tally()["branch_left"]


def test_messages_say_when_tracing_starts_and_what_it_came_to(utrace, tree):
    run = utrace("branch_*", "--", tree)
    assert run.messages[0].startswith("tracing 2 functions")
    assert run.totals == (sum(run.tally("branch_left", "branch_right").values()), 0)
    assert len(run.messages) == 2


def test_one_of_a_kind_is_singular(utrace, tree):
    first, last = utrace("main", "--", tree).messages
    assert re.match(r"tracing 1 function\b", first)
    assert last == "1 call, 0 lost events"


def test_quiet_drops_the_first_and_last_message(utrace, tree):
    run = utrace("-q", "leaf", "--", tree)
    assert run.messages == []
    assert run.trace.counts() == run.tally("leaf")


@pytest.mark.x86_64
def test_quiet_never_drops_a_warning(utrace, programs):
    awkward = programs.build("awkward.c")
    warnings = utrace("begins_*", "--", awkward).skipped
    assert warnings
    assert utrace("-q", "begins_*", "--", awkward).skipped == warnings


def test_verbose_says_more_on_stderr_only(utrace, tree):
    run = utrace("-v", "leaf", "--", tree)
    assert len(run.messages) > 2
    assert run.trace.counts() == run.tally("leaf")


def test_a_terminal_gets_a_header_colour_and_units(utrace, puppet):
    screen = utrace("-q", "nap", "--", puppet, f"nap {NAP_MS}", terminal=True).stdout
    assert COLOUR.search(screen)
    plain = COLOUR.sub("", screen)
    assert re.search(r"\bpid\b.*\btid\b", plain, re.I)
    assert re.search(r"\dm?s .*nap", plain)


@pytest.mark.parametrize("options, env", [(["--color=never"], {}), ([], {"NO_COLOR": "1"})],
                         ids=["never", "NO_COLOR"])
def test_colour_can_be_turned_off(utrace, tree, options, env):
    screen = utrace(*options, "leaf", "--", tree, terminal=True, env=env).stdout
    assert "leaf(" in screen
    assert not COLOUR.search(screen)


def test_colour_can_be_forced(utrace, tree):
    run = utrace("--color=always", "leaf", "--", tree)
    assert COLOUR.search(run.stdout)
    assert run.parse(COLOUR.sub("", run.stdout)).counts() == run.tally("leaf")


@pytest.mark.uprobes
@pytest.mark.parametrize("terminal", [True, False], ids=["terminal", "file"])
def test_only_a_terminal_is_shown_the_progress_of_a_slow_attach(utrace, spawn, programs, terminal):
    target = spawn.ready(programs.build("many.c"))
    run = utrace.start("-p", target.pid, "many_*", terminal=terminal)
    wait_until(lambda: tracefs.events(run.pid), "the first probe")
    run.signal(signal.SIGSTOP)
    time.sleep(1.1)  # makes it slow on any machine
    run.signal(signal.SIGCONT)
    assert bool(run.armed().findall("\r")) == terminal
