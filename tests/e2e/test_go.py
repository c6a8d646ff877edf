# SPDX-License-Identifier: GPL-2.0-or-later
"""Go, whose goroutines change threads and whose stacks move."""

import pytest

from harness.runs import JSON


@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"], ["-gcflags=-N -l"]],
                         ids=["plain", "stripped", "unoptimised"])
def test_calls_are_counted_once_and_paired_by_goroutine(utrace, programs, flags):
    program = programs.build("goroutines.go", flags=flags)
    run = utrace(JSON, "main.worker", "main.descend", "main.fail", "main.survive", "--", program)
    trace, tally = run.trace, run.tally()
    assert run.expect(r"^sum (\d+)") == str(sum(range(1, 41)))
    assert trace.ends("main.descend") == {"return": tally["main.descend"]}
    assert trace.ends("main.fail") == {"unwound": tally["main.fail"]}
    assert trace.ends("main.survive") == {"return": tally["main.fail"]}

    workers = trace.calls_of("main.worker")
    assert sorted(call["ret"] for call in workers) == list(range(1, 41))
    assert len({call["task"] for call in workers}) == 40
    assert all(call["task"] < 1000 for call in workers)
    assert all(call["dur"] >= call["ret"] * 1_000_000 for call in workers)
    assert all(call["ret"] == 51 - call.depth for call in trace.calls_of("main.descend"))


def test_entries_alone_are_not_doubled_by_stack_growth(utrace, programs):
    run = utrace(JSON, "--only=enter", "main.descend", "--", programs.build("goroutines.go"))
    assert run.trace.counts() == run.tally("main.descend")


def test_a_panic_or_goexit_ends_a_call_even_if_nothing_around_it_is_traced(utrace, programs):
    run = utrace(JSON, "main.fail", "main.quit", "--", programs.build("goroutines.go"))
    assert run.trace.ends("main.fail") == {"unwound": run.tally()["main.fail"]}
    assert run.trace.ends("main.quit") == {"unwound": 1}


@pytest.mark.uprobes
def test_go_never_gets_a_uretprobe(utrace, programs):
    program = programs.build("goroutines.go")
    run = utrace("--returns=uretprobe", "--dry-run", "main.*", "--", program)
    assert {line[0] for line in run.stdout.splitlines()} == {"p"}


@pytest.mark.parametrize("flags", [[], ["-gcflags=-N -l"]], ids=["optimised", "unoptimised"])
def test_a_small_parameter_without_a_name_is_not_shown_as_its_neighbour(utrace, programs, flags):
    program = programs.build("blanks.go", flags=flags)
    *moved, in_register = utrace(JSON, "main.*", "-N", "main.main", "--", program).trace.calls
    assert len(moved) == 3 and in_register["args"]["last"] == 1
    for call in moved:
        if "last" in call["args"]:
            assert call["args"]["last"] in (1, [1, 1]), call.func
        else:
            assert "without a name" in call["unavailable"]["last"]
