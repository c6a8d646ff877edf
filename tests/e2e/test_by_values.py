# SPDX-License-Identifier: GPL-2.0-or-later
"""The values of --by and --total in a live trace. orders.c prints those of each call."""

import errno
import json
from collections import Counter, defaultdict

import pytest

from harness.libraries import private_system
from harness.runs import JSON

METHODS = ["GET", "PUT", "DELETE"]


@pytest.fixture
def orders(programs):
    return programs.build("orders.c", flags=["-O0"])


def served(run):
    calls = [json.loads(line) for line in run.findall(r'^\{"path".*$')]
    assert len(calls) == 24
    return calls


def rows(run, func="serve"):
    return [row for row in run.trace.of_type("summary") if row["func"] == func]


def calls_by(run, func="serve"):
    return {tuple(row["by"].values()): row["calls"] for row in rows(run, func)}


@pytest.mark.parametrize("options, name, value_of", [
    (["--by=user"], "user", lambda call: call["user"] or None),
    (["--by=arg1:str"], "arg1", lambda call: call["user"] or None),
    (["--by=order->path"], "order->path", lambda call: call["path"]),
    (["--by=size=order->sizes[1]"], "size", lambda call: call["size"]),
    (["--by=len(order->path)"], "len(order->path)", lambda call: len(call["path"])),
    (["--by=method"], "method", lambda call: METHODS[call["method"]]),
    (["--by=is_urgent"], "is_urgent", lambda call: call["is_urgent"]),
    (["--by=ret"], "ret", lambda call: call["ret"]),
    (["--by=comm"], "comm", lambda call: "orders"),
    (["-a", "p=order->path", "--by=p"], "p", lambda call: call["path"]),
    (["-A", "r=ret:u8", "--by=r"], "r", lambda call: call["ret"] % 256),
])
def test_each_value_has_a_row(utrace, orders, options, name, value_of):
    run = utrace(JSON, "serve", *options, "--", orders)
    assert {row["by"][name]: row["calls"] for row in rows(run)} == Counter(
        map(value_of, served(run)))
    assert not any("ignored" in message for message in run.messages)


@pytest.mark.parametrize("filters", [
    [], ["--slower=1ns"], ["--within=main", "-D2"], ["--if=ret > -2"]])
def test_values_of_entry_and_return_keep_their_order_through_filters(utrace, orders, filters):
    run = utrace(JSON, "serve", "--by=ret", "--by=order->path", "--total=n", "--total=dur",
                 "--total=ret", *filters, "--", orders)
    expected = defaultdict(Counter)
    for call in served(run):
        expected[call["ret"], call["path"]].update(n=call["n"], ret=call["ret"])
    assert {tuple(row["by"].values()): row["sum"] for row in rows(run)} == {
        tuple(row["by"].values()): {**expected[tuple(row["by"].values())], "dur": row["total"]}
        for row in rows(run)}
    assert set(calls_by(run)) == set(expected)


def test_a_function_that_lacks_the_name_is_counted_without_it(utrace, orders):
    run = utrace(JSON, "serve", "weigh", "--by=grade", "--", orders)
    assert calls_by(run) == Counter((call["grade"],) for call in served(run))
    assert [(row["calls"], row["unavailable"]) for row in rows(run, "weigh")] == [
        (24, {"by.grade": "no such value"})]


def test_a_call_that_does_not_return_has_no_result(utrace, orders):
    run = utrace(JSON, "give_up", "note", "--by=ret", "--", orders)
    assert calls_by(run, "give_up") == {(0,): 1, (2,): 1, (None,): 2}


def test_entries_alone_have_their_values(utrace, orders):
    run = utrace(JSON, "serve", "--only=enter", "--by=grade", "--", orders)
    assert calls_by(run) == Counter((call["grade"],) for call in served(run))


def test_two_of_one_name_go_by_what_was_typed(utrace, orders):
    run = utrace(JSON, "serve", "--by=grade", "--by=grade:u8", "--total=grade", "--", orders)
    assert {(*row["by"], *row["sum"]) for row in rows(run)} == {("grade", "grade:u8", "grade")}


@pytest.mark.parametrize("options, words", [
    (["--by=nonesuch"], "--by 'nonesuch' resolves nowhere: in serve, there is no 'nonesuch'"),
    (["--total=user"], "--total 'user' resolves nowhere: in serve, the value is not a number"),
    (["--total=method"], "the value is not a number"),
    (["--by=n +"], "bad value 'n +' for --by"),
    (["--total=n:s33"], "there is no type 's33'"),
    (["--by=n", "--by=n"], "bad value 'n' for --by: it is given twice"),
    (["--only=enter", "--total=dur"], "no return is traced, so there is no 'dur'"),
])
def test_a_mistake_is_refused(utrace, orders, options, words):
    assert words in utrace.refused("serve", *options, "--", orders)


@pytest.mark.uprobes
def test_a_kernel_event_has_its_fields(utrace, programs):
    program = programs.build("failed_opens.c")
    event = "--event=syscalls:sys_exit_openat"
    run = utrace(JSON, event, "--by=ret", "--", program)
    counts = calls_by(run, "syscalls:sys_exit_openat")
    assert counts[-errno.EISDIR,] == run.tally()[f"openat:{errno.EISDIR}"]


@pytest.mark.jump
def test_failed_calls_are_counted_by_their_errors(utrace, programs):
    program = programs.build("failed_opens.c")
    run = utrace(JSON, "open*@libc", "--if", "ret < 0", "--by", "errno", "--", program,
                 env=private_system(programs, program))
    assert {f"{row['func'].removesuffix('64')}:{getattr(errno, row['by']['errno'])}": row["calls"]
            for row in run.trace.of_type("summary")} == run.tally()
