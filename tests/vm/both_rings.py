# SPDX-License-Identifier: GPL-2.0-or-later
"""A pytest plugin that runs each test as if under either value of UTRACE_TEST_RING.

An emulated machine takes as long to start pytest as to run several tests, so it starts only once.
"""

import pytest


@pytest.fixture(autouse=True, params=["ftrace", "perf"])
def ring(request, monkeypatch):
    monkeypatch.setattr("harness.runs.RING", request.param)
