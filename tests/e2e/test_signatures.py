# SPDX-License-Identifier: GPL-2.0-or-later
"""Random signatures against what the program says it passed.

    UTRACE_TEST_SEED        picks the first program of each build
    UTRACE_TEST_SEED_COUNT  how many programs there are of each
    UTRACE_TEST_BUILDS      other builds, such as "clang++ -Os, gcc -O1"
    UTRACE_TEST_COMPILERS   other versions of the compilers: see conftest.py
"""

import json
import os
import re

import pytest

from harness.debug_files import tool
from harness.programs import CACHE
from harness.runs import ENGINE, JSON
from harness.signatures import CxxGenerator, Generator

SEED = int(os.environ.get("UTRACE_TEST_SEED", 1))
SEEDS = range(SEED, SEED + int(os.environ.get("UTRACE_TEST_SEED_COUNT", 1)))
FUNCTIONS = 40
BUILDS = re.split(r",\s+", os.environ.get("UTRACE_TEST_BUILDS", """\
    gcc -O0, gcc -O2, gcc -O2 -gdwarf-4, gcc -O3 -flto,
    clang -O0 -gdwarf-4, clang -O2, clang -O2 -flto -fuse-ld=lld,
    g++ -O0, g++ -O2, clang++ -O0, clang++ -O2""").strip())

C = Generator, "c", ["-w", "-Wno-psabi"]
CXX = CxxGenerator, "cpp", ["-w", "-Wno-psabi", "-std=c++17"]
LANGUAGES = {"gcc": C, "clang": C, "g++": CXX, "clang++": CXX}


def flatten(value, path):
    """The scalars of a value, by the names that "unavailable" uses."""
    if isinstance(value, dict):
        parts = [(f"{path}.{name}".lstrip("."), part) for name, part in value.items()]
    elif isinstance(value, list):
        parts = [(f"{path}[{index}]", part) for index, part in enumerate(value)]
    else:
        return {path: value}
    return {name: leaf for inner, part in parts for name, leaf in flatten(part, inner).items()}


def scalars(record):
    values = {**record["args"], **({"ret": record["ret"]} if "ret" in record else {})}
    return {path: value for path, value in flatten(values, "").items() if value is not None}


def reason_for(path, record):
    for name, reason in record.get("unavailable", {}).items():
        if re.match(re.escape(name) + r"($|[.\[])", path):
            return reason
    return None


def is_declared(program, function, path):
    """Unoptimised clang may not describe an unused parameter that is passed by address."""
    entries = tool("readelf", "--debug-dump=info", program).split("\n <1>")
    [entry] = [entry for entry in entries if re.search(rf"DW_AT_name.*: {function}$", entry, re.M)]
    name = re.match(r"\w+", path)[0]
    return name == "ret" or re.search(rf"DW_AT_name.*: {name}$", entry, re.M)


def least_share(flags, is_optimised):
    """Of the values that the kernel could fetch, how many must be available."""
    if "-flto" in flags:  # every function is then static
        return 0.25
    return 0.4 if is_optimised else 0.95


def write_sources(seed, compiler, flags):
    generator, suffix, _ = LANGUAGES[compiler]
    # Each build has its own files, since tests run side by side.
    stem = re.sub(r"\W", "_", " ".join(["signatures", str(seed), suffix, compiler, *flags]))
    paths = []
    CACHE.mkdir(parents=True, exist_ok=True)
    for index, text in enumerate(generator(stem).sources(FUNCTIONS)):
        paths.append(CACHE / f"{stem}_{index}.{suffix}")
        paths[-1].write_text(text)
    return [str(path) for path in paths]


def build_program(programs, seed, compiler, flags):
    return programs.build(*write_sources(seed, compiler, flags), compiler=compiler,
                          flags=[*LANGUAGES[compiler][2], *flags])


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("seed", SEEDS)
def test_every_value_is_right_or_said_to_be_unavailable(seed, build, programs, utrace, workdir):
    compiler, *flags = build.split()
    program = build_program(programs, seed, compiler, flags)
    is_optimised = "-O0" not in flags

    run = utrace(JSON, "-o", workdir / "trace", "/^f[0-9]+$/", "--", program)
    printed = [json.loads(line) for line in run.stdout.splitlines()]
    assert len(printed) == FUNCTIONS
    assert [call.func.split("::")[-1] for call in run.trace.calls] == [
        call["func"] for call in printed]

    right, wrong, reasons = 0, [], []
    for call, truth in zip(run.trace.calls, printed):
        seen, passed = scalars(call.record), scalars(truth)
        wrong += [f"{call.func}: {path} is {passed.get(path)!r}, not {value!r}"
                  for path, value in seen.items() if value != passed.get(path)]
        right += len(seen)
        for path in passed.keys() - seen.keys():
            reason = reason_for(path, call.record)
            assert reason or not (is_optimised or is_declared(program, call.func, path)), (
                f"{call.func} leaves out {path} in silence")
            reasons += [(path, reason)] if reason else []
    assert not wrong, "\n".join(wrong)
    # No engine fetches the x87's results, or on arm64 a large one. Uprobes fetch no floats.
    assert ENGINE != "jump" or not any(
        "floating-point" in reason and not path.startswith("ret") for path, reason in reasons)
    lacking = [each for _, each in reasons if not re.search("floating-point|not returned", each)]
    print(f"{build}: {right} right, {len(reasons) - len(lacking)} beyond reach, "
          f"{len(lacking)} others")
    assert right > 2 * FUNCTIONS
    assert right / (right + len(lacking)) > least_share(flags, is_optimised)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("seed", SEEDS)
def test_the_source_does_for_debug_information(seed, compiler, programs, utrace, workdir):
    """Unoptimised, since a declaration cannot tell how a static function has been changed."""
    flags = ["-O0", "-g0"]
    program = build_program(programs, seed, compiler, flags)
    run = utrace(JSON, "-o", workdir / "trace", "--proto", write_sources(seed, compiler, flags)[0],
                 "/^f[0-9]+$/", "--", program)
    printed = [json.loads(line) for line in run.stdout.splitlines()]
    assert len(run.trace.calls) == len(printed) == FUNCTIONS

    right = 0
    for call, truth in zip(run.trace.calls, printed):
        seen, passed = scalars(call.record), scalars(truth)
        assert seen == {path: passed.get(path) for path in seen}, call.func
        assert all(reason_for(path, call.record) for path in passed.keys() - seen.keys())
        right += len(seen)
    print(f"{compiler}: {right} of {sum(len(scalars(truth)) for truth in printed)} right")
    assert right > 4 * FUNCTIONS
