# SPDX-License-Identifier: GPL-2.0-or-later
"""Random signatures against what the program says it passed. UTRACE_TEST_SEED picks others."""

import json
import os
import re

import pytest

from harness import signatures
from harness.debug_files import tool
from harness.programs import CACHE
from harness.runs import JSON

SEED = int(os.environ.get("UTRACE_TEST_SEED", 1))
FUNCTIONS = 40
BUILDS = ["gcc -O0", "gcc -O2", "gcc -O2 -gdwarf-4", "gcc -O3 -flto", "clang -O0 -gdwarf-4",
          "clang -O2", "clang -O2 -flto -fuse-ld=lld"]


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
    """For arm64, unoptimised clang may leave an unused parameter out of the debug information."""
    entries = tool("readelf", "--debug-dump=info", program).split("\n <1>")
    [entry] = [entry for entry in entries if re.search(rf"DW_AT_name.*: {function}$", entry, re.M)]
    name = re.match(r"\w+", path)[0]
    return name == "ret" or re.search(rf"DW_AT_name.*: {name}$", entry, re.M)


@pytest.mark.parametrize("build", BUILDS)
def test_every_value_is_right_or_said_to_be_unavailable(build, programs, utrace, workdir):
    compiler, *flags = build.split()
    seed = SEED * len(BUILDS) + BUILDS.index(build)
    source = CACHE / f"signatures{seed}.c"
    CACHE.mkdir(parents=True, exist_ok=True)
    source.write_text(signatures.source(seed, FUNCTIONS))
    program = programs.build(str(source), compiler=compiler, flags=["-w", "-Wno-psabi", *flags])

    run = utrace(JSON, "-o", workdir / "trace", "/^f[0-9]+$/", "--", program)
    printed = [json.loads(line) for line in run.stdout.splitlines()]
    assert [call.func for call in run.trace.calls] == [call["func"] for call in printed]

    right, reasons = 0, []
    for call, truth in zip(run.trace.calls, printed):
        seen, passed = scalars(call.record), scalars(truth)
        assert seen == {path: passed.get(path) for path in seen}, call.func
        right += len(seen)
        for path in passed.keys() - seen.keys():
            reason = reason_for(path, call.record)
            assert reason or ("-O0" in flags and not is_declared(program, call.func, path)), (
                f"{call.func} leaves out {path} in silence")
            reasons += [reason] if reason else []
    # The kernel cannot fetch these: floats, and on arm64 a large result.
    lacking = [each for each in reasons if not re.search("floating-point|not returned", each)]
    print(f"{build}: {right} right, {len(reasons) - len(lacking)} beyond reach, "
          f"{len(lacking)} others")
    assert right > 100 and ("-O0" not in flags or right > 20 * len(lacking))
