# SPDX-License-Identifier: GPL-2.0-or-later
"""A number in a program's data may look like an address of its code."""

import pytest

from harness.runs import JSON

pytestmark = [pytest.mark.jump, pytest.mark.x86_64]


def test_a_number_that_leads_into_an_instruction_is_no_address(utrace, programs):
    program = programs.build("lookalike_number.c", flags=[
        "-fPIE", "-pie", "-Wl,--section-start=.placed=0x100000"])
    run = utrace(JSON, "add_one", "--", program)
    assert run.trace.counts() == {"add_one": 1}
