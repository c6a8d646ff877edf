# SPDX-License-Identifier: GPL-2.0-or-later
"""Functions that the debug information describes inside an enumeration."""

from harness.runs import JSON


def test_a_method_of_a_rust_enum_has_its_arguments(programs, utrace):
    program = programs.build("enum_method.rs")
    run = utrace(JSON, "*Size*::scale", "--", program)
    assert [call["args"] for call in run.trace.calls] == [
        {"self": "Small", "amount": 5}, {"self": "Large", "amount": 7}]
