# SPDX-License-Identifier: GPL-2.0-or-later
"""Random signatures over C++'s library types, against what the program says it passed.

The seeds and the compilers are chosen as in test_signatures.py, and also:

    UTRACE_TEST_CXX_BUILDS     other builds, such as "g++ -Os, clang++ -O3 -stdlib=libc++"
    UTRACE_TEST_CXX_FUNCTIONS  how many functions a program has
"""

import json
import os
import re
from collections import Counter

import pytest

from harness.cxx_signatures import LibraryGenerator
from harness.programs import CACHE
from harness.runs import JSON
from test_signatures import SEEDS, is_declared

FUNCTIONS = int(os.environ.get("UTRACE_TEST_CXX_FUNCTIONS", 12))
BUILDS = re.split(r",\s+", os.environ.get("UTRACE_TEST_CXX_BUILDS", """\
    g++ -O0, g++ -O2 -std=c++17, g++ -Os,
    clang++ -O0 -stdlib=libc++, clang++ -O1, clang++ -O3 -stdlib=libc++""").strip())


def compare(record, path, seen, passed):
    """Gives "right" or the reason for each scalar, and fails on one that is neither."""
    where = f"{record['func']}: {path} is {passed!r}, not {seen!r}"
    is_cut = "cut" in str(record.get("hints", {}).get(path))
    if path in record.get("unavailable", {}):
        yield record["unavailable"][path]
    elif isinstance(seen, dict) and any(name.startswith("_") for name in seen):
        yield "in its plain form"  # as when clang only declares the elements' type
    elif isinstance(passed, dict) and passed:
        assert isinstance(seen, dict), where
        names = {name for name in passed if name in seen or f"{path}.{name}" in record.get(
            "unavailable", {})}
        assert seen.keys() <= names and (is_cut or all(
            name in names or passed[name] == {} for name in passed)), where
        for name in names:
            yield from compare(record, f"{path}.{name}", seen.get(name), passed[name])
    elif isinstance(passed, list) and passed:
        assert isinstance(seen, list), where
        assert len(seen) < len(passed) if is_cut else len(seen) == len(passed), where
        for index, element in enumerate(seen):
            yield from compare(record, f"{path}[{index}]", element, passed[index])
    else:
        assert seen == passed and not is_cut, where
        yield "right"


def outcomes(program, record, truth):
    """For each argument and the result: "right" if all of it is shown, or else a reason."""
    seen = {**record["args"], "ret": record.get("ret")}
    for name, passed in [*truth["args"].items(), *[("ret", truth.get("ret"))] * ("ret" in truth)]:
        if (name not in seen and name not in record.get("unavailable", {})
                and not is_declared(program, record["func"], name)):
            yield "left out by the compiler"
            continue
        parts = list(compare(record, name, seen.get(name), passed))
        yield next((part for part in parts if part != "right"), "right")


def build_program(programs, seed, compiler, flags):
    stem = re.sub(r"\W", "_", " ".join(["library", str(seed), compiler, *flags]))
    generator = LibraryGenerator(stem, has_spans="-std=c++17" not in flags)
    paths = []
    CACHE.mkdir(parents=True, exist_ok=True)
    for index, text in enumerate(generator.sources(FUNCTIONS)):
        paths.append(CACHE / f"{stem}_{index}.cpp")
        paths[-1].write_text(text)
    return programs.build(*map(str, paths), compiler=compiler,
                          flags=["-w", "-Wno-psabi", "-std=c++20", *flags])


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("seed", SEEDS)
def test_every_library_value_is_right_or_said_to_be_unavailable(seed, build, programs, utrace,
                                                                workdir):
    compiler, *flags = build.split()
    program = build_program(programs, seed, compiler, flags)

    run = utrace(JSON, "--pretty", "-o", workdir / "trace", "/^f[0-9]+$/", "--", program)
    printed = [json.loads(line) for line in run.stdout.splitlines()]
    assert len(printed) == FUNCTIONS
    assert [call.func for call in run.trace.calls] == [call["func"] for call in printed]

    found = [outcome for call, truth in zip(run.trace.calls, printed)
             for outcome in outcomes(program, call.record, truth)]
    in_reach = [each for each in found if not re.search("floating-point|not returned", each)]
    lacking = Counter(each for each in in_reach if each != "right")
    print(f"{build}: {found.count('right')} right, {len(found) - len(in_reach)} beyond reach, "
          f"others: {dict(lacking)}")
    assert not [reason for reason in lacking if reason.endswith("pointer")]
    assert found.count("right") / len(in_reach) > (0.85 if "-O0" in flags else 0.5)
