# SPDX-License-Identifier: GPL-2.0-or-later
"""Choosing functions, and looking at the choice without tracing."""

import re

import pytest

from harness import elf
from harness.runs import ENGINE, JSON, RING


@pytest.mark.parametrize("patterns, names", [
    (["leaf"], ["leaf"]),
    (["leaf", "main"], ["leaf", "main"]),
    (["branch_*"], ["branch_left", "branch_right"]),
    (["le?f"], ["leaf"]),
    (["branch_[r]ight"], ["branch_right"]),
    (["/^(leaf|branch_l.+)$/"], ["leaf", "branch_left"]),
    (["/ranch/"], ["branch_left", "branch_right"]),
    (["branch_*", "-N", "*left"], ["branch_right"]),
    (["-N", "/right/", "branch_*", "leaf", "-N", "leaf"], ["branch_left"]),
], ids=lambda words: " ".join(words))
def test_patterns_select_exactly_these_functions(utrace, tree, patterns, names):
    run = utrace(*patterns, JSON, "--", tree)
    assert run.trace.counts() == run.tally(*names)


def test_no_pattern_means_every_function_of_the_executable(utrace, tree):
    run = utrace(JSON, "--", tree)
    counts = run.trace.counts()
    assert {name: counts[name] for name in run.tally()} == run.tally()
    assert set(counts) <= set(elf.functions(tree))


def test_exclusions_alone_are_taken_from_every_function(utrace, tree):
    run = utrace(JSON, "-N", "descend", "--", tree)
    assert run.trace.counts()["leaf"] == run.tally()["leaf"]
    assert "descend" not in run.trace.counts()


@pytest.mark.parametrize("flags", [["-pie"], ["-no-pie"], ["-fuse-ld=lld"]], ids=" ".join)
def test_a_listing_gives_name_address_offset_and_file_and_runs_nothing(utrace, programs, flags):
    tree = programs.build("tree.c", flags=flags)
    run = utrace("-l", "branch_*", "--", tree)
    functions = elf.functions(tree)
    assert sorted(run.listing) == [
        (name, *functions[name], str(tree)) for name in ("branch_left", "branch_right")]
    assert not run.findall("^tally")


def test_a_running_process_can_be_listed(utrace, spawn, puppet):
    run = utrace("-l", "-p", spawn.ready(puppet).pid, "t?ck")
    assert sorted(row.name for row in run.listing) == ["tick", "tock"]


@pytest.mark.uprobes
def test_a_dry_run_prints_probe_definitions_and_runs_nothing(utrace, tree):
    run = utrace("--dry-run", "leaf", "--", tree)
    definitions = [re.match(r"[pr]:\w+/\w+ \S+:(0x[0-9a-f]+)", line)
                   for line in run.stdout.splitlines()]
    assert definitions and all(definitions)

    starts = sorted(offset for _, offset in elf.functions(tree).values())
    _, start = elf.functions(tree)["leaf"]
    end = starts[starts.index(start) + 1]
    assert all(start <= int(definition[1], 16) < end for definition in definitions)
    assert not run.findall("^tally|tracing")


def test_max_functions_admits_exactly_that_many(utrace, tree):
    run = utrace(JSON, "--max-functions", 2, "branch_*", "--", tree)
    assert run.trace.counts() == run.tally("branch_left", "branch_right")
    assert "--max-functions" in utrace.refused("--max-functions", 1, "branch_*", "--", tree)


def test_five_thousand_functions_are_traced_at_once(utrace, programs):
    run = utrace(JSON, "many_*", "--", programs.build("many.c"))
    assert len(run.tally()) == 5000
    assert run.trace.counts() == run.tally()
    assert bool(run.findall("the kernel may take .*; -j has no such wait")) == (
        ENGINE == "uprobe" and not RING)
