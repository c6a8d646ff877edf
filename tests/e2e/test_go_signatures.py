# SPDX-License-Identifier: GPL-2.0-or-later
"""Random Go signatures against what the program says it passed and got back.

The seeds and the compiler are chosen as in test_signatures.py.
"""

import json
import re

import pytest

from harness import go_signatures
from harness.programs import CACHE
from harness.runs import ENGINE, JSON
from test_signatures import SEEDS, reason_for, scalars

FUNCTIONS = 60
# Of main.f1, main.(*of_f2).f2, main.f3[go.shape.int] and main.of_f4[go.shape.int].f4.
PATTERN = r"/^main\.(.*\.)?(f[0-9]+)(\[.*\])?$/"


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


@pytest.mark.parametrize("flags", [[], ["-gcflags=-N -l"]], ids=["optimised", "unoptimised"])
@pytest.mark.parametrize("seed", SEEDS)
def test_every_go_value_is_right_or_said_to_be_unavailable(seed, flags, programs, utrace, workdir):
    # Each has its own file, since tests run side by side.
    source = CACHE / f"signatures{seed}-{len(flags)}.go"
    CACHE.mkdir(parents=True, exist_ok=True)
    source.write_text(go_signatures.source(seed, FUNCTIONS))
    program = programs.build(str(source), flags=flags)

    run = utrace(JSON, "-o", workdir / "trace", PATTERN, "--", program)
    printed = [json.loads(line) for line in run.stdout.splitlines()]
    assert len(printed) == FUNCTIONS
    assert [(re.match(PATTERN[1:-1], call.func)[2], call.end) for call in run.trace.calls] == [
        (truth["func"], "return") for truth in printed]

    counts = [count_values(call.record, truth) for call, truth in zip(run.trace.calls, printed)]
    right, possible = map(sum, zip(*counts))
    print(f"{right} of {possible} values are right, and the rest unavailable")
    # Up to Go 1.26, a generic function's dictionary hides the places of some parameters.
    assert right > max(4 * FUNCTIONS, 0.6 * possible)
