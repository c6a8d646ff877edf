# SPDX-License-Identifier: GPL-2.0-or-later
"""C++'s library types as text, and the types of exceptions."""

import re

import pytest

from harness.runs import JSON
from harness.traces import leaves_joined

LIBRARIES = {"libstdc++": ("g++", []), "libc++": ("clang++", ["-stdlib=libc++"])}
GREETINGS = ["short", "text that is too long to be kept in place"]
WAYS = ["number", "template", "private", "library", "stored", "guarded", "again", "replaced"]


@pytest.fixture(params=LIBRARIES)
def build(request, programs):
    compiler, library = LIBRARIES[request.param]
    return lambda source, *flags: programs.build(source, compiler=compiler,
                                                 flags=["-std=c++17", *library, *flags])


@pytest.fixture
def program(build):
    return build("library_types.cpp", "-O0")


def calls_in(text):
    """Without the columns, and with one word for every address."""
    return [re.sub(r"0x[0-9a-f]+", "ADDRESS", line.split(None, 4)[4])
            for line in leaves_joined(text).splitlines()]


def test_library_types_read_as_in_the_source(utrace, program):
    run = utrace("--pretty", "/^app::[a-z]+$/", "-N", "app::wait", "--", program)
    assert calls_in(run.stdout)[:-2] == [
        'app::total(v=[1, 2, 3], name="bob", limit=nullopt) = 6',
        'app::total(v=[], name="a name that is too long to be kept in place", limit=5) = 5',
        "app::draw(shape=Empty) = 0",
        "app::draw(shape=Circle{radius=2}) = 1",
        'app::draw(shape=string("star")) = 2',
        f"app::draw(shape=valueless) = {2 ** 64 - 1}",
        "app::own(list={id=1, next=nullptr}, none=nullptr, base=app::Derived(ADDRESS), "
        "array=ADDRESS) = false",
        "app::count(map={size=2}, queue={size=3}, bits=[true, false, true], "
        "many=[4, 4, 4, 4, 4, 4, 4, 4]...(len=100)) = 108",
        "app::scale(v={x=1, y=2}, circle={radius=3}, base=app::Derived(ADDRESS)) = 21",
        "app::visit(at=ADDRESS, total=ADDRESS, until=5ns, full=function, empty=nullptr) = true"]


@pytest.mark.x86_64
def test_a_result_in_memory_is_read_too(utrace, program):
    run = utrace("--pretty", "app::wait", "--", program)
    assert calls_in(run.stdout) == ['app::wait(delay=1500ms, turn=3) = (true, "done")']


def test_without_pretty_a_library_type_keeps_its_plain_form(utrace, program):
    run = utrace(JSON, "app::total", "--", program)
    arguments = run.trace.calls[0]["args"]
    assert arguments["v"].startswith("0x") and "engaged" in str(arguments["limit"])


def test_a_saved_trace_of_library_types_replays_alike(utrace, program, workdir):
    live = utrace("--pretty", "/^app::[a-z]+$/", "--", program)
    utrace(JSON, "--pretty", "-o", workdir / "saved", "/^app::[a-z]+$/", "--", program)
    assert calls_in(utrace("-i", workdir / "saved").stdout) == calls_in(live.stdout)


def test_str_reads_a_short_and_a_long_string(utrace, program):
    run = utrace(JSON, "app::greet", "-acopy:str", "-areference:str", "-apointer:str",
                 "-abytes=copy:bytes", "--", program)
    assert [list(call["args"].values()) for call in run.trace.calls] == [
        [text] * 4 for text in GREETINGS]


def test_an_object_that_its_caller_never_filled_in_is_unavailable(utrace, build):
    [call] = utrace(JSON, "admit", "--", build("unfilled.cpp", "-O1")).trace.calls
    assert call["args"] == {"passed_on": {"number": 11}}
    assert call["unavailable"] == {"unused": "optimised out"}


@pytest.mark.parametrize("level, shown", [("-O0", {"number": 33}), ("-O1", None)])
def test_an_unread_object_on_the_stack_is_shown_only_in_unoptimised_code(utrace, programs, level,
                                                                         shown):
    # Unoptimised code from clang 14 does not describe it.
    program = programs.build("unfilled.cpp", compiler="g++", flags=[level])
    [call] = utrace(JSON, "admit_late", "--", program).trace.calls
    assert call["args"].get("unused") == shown


def test_a_declared_class_is_not_taken_for_a_namesake(utrace, programs):
    program = programs.build("namesakes.cpp", "namesakes_used.cpp", compiler="clang++",
                             flags=["-O0", "-gsimple-template-names"])
    [call] = utrace(JSON, "--no-args", "use", "-a*leaf", "-a*node", "-a*box",
                    "--", program).trace.calls
    assert call["args"] == {"*leaf": {"number": 7}}
    assert call["unavailable"] == dict.fromkeys(["*node", "*box"], "its type is only declared")


def test_a_lambda_has_the_result_that_was_deduced(utrace, build):
    run = utrace(JSON, "--own", "*operator()", "--", build("lambdas.cpp", "-O0"))
    assert [call.record.get("ret") for call in run.trace.calls] == [None, 0, 0, 0, 0, 0]
    assert not any("unavailable" in call.record for call in run.trace.calls)


def test_only_the_destructor_that_a_constraint_selects_decides_the_passing(utrace, programs):
    program = programs.build("constrained.cpp", flags=["-O0", "-std=c++20"])
    [call] = utrace(JSON, "take", "--", program).trace.calls
    assert [argument["value"] for argument in call["args"].values()] == [1, 2, 3, 4]


@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-static-libstdc++"]], ids=" ".join)
def test_an_unwound_call_has_the_type_of_its_exception(utrace, build, workdir, flags):
    run = utrace(JSON, "--pretty", "-o", workdir / "trace", "outer", "inner", "clean_up",
                 "--", build("exception_types.cpp", *flags), *WAYS)
    caught = run.stdout.splitlines()
    assert len(caught) == len(WAYS)
    assert [call["exception"] for call in run.trace.calls_of("outer")] == caught
    assert [call["exception"] for call in run.trace.calls_of("inner")] == [*caught[:-1], "char"]


@pytest.mark.uprobes
def test_without_a_plt_the_catch_gives_the_type(utrace, programs, workdir):
    run = utrace(JSON, "--pretty", "-o", workdir / "trace", "inner",
                 "--", programs.build("exception_types.cpp", flags=["-fno-plt"]), *WAYS[:-1])
    assert [call["exception"] for call in run.trace.calls] == run.stdout.splitlines()


def test_an_exception_is_named_in_text_live_and_replayed(utrace, build, workdir):
    words = "inner", "--", build("exception_types.cpp", "-O0"), "library"
    utrace("--pretty", "-o", workdir / "live", *words)
    utrace("--pretty", JSON, "-o", workdir / "saved", *words)
    utrace("-o", workdir / "plain", *words)
    named = ['inner(way="library") <unwound by std::invalid_argument>']
    assert calls_in((workdir / "live").read_text()) == named
    assert calls_in(utrace("-i", workdir / "saved").stdout) == named
    assert calls_in((workdir / "plain").read_text()) == ['inner(way="library") <unwound>']
