# SPDX-License-Identifier: GPL-2.0-or-later
"""A change of user brings a new ring, which may come in the middle of a record."""

import pytest

from harness.runs import JSON

pytestmark = [pytest.mark.jump, pytest.mark.root]


@pytest.mark.parametrize("changes", [1, 3])
def test_a_record_is_begun_again_in_the_new_ring(utrace, programs, changes):
    run = utrace(JSON, "sworn", "--", programs.build("turncoat.c"), changes)
    count = run.tally()["sworn"]
    assert sorted((call["args"]["serial"], call["ret"]) for call in run.trace.calls) == [
        (serial, serial + 1) for serial in range(count)]
    assert run.totals == (count, 0)
