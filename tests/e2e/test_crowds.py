# SPDX-License-Identifier: GPL-2.0-or-later
"""Many threads and processes, every call of which is seen once."""

import resource

import pytest

from harness.kernel import perf_is_exact_across_forks
from harness.libraries import PERF
from harness.processes import is_alive
from harness.runs import JSON, UTRACE
from harness.waiting import wait_until


@pytest.fixture
def crowd(programs):
    return programs.build("crowd.c")


@pytest.mark.parametrize("order, processes", [("children", 10), ("kin", 20)])
def test_children_and_grandchildren_that_yield_lose_no_call(utrace, crowd, order, processes):
    run = utrace(JSON, "toil", "--", crowd, order)
    is_exact = order == "children" or PERF not in run.argv or perf_is_exact_across_forks()
    is_warned = run.findall("before Linux 6.12 the perf ring is not exact")
    assert not (is_exact and is_warned)
    if is_warned:
        assert 0 < len(run.trace.calls) <= run.tally()["toil"]
    else:
        assert run.trace.counts() == run.tally()
        assert len({call.pid for call in run.trace.calls}) == processes


@pytest.mark.attaches
@pytest.mark.parametrize("orders", [["threads", "1000"], ["churn"]], ids=lambda orders: orders[0])
def test_an_attach_takes_in_every_thread_once(utrace, spawn, crowd, orders):
    target = spawn.ready(crowd, *orders)
    run = utrace.attach(target, JSON, "toil")
    target.finish()
    assert run.wait().trace.counts() == target.tally()


@pytest.mark.uprobes
@pytest.mark.parametrize("which", ["--ring=ftrace", PERF])
def test_every_attach_finds_a_relay_of_threads_whose_main_thread_has_ended(utrace, spawn, programs,
                                                                           which):
    target = spawn.ready(programs.build("relay.c"))
    wait_until(lambda: not is_alive(target.pid), "the main thread to end")
    for _ in range(4):
        run = utrace(JSON, which, "-p", target.pid, "-n", "3", "carry")
        first = run.trace.calls[0]["args"]["leg"]
        assert [call["ret"] for call in run.trace.calls] == [first + 1, first + 2, first + 3]


def test_a_program_and_its_library_are_found_through_threads_that_end_at_once(utrace, spawn,
                                                                              programs):
    target = spawn.ready(programs.build("relay.c"), "hurry")
    wait_until(lambda: not is_alive(target.pid), "the main thread to end")
    for _ in range(8):
        run = utrace("-l", "-p", target.pid, "carry", "getppid@libc")
        assert [listed.name for listed in run.listing] == ["carry", "getppid"]


@pytest.mark.uprobes
def test_running_out_of_descriptors_is_said(utrace, spawn, crowd):
    target = spawn.ready(crowd, "threads", "100")
    message = utrace.refused(
        PERF, "toil", "-p", target.pid,
        command=["setpriv", "--bounding-set=-sys_resource", UTRACE],
        setup=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert "descriptor" in message and "ulimit -n" in message
