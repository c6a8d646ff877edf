# SPDX-License-Identifier: GPL-2.0-or-later
"""--if, --by and --total on a saved trace give what they give live, or say why they cannot."""

import json
from collections import Counter

import pytest

from harness.runs import FAILED, JSON

FUNCTIONS = ["serve", "weigh", "note", "descend", "give_up"]
SAVED = ["-a", "*order", "-a", "size=order->sizes[1]", "-A", "low=ret:u8"]


@pytest.fixture
def orders(programs):
    return programs.build("orders.c", flags=["-O0"])


@pytest.fixture
def saved(utrace, orders, workdir):
    path = workdir / "saved.jsonl"
    utrace(JSON, "-o", path, *FUNCTIONS, *SAVED, "--", orders)
    return path


def shape(run):
    """The records without what differs from run to run. Ids count from 0 as they appear."""
    ids = {None: None}
    return [(record["type"], record["func"], record["depth"], record.get("late"),
             [ids.setdefault(record.get(name), len(ids)) for name in ("id", "parent")],
             record.get("end"), record.get("ret"),
             {name: value for name, value in record["args"].items() if name != "order"})
            for record in run.trace.records if "args" in record]


def table(run):
    return sorted(json.dumps([row.get(name) for name in ("func", "calls", "by", "sum")])
                  for row in run.trace.of_type("summary"))


def like_live(utrace, program, saved, tracing, options, view):
    live = view(utrace(JSON, *tracing, *options, "--", program))
    assert live and view(utrace(JSON, "-i", saved, *options)) == live, options


@pytest.mark.parametrize("conditions", [
    ["n > 5", "n & 1", "!(n < 3 || n >= 20)", "arg0 == 2", "(char)n == -5", "n:u8 > 200"],
    ['user == "ann"', "user == 'a'", "user != NULL", "!user", 'user !~ "a*"', "user[1] == 'o'"],
    ["grade == 'b'", "is_urgent", "method == PUT", "method != GET", "method == order->method"],
    ['order->path ~ "/*/*"', "order->sizes[1] >= 200", "size == 100", "len(order->path) > 5"],
    ["range.low == 1", 'user:bytes[2] == "an"', 'comm == "orders" && n < 2', "pid == tid"],
    ["ret < 0", "ret == 0", "ret > 0 && n > 4", "n == 1 || ret == 2", "low == 255", "dur >= 0"],
], ids=["numbers", "strings", "names", "parts", "others", "returns"])
def test_a_condition_keeps_the_calls_that_it_would_live(utrace, orders, saved, conditions):
    for condition in conditions:
        like_live(utrace, orders, saved, [*FUNCTIONS, *SAVED], ["--if", condition], shape)


@pytest.mark.parametrize("options", [
    ["--if=n != 6", "-D3"], ["--if=n > 2", "--if=ret == 1"], ["--if=ret == 1", "-n3"],
    ["--if=n < 9", "--only=exit"], ["--if=ret == 1", "--within=descend"],
    ["--if=n == 1", "-c"]])
def test_a_condition_comes_before_the_other_filters(utrace, orders, saved, options):
    like_live(utrace, orders, saved, [*FUNCTIONS, *SAVED], options,
              table if "-c" in options else shape)


def test_values_that_are_not_shown_are_still_tested(utrace, saved):
    run = utrace(JSON, "-i", saved, "serve", "--no-args", "--if=n < 4")
    assert [call["args"] for call in run.trace.calls] == [{}] * 4


@pytest.mark.parametrize("questions", [
    ["--by=user", "--by=arg1:str --if=grade", "--by=method --by=ret", "--by=range", "--by=comm"],
    ["--by=order->path --total=size", "--by=k=order->sizes", "--by=len(user)", "--by=low"],
    ["--total=n --total=ret", "--by=grade:x8 --total=is_urgent", "--total=range.low --if=ret>0"],
], ids=["plain", "added", "totals"])
def test_rows_and_totals_are_those_of_a_live_run(utrace, orders, saved, questions):
    for question in questions:
        like_live(utrace, orders, saved, [*FUNCTIONS, *SAVED], question.split(), table)


@pytest.mark.jump
def test_errno_and_floats_are_used_as_they_would_be_live(utrace, orders, workdir):
    saved = workdir / "saved.jsonl"
    tracing = ["serve", "weigh", "-Aerrno"]
    utrace(JSON, "-o", saved, *tracing, "--", orders)
    for condition in ("errno == EWOULDBLOCK", "errno != ENOENT", "errno == 2", "errno",
                      "errno > EPERM", "factor >= 1", "factor == 0.5"):
        like_live(utrace, orders, saved, tracing, ["--if", condition], shape)
    like_live(utrace, orders, saved, tracing, ["--if=ret < 0", "--by=errno"], table)
    run = utrace(JSON, "-i", saved, "weigh", "--total=factor")
    assert [row["sum"] for row in run.trace.of_type("summary")] == [{"factor": 18}]


def test_the_properties_of_a_call_are_those_of_its_record(utrace, saved):
    exits = [call.record for call in utrace(JSON, "-i", saved, "serve").trace.calls]
    middle = sorted(record["dur"] for record in exits)[12]
    slow = [record for record in exits if record["dur"] >= middle]
    run = utrace(JSON, "-i", saved, "serve", f"--if=dur >= {middle}ns", "--by=tid", "--total=dur")
    assert [(row["by"], row["calls"], row["sum"]) for row in run.trace.of_type("summary")] == [
        ({"tid": exits[0]["tid"]}, len(slow), {"dur": sum(record["dur"] for record in slow)})]


@pytest.mark.parametrize("saving, option, words", [
    ([], "--by=nonesuch", "the trace has no 'nonesuch' (it has: order, user, n, "),
    ([], "--if=nonesuch > 1 || n > 1", "the trace has no 'nonesuch'"),
    ([], "--by=order->path", "what it points to was not saved"),
    ([], '--if=order == "x"', "what it points to was not saved"),
    ([], "--by=%sp", "it was not saved"),
    ([], "--if=method == 1", "only its name was saved, not its number"),
    ([], "--if=method > GET", "only its name was saved, not its number"),
    ([], "--if=n > 1s", "its unit of time was not saved"),
    ([], "--if=dur > 5", "a time needs a unit"),
    ([], "--total=method", "not a number"),
    (["--no-args", "-an"], "--by=arg0", "the trace has no 'arg0' (it has: n)"),
    (["-a", "twin=n"], "--by=arg6", "the trace has no 'arg6'"),
    (["-a", "n=grade"], "--by=arg2", "the trace has no 'arg2'"),
    (["-a", "errno"], "--by=errno", "the trace has no 'errno'"),
    (["-A", "order->path"], "--by=order->path", "saved only as it was at the return"),
    (["--only=enter"], "--if=ret < 0", "the trace has no 'ret'"),
])
def test_what_a_trace_does_not_hold_is_an_error(utrace, orders, workdir, saving, option, words):
    saved = workdir / "saved.jsonl"
    utrace(JSON, "-o", saved, "serve", *saving, "--", orders)
    message = utrace("-i", saved, option, status=FAILED).messages[0]
    assert "resolves nowhere: in serve, " in message and words in message


def test_a_string_that_is_cut_decides_only_what_it_can(utrace, orders, workdir):
    saved = workdir / "saved.jsonl"
    utrace(JSON, "-o", saved, "serve", "-s8", "-aorder->path", "--", orders)
    for condition, calls, undecided in [
            ('order->path ~ "/a/*"', 8, 0), ('order->path != "/index"', 16, 0),
            ("len(order->path) > 7", 8, 0), ('order->path != "/a/rather/long/path"', 16, 8)]:
        run = utrace(JSON, "-i", saved, "--if", condition)
        assert len(run.trace.calls) == calls
        assert run.messages[:-1] == [
            "--if leaves out 8 calls that the trace does not decide, such as serve: "
            "it was cut too short to judge"] * bool(undecided)


def test_an_enumerator_that_no_value_has_is_doubted(utrace, saved):
    run = utrace(JSON, "-i", saved, "serve", "--if=method != POST")
    assert run.trace.counts() == Counter(serve=24)
    assert "'POST' is taken for an enumerator" in run.messages[0]


def test_a_mistake_leaves_the_output_alone(utrace, saved, workdir):
    output = workdir / "output"
    assert "bad value 'n >' for --if" in utrace.refused("-i", saved, "-o", output, "--if=n >")
    assert not output.exists()


@pytest.mark.parametrize("pretty", ["never", "always"])
@pytest.mark.parametrize("source, flags, function, whole, decided", [
    ("operands.c", [], "judge", "*req", ["req->wait >= 1m", "req->next == (void *)-1"]),
    ("operands.go", [], "main.judge", "*r", ["err != nil", "ret == nil"]),
    ("operands.rs", ["-Copt-level=0"], "operands::judge", "*r",
     ["ret == Ok(5)", "r.outcome == Ok(Some(-1))", "r.limit.Some < 5"]),
], ids=["c", "go", "rust"])
def test_a_condition_holds_as_in_the_source_or_is_said_to_be_undecided(
        utrace, programs, workdir, source, flags, function, whole, decided, pretty):
    saved = workdir / "saved.jsonl"
    run = utrace(JSON, "-o", saved, function, f"--pretty={pretty}", "-a", whole,
                 "--", programs.build(source, flags=flags), "requests")
    tests = run.findall(r"^test\t(\d+)\t(\d+)\t([01])\t(.*)$")
    texts = {text: number for number, _, _, text in tests}
    assert set(decided) <= set(texts)
    for text, number in texts.items():
        replay = utrace(JSON, "-i", saved, f"--if=test == {number} && ({text})")
        kept = {call["args"]["row"] for call in replay.trace.calls}
        holding = {int(row) for _, row, holds, other in tests if (other, holds) == (text, "1")}
        if "the trace does not decide" in replay.stderr and text not in decided:
            assert kept <= holding, text
        else:
            assert kept == holding and len(replay.messages) == 1, text
