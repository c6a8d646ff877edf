# SPDX-License-Identifier: GPL-2.0-or-later
"""Go's interfaces, errors, containers, times and funcs, against what forms_main.go prints."""

import json
import re

import pytest

from harness import go_forms
from harness.debug_files import split, tool
from harness.runs import JSON
from harness.traces import leaves_joined

PASSERS = r"/^main\.pass(Error|Any|Stringer|Bytes|Map|Channel|Func|Duration|Time)$/"


@pytest.fixture
def forms(programs):
    return lambda flags=(): programs.build("forms.go", "forms_main.go", flags=flags)


@pytest.fixture
def traced(forms, utrace, workdir):
    """Gives the run, and what the program printed of the functions that `names` matches."""
    def run(*arguments, names="pass.*", program=None):
        run = utrace("-o", workdir / "trace", *arguments, "--", program or forms())
        printed = map(json.loads, run.stdout.splitlines())
        return run, [call for call in printed if re.fullmatch(names, call["func"])]
    return run


def check_all_are_right(run, printed):
    assert len(printed) > 150
    for call, truth in zip(run.trace.calls, printed, strict=True):
        assert go_forms.grades(call.record, truth).keys() == {"right"}, (call.record, truth)


@pytest.mark.parametrize("flags", [[], ["-gcflags=-N -l"], ["-buildmode=pie"]],
                         ids=["optimised", "unoptimised", "pie"])
def test_each_value_has_its_fullest_form(flags, forms, traced):
    check_all_are_right(*traced(JSON, "--pretty", PASSERS, program=forms(flags)))


def test_a_debug_file_gives_the_dynamic_types_too(forms, traced, workdir):
    program = forms()
    tool("objcopy", f"--add-gnu-debuglink={split(program, workdir / 'forms.debug')}", program)
    check_all_are_right(*traced(JSON, "--pretty", PASSERS, program=program))


def test_without_pretty_an_error_is_its_two_words(traced):
    run, printed = traced(JSON, "main.passError", names="passError")
    assert [call["args"]["v"] for call in run.trace.calls] == [
        {"tab": None, "data": None}, *(truth["args"]["v"]["forms"][-1] for truth in printed[1:])]


def test_text_reads_like_the_source(traced, workdir):
    traced("--pretty", "main.find", "main.passAny")
    text = leaves_joined((workdir / "trace").read_text())
    assert re.search(r"main.find\(id=1, ids=nil, wait=1s\) = \(0x\w+, nil\)$", text, re.M)
    assert re.search(r'main.find\(id=2, ids=\[0.*\]...\(len=100\), wait=1.5s\) = '
                     r'\(nil, "user 2: not found"\)$', text, re.M)
    for form in ["nil", "int(7)", 'main.label("named")', "*main.level", "*main.level(nil)"]:
        assert f"main.passAny(v={form}) = {form}\n" in text


def test_a_replay_shows_what_a_live_run_does(traced, utrace, workdir):
    def calls(text):
        return [re.sub(r"0x\w+|\d{4}-[-\d]+T[\d:.]+Z", "", line[line.index("main."):])
                for line in leaves_joined(text).splitlines()]

    program_run, _ = traced("--pretty", PASSERS, "main.find")
    live = (workdir / "trace").read_text()
    traced(JSON, "--pretty", PASSERS, "main.find", program=program_run.argv[-1])
    assert calls(utrace("-i", workdir / "trace").stdout) == calls(live)


@pytest.mark.parametrize("limit", [3, 256, 310, 2048])
def test_a_message_is_cut_at_the_limit_and_has_no_hole(limit, traced):
    run, _ = traced(JSON, "--pretty", "-s", limit, "main.long")
    [call], message = run.trace.calls, f"open {'p' * 300}: file already closed"
    assert call["args"]["err"] == message[:limit]
    assert call.record.get("cut", False) == (limit < len(message))


def test_the_hidden_buffer_of_a_timer_is_not_shown(traced):
    run, [truth] = traced(JSON, "--pretty", "main.await", names="await")
    timer = run.trace.calls[0]["args"]["timer"]
    assert str(timer).startswith("0x") or timer["cap"] == truth["args"]["timer"]["cap"]


@pytest.mark.parametrize("flags", [[], ["-gcflags=-N -l"]], ids=["optimised", "unoptimised"])
def test_an_unwound_call_has_the_message_of_its_panic(flags, programs, utrace, workdir):
    program = programs.build("panicking.go", flags=flags)
    run = utrace(JSON, "--pretty", "-o", workdir / "trace", "main.doomed*", "main.survivor",
                 "main.deferInLoop", "--", program, status=2)
    printed = list(map(json.loads, run.stdout.splitlines()))
    assert len(printed) == 26
    assert [[record["func"].removeprefix("main."), record.get("exception")]
            for record in run.trace.of_type("exit") if record["end"] != "return"] == printed
    assert '} main.doomedOuter <unwound by "text">\n' in utrace("-i", workdir / "trace").stdout
