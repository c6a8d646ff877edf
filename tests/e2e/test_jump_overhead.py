# SPDX-License-Identifier: GPL-2.0-or-later
"""--max-overhead takes the patches of the hottest functions out, and the others go on."""

import signal
from pathlib import Path
from subprocess import PIPE

import pytest

from harness.giving_up import given_up, wait_for_more_calls, wait_until_given_up
from harness.patches import mappings, read_memory, summary_counts, wait_until_restored
from harness.runs import JSON
from harness.waiting import wait_until

pytestmark = pytest.mark.jump

# A hot thread makes up to 300,000 calls a second, and the ring holds those of many seconds.
LIMIT = "--max-overhead", "0.4", "-b", "256M"
TINY_LIMIT = "--max-overhead", "0.0001"


@pytest.fixture
def program(programs):
    return programs.build("hot_and_cold.c", flags=["-DHOT_CALLS=3000"])


@pytest.fixture(params=["attached", "started"])
def begin(request, utrace, spawn, program):
    """Traces the program. Gives the run, and what to tell and to ask for the program's pid."""
    def attach(*args):
        target = spawn.ready(program)
        return utrace.attach(target, *args), target

    def start(*args):
        run = utrace.start(*args, "--", program).armed()
        return run, run

    return attach if request.param == "attached" else start


def patch_probe(utrace, program):
    """Gives a function that says which of some functions have their entry patched in a process."""
    offsets = {row.name: row.file_offset for row in utrace("-l", "*", "-x", program).listing}
    code = program.read_bytes()

    def patched(pid, *names):
        base = next(each.start for each in mappings(pid) if each.path == str(program))
        return [name for name, at in ((name, offsets[name]) for name in names)
                if read_memory(pid, base + at, base + at + 8) != code[at:at + 8]]

    return patched


def children(pid):
    return [int(word) for path in Path(f"/proc/{pid}/task").glob("*/children")
            for word in path.read_text().split()]


def partial_rows(trace):
    return sorted(row["func"] for row in trace.of_type("summary") if row.get("partial"))


def test_the_hot_function_leaves_every_process_and_the_cold_one_stays(utrace, program, begin):
    patched = patch_probe(utrace, program)
    run, target = begin("hot", "cold", "-c", *LIMIT, JSON)
    pid = target.ready()
    assert patched(pid, "hot", "cold") == ["hot", "cold"]
    target.tell("fork cold", "cold", "fork hot", "hot")
    wait_until_given_up(run)
    target.tell("fork cold", "hot")
    family = [pid, *children(pid)]
    assert len(family) == 4
    wait_until(lambda: all(patched(each, "hot", "cold") == ["cold"] for each in family),
               "only cold to be patched")
    target.finish()

    counts = summary_counts(run.wait().trace)
    assert given_up(run) == partial_rows(run.trace) == ["hot"]
    assert counts["cold"] == target.tally()["cold"]
    assert counts["hot"] < target.tally()["hot"]


def test_the_child_of_a_fork_that_is_under_way_loses_the_patches_too(utrace, spawn, program):
    patched = patch_probe(utrace, program)
    target = spawn.ready(program)
    run = utrace.attach(target, "hot", "cold", "-c", *TINY_LIMIT)
    target.tell("brood")
    target.expect("all are born")
    wait_until_given_up(run)
    family = [target.pid, *children(target.pid)]
    assert len(family) == 41
    wait_until(lambda: all(patched(each, "hot", "cold") == ["cold"] for each in family),
               "only cold to be patched")
    target.finish()
    assert given_up(run.wait()) == ["hot"]


def test_a_program_that_runs_later_never_gets_the_patches(utrace, program):
    patched = patch_probe(utrace, program)
    run = utrace.start("hot", "cold", "-c", *LIMIT, JSON, "--", program).armed()
    run.tell("hot", "hot")
    wait_until_given_up(run)
    run.send("exec\n")
    pid = int(run.expect(r"^ready (\d+)$", 2))
    assert patched(pid, "hot", "cold") == ["cold"]
    run.tell("cold", "hot")
    assert summary_counts(run.finish().trace)["cold"] == run.tally()["cold"]


def test_the_functions_that_are_kept_among_many_have_all_their_calls(begin):
    run, target = begin("warm_*", "cold", "-c", *LIMIT, JSON)
    target.tell("cold", "warm", "warm", "warm")
    wait_until_given_up(run, 30)
    target.finish()

    counts, names = summary_counts(run.wait().trace), given_up(run)
    kept = {name: count for name, count in target.tally().items() if name not in names}
    assert partial_rows(run.trace) == sorted(names)
    assert "cold" in kept
    assert kept == {name: counts[name] for name in kept}


def test_a_function_that_jumps_to_a_hot_one_keeps_its_calls(begin):
    run, target = begin("jumper", "-c", *LIMIT, JSON)
    target.tell("jumper", "hot", "hot", "hot")
    run.expect(r"calls of jumper that return through that code may now end <tail>")
    target.finish()
    assert summary_counts(run.wait().trace) == target.tally("jumper")
    assert not given_up(run)


def test_hits_that_a_condition_rejects_cost_too(begin):
    run, target = begin("hot", "--if", "serial < 0", *LIMIT, JSON)
    target.tell("hot", "hot", "hot", "hot")
    wait_until_given_up(run)
    target.finish()
    assert not run.wait().trace.calls


def test_hits_that_a_full_ring_drops_cost_too(utrace, spawn, program):
    patched = patch_probe(utrace, program)
    target = spawn.ready(program)
    run = utrace.attach(target, "hot", "warm_00", *LIMIT[:2], "-b", "16K", stdout=PIPE)
    target.tell("hot", "hot", "hot", "hot")
    wait_until_given_up(run)
    # By now the pipe is full, and so is the ring.
    target.tell("first", "first", "first", "first")
    wait_until(lambda: not patched(target.pid, "hot", "warm_00"), "both to go")
    target.finish()
    spawn.reader(run, "cat")
    assert given_up(run.wait()) == ["hot", "warm_00"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_rest_of_the_patches_come_out_at_the_end(utrace, spawn, program, number):
    target = spawn.ready(program)
    run = utrace.attach(target, "hot", "cold", "-c", *LIMIT)
    target.tell("cold", "hot", "hot")
    wait_until_given_up(run)
    run.signal(number)
    run.wait(None)
    wait_until_restored(target.pid)
    target.finish()


def test_nothing_is_given_up_under_the_limit(begin):
    run, target = begin("hot", "cold", *LIMIT, JSON)
    target.tell("cold")
    wait_for_more_calls(run, "cold")
    target.finish()
    assert run.wait().trace.counts() == target.tally()
    assert not given_up(run)


@pytest.mark.x86_64
def test_signal_handlers_return_to_a_pad_and_a_stub_that_were_given_up(utrace, spawn, programs):
    program = programs.build("standing.c")
    patched = patch_probe(utrace, program)
    target = spawn.ready(program)
    run = utrace.attach(target, "hopper", "-c", *TINY_LIMIT)
    target.tell("hopper")
    wait_until(lambda: target.tell("calls") or not patched(target.pid, "hopper"), "hopper to go")
    target.tell("release")
    target.finish()
    assert given_up(run.wait()) == ["hopper"]


def test_the_semaphore_of_a_static_probe_is_lowered_once(utrace, programs):
    run = utrace.start("usdt:house:bell", "-c", *TINY_LIMIT, "--", programs.build("household.c"))

    def ring_bells():
        count = len(run.findall(r" semaphore \d+$"))
        run.send("." * 50)
        run.expect(r" semaphore \d+$", count + 100)
        return run.findall(r" semaphore (\d+)$")[count:]

    run.armed()
    wait_until(lambda: set(ring_bells()) == {"0"}, "both processes to lower it")
    assert run.findall(r" semaphore (\d+)$")[0] == "1"
    assert given_up(run.finish()) == ["usdt:house:bell"]
