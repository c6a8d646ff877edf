# SPDX-License-Identifier: GPL-2.0-or-later
"""-n and --for stop the tracing, and never the target. The fixed limits are where the manual says.
"""

import json
import struct

import pytest

from harness import elf
from harness.libraries import AUTO
from harness.runs import FAILED, JSON


@pytest.mark.parametrize("options", [[], [JSON], [JSON, "--only=enter"], [JSON, "--only=exit"]],
                         ids=" ".join)
def test_n_reports_exactly_that_many_calls(utrace, tree, options):
    run = utrace(*options, "-n", 10, "--", tree)
    assert len(run.trace.calls) == 10 < sum(run.tally().values())
    assert run.totals == (10, 0)


@pytest.mark.parametrize("limit", [["-n", "2"], ["--for", "100ms"]], ids=" ".join)
def test_after_a_limit_the_probes_go_and_the_program_is_waited_for(utrace, puppet, limit):
    run = utrace.start(JSON, *limit, "t?ck", "--", puppet).armed()
    run.tell("tick 2")
    run.disarmed().tell("tock 1")
    run.send("exit 7\n")
    assert "tock" not in run.wait(7).trace.counts()


@pytest.mark.attaches
def test_n_ends_an_attach_without_waiting_for_another_call(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    run = utrace.attach(target, JSON, "-n", 3, "tick")
    target.tell("tick 3")
    assert run.wait(0).trace.counts() == target.finish().tally()


@pytest.mark.attaches
def test_for_ends_an_attach_to_a_quiet_target(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    assert utrace(JSON, "-p", target.pid, "--for", "100ms", "tick").trace.calls == []
    target.tell("tick 1")
    target.finish()


def test_limits_that_are_not_reached_change_nothing(utrace, puppet):
    run = utrace(JSON, "--for", "100s", "-n", 100, "tick", "--", puppet, "nap 200", "tick 3")
    assert run.trace.counts() == run.tally("tick")


def build_wide(spawn, count, *flags):
    (spawn.directory / "wide.s").write_text("".join(
        f".type f{i}, @function\nf{i}: nop; ret\n.size f{i}, . - f{i}\n" for i in range(count)))
    spawn("gcc", *flags, "-nostdlib", "wide.s", "-o", "wide").finish()


@pytest.mark.uprobes
def test_the_default_limit_on_functions_is_20000(utrace, spawn):
    build_wide(spawn, 20_001, "-shared")
    assert utrace.refused("--dry-run", "-x", "wide", "*") == (
        "20001 functions match, more than the limit of 20000 "
        "(narrow the patterns, or raise --max-functions)")
    admitted = utrace("--dry-run", "-x", "wide", "*", "-N", "f0", "--only=enter")
    assert len(admitted.stdout.splitlines()) == 20_000


@pytest.mark.uprobes
def test_a_started_program_with_more_is_pointed_to_the_jump_engine(utrace, spawn):
    build_wide(spawn, 20_001, "-static")
    assert utrace.refused(AUTO, "*", "--", "./wide").endswith("; -j can trace so many")
    assert "-j" not in utrace.refused(AUTO, "--cpu", "*", "--", "./wide")


@pytest.mark.jump
def test_with_jumps_the_default_limit_is_200000(utrace, spawn):
    build_wide(spawn, 200_001, "-static")
    assert utrace.refused("*", "--", "./wide") == (
        "200001 functions match, more than the limit of 200000 "
        "(narrow the patterns, or raise --max-functions)")


def repeat_symbol_table(path, copies):
    """Gives the file more section headers, all for the same bytes."""
    sht_symtab, header_size = 2, 64
    image = bytearray(path.read_bytes())
    kinds = [kind for kind, *_ in elf.sections(image)]
    (start,) = struct.unpack_from("<Q", image, 0x28)
    headers = image[start:][:len(kinds) * header_size]
    struct.pack_into("<Q", image, 0x28, len(image))
    struct.pack_into("<H", image, 0x3c, len(kinds) + copies)
    symbols = headers[kinds.index(sht_symtab) * header_size:][:header_size]
    path.write_bytes(image + headers + symbols * copies)


def test_a_program_whose_sections_overlap_is_refused(utrace, tree):
    repeat_symbol_table(tree, 1000)
    assert utrace.refused("-l", "-x", tree) == f"{tree} is damaged: its sections overlap"


def test_a_debug_file_whose_sections_overlap_is_not_read(utrace, spawn, tree):
    spawn("objcopy", "--only-keep-debug", tree, "tree.debug").finish()
    repeat_symbol_table(tree.with_suffix(".debug"), 1000)
    spawn("objcopy", "--strip-all", "--add-gnu-debuglink=tree.debug", tree).finish()
    warning, refusal = utrace("-l", "-x", tree, "leaf", status=FAILED).messages
    assert "not using" in warning and "stripped" in refusal


@pytest.mark.parametrize("option, write", [
    ("--if", lambda depth: "(" * depth + "value > 1" + ")" * depth),
    ("--if", lambda depth: "!" * depth + "value"),
    ("-a", lambda depth: "(" * (depth - 1) + "+8(%sp)" + ")" * (depth - 1)),
], ids=["parentheses", "negations", "values"])
def test_an_expression_is_32_deep_at_most(utrace, tree, option, write):
    utrace("--dry-run", "-x", tree, "leaf", option, write(32))
    for depth in 33, 500:
        message = utrace.refused("--dry-run", "-x", tree, "leaf", option, write(depth))
        assert message.endswith(f"for {option}: it is nested more than 32 deep")


def test_an_expression_is_2048_bytes_at_most(utrace, tree):
    longest = ("value == 9 || " * 145 + "value == 2").ljust(2048)
    assert [call["args"] for call in utrace(JSON, "leaf", "--if", longest, "--", tree).trace.calls
            ] == [{"value": 2}] * 2
    message = utrace.refused("leaf", "--if", longest + " ", "--", tree)
    assert message.endswith("it is longer than 2048 bytes")


@pytest.mark.parametrize("regex, cause", [
    ("(" * 33 + "leaf" + ")" * 33, "nested more than 32 deep"),
    ("(" * 30_000 + "leaf" + ")" * 30_000, "nested more than 32 deep"),
    ("((a{255}){255}){255}", "by more than 8192"),
    ("a" + "+" * 30, "by more than 8192"),
    (r"^(\b|\B|^|$){30}x", "more than 32 anchors"),
    ("a|" * 16384 + "a", "longer than 32768 bytes"),
    (r"(|)(\1\1)*", "no back-references"),
], ids=lambda text: text[:24])
def test_a_regular_expression_that_libc_cannot_bear_is_refused(utrace, tree, regex, cause):
    assert utrace.refused("-l", "-x", tree, f"/{regex}/").endswith(cause)


@pytest.mark.parametrize("regex", [
    "(" * 32 + "leaf" + ")" * 32,
    r"^le[](\1[:alpha:]]{1,200}f\(?$",
    "|".join(f"^{name}$" for name in ["leaf", *(f"some_function_{i}" for i in range(1000))]),
], ids=lambda text: text[:24])
def test_a_regular_expression_within_the_limits_is_taken(utrace, tree, regex):
    assert [row.name for row in utrace("-l", "-x", tree, f"/{regex}/").listing] == ["leaf"]


def saved_call(kind="enter", depth=0, **more):
    record = dict(type=kind, id=depth + 1, ts=depth, tid=1, depth=depth, func="f", **more)
    return json.dumps(record) + "\n"


def test_a_saved_record_is_8m_at_most(utrace, workdir):
    room = (8 << 20) - len(saved_call(alone=True, padding="").strip())
    (workdir / "saved").write_text(saved_call(alone=True, padding="x" * room) * 2)
    assert utrace("-i", "saved").totals == (2, 0)
    (workdir / "saved").write_text(saved_call(alone=True, padding="x" * (room + 1)))
    assert utrace.refused("-i", "saved") == "saved: line 1: a record is longer than 8M"


def test_a_saved_record_is_128_deep_at_most(utrace, workdir):
    def save(arrays):  # inside the record and its arguments
        value = json.loads("[" * arrays + "]" * arrays)
        (workdir / "saved").write_text(saved_call(alone=True, args={"a": value}))

    save(126)
    assert "[" * 126 in utrace("-i", "saved").stdout
    save(127)
    assert utrace.refused("-i", "saved") == "saved: line 1: nested more than 128 deep"


DEPTH = 5000


@pytest.fixture
def recursion(workdir):
    """A saved trace in which each call has 2 ns of its own."""
    entries = [saved_call(depth=depth) for depth in range(DEPTH)]
    exits = [saved_call("exit", depth, dur=2 * (DEPTH - depth)) for depth in reversed(range(DEPTH))]
    (workdir / "saved").write_text("".join(entries + exits))
    return workdir / "saved"


def test_calls_nest_to_any_depth_and_text_indents_1024_levels(utrace, recursion):
    assert [call.depth for call in utrace("-i", recursion, JSON).trace.calls] == [*range(DEPTH)]
    columns = [line.index("f(") for line in utrace("-i", recursion).stdout.splitlines()[:DEPTH]]
    assert [(at - columns[0]) // 2 for at in columns] == [min(i, 1024) for i in range(DEPTH)]


def test_folded_paths_end_at_1024_levels_and_lose_no_time(utrace, recursion):
    run = utrace("-i", recursion, "--format=folded")
    *own, deeper = run.stdout.splitlines()
    assert own == [";".join(["f"] * levels) + " 2" for levels in range(1, 1025)]
    assert deeper == "f;" * 1024 + f"[deeper] {2 * (DEPTH - 1024)}"
    assert "more than 1024 deep" in run.messages[0]


@pytest.mark.uprobes
@pytest.mark.parametrize("table, flags, has_sections", [
    (".eh_frame", [], True),
    (".eh_frame", [], False),
    (".debug_frame", ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"], True),
])
def test_an_unwind_table_that_would_fill_memory_is_not_used(utrace, programs, table, flags,
                                                            has_sections):
    program = programs.build("wild_rule.c", flags=flags)
    if not has_sections:
        image = bytearray(program.read_bytes())
        image[0x28:0x30], image[0x3c:0x40] = bytes(8), bytes(4)
        program.write_bytes(image)
    run = utrace(AUTO, "--profile=1000", "--", program)
    assert f"not using the {table} of {program}: it is damaged" in run.messages
