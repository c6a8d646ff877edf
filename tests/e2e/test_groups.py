# SPDX-License-Identifier: GPL-2.0-or-later
"""--by and --total, against the books that ledger.c keeps."""

import re
from collections import Counter

import pytest

from harness.libraries import AUTO, private_libraries
from harness.runs import JSON

BY_KIND_AND_NAME = "--by", "kind", "--by", "name", "--total", "size"


@pytest.fixture
def ledger(programs):
    return programs.build("ledger.c", flags=["-O0"])


def books(process, first_word):
    """The counts of the lines with that first word, by their other words."""
    return {tuple(name.split()[1:]): count for name, count in process.tally().items()
            if name.split()[0] == first_word}


def served(utrace, ledger, command, *args, **options):
    run = utrace.start(*args, "--", ledger, **options)
    run.tell(command)
    return run.finish()


def summaries(run):
    return run.trace.of_type("summary")


def folded(run):
    return {path: int(weight) for path, weight in re.findall(r"(?m)^(\S+) (\d+)$", run.stdout)}


def stack_rows(text):
    """The words of each row of a table, and the functions of the stack below it."""
    return [(row.split(), re.findall(r"#\d+ (\S+)", stack))
            for row, stack in re.findall(r"(?m)^ +(\d.*)\n((?: +#\d.*\n)+)", text)]


@pytest.mark.parametrize("is_saved", [False, True], ids=["live", "saved"])
def test_each_combination_of_values_has_its_row_and_total(utrace, ledger, workdir, is_saved):
    question = JSON, "handle", "--hist", *BY_KIND_AND_NAME
    saving = JSON, "handle", "-o", workdir / "saved"
    live = served(utrace, ledger, "handle 20", *(saving if is_saved else question))
    rows = summaries(utrace("-i", workdir / "saved", *question) if is_saved else live)
    keys = [(str(row["by"]["kind"]), row["by"]["name"]) for row in rows]
    sums = [row["sum"]["size"] for row in rows]

    assert len(rows) == 6 and sums == sorted(sums, reverse=True)
    assert dict(zip(keys, sums)) == books(live, "size")
    assert dict(zip(keys, (row["calls"] for row in rows))) == books(live, "calls")
    assert all(sum(bar["count"] for bar in row["hist"]) == row["calls"] for row in rows)


def test_text_has_the_values_after_the_function_and_escapes_them(utrace, ledger):
    run = served(utrace, ledger, "handle 20", "handle", *BY_KIND_AND_NAME)
    header, *lines = run.stdout.splitlines()
    rows = [re.fullmatch(r' +\d+(?: +[\d.]+){6} +(\d+)  handle  kind=(\d), name="(.*)"', line)
            for line in lines]

    assert header.split()[-2:] == ["sum(size)", "function"] and "\033" not in run.stdout
    assert {(row[2], row[3].replace(r"\x1b", "\033")): int(row[1]) for row in rows} == books(
        run, "size")


def test_a_total_without_groups_has_a_row_for_each_function(utrace, ledger):
    run = served(utrace, ledger, "handle 9", JSON, "handle", "store", "--total", "size")
    assert [(row["func"], row["sum"]["size"]) for row in summaries(run)] == [
        ("handle", run.tally()["handled"]), ("store", run.tally()["stored"])]


def test_calls_past_the_last_row_go_to_other(utrace, ledger):
    run = served(utrace, ledger, "visit 10050", JSON, "visit", "--by", "key", "--total", "key")
    other, *rows = summaries(run)

    assert (other["other"], other["calls"]) == (True, 50)
    assert other["sum"]["key"] == sum(range(10000, 10050))
    assert [row["by"]["key"] for row in rows] == list(reversed(range(10000)))
    assert sum("[other]" in message for message in run.messages) == 1


def test_a_total_weights_the_paths_of_folded_output(utrace, ledger):
    run = served(utrace, ledger, "handle 9", "handle", "store", "--format=folded", "--total=size")
    assert folded(run) == {"handle": run.tally()["handled"], "handle;store": run.tally()["stored"]}


def test_folded_output_takes_one_total(utrace, ledger):
    assert "one --total" in utrace.refused("--format=folded", "--total=size", "--total=kind",
                                           "handle", "--", ledger)


def test_a_value_of_the_return_weights_the_stack_of_the_entry(utrace, ledger):
    run = served(utrace, ledger, "handle 9", AUTO, "-k", "store", "--format=folded", "--total=ret")
    [(path, weight)] = folded(run).items()
    assert path.endswith(";main;obey;do_handle;handle;store") and weight == run.tally()["stored"]


@pytest.mark.attaches
def test_who_allocates_the_most(utrace, spawn, programs, ledger):
    target = spawn.ready(ledger, env=private_libraries(programs, ledger, "libc.so"))
    target.tell("handle 1")
    run = utrace.attach(target, AUTO, "malloc", "--by", "stack", "--total", "arg0")
    target.tell("allocate 21")
    target.finish()
    rows = [(words, stack) for words, stack in stack_rows(run.wait().stdout)
            if stack[1] == "allocate"]

    assert [stack[2] for _, stack in rows] == ["make_large", "make_small"]
    assert {(stack[2],): int(words[0]) for words, stack in rows} == books(target, "mallocs")
    assert {(stack[2],): int(words[7]) for words, stack in rows} == books(target, "bytes")


@pytest.mark.attaches
def test_who_waits_for_which_lock(utrace, spawn, programs, ledger):
    target = spawn.ready(ledger, env=private_libraries(programs, ledger, "libc.so"))
    run = utrace.attach(target, AUTO, "pthread_mutex_lock", "--by", "arg0", "--by", "stack")
    target.tell("lock 25")
    target.finish()
    assert {(stack[2], words[-1].removeprefix("arg0=")): int(words[0])
            for words, stack in stack_rows(run.wait().stdout)
            if stack[1] == "hold"} == books(target, "locks")


def test_a_saved_trace_is_grouped_by_its_stacks(utrace, ledger, workdir):
    live = served(utrace, ledger, "lock 25", JSON, AUTO, "-k", "reader", "writer",
                  "-o", workdir / "saved")
    expected = Counter()
    for (caller, _), count in books(live, "locks").items():
        expected[caller, "do_lock"] += count
    rows = summaries(utrace(JSON, "-i", workdir / "saved", "--by", "stack"))
    assert {tuple(frame["func"] for frame in row["stack"][:2]): row["calls"]
            for row in rows} == expected


def test_counted_stacks_show_their_time_only_on_a_terminal(utrace, ledger, workdir):
    served(utrace, ledger, "handle 5", JSON, AUTO, "-k", "store", "-o", workdir / "saved")
    question = "-i", workdir / "saved", "-c", "-k"
    shown = utrace(*question, terminal=True)
    [total] = shown.findall(r"^ +5 +(\S+) .* store$")

    assert shown.findall(r"^5 calls, 100.0%(.*)$") == [f", {total}"]
    assert utrace(*question).findall(r"^5 calls, 100.0%(.*)$") == [""]


def test_strings_that_share_a_row_because_they_were_cut_are_warned_of(utrace, programs):
    command = JSON, "query", "--by", "text", "--", programs.build("queries.c"), "same 1", "same 2"
    whole, cut = utrace(*command), utrace("-s", 4, *command)
    assert [row["calls"] for row in whole.trace.of_type("summary")] == [1, 1]
    assert [row["calls"] for row in cut.trace.of_type("summary")] == [2]
    assert cut.findall("share a row") and not whole.findall("share a row")
