# SPDX-License-Identifier: GPL-2.0-or-later
"""-A, counted buffers and faults. The expected values are those in outputs.c and outputs.go."""

import json

import pytest

from harness.runs import ENGINE, JSON
from harness.traces import leaves_joined

NOT_KEPT = "its address is not kept until the return"
BYTES = "ab\0\\xffcd"


@pytest.fixture
def outputs(programs):
    return programs.build("outputs.c")


def shown(record, field):
    """The values of `args` or `after`, with <the reason> for each that is unavailable."""
    prefix = "after." * (field == "after")
    reasons = {path.removeprefix(prefix): f"<{reason}>"
               for path, reason in record.get("unavailable", {}).items()
               if path.startswith("after.") == bool(prefix)}
    return {**record[field], **reasons}


def after(run, func=None):
    return [shown(call.record, "after")
            for call in (run.trace.calls_of(func) if func else run.trace.calls)]


def test_globals_results_and_parameters_are_read_by_either_engine(utrace, outputs):
    run = utrace(JSON, "divide", "-a", "counter", "-A", "counter", "-Adividend", "--after=r=ret:x8",
                 "--", outputs)
    assert [call["args"]["counter"] for call in run.trace.calls] == [0, 1]
    assert after(run) == [{"counter": 1, "dividend": 17, "r": 2},
                          {"counter": 2, "dividend": 1, "r": 255}]
    assert [call["ret"] for call in run.trace.calls] == [2, -1]
    assert not any("-j" in message for message in run.messages)


@pytest.mark.uprobes
def test_a_global_is_read_at_an_exit_site_even_if_a_uretprobe_is_asked_for(utrace, outputs):
    run = utrace(JSON, "-v", "--returns=uretprobe", "divide", "-A", "counter", "--", outputs)
    assert after(run) == [{"counter": 1}, {"counter": 2}]
    assert run.findall("divide: returns by exit sites: a global is read at a return")


@pytest.mark.uprobes
@pytest.mark.parametrize("order", [["jumper", "triple"], ["triple", "jumper"]], ids=" ".join)
def test_a_global_is_read_after_a_tail_call(utrace, programs, order):
    program = programs.build("counted_jump.c", flags=["-O2"])
    run = utrace(JSON, "--returns=uretprobe", *order, "-A", "counter", "--", program)
    assert after(run, "jumper") == [{"counter": 1}, {"counter": 3}]


def test_a_parameter_stands_for_what_it_was_at_the_entry(utrace, outputs):
    assert after(utrace(JSON, "fill", "-Aroom", "--", outputs)) == [
        {"room": 10}, {"room": 0}, {"room": -1}]


@pytest.mark.uprobes
def test_uprobes_follow_no_parameter_and_name_the_engine_that_does(utrace, outputs):
    run = utrace(JSON, "--ring=auto", "divide", "fill", "-A*quotient", "-Abuffer:bytes[ret]",
                 "--", outputs)
    assert after(run, "divide") == [{"*quotient": f"<{NOT_KEPT}>"}] * 2
    assert after(run, "fill") == [{"buffer": f"<{NOT_KEPT}>"}] * 3
    assert run.messages.count(
        "uprobes cannot read what a parameter points to at the return; -j can") == 1


@pytest.mark.jump
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_what_a_call_has_stored_is_read(utrace, programs, level):
    run = utrace(JSON, "divide", "fill", "seventh", "name", "-A*quotient", "-Abuffer:bytes[ret]",
                 "-A*out", "--", programs.build("outputs.c", flags=[level]))
    assert after(run) == [
        {"*quotient": 3}, {"*quotient": "<NULL pointer>"},
        {"buffer": BYTES}, {"buffer": ""}, {"buffer": "<its count is negative>"},
        {"*out": {"low": 10, "high": 26}}, {"*out": "found"}]


@pytest.mark.jump
def test_a_count_may_be_a_parameter(utrace, outputs):
    run = utrace(JSON, "squares", "-Anumbers:s32[count]", "--", outputs)
    assert after(run) == [{"numbers": [i * i for i in range(count)]} for count in (4, 16)]
    assert [call.record.get("cut") for call in run.trace.calls] == [None, True]


@pytest.mark.jump
@pytest.mark.parametrize("callee", [[], ["inner"]], ids=["alone", "with its callee"])
def test_a_function_that_leaves_by_a_jump_keeps_its_own_parameters(utrace, outputs, callee):
    run = utrace(JSON, "direct", "indirect", *callee, "-A*out", "--", outputs)
    assert after(run, "direct") + after(run, "indirect") == [{"*out": 10}, {"*out": 20}]
    assert not callee or after(run, "inner") == [{"*out": 2}, {"*out": 3}]


@pytest.mark.jump
def test_each_level_of_a_recursion_has_its_own(utrace, outputs):
    run = utrace(JSON, "descend", "-A*out", "--", outputs)
    assert after(run) == [{"*out": depth + 1} for depth in range(3000, -1, -1)]


@pytest.mark.jump
def test_a_condition_takes_a_buffer_that_the_result_counts(utrace, outputs):
    run = utrace(JSON, "fill", "--if", 'buffer:bytes[ret] ~ "ab*d"', "--", outputs)
    assert [call["ret"] for call in run.trace.calls] == [6]


@pytest.mark.jump
def test_each_thread_has_its_own(utrace, outputs):
    calls = utrace(JSON, "divide", "-A*quotient", "--", outputs, "threads").trace.calls
    assert len(calls) == 2000
    assert all(call["after"] == {"*quotient": call["args"]["dividend"]} for call in calls)


@pytest.mark.jump
def test_a_library_call_shows_its_buffer_and_errno(utrace, outputs):
    run = utrace(JSON, "--libcalls", "read", "-Abuf:bytes[ret]", "-Aerrno",
                 "--", outputs, "library")
    assert after(run) == [{"buf": "one\0two", "errno": 0},
                          {"buf": "<its count is negative>", "errno": "EBADF"}]


@pytest.mark.jump
def test_a_pointer_into_a_goroutines_stack_moves_with_it(utrace, programs):
    run = utrace(JSON, "main.count", "main.fill", "-A*out", "-Abuffer:bytes[ret.n]",
                 "--", programs.build("outputs.go"))
    assert after(run) == [{"*out": 2000}, {"buffer": "go\0on"}]


def test_counted_buffers_are_read_at_the_entry_too(utrace, outputs):
    def buffers(*options):
        run = utrace(JSON, "fill", "--no-args", *options, "--", outputs)
        return [(shown(call.record, "args")["buffer"], "cut" in call.record)
                for call in run.trace.calls]

    assert buffers("-abuffer:bytes[room]") == [
        ("0123456789", False), ("", False), ("<its count is negative>", False)]
    assert buffers("-abuffer:bytes[7]") == [("0123456", False), *[(BYTES + "6", False)] * 2]
    assert buffers("-abuffer:bytes[room]", "-s4")[0] == ("0123", True)


def test_every_format_and_a_replay_show_them(utrace, outputs, workdir):
    words = ["divide", "--no-args", "-Acounter:x32", "-A*quotient", "-Aret", "--", outputs]
    quotients = ["3", "<NULL pointer>"] if ENGINE == "jump" else [f"<{NOT_KEPT}>"] * 2
    expected = [f"divide() after(counter=0x1, *quotient={quotients[0]}, ret=2)",
                f"divide() after(counter=0x2, *quotient={quotients[1]}, ret=-1)"]
    saved = utrace(JSON, *words).stdout
    (workdir / "saved").write_text(saved)
    for run in utrace(*words), utrace("-i", "saved"):
        lines = leaves_joined(run.stdout).splitlines()
        assert [line.split(maxsplit=4)[4] for line in lines] == expected
    assert utrace("-i", "saved", JSON).stdout == saved
    assert "after" not in utrace("-i", "saved", "--no-args").stdout
    events = json.loads(utrace("-i", "saved", "--format=chrome").stdout)["traceEvents"]
    ends = [event["args"] for event in events if event["ph"] == "E"]
    assert ends[-1] == {"(after) counter": 2, "(after) *quotient": quotients[1], "(after) ret": -1}


@pytest.mark.parametrize("words, message", [
    (["-Anothing"], "-A 'nothing' resolves nowhere: in divide, there is no 'nothing'"),
    (["-Acounter", "--only=enter"], "resolves nowhere: in divide, no return is traced"),
    (["-Aquotient:bytes"], "its length is not known"),
    (["-Aquotient:bytes[quotient]"], "the count is not an integer"),
    (["-Aquotient:bytes["], "bad value 'quotient:bytes[' for -A: expected a number at column 16"),
])
def test_a_mistake_is_refused(utrace, outputs, words, message):
    assert message in utrace.refused("divide", *words, "--", outputs)


def test_a_saved_trace_has_no_more_values_to_read(utrace):
    assert utrace.refused("-i", "saved", "-Aerrno") == (
        "-A needs a live target, and cannot be used with -i")


@pytest.mark.parametrize("option", ["--a", "--ar"])
def test_the_abbreviations_of_arg_are_not_those_of_after(utrace, outputs, option):
    call = utrace(JSON, "divide", option, "counter", "--", outputs).trace.calls[0]
    assert call["args"]["counter"] == 0 and "after" not in call.record


@pytest.mark.jump
def test_a_fault_is_told_to_the_byte(utrace, outputs):
    run = utrace(JSON, "look", "--no-args", "-atext", "-a*number", "-ab=text:bytes[size]",
                 "--", outputs, "edges")
    bad, null = "<bad pointer>", "<NULL pointer>"
    assert [(shown(call.record, "args"), "cut" in call.record) for call in run.trace.calls] == [
        ({"text": "", "*number": 0, "b": "\0\0"}, False),
        ({"text": "abc", "*number": 0x636261, "b": "abc\0"}, False),
        ({"text": "abcd", "*number": bad, "b": "abcd"}, True),
        ({"text": bad, "*number": bad, "b": bad}, False),
        ({"text": None, "*number": null, "b": null}, False)]


@pytest.mark.jump
def test_the_page_after_a_string_is_left_alone(utrace, outputs):
    [call] = utrace(JSON, "look", "--", outputs, "fresh").trace.calls
    assert call["args"]["text"] == "short"
