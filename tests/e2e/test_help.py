# SPDX-License-Identifier: GPL-2.0-or-later
"""What a newcomer meets first is true: --help, a misspelt option, and the manual's transcripts."""

import re

import pytest

from harness import ROOT
from test_examples import CHECKS, Desk, on_this_engine

# A command after a root prompt, and its output.
TRANSCRIPT = re.compile(r"^\.Bd -literal.*\n# (utrace .+)\n((?:.*\n)*?)\.Ed$", re.M)


def transcripts(page):
    return [pytest.param(command, output, id=command)
            for command, output in TRANSCRIPT.findall((ROOT / "man" / page).read_text())]


def shape(text):
    """The lines without colours, and without what differs between runs."""
    for varying, fixed in [(r"\x1b\[\d*m", ""), (r"0x7f[0-9a-f]{10}|0xff[0-9a-f]{10}", "POINTER"),
                           (r"(?m)^ *\d+\.\d{6} +\d+ +\d+", "TIME PID TID"),
                           (r" +(-|[\d.]+[mun]?s)(?= )", " DURATION"),
                           (r"(?m)^ +(?=calls|\d)", "")]:
        text = re.sub(varying, fixed, text)
    return text.splitlines()


@pytest.fixture
def desk(spawn, programs):
    programs.build("../demo.c", flags=["-O0"])
    return Desk(spawn, programs)


@pytest.mark.parametrize("index", [0, *(pytest.param(index, marks=pytest.mark.uprobes)
                                        for index in (1, 2))])
def test_the_help_ends_with_three_examples_that_work(utrace, desk, index):
    examples = utrace("--help").stdout.split("\nExamples:\n")[1].splitlines()
    assert len(examples) == 3
    [check] = [check for words, check in CHECKS.items() if words in examples[index]]
    check(desk, examples[index])


def test_the_first_screen_of_the_manual_has_a_transcript():
    page = (ROOT / "man/utrace.1").read_text()
    assert TRANSCRIPT.search(page).start() == page.index(".Bd ") < page.index(".Sh EXAMPLES")


@pytest.mark.parametrize("command, output", transcripts("utrace.1"))
def test_a_terminal_shows_what_the_manual_does(spawn, desk, command, output):
    run = spawn("sh", "-c", on_this_engine(command), env=desk.env, terminal=True).wait()
    shown, promised = shape(run.stdout), shape(output)
    if " -c " in command:  # its rows are in the order of their times
        shown, promised = sorted(shown), sorted(promised)
    assert shown == promised


@pytest.mark.parametrize("command, output", transcripts("utrace-values.7"))
def test_the_values_are_those_that_the_manual_shows(desk, command, output):
    calls = re.sub(r"(?m)^ *\S+ +\d+ +\d+ +\S+  ", "", desk.run(command).stdout)
    assert shape(calls) == shape(output)


@pytest.mark.parametrize("options, is_moved", [([], True), (["-c"], True), (["-o", "-"], True),
                                               (["-o", "trace"], False)])
def test_the_programs_stdout_goes_to_stderr_unless_the_trace_has_a_file(utrace, tree, options,
                                                                        is_moved):
    run = utrace(*options, "leaf", "--", tree)
    assert ("tally " in run.stderr, "tally " in run.stdout) == (is_moved, not is_moved)


@pytest.mark.parametrize("typed, meant", [
    ("--sumary", "--summary"), ("--fromat=json", "--format"), ("--colour", "--color"),
    ("--dryrun", "--dry-run"), ("--HELP", "--help"), ("--pids", "--pid"), ("--liens", "--lines"),
    ("-P", "-p"), ("-d", "-D")])
def test_an_unknown_option_gets_the_nearest_one(utrace, typed, meant):
    assert utrace.refused(typed) == f"unknown option '{typed}' (did you mean {meant}?)"


@pytest.mark.parametrize("typed", ["--frobnicate", "--zz", "--=3", "-Z", "-7", "--" + "x" * 500])
def test_an_option_that_is_near_none_gets_no_suggestion(utrace, typed):
    assert utrace.refused(typed) == f"unknown option '{typed}' (see utrace --help)"


@pytest.mark.parametrize("typed", ["--s", "--fo", "--lib"])
def test_an_ambiguous_abbreviation_is_refused_without_a_guess(utrace, typed):
    assert utrace.refused(typed) == f"unknown option '{typed}' (see utrace --help)"


def test_an_abbreviation_of_one_option_is_that_option(utrace):
    assert utrace("--vers").stdout == utrace("--version").stdout


RELEASED = """pid file input user follow no-follow exclude libs libcalls wait event only list vars
    lines dry-run arg if no-args string-limit stack profile depth slower within count for summary
    hist format output time-of-day color quiet verbose ring returns buffer max-functions cleanup
    help version""".split()


def test_an_abbreviation_that_was_unique_in_a_release_keeps_its_meaning(utrace):
    helped = utrace("--help").stdout
    for name in RELEASED:
        for short in (name[:length] for length in range(1, len(name))):
            if sum(other.startswith(short) for other in RELEASED) == 1:
                misused = f"--{short}" if f"--{name}=" in helped else f"--{short}=1"
                assert utrace.refused(misused).startswith(f"--{name} "), short


@pytest.mark.jump
@pytest.mark.x86_64
def test_a_dry_run_begins_with_the_window_that_the_manual_shows(desk):
    page = (ROOT / "man/utrace-jump.7").read_text()
    command, output = re.search(r"^\$ (utrace .+)\n((?:.*\n)*?)\\&\.\.\.$", page, re.M).groups()
    addresses = re.compile(r"0x[0-9a-f]{4,}")
    shown = addresses.sub("ADDRESS", desk.run(command).stdout)
    assert shown.startswith(addresses.sub("ADDRESS", output))
