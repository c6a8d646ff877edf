# SPDX-License-Identifier: GPL-2.0-or-later
"""The types of -a and --if, and of results without debug information.

The expected values are those in the fixtures' source.
"""

import json
import platform
import re
import subprocess

import pytest

from harness.libraries import private_libraries
from harness.programs import compile_cached
from harness.runs import ENGINE, FAILED, JSON
from harness.traces import leaves_joined

FLOAT = "in a floating-point register"
LIBM = f"/lib/{platform.machine()}-linux-gnu/libm.so.6"
NO_DEBUG_FILES = {"UTRACE_DEBUG_PATH": "/nonexistent"}


@pytest.fixture
def scalars(programs):
    return programs.build("scalars.c", flags=["-O0"])


@pytest.fixture
def untyped(programs):
    return programs.build("scalars.c", flags=["-O0", "-g0"])


def as_text(*names):
    return ["--no-args", *(f"-a{name}:str" for name in names)]


def calls_in(text):
    """The lines of a text trace without their columns."""
    return [line.split(maxsplit=4)[4] for line in leaves_joined(text).splitlines()]


def replayed(utrace, workdir, saved, *options):
    (workdir / "saved").write_text(saved.stdout)
    return utrace("-i", "saved", *options)


def warnings(run):
    return [message for message in run.messages[:-1] if not message.startswith("tracing ")]


def test_str_keeps_to_the_length_in_go(programs, utrace):
    program = programs.build("counted.go")
    run = utrace(JSON, "main.take", *as_text("slice", "text", "behind", "p.magic", "p.body"),
                 "--", program)
    rest = {"behind": "two", "p.magic": "abc", "p.body": "on"}
    assert [call["args"] for call in run.trace.calls] == [
        {"slice": "one\0two", "text": "on", **rest}, {"slice": "", "text": "", **rest}]
    assert "not made of bytes" in utrace.refused("main.take", "-anumbers:str", "--", program)


@pytest.mark.parametrize("condition", ['slice:str == "one\\0two"', 'slice ~ "*two"'])
def test_a_condition_keeps_to_the_length_of_a_go_slice(programs, utrace, condition):
    run = utrace(JSON, "main.take", "--if", condition, "--", programs.build("counted.go"))
    assert [call["args"]["text"] for call in run.trace.calls] == ["on"]


def test_str_keeps_to_the_length_in_rust(programs, utrace):
    run = utrace(JSON, "counted::take", "counted::open",
                 *as_text("slice", "text", "vector", "array", "path", "boxed"),
                 "--", programs.build("counted.rs"))
    assert [call["args"] for call in run.trace.calls] == [
        {"slice": "one\0two", "text": "on", "vector": "short", "array": "abc"},
        {"path": "two", "boxed": "box"}]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_str_keeps_to_the_length_in_cxx(programs, utrace, compiler):
    program = programs.build("counted.cpp", compiler=compiler, flags=["-O0", "-std=c++20"])
    run = utrace(JSON, "take", *as_text("slice", "text", "vector", "empty", "behind"),
                 "--", program)
    assert [call["args"] for call in run.trace.calls] == [
        {"slice": "one\0two", "text": "on", "vector": "short", "empty": "", "behind": "two"}]


@pytest.mark.parametrize("word, cause", [
    *((f"-a{value}:str", "the layout of its std::string is not known")
      for value in ("reference", "pointer", "copy", "indirect[0]")),
    ("-awrapper:str", "only begins with a std::string"),
    ('--if=reference == "short"', "std::string"),
])
def test_the_bytes_of_another_librarys_string_are_not_taken_for_text(programs, utrace, word, cause):
    program = programs.build("inline_string.cpp", compiler="g++", flags=["-O0"])
    [message] = utrace("take", word, "--", program, status=125).messages
    assert cause in message


@pytest.mark.parametrize("value, condition, expected", [
    ("ret:s32", "ret < 0", [-2, -1]), ("ret:s32", "ret > 0", [1, 2]),
    ("ret:s32", "-1 == ret", [-1]), ("arg0:s32", "arg0 <= -2", [-2]),
])
def test_the_type_of_a_value_types_the_condition(utrace, untyped, value, condition, expected):
    run = utrace(JSON, "same", "-a", value, "--if", condition, "--", untyped)
    assert [call.record["args"].get("arg0", call["ret"]) for call in run.trace.calls] == expected
    assert not warnings(run)


@pytest.mark.parametrize("condition, count", [
    ("ret < 0", 1), ("ret != -1", 1), ("!(0 <= arg0) || ret > 0", 1),
    ("ret == 2", 0), ("ret & 1", 0), ("ret:s64 < 0", 0), ("ret:x64 < 0", 0),
])
def test_only_an_untyped_comparison_of_sign_warns(utrace, untyped, condition, count):
    run = utrace("same", "half", "--if", condition, "--", untyped)
    assert ["ret:s32" in warning for warning in warnings(run)] == [True] * count


def real(number):
    """What a float in a register comes out as."""
    return pytest.approx(number) if ENGINE == "jump" else FLOAT


def test_an_untyped_result_that_is_said_to_be_a_float_is_in_another_register(utrace, untyped):
    assert results_of(utrace(JSON, "half", "-aret:f64", "--", untyped).trace) == {"half": real(1.5)}


def results_of(trace):
    return {call.func: call.record.get("ret", call.record.get("unavailable", {}).get("ret"))
            for call in trace.calls}


@pytest.mark.parametrize("way", ["libraries", "libcalls", "static"])
def test_the_float_result_of_a_system_function_is_known(programs, utrace, way):
    program = programs.build("reals.cpp", flags=[
        "-O0", "-g0", "-fno-builtin", "-DWHOLE", *["-static"] * (way == "static")])
    env = private_libraries(programs, program, "libm.", "libc.") if way == "libraries" else {}
    floats = {"cbrtf": 1, "pow": 1, "lgamma_r": 0, "ldexp": 3, "strtof": 2.5, "strtod": 2.5,
              "drand48": 0xb / 2**48}
    expected = {**{name: real(number) for name, number in floats.items()},
                "tanhl": FLOAT, "ilogb": -3, "lround": 7, "sincos": None}
    run = utrace(JSON, *expected, *["--libcalls"] * (way == "libcalls"), "--", program,
                 env={**env, **NO_DEBUG_FILES})
    assert results_of(run.trace) == expected


def test_a_float_result_is_known_by_a_mangled_name(programs, utrace):
    program = programs.build("reals.cpp", flags=["-O0", "-g0", "-DWHOLE"])
    assert results_of(utrace(JSON, "doubled*", "address*", "Half::*", "--", program).trace) == {
        "doubled<double>": real(2), "doubled<long>": 2, "address<double>": 0,
        "Half::operator double": real(0.5)}


def test_a_float_result_is_known_by_the_declaration_that_the_caller_saw(programs, utrace):
    flags = ["-DLIBRARY", "-shared", "-fPIC", "-g0", "-Wl,-soname,libreals.so"]
    library = compile_cached(["reals.cpp"], None, flags)
    programs.copy(library, "libreals.so")
    program = programs.build("reals.cpp", flags=[f"../../build/fixtures/{library.name}",
                                                 "-Wl,-rpath,$ORIGIN"])
    run = utrace(JSON, "--libcalls", "scaled", "--", program)
    assert results_of(run.trace) == {"scaled": real(1.5)}


def declared_results(libm):
    """The result type of each function that returns something, by a pattern for the function."""
    header = subprocess.check_output(
        ["cpp", "-P", "-D_GNU_SOURCE"], text=True,
        input="#include <math.h>\n#include <complex.h>\n#include <fenv.h>\n")
    symbols = subprocess.check_output(["nm", "-D", libm], text=True)
    exported = {name: name for name in re.findall(r" [TWi] (\w+)", symbols)}
    # The header speaks only of the default version, and C23 changed the result of these.
    exported.update((name, f"0x{address}()")
                    for address, name in re.findall(r"(\w+) [TW] (u?fromfp\w*)@@", symbols))
    return {exported[name]: result
            for result, name in re.findall(r"extern ([\w ]+?) (\w+) \(", header)
            if name in exported and result != "void"}


@pytest.mark.jump
def test_no_result_of_libm_is_read_with_another_size_than_its_header_says(programs, utrace):
    libm = programs.copy(LIBM)
    declared = declared_results(libm)

    def resolving(condition, *types):
        """Of those with these results: their count, whether any is planned, how many are not."""
        names = [name for name, result in declared.items() if result in types]
        run = utrace("--dry-run", "-v", "-x", libm, "--if", condition, *names, env=NO_DEBUG_FILES,
                     status=None)
        return len(names), bool(run.stdout), len(re.findall("--if does not resolve in", run.stderr))

    singles, doubles = ("float", "_Float32"), ("double", "_Float64", "_Float32x")
    wider = {result for result in declared.values()
             if re.search("[fF]loat|double", result)} - {*singles, *doubles}
    assert not resolving("ret", *wider)[1]
    for types in singles, doubles:
        count, _, unresolved = resolving("ret", *types)
        assert unresolved < count / 4
        # Only a float is too narrow for this type.
        too_narrow = resolving("ret:f64 > 0", *types)[2]
        assert too_narrow > count / 2 if types is singles else too_narrow == 0


@pytest.mark.uprobes
def test_every_function_of_libm_returns_what_its_header_says(programs, utrace):
    libm = programs.copy(LIBM)
    floats, others = [], []
    for name, result in declared_results(libm).items():
        (floats if re.search("[fF]loat|double", result) else others).append(name)
    assert len(floats) > 500 and len(others) > 50

    options = ["--dry-run", "-x", libm, "--if", "ret"]
    run = utrace(*options, *floats, env=NO_DEBUG_FILES, status=FAILED)
    assert "resolves nowhere" in run.messages[-1]
    assert "--if" not in utrace(*options, *others, env=NO_DEBUG_FILES).stderr


def test_an_imported_fromfp_has_the_result_of_its_version(programs, utrace):
    program = programs.build("fromfp.c", flags=["-g0", "-fno-builtin", "-Wl,--no-as-needed", "-lm"])
    run = utrace("--libcalls", "fromfp", "--", program, env=NO_DEBUG_FILES)
    kind, result = re.search(r"^result (\w+) (\d+)$", run.stderr, re.M).groups()
    shown = result if kind == "integer" else "<in a floating-point register>"
    assert calls_in(run.stdout) == [f"fromfp() = {shown}"]


def test_x_types_are_hexadecimal_in_text_and_numbers_in_json(utrace, scalars, workdir):
    words = ["masked", "--no-args", "-aa=bits:x8", "-ab=bits:x16", "-ac=bits:x32", "-abits:x64",
             "-abytes:x8[3]", "-asmall=*bytes:x8", "-aret:x32", "--", scalars]
    expected = ["masked(a=0x10, b=0x3210, c=0x76543210, bits=0xfedcba9876543210, "
                "bytes=[0xc0, 0x0, 0xf], small=0xc0) = 0xffffffff"]
    assert calls_in(utrace(*words).stdout) == expected

    saved = utrace(JSON, *words)
    assert [(call["args"], call["ret"]) for call in saved.trace.calls] == [(
        {"a": 0x10, "b": 0x3210, "c": 0x76543210, "bits": 0xfedcba9876543210 - 2**64,
         "bytes": [0xc0, 0, 0xf], "small": 0xc0}, 0xffffffff)]
    assert calls_in(replayed(utrace, workdir, saved).stdout) == expected


def test_a_small_word_is_hexadecimal_only_if_that_is_asked_for(utrace, untyped):
    run = utrace("half", "--only=enter", "-aarg0", "-ahex=arg0:x64", "--", untyped)
    assert calls_in(run.stdout) == ["half(arg0=3, hex=0x3)"]


@pytest.mark.parametrize("condition, expected", [
    (r"plain == '\xe9'", [1]), (r"'\xe9' != plain", [0, 2, 3]), ("plain == 0xe9", [1]),
    (r"narrow == '\xe9'", [1]), (r"wide == '\xe9'", [1]), (r"wide == '\u{20ac}'", [2]),
    ("wide == 'é'", [1]), ("plain == 'a'", [0]),
    ("name == 'a'", [0]), ("'a' == name", [0]), ("name != 'a'", [1, 2]), ("name == 'é'", [1]),
    ("name ~ '*'", [0, 1, 2]), ("*name == 'a'", [0, 2]), (r"name[1] == '\xa9'", [1]),
])
def test_a_quoted_character_means_what_it_is_compared_with(utrace, scalars, condition, expected):
    run = utrace(JSON, "letter", "--if", condition, "--", scalars)
    assert [call["args"]["serial"] for call in run.trace.calls] == expected


@pytest.mark.parametrize("words, expected", [
    (["sum"], "sum(count=2, ...) = 34"),
    (["--libcalls", "printf"], r'printf(format="sum %d\n", ...) = 7'),
])
def test_further_arguments_are_marked(utrace, scalars, workdir, words, expected):
    assert calls_in(utrace(*words, "--", scalars).stdout) == [expected]
    saved = utrace(JSON, *words, "--", scalars)
    assert len(saved.trace.calls[0]["args"]) == 1
    assert calls_in(replayed(utrace, workdir, saved).stdout) == [expected]
    assert "..." not in replayed(utrace, workdir, saved, "--no-args").stdout
    assert "..." not in utrace("--no-args", *words, "--", scalars).stdout


@pytest.mark.parametrize("values, args, ret", [
    ("number:u8 number:s16", {"number:u8": 254, "number": -2}, -2),
    ("number number:u8", {"number": -2, "number:u8": 254}, -2),
    ("number:u8 number", {"number": -2, "number:u8": 254}, -2),
    ("number:u8 number:u8", {"number": 254}, -2),
    ("ret:u8 ret:s16", {"number": -2}, {"ret:u8": 254, "ret": -2}),
])
def test_one_expression_is_shown_in_each_of_its_types(utrace, scalars, values, args, ret):
    run = utrace(JSON, "same", *(f"-a{value}" for value in values.split()), "--", scalars)
    assert (run.trace.calls[0]["args"], run.trace.calls[0]["ret"]) == (args, ret)


@pytest.mark.parametrize("options, expected", [
    ([], {"p": "{x=1, sides=[2, 3]}", "p->x": 1, "p->sides(1)": 3}),
    (["--no-args"], {"p.x": 1, "p.sides(1)": 3}),
])
def test_chrome_keys_have_no_brackets_and_lead_through_no_other(utrace, scalars, options, expected):
    run = utrace("--format=chrome", "corner", *options, "-ap.x", "-ap.sides[1]", "-aret",
                 "--", scalars)
    begin, end = (event for event in json.loads(run.stdout)["traceEvents"] if event["ph"] != "M")
    assert (begin["args"], end["args"]) == (expected, {"(ret)": 4})


@pytest.mark.parametrize("values", [["-ap->x", "-ap.x"], ["-ap.x", "-ap->x"]])
def test_chrome_keys_that_come_out_alike_are_numbered(utrace, scalars, values):
    run = utrace("--format=chrome", "corner", *values, "--", scalars)
    begin = dict(dict(json.loads(run.stdout, object_pairs_hook=list))["traceEvents"][0])
    assert begin["args"][1:] == [("p->x", 1), ("p->x#2", 1)]


@pytest.mark.uprobes
@pytest.mark.parametrize("view", ["-c", "--hist", "--format=folded"])
def test_a_view_without_values_fetches_none_and_says_so_of_a(utrace, scalars, view):
    words = ["--dry-run", "letter", "masked", "-x", scalars]
    run = utrace(view, "-aname", *words)
    assert run.stdout == utrace("--no-args", *words).stdout != utrace(*words).stdout
    assert ["-a 'name' is ignored" in message for message in run.messages] == [True]


@pytest.mark.parametrize("words, calls", [
    (["letter", "--if", 'name ~ "a*"'], 2), (["same", "--if", "ret >= -1"], 4)])
def test_a_summary_still_has_its_conditions(utrace, scalars, words, calls):
    assert utrace("-c", *words, "--", scalars).totals == (calls, 0)


def test_a_type_for_a_condition_is_of_use_in_a_summary(utrace, untyped):
    run = utrace("-c", "same", "-aret:s32", "--if", "ret < 0", "--", untyped)
    assert run.totals == (2, 0) and not warnings(run)
