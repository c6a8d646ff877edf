# SPDX-License-Identifier: GPL-2.0-or-later
"""Tests wait for a condition, never for a time."""

import os
import time

# Only a failing test waits this long. An emulated machine may need more.
DEADLINE_S = float(os.environ.get("UTRACE_TEST_DEADLINE", 60))
# And there each look takes so long that it would slow what is waited for.
POLL_S = float(os.environ.get("UTRACE_TEST_POLL", DEADLINE_S / 20_000))


def wait_until(condition, what, patience=1):
    """Polls condition() and returns its first true value. `what` words the failure."""
    deadline = time.monotonic() + DEADLINE_S * patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(POLL_S)
    return value
