# SPDX-License-Identifier: GPL-2.0-or-later
"""Where a system call or the cycle counter can be fatal, the jump engine does without."""

import pytest

from harness.libraries import build_shelf
from harness.runs import JSON, UTRACE
from harness.users import as_nobody

pytestmark = pytest.mark.jump

either_user = pytest.mark.parametrize("user", [{}, as_nobody()], ids=["this user", "unprivileged"])


@pytest.fixture
def confined(programs):
    return programs.build("confined.c")


@pytest.mark.parametrize("how", ["prctl", "syscall", "assembly", "thread"])
def test_after_a_late_filter_only_values_beyond_the_frame_are_unavailable(utrace, confined, how):
    run = utrace(JSON, "show", "--", confined, how, 3)
    before, *after = [call for call in run.trace.calls if call["args"]["number"] >= 0]
    assert before["args"] == {"text": "before", "number": 0}
    assert [(call["args"], call["ret"]) for call in after] == [
        ({"number": i}, ord("a") + i) for i in (1, 2, 3)]
    assert all("seccomp" in call["unavailable"]["text"] for call in after)


@pytest.mark.x86_64
def test_strict_mode_leaves_no_clock_so_calls_are_counted_as_lost(utrace, confined):
    run = utrace("-q", JSON, "--only=enter", "show", "--", confined, "strict", 3)
    trace = run.parse(run.stdout)
    assert (len(trace.calls), trace.lost) == (1, 3)
    assert run.findall("^survived$") and run.findall("^utrace: .*seccomp")


def test_a_full_ring_is_not_fatal_under_a_filter(utrace, confined):
    run = utrace(JSON, "-c", "--only=enter", "-b", "4K", "show", "--", confined, "prctl", 50000)
    assert sum(run.totals) == 1 + 50000


@either_user
@pytest.mark.parametrize("how", ["prctl", "strict"])
def test_the_end_of_the_trace_is_not_fatal_under_a_filter(utrace, programs, confined, how, user):
    run = utrace(JSON, "-n", 1, "-b", "4K", "show", "--", confined, how, 20_000_000,
                 command=[programs.copy(UTRACE)], **user)
    assert run.findall("^survived$") and len(run.parse(run.stdout).calls) == 1


def test_a_filter_that_is_inherited_from_utrace_is_obeyed(utrace, programs, confined):
    run = utrace(JSON, "frugal", "--", programs.build("tight_stack.c"), 2048,
                 command=[confined, "process_vm_readv", UTRACE])
    assert run.trace.ends("frugal") == {"return": run.tally()["frugal"]}
    assert all("seccomp" in call["unavailable"]["text"] for call in run.trace.calls)


@pytest.mark.root  # to suspend the filter while it patches
def test_a_filter_lasts_beyond_exec(utrace, programs, confined):
    program = programs.build("tight_stack.c")
    run = utrace(JSON, f"frugal@{program}", "--", confined, "process_vm_readv", program, 2048)
    assert run.trace.ends("frugal") == {"return": run.tally()["frugal"]}
    assert all("seccomp" in call["unavailable"]["text"] for call in run.trace.calls)


@either_user
@pytest.mark.parametrize("way", ["exec", "dlopen"])
def test_no_fatal_system_call_is_injected(utrace, programs, confined, puppet, way, user):
    """Root can suspend the filter and trace all the same. Anybody else is told."""
    plugin = build_shelf(programs, "libplugin.so")
    name, words = ("tick", [puppet, "tick 2"]) if way == "exec" else ("shelf_put", [plugin])
    run = utrace(JSON, f"{name}@{words[0]}", "--", confined, "memfd_create", *words,
                 command=[programs.copy(UTRACE)], **user)
    assert run.tally()[name] == 2
    traced = run.parse(run.stdout).counts()[name]
    assert traced == 2 or traced == 0 and run.findall("^utrace: .*seccomp")


@pytest.mark.x86_64
def test_calls_are_timed_where_the_cycle_counter_is_forbidden(utrace, programs):
    calls = utrace(JSON, "nap", "--", programs.build("no_counter.c")).trace.calls
    assert len(calls) == 4 and all(call["dur"] >= 20_000_000 for call in calls)
    assert all(one["ts"] + one["dur"] <= other["ts"] for one, other in zip(calls, calls[1:]))


@pytest.mark.root
def test_the_cycle_counter_is_not_used_unless_it_is_the_kernels_clock(utrace, confined):
    source = "/sys/devices/system/clocksource/clocksource0/current_clocksource"
    script = f'echo hpet >source; mount --bind source {source}; exec "$@"'
    command = ["unshare", "--mount", "--propagation=private", "sh", "-ec", script, "sh", UTRACE]
    run = utrace("-q", JSON, "--only=enter", "show", "--", confined, "prctl", 3, command=command)
    trace = run.parse(run.stdout)
    # The call before the filter asks the kernel for the time, which the later ones cannot.
    assert [call["args"]["number"] for call in trace.calls] == [0] and trace.lost >= 3
    assert run.findall("^survived$") and run.findall("^utrace: .*cannot tell the time")
