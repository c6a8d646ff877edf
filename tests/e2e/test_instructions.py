# SPDX-License-Identifier: GPL-2.0-or-later
"""Single instructions, and the choice of the cheapest one for an entry or an exit."""

import re
import subprocess
from collections import Counter

import pytest

from harness.builds import PROTECTED
from harness.runs import JSON, RING


def disassembly(program, function):
    """The address and text of each instruction, by objdump."""
    text = subprocess.run(["objdump", f"--disassemble={function}", "--no-show-raw-insn", program],
                          capture_output=True, text=True, check=True).stdout
    return [(int(address, 16), instruction.split())
            for address, instruction in re.findall(r"^ +([0-9a-f]+):\t(.*)$", text, re.M)]


@pytest.fixture
def plain_tree(programs):
    return programs.build("tree.c", flags=["-O0", "-no-pie", PROTECTED])


def points(run):
    return Counter((point["kind"], point["func"], point["depth"])
                   for point in run.trace.of_type("point"))


def test_an_instruction_is_named_by_offset_address_or_file_offset(utrace, plain_tree):
    [leaf] = utrace("-l", "leaf", "-x", plain_tree).listing
    a, b, c = (address - leaf.address for address, _ in disassembly(plain_tree, "leaf")[:3])
    run = utrace(JSON, "leaf", f"leaf+{a}", f"{leaf.address + b:#x}",
                 f"+{leaf.file_offset + c:#x}@{plain_tree}", "--", plain_tree)
    calls = run.trace.calls_of("leaf")
    assert points(run) == {("instruction", f"leaf+0x{offset:x}", 1): run.tally()["leaf"]
                           for offset in (a, b, c)}
    assert {point["parent"] for point in run.trace.of_type("point")} == {c["id"] for c in calls}


def test_stripped_code_gets_its_bounds_from_the_unwind_table(utrace, plain_tree):
    (start, _), _, (third, _) = disassembly(plain_tree, "leaf")[:3]
    subprocess.run(["strip", plain_tree], check=True)
    run = utrace(JSON, f"{start:#x}()", f"{third:#x}", "--", plain_tree)
    assert run.trace.ends(f"{start:#x}") == {"return": run.tally()["leaf"]}
    assert points(run) == {("instruction", f"{third:#x}", 1): run.tally()["leaf"]}
    assert "boundary" in utrace.refused(f"{third + 1:#x}", "--", plain_tree)


@pytest.mark.parametrize("pattern, cause", [
    ("leaf+1", "not on an instruction boundary"), ("leaf+0x9999", "leaf+0x9999"),
    ("0x1", "0x1"), ("0xfoo", "not a number")])
def test_a_place_that_is_no_instruction_is_refused(utrace, plain_tree, pattern, cause):
    assert cause in utrace.refused(pattern, "--", plain_tree)


@pytest.mark.uprobes
@pytest.mark.x86_64
def test_probes_slide_to_emulated_instructions(utrace, plain_tree):
    [descend] = utrace("-l", "descend", "-x", plain_tree).listing
    code = {address - descend.address + descend.file_offset: words[0]
            for address, words in disassembly(plain_tree, "descend")}
    definitions = utrace("--dry-run", "descend", "-x", plain_tree).stdout
    assert code[descend.file_offset] == "endbr64"
    assert code[int(re.search(r":(0x\w+) ", definitions)[1], 16)] == "push"


@pytest.mark.uprobes
def test_verbose_counts_the_single_stepped_probes(utrace, programs):
    run = utrace(JSON, "-v", "--returns=sites", "slides", "--", programs.build("slides.c"))
    assert run.findall(r"(\d+) probes, (\d+) of them single-stepped") == [("2", "0")]
    assert [call["ret"] for call in run.trace.calls] == [42] * run.tally()["slides"]


def skips_by_reason(run):
    return {reason: int(count) for count, reason in run.findall(r"^utrace: (\d+) skipped: (.+)$")}


@pytest.mark.uprobes
@pytest.mark.x86_64
def test_verbose_counts_the_skipped_functions_by_reason(utrace, programs):
    run = utrace("-v", "begins_*", "--", programs.build("awkward.c"))
    assert run.skipped and skips_by_reason(run) == Counter(run.skipped.values())


@pytest.mark.uprobes
def test_it_does_so_too_if_nothing_is_left(utrace, programs):
    program = programs.build("tree.c", flags=["-static", "-Wl,-N,--defsym=__ehdr_start=0"])
    run = utrace("-v", "branch_*", "leaf", "--", program, status=125)
    [(reason, count)] = skips_by_reason(run).items()
    assert "writable" in reason and count == 3


@pytest.mark.jump
@pytest.mark.x86_64
def test_functions_that_are_shorter_than_a_jump_are_skipped_and_counted(utrace, programs):
    run = utrace(JSON, "-v", "many_*", "--", programs.build("many.c", flags=["-DPACKED"]))
    assert run.skipped and skips_by_reason(run) == Counter(run.skipped.values())
    assert all(reason.startswith("no room for a jump") for reason in run.skipped.values())
    assert run.trace.counts() + Counter(list(run.skipped)) == run.tally()


def test_a_probe_does_not_slide_onto_code_that_others_jump_to(utrace, programs):
    run = utrace(JSON, "shared_*", "--", programs.build("slides.c"))
    assert run.trace.counts() == run.tally("shared_owner", "shared_guest")
    assert {(call.end, call.depth) for call in run.trace.calls} == {("return", 0)}


@pytest.mark.uprobes
def test_a_slowed_target_is_reported_once_with_the_cure(utrace, puppet):
    run = utrace("-q", "-o", "/dev/null", "tick", "tock", "--", puppet, "tock 10", "tick 400000")
    [warning] = [message for message in run.messages if "slowing" in message]
    assert warning.endswith(" -N 'tick'")
    assert ("; -j " in warning) == (not RING)


@pytest.mark.parametrize("returns", ["auto", "sites"])
def test_an_entry_that_faults_and_runs_again_is_one_call(utrace, programs, returns):
    run = utrace(JSON, f"--returns={returns}", "load", "--", programs.build("corners.c"))
    assert run.trace.ends("load") == {"return": 1}


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), ("gcc", ["-fno-PIE", "-no-pie"]),
    pytest.param("clang", ["-fbasic-block-sections=all"], marks=pytest.mark.x86_64)], ids=str)
def test_a_case_that_lies_outside_its_stripped_function_still_ends_it(utrace, programs, compiler,
                                                                      flags):
    program = programs.build("corners.c", compiler=compiler, flags=flags)
    [pick] = utrace("-l", "pick", "-x", program).listing
    if compiler == "gcc":
        subprocess.run(["strip", program], check=True)
    run = utrace(JSON, f"{pick.address:#x}()", "--", program)
    assert [(call.end, str(call.record.get("ret"))) for call in run.trace.calls] == [
        ("return", result) for result in run.findall(r"^picked (\d+)")]


def test_code_that_the_loader_rewrites_is_not_probed(utrace, programs):
    library = programs.build(
        "corners.c", flags=["-fno-pic", "-mcmodel=large", "-shared", "-Wl,-z,notext"])
    run = utrace("--dry-run", "pick", "-x", library, status=125)
    assert "text relocations" in run.skipped[str(library)]


@pytest.mark.uprobes
@pytest.mark.x86_64
@pytest.mark.parametrize("ring", ["ftrace", "perf"])
def test_a_probe_that_the_kernel_refuses_costs_only_its_function(utrace, programs, ring):
    run = utrace(JSON, f"--ring={ring}", "step_*", "--", programs.build("refused.c"))
    assert run.skipped == {"step_refused": "the kernel refuses one of its instructions"}
    assert run.trace.counts() == run.tally()
    assert [call["ret"] for call in run.trace.calls] == [1, 4, 6, 7]


@pytest.mark.uprobes
@pytest.mark.x86_64
def test_an_exit_slides_to_the_stack_protectors_test_in_spite_of_a_switch(utrace, programs):
    program = programs.build("split.cpp", flags=["-fstack-protector-all"])
    code = {address: words[0] for address, words in disassembly(program, "frameless")}
    [listed] = utrace("-l", "frameless", "-x", program).listing
    probes = utrace("--dry-run", "frameless", "-x", program).findall(r":(0x\w+) ")
    probed = {code.get(int(offset, 16) - listed.file_offset + listed.address) for offset in probes}
    assert "jne" in probed and "ret" not in probed
    run = utrace(JSON, "frameless", "--", program)
    assert [str(call["ret"]) for call in run.trace.calls] == run.findall(r"^= frameless (.*)$")
