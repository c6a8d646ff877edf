# SPDX-License-Identifier: GPL-2.0-or-later
"""Many threads and processes, every call of which is seen once."""

import resource

import pytest

from harness.libraries import PERF
from harness.runs import JSON, UTRACE


@pytest.fixture
def crowd(programs):
    return programs.build("crowd.c")


@pytest.mark.parametrize("order, processes", [("children", 10), ("kin", 20)])
def test_children_and_grandchildren_that_yield_lose_no_call(utrace, crowd, order, processes):
    run = utrace(JSON, "toil", "--", crowd, order)
    if run.findall("before Linux 6.12 the perf ring is not exact"):
        assert order == "kin"
    else:
        assert run.trace.counts() == run.tally()
        assert len({call.pid for call in run.trace.calls}) == processes


@pytest.mark.parametrize("orders", [["threads", "1000"], ["churn"]], ids=lambda orders: orders[0])
def test_an_attach_takes_in_every_thread_once(utrace, spawn, crowd, orders):
    target = spawn.ready(crowd, *orders)
    run = utrace.attach(target, JSON, "toil")
    target.finish()
    assert run.wait().trace.counts() == target.tally()


def test_running_out_of_descriptors_is_said(utrace, spawn, crowd):
    target = spawn.ready(crowd, "threads", "100")
    message = utrace.refused(
        PERF, "toil", "-p", target.pid,
        command=["setpriv", "--bounding-set=-sys_resource", UTRACE],
        setup=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert "descriptor" in message and "ulimit -n" in message
