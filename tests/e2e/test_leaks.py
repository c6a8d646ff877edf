# SPDX-License-Identifier: GPL-2.0-or-later
"""--leaks, against what the programs say that they leak, and against valgrind."""

import json
import re
import signal
import subprocess
import xml.etree.ElementTree as ElementTree
from collections import defaultdict

import pytest

from harness.libraries import AUTO, private_libraries
from harness.runs import JSON

CXX_FLAGS = ["-std=c++17"]
OWN = re.compile(r"by_\w+|not_resized|aligned|of_no_size|pages|before|after|after_failing|forks|"
                 r"swap_blocks|churn|small_block|deleted|in_place")


def totals(rows):
    """From (stack of names, bytes, blocks) to the sums for each function of the fixture's."""
    sums = defaultdict(lambda: [0, 0])
    for names, size, count in rows:
        own = next((name for name in names if OWN.fullmatch(name or "")), None)
        if own:
            sums[own][0] += size
            sums[own][1] += count
    return dict(sums)


def said(text):
    leaks = totals(([name], int(size), 1)
                   for name, size in re.findall(r"^leak (\w+) (\d+)$", text, re.M))
    assert leaks
    return leaks


def leak_records(run):
    records = [json.loads(line) for line in run.stdout.splitlines()]
    assert (records[0]["type"], records[-1]["type"]) == ("start", "end")
    return [record for record in records if record["type"] == "leak"]


def found(run):
    leaks = leak_records(run)
    assert "may be wrong" not in run.stderr and not any("doubtful" in leak for leak in leaks)
    assert [leak["bytes"] for leak in leaks] == sorted((leak["bytes"] for leak in leaks),
                                                       reverse=True)
    return totals(([frame["func"] for frame in leak["stack"]], leak["bytes"], leak["count"])
                  for leak in leaks)


def by_valgrind(program, *args):
    report = program.parent / "valgrind.xml"
    subprocess.run(["valgrind", "--leak-check=full", "--show-leak-kinds=all", "--xml=yes",
                    "--num-callers=40", "--read-inline-info=no", "--undef-value-errors=no",
                    f"--xml-file={report}", program, *args], check=True, capture_output=True)
    rows = []
    for error in ElementTree.parse(report).iter("error"):
        if error.findtext("kind").startswith("Leak_"):
            text = error.findtext("xwhat/text").replace(",", "")
            direct = re.match(r"\d+ \((\d+) direct", text) or re.match(r"(\d+)", text)
            rows.append(([name.text for name in error.iter("fn")], int(direct[1]),
                         int(error.findtext("xwhat/leakedblocks"))))
    return totals(rows)


@pytest.fixture
def leaky(programs):
    return programs.build("leaky.c")


@pytest.fixture
def env(programs, leaky):
    return private_libraries(programs, leaky, "libc.so")


def leaks_of(utrace, *command, env=None):
    return utrace(AUTO, "--leaks", JSON, "--", *command, env=env)


def test_the_malloc_family_counts_each_block_once(utrace, leaky, env):
    run = leaks_of(utrace, leaky, "all", "pages", env=env)
    assert found(run) == said(run.stderr)
    assert sum(leak["count"] for leak in leak_records(run)) == len(run.findall(r"^leak "))


@pytest.mark.x86_64
def test_valgrind_agrees_in_c(utrace, leaky, env):
    assert found(leaks_of(utrace, leaky, "all", env=env)) == by_valgrind(leaky, "all")


def test_only_what_was_allocated_while_attached_is_listed(utrace, spawn, leaky, env):
    target = spawn(leaky, "before", "wait", "all", "after", "wait", env=env)
    target.ready()
    run = utrace.attach(target, AUTO, "--leaks", "--for", "30m", JSON)
    target.send("x")
    target.expect(r"^ready", 2)
    run.signal(signal.SIGINT)
    assert found(run.wait(None)) == said(target.stdout)
    target.finish()


def test_a_thread_may_free_the_blocks_of_another(utrace, leaky, env):
    run = leaks_of(utrace, leaky, "threads", env=env)
    assert found(run) == said(run.stderr)


def test_a_child_has_a_heap_of_its_own(utrace, leaky, env):
    run = leaks_of(utrace, leaky, "forks", env=env)
    assert found(run) == said(run.stderr)


def test_an_exec_frees_everything(utrace, leaky, env):
    run = leaks_of(utrace, leaky, "before", "exec", "all", env=env)
    assert found(run) == said(run.stderr)


def test_an_exec_of_another_program_is_mentioned(utrace, programs, leaky, env):
    nice = programs.copy("/usr/bin/nice")
    run = utrace.start(AUTO, "--leaks", "--", nice, leaky, "wait", env=env)
    run.expect(r"now runs another program, which is not searched \(try --wait\)")
    run.finish()


def test_a_static_program_has_its_allocator_watched(utrace, programs):
    run = leaks_of(utrace, programs.build("leaky.c", flags=["-static"]), "all")
    assert found(run) == said(run.stderr)


@pytest.mark.x86_64
def test_musl_has_its_allocator_watched(utrace, programs):
    """It has no unwind tables, so some stacks end inside it."""
    run = leaks_of(utrace, programs.build("leaky.c", compiler="musl-gcc", flags=["-static"]), "all")
    assert "may be wrong" not in run.stderr
    assert [sum(leak[field] for leak in leak_records(run)) for field in ("bytes", "count")] == [
        sum(column) for column in zip(*said(run.stderr).values())]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_an_allocator_on_top_of_another_counts_once(utrace, programs, level):
    program = programs.build("leaky.c", "own_heap.c", flags=[level, "-fno-builtin"])
    run = leaks_of(utrace, program, "all", env=private_libraries(programs, program, "libc.so"))
    assert found(run) == said(run.stderr)


def test_an_allocator_may_reach_memset_by_several_tail_calls(utrace, programs):
    program = programs.build("split_calloc.c", flags=["-O2", "-fno-builtin"])
    run = leaks_of(utrace, program, env=private_libraries(programs, program, "libc.so"))
    assert found(run) == said(run.stderr)


def test_a_preloaded_allocator_is_found_behind_env(utrace, programs, leaky, env):
    library = programs.build("own_heap.c", flags=["-shared", "-fPIC", "-fno-builtin"],
                             name="libheap.so")
    run = leaks_of(utrace, programs.copy("/usr/bin/env"), f"LD_PRELOAD={library}", leaky, "all",
                   env=env)
    assert found(run) == said(run.stderr)


@pytest.mark.parametrize("flags", [["-O0"], ["-O2"], ["-O2", "-static"]], ids=" ".join)
def test_new_and_delete_count_each_block_once(utrace, programs, flags):
    program = programs.build("leaky.cpp", flags=CXX_FLAGS + flags)
    names = [] if "-static" in flags else ["libc.so", "libstdc++.so"]
    run = leaks_of(utrace, program, "fail", env=private_libraries(programs, program, *names))
    assert found(run) == said(run.stderr)


@pytest.mark.x86_64
def test_valgrind_agrees_in_cxx(utrace, programs):
    program = programs.build("leaky.cpp", flags=CXX_FLAGS + ["-O2"])
    env = private_libraries(programs, program, "libc.so", "libstdc++.so")
    assert found(leaks_of(utrace, program, env=env)) == by_valgrind(program)


def test_text_has_the_largest_first_and_the_total_last(utrace, leaky, env):
    run = utrace(AUTO, "--leaks", "--", leaky, "all", env=env)
    sizes = [int(size) for size in re.findall(r"^leak \w+ (\d+)$", run.stderr, re.M)]
    assert re.match(r"300000 bytes in 1 block\n    \w*realloc .*\n    by_realloc at \S*leaky.c:",
                    run.stdout)
    assert run.stdout.endswith(f"\n\n{sum(sizes)} bytes in {len(sizes)} blocks not freed\n")


@pytest.mark.uprobes
def test_after_lost_events_it_says_that_it_may_be_wrong(utrace, spawn, leaky, env):
    target = spawn(leaky, "wait", "after", "churn", "wait", env=env)
    target.ready()
    run = utrace.attach(target, AUTO, "--leaks", "-b", "512k", JSON)
    run.freeze()
    target.send("x")
    target.expect(r"^ready", 2)
    run.signal(signal.SIGCONT)
    target.finish()
    leaks = leak_records(run.wait())
    assert leaks and all(leak["doubtful"] for leak in leaks)
    assert "the leaks may be wrong: events were lost" in run.stderr


def test_a_program_with_no_allocator_in_sight_is_refused(utrace, programs):
    program = programs.build("leaky.c", flags=["-static", "-s"])
    assert re.match(r"--leaks finds no malloc or operator new in \S+, which is stripped",
                    utrace.refused(AUTO, "--leaks", "--", program))


@pytest.mark.parametrize("words, named", [
    (["main"], "a pattern"), (["-c"], "a summary"), (["--if", "size > 1"], "--if"),
    (["-n", "5"], "-n"), (["--span", "a..b"], "--span"), (["--format=chrome"], "text or JSON")])
def test_what_would_make_it_wrong_is_refused(utrace, leaky, words, named):
    message = utrace.refused("--leaks", *words, "--", leaky)
    assert message.startswith("--leaks ") and named in message


def test_a_saved_trace_is_refused(utrace):
    assert utrace.refused("--leaks", "-i", "-").startswith("--leaks needs a live target")


def test_sigusr1_lists_the_leaks_so_far(utrace, spawn, leaky, env):
    target = spawn(leaky, "wait", "before", "wait", "after", env=env)
    target.ready()
    run = utrace.attach(target, AUTO, "--leaks")
    target.send("x")
    target.expect(r"^ready", 2)
    run.signal(signal.SIGUSR1)
    run.expect(r"not freed so far$")
    target.finish()
    assert run.wait().findall(r"^(.*) not freed(.*)$") == [
        (f"{1001 + 1002} bytes in 2 blocks", " so far"), ("2002 bytes in 1 block", "")]
