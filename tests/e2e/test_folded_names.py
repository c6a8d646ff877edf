# SPDX-License-Identifier: GPL-2.0-or-later
"""Functions that the linker has folded into one copy keep their names, and are warned of."""

import pytest

from harness.runs import JSON
from test_twins import addresses


@pytest.fixture(params=["gcc lld", "gcc gold", "gcc mold", "clang lld"])
def folded(request, programs):
    compiler, linker = request.param.split()
    # mold 3 keeps the name of a function that it folds only among the dynamic symbols.
    exports = ["-rdynamic"] if linker == "mold" else []
    program = programs.build("lookalikes.c", compiler=compiler, flags=[
        "-O1", "-Wno-attributes", "-ffunction-sections", f"-fuse-ld={linker}", "-Wl,--icf=all",
        *exports])
    for twins in ("apples", "pears"), ("lemons", "limes"):
        assert len(addresses(program, *twins)) == 1
    return program


def test_a_folded_function_has_its_own_name_and_its_twin_is_named(utrace, folded):
    for name, twin in ("apples", "pears"), ("pears", "apples"):
        run = utrace(JSON, "-q", name, "--", folded)
        assert [(call.func, call["ret"]) for call in run.trace.calls] == [(name, 7), (name, 14)]
        [warning] = run.messages
        assert warning.startswith(f"{name} shares its address with {twin}, whose calls")


def test_a_mere_alias_is_not_warned_of(utrace, folded):
    run = utrace(JSON, "-q", "prunes", "--", folded)
    assert (run.trace.counts(), run.messages) == ({"prunes": 1}, [])


@pytest.mark.parametrize("folded", ["gcc lld", "gcc gold"], indirect=True)
def test_a_folded_function_has_only_its_own_inlined_instances(utrace, folded):
    for name, args in ("lemons", {"count": 100}), ("limes", {"weight": 200}):
        points = utrace(JSON, name, "--", folded).trace.of_type("point")
        assert [(point["func"], point["args"]) for point in points] == [(name, args)]
