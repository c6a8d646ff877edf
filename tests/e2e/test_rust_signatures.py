# SPDX-License-Identifier: GPL-2.0-or-later
"""Random Rust functions, whose callers print what they pass and get. No value may differ.

    UTRACE_TEST_SEED         picks the first program of each build
    UTRACE_TEST_SEED_COUNT   how many programs there are of each
    UTRACE_TEST_RUST_BUILDS  other builds, such as "-Copt-level=s, -Copt-level=3 -Clto"
    UTRACE_TEST_COMPILERS    another version of rustc: see conftest.py
"""

import json
import os
import re
from collections import Counter

import pytest

from harness.programs import CACHE
from harness.runs import ENGINE, JSON
from harness.rust_signatures import CALLS, RustGenerator

SEED = int(os.environ.get("UTRACE_TEST_SEED", 1))
SEEDS = range(SEED, SEED + int(os.environ.get("UTRACE_TEST_SEED_COUNT", 1)))
FUNCTIONS = 40
BUILDS = re.split(r",\s+", os.environ.get("UTRACE_TEST_RUST_BUILDS", "")
                  or ", ".join(f"-Copt-level={level}" for level in range(4)))
PATTERN = r"/^(random::)?(f[0-9]+|call_f[0-9]+::\{.*closure.*\})$/"
BEYOND_UPROBES = "floating-point|not kept until the return"


def differences(seen, truth, path, reasons):
    """Yields (the path, what is wrong or None) for each part that is not as it was printed."""
    if truth == "?" or (seen is truth is None and path not in reasons):
        return
    if path in reasons and seen is None:
        yield path, None
    elif vtable := next((f"{path}{to}.vtable" for to in ("", ".ptr.pointer")
                         if f"{path}{to}.vtable" in reasons), None):
        yield vtable, None  # a trait object then has its plain form
    elif isinstance(truth, dict) and isinstance(seen, dict) and seen.keys() <= truth.keys():
        for name, part in truth.items():
            yield from differences(seen.get(name), part, f"{path}.{name}", reasons)
    elif isinstance(truth, list) and isinstance(seen, list) and len(seen) == len(truth):
        for index, part in enumerate(truth):
            yield from differences(seen[index], part, f"{path}[{index}]", reasons)
    elif seen != truth or isinstance(seen, bool) != isinstance(truth, bool):
        yield path, f"{path} is {truth!r}, not {seen!r}"


def tally(calls, printed):
    """Counts whole values, by ("args" or "ret", "right" or the reason why a part is missing)."""
    counts, wrong = Counter(), []
    for call, truth in zip(calls, printed):
        record, reasons = call.record, call.record.get("unavailable", {})
        values = [("args", name, record["args"].get(name), value)
                  for name, value in truth["args"].items()]
        values += [("ret", "ret", record.get("ret"), truth["ret"])] if "ret" in truth else []
        for kind, name, seen, value in values:
            found = list(differences(seen, value, name, reasons))
            wrong += [f"{call.func}: {mistake}" for _, mistake in found if mistake]
            counts[kind, reasons.get(found[0][0]) if found else "right"] += 1
    return counts, wrong


def share(counts, kind):
    """Of the values that this engine could read."""
    reach = f"{BEYOND_UPROBES}|not returned" if ENGINE != "jump" else "not returned"
    return counts[kind, "right"] / sum(count for (each, reason), count in counts.items()
                                       if each == kind and not re.search(reach, reason))


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("seed", SEEDS)
def test_every_value_is_right_or_said_to_be_unavailable(seed, build, programs, utrace, workdir):
    # Each build has its own file, since tests run side by side.
    source = CACHE / (re.sub(r"\W", "_", f"signatures {seed} {build}") + ".rs")
    CACHE.mkdir(parents=True, exist_ok=True)
    source.write_text(RustGenerator(source.stem).source(FUNCTIONS))
    program = programs.build(str(source), flags=["-Awarnings", "--crate-name=random",
                                                 *build.split()])

    for pretty in [], ["--pretty"]:
        run = utrace(JSON, *pretty, "-o", workdir / "trace", PATTERN, "--", program, *pretty)
        printed = [json.loads(line) for line in run.stdout.splitlines()]
        assert len(printed) == CALLS * FUNCTIONS
        # With some seeds a function is laid out too tightly for -j.
        assert len(run.skipped) <= 2
        assert all(reason.startswith("no room for a jump") for reason in run.skipped.values())
        skipped = [re.search(r"f\d+", name)[0] for name in run.skipped]
        printed = [call for call in printed if call["func"] not in skipped]
        assert [re.search(r"f\d+", call.func)[0] for call in run.trace.calls] == [
            call["func"] for call in printed]
        counts, wrong = tally(run.trace.calls, printed)
        assert not wrong, "\n".join(wrong)

    print(f"{build}: {sorted(counts.items())}")
    assert ENGINE != "jump" or not any(re.search(BEYOND_UPROBES, why) for _, why in counts)
    is_optimised = "-Copt-level=0" not in build
    assert share(counts, "args") > (0.35 if is_optimised else 0.8)
    assert share(counts, "ret") > (0.5 if is_optimised else 0.8)
