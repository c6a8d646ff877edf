# SPDX-License-Identifier: GPL-2.0-or-later
"""Which instructions a jump may replace. The fixtures check their own results."""

from collections import Counter

import pytest

from harness import elf
from harness.builds import CXX, IS_ARM64, PROTECTED, UNPROTECTED, every_build
from harness.patches import check_counted_or_skipped, read_memory
from harness.runs import JSON

pytestmark = pytest.mark.jump

INNER_SYMBOL = "-Wl,--export-dynamic-symbol=inner_symbol"


@every_build
def test_every_return_address_is_the_original_one(utrace, spawn, programs, compiler, flags):
    program = programs.build("return_addresses.c", compiler=compiler, flags=[*flags, "-no-pie"])
    untraced = spawn(program).finish()
    run = utrace(JSON, "-v", "-o", program.with_name("trace"), "*", "--", program)
    assert run.stdout == untraced.stdout
    check_counted_or_skipped(run, run.tally())
    assert not {"witness", "descend", "compare", "calls_first", "calls_second"} & set(run.skipped)

    run = utrace(JSON, "-o", program.with_name("trace"), "--libcalls", "--", program)
    assert run.stdout == untraced.stdout and run.trace.ends("backtrace") == {"return": 1}


@pytest.mark.x86_64
@pytest.mark.parametrize("placement", ["-pie", "-no-pie"])
def test_nothing_enters_a_window_but_at_its_first_byte(utrace, programs, placement):
    program = programs.build("intruders.c", flags=[placement, INNER_SYMBOL])
    run = utrace(JSON, "-v", "*", "--", program)
    check_counted_or_skipped(run, run.tally())
    assert not {"plain", "own_loop", "branch_to_return", "branch_past_return", "relative_table",
                "host", "far_host"} & set(run.skipped)


@pytest.mark.x86_64
def test_a_function_that_is_not_traced_may_lead_into_a_window(utrace, spawn, programs):
    program = programs.build("intruders.c", flags=[INNER_SYMBOL])
    tally = spawn(program).finish().tally()
    for name, count in tally.items():
        run = utrace(JSON, "-v", name, "main", "--", program)
        check_counted_or_skipped(run, {name: count, "main": 1})


def test_the_mark_of_an_indirect_branch_target_stays_in_place(utrace, programs):
    program = programs.build("puppet.c", flags=[PROTECTED, "-no-pie"])
    address, offset = elf.functions(program)["tick"]
    original = program.read_bytes()[offset:][:32]
    assert original.startswith(b"\x5f\x24\x03\xd5" if IS_ARM64 else b"\xf3\x0f\x1e\xfa")

    run = utrace.start(JSON, "tick", "--", program)
    patched = read_memory(run.ready(), address, address + 32)
    assert patched[:4] == original[:4] and patched != original
    run.tell("tick 3")
    assert run.finish().trace.ends("tick") == {"return": 3}


@pytest.mark.x86_64
def test_a_restartable_sequence_is_left_alone(utrace, programs):
    run = utrace(JSON, "-v", "exercise", "spin", "commit", "--", programs.build("restartable.c"))
    check_counted_or_skipped(run, run.tally())
    assert "exercise" not in run.skipped


@pytest.mark.x86_64
def test_an_instruction_in_a_restartable_sequence_is_skipped_and_named(utrace, programs):
    run = utrace(JSON, "exercise", "commit+6", "--", programs.build("restartable.c"))
    assert ["restartable" in reason for reason in run.skipped.values()] == [True]
    assert not run.trace.of_type("point")


def test_a_program_that_makes_its_code_writable_gets_it_back_with_a_warning(utrace, programs):
    run = utrace(JSON, "-q", "constant", "--", programs.build("rewriter.c"))
    assert run.parse(run.stdout).calls_of("constant")[0]["ret"] == 1
    assert len(run.messages) == 1 and "writable" in run.messages[0]


def test_code_in_a_writable_segment_is_skipped_and_named(utrace, programs):
    program = programs.build("rewriter.c", flags=["-DWRITABLE", "-Wl,--no-warn-rwx-segments"])
    run = utrace(JSON, "constant", "writable_constant", "--", program)
    assert run.trace.counts() == {"constant": 1}
    assert list(run.skipped) == ["writable_constant"]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_fault_still_becomes_an_exception(utrace, programs, level):
    program = programs.build("faults.cpp", flags=[level, "-fnon-call-exceptions"])
    run = utrace(JSON, "-v", "*", "--", program)
    check_counted_or_skipped(run, run.tally())
    assert run.trace.ends("main") == {"return": 1}


@pytest.mark.parametrize("level", ["-O1", "-O2", "-Os"])
@pytest.mark.parametrize("compiler", CXX.values())
def test_landing_pads_are_still_reached(utrace, programs, compiler, level):
    program = programs.build("throws.cpp", compiler=compiler, flags=[level])
    run = utrace(JSON, "*", "--", program, status=2)
    expected = run.tally("calc::Guard::~Guard", "calc::divide", "calc::evaluate", "calc::attempt")
    assert {name: run.trace.counts()[name] for name in expected} == expected


@pytest.mark.parametrize("flags", [[], ["-gcflags=-N -l"]], ids=["optimised", "unoptimised"])
def test_go_recovers_from_a_fault_and_knows_where_it_was(utrace, spawn, programs, flags):
    program = programs.build("faults.go", flags=flags)
    untraced = spawn(program).finish()
    run = utrace(JSON, "-v", "-o", program.with_name("trace"), "main.*", "--", program)
    assert run.stdout == untraced.stdout and "main.loadFirst:" in run.stdout
    check_counted_or_skipped(run, run.tally())
    assert run.trace.ends("main.attempt") == {"return": 12}


def test_a_dry_run_shows_each_window_and_starts_nothing(utrace, programs):
    program = programs.build("puppet.c", flags=["-O0", "-no-pie", UNPROTECTED])
    run = utrace("--dry-run", "tick", "--", program, "tick 1")
    assert run.findall(rf"^window {elf.functions(program)['tick'][0]:#x}, \d+ bytes: a jump$")
    assert len(run.findall("hit; ")) == 2
    assert not run.findall("tally")


@pytest.mark.x86_64
def test_verbose_counts_the_skipped_functions_by_reason(utrace, programs):
    run = utrace(JSON, "-v", "*", "--", programs.build("intruders.c", flags=[INNER_SYMBOL]))
    counts = {reason: int(count) for count, reason in run.findall(r"^utrace: (\d+) skipped: (.+)$")}
    assert "only_return" in run.skipped and counts == Counter(run.skipped.values())


@pytest.mark.parametrize("flags, skipped", [
    (["-DRUNTIME", "-DGROWS_STACKS"], {"camlMain__step", "caml_start_program"}),
    ([], {"camlMain__step"}), (["-DRUNTIME"], set())], ids=["5", "plugin", "4"])
def test_code_for_the_small_stacks_of_ocaml_5_is_skipped(utrace, programs, flags, skipped):
    program = programs.build("ocaml_names.c", flags=flags)
    run = utrace(JSON, "-v", "main", "caml*", "-N", "*_stack", "--", program)
    check_counted_or_skipped(run, run.tally())
    assert {name for name, reason in run.skipped.items() if "OCaml" in reason} == skipped
    assert run.trace.ends("main") == {"return": 1}
