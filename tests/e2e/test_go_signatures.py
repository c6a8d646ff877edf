# SPDX-License-Identifier: GPL-2.0-or-later
"""Random Go signatures against what the program says it passed and got back.

The seeds and the compiler are chosen as in test_signatures.py.
"""

import json
import re
from collections import Counter

import pytest

from harness import go_forms, go_signatures
from harness.programs import CACHE
from harness.runs import ENGINE, JSON
from test_signatures import SEEDS, reason_for, scalars

FUNCTIONS = 60
# Of main.f1, main.(*of_f2).f2, main.f3[go.shape.int] and main.of_f4[go.shape.int].f4.
PATTERN = r"/^main\.(.*\.)?(f[0-9]+)(\[.*\])?$/"
LEVELS = pytest.mark.parametrize("flags", [[], ["-gcflags=-N -l"]],
                                 ids=["optimised", "unoptimised"])


def traced_scalars(record):
    """Go may describe a parameter without a name, and a generic function's dictionary."""
    return {re.sub(r"^arg\d+", "blank", path): value for path, value in scalars(record).items()
            if path != "dict"}


def count_values(record, truth):
    """Checks one call. Gives the numbers of values that are right, and that could have been."""
    seen, passed = traced_scalars(record), scalars(truth)
    assert seen == {path: passed.get(path) for path in seen}, record["func"]
    lacking = 0
    for path in passed.keys() - seen.keys():
        reason = reason_for(path, record)
        assert reason or path.startswith("blank"), f"{record['func']} leaves out {path} in silence"
        lacking += bool(reason) and "floating-point" not in reason
        assert ENGINE != "jump" or "floating-point" not in (reason or "")
    return len(seen), len(seen) + lacking


def traced_calls(seed, flags, is_pretty, programs, utrace, workdir):
    """Each call's record, with what the program printed of it."""
    # Each has its own file, since tests run side by side.
    source = CACHE / f"signatures{seed}-{len(flags)}{'-pretty' * is_pretty}.go"
    CACHE.mkdir(parents=True, exist_ok=True)
    source.write_text(go_signatures.source(seed, FUNCTIONS, is_pretty))
    program = programs.build(str(source), flags=flags)

    run = utrace(JSON, *["--pretty"] * is_pretty, "-o", workdir / "trace", PATTERN, "--", program)
    printed = [json.loads(line) for line in run.stdout.splitlines()]
    assert len(printed) == FUNCTIONS
    # With some seeds a function is laid out too tightly for -j.
    assert len(run.skipped) <= 2
    assert all(reason.startswith("no room for a jump") for reason in run.skipped.values())
    skipped = [re.match(PATTERN[1:-1], name)[2] for name in run.skipped]
    printed = [truth for truth in printed if truth["func"] not in skipped]
    assert [(re.match(PATTERN[1:-1], call.func)[2], call.end) for call in run.trace.calls] == [
        (truth["func"], "return") for truth in printed]
    return [(call.record, truth) for call, truth in zip(run.trace.calls, printed)]


def with_receiver_named(truth):
    """One that is a pointer is to a global, and is shown by that one's name unless it is empty."""
    receiver = truth["args"].get("self")
    if not str(receiver).startswith("0x"):
        return truth
    forms = [f"&main.{truth['func']}_self", receiver]
    return {**truth, "args": {**truth["args"], "self": {"forms": forms}}}


@LEVELS
@pytest.mark.parametrize("seed", SEEDS)
def test_every_go_value_is_right_or_said_to_be_unavailable(seed, flags, programs, utrace, workdir):
    calls = traced_calls(seed, flags, False, programs, utrace, workdir)
    right, possible = map(sum, zip(*(count_values(*call) for call in calls)))
    print(f"{right} of {possible} values are right, and the rest unavailable")
    # Up to Go 1.26, a generic function's dictionary hides the places of some parameters.
    assert right > max(4 * FUNCTIONS, 0.6 * possible)


@LEVELS
@pytest.mark.parametrize("seed", SEEDS)
def test_every_value_of_gos_library_is_right_or_said_to_be_unavailable(seed, flags, programs,
                                                                       utrace, workdir):
    calls = traced_calls(seed, flags, True, programs, utrace, workdir)
    counts = sum((go_forms.grades(record, with_receiver_named(truth)) for record, truth in calls),
                 Counter())
    print(f"{counts['right']} of {counts.total()} values are right: {dict(counts)}")
    assert counts["right"] > max(4 * FUNCTIONS, 0.6 * counts.total())
    assert counts["reduced"] < 0.05 * counts.total()
