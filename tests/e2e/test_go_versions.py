# SPDX-License-Identifier: GPL-2.0-or-later
"""Older, later and damaged Go programs. They are made by patching what one compiler builds."""

import re
import struct

import pytest

from harness import elf
from harness.libraries import AUTO
from harness.runs import JSON

STRIPPED = ["-ldflags=-s -w"]
BUILD_INFO = b"\xff Go buildinf:"
MAGICS = b"\xf0\xff\xff\xff", b"\xf1\xff\xff\xff"
# Of runtime.pcHeader.
COUNT_AT, NAMES_AT, FUNCTIONS_AT = 8, 32, 64

plain_and_stripped = pytest.mark.parametrize("flags", [[], STRIPPED], ids=["plain", "stripped"])


def patch(program, offset, content):
    with program.open("r+b") as file:
        file.seek(offset)
        file.write(content)


def find_section(program, *beginnings):
    """Its address and file offset."""
    image = program.read_bytes()
    return next((address, start) for _, address, start, size, _ in elf.sections(image)
                if size and image.startswith(beginnings, start))


def set_version(program, version):
    patch(program, find_section(program, BUILD_INFO)[1] + 32, bytes([len(version)]) + version)


def set_old_version(program, version):
    """Up to Go 1.17, the build information pointed to a string."""
    address, start = find_section(program, BUILD_INFO)
    patch(program, start + 15,
          struct.pack("<BQ8xQQ", 0, address + 32, address + 48, len(version)) + version)


def set_magic(program, magic):
    patch(program, find_section(program, *MAGICS)[1], struct.pack("<I", magic))


def trace_testimony(utrace, program):
    """The run, and the goroutine's id and callers: as traced, and as the program printed them."""
    run = utrace(JSON, AUTO, "-k", "-o", program.with_suffix(".json"), "main.testify", "--",
                 program)
    [record] = run.trace.of_type("enter")
    traced = [(frame["func"], frame.get("line"), frame.get("inlined", False))
              for frame in record["stack"][1:-1]]
    printed = [(name, int(line), is_inlined == "true")
               for name, line, is_inlined in run.findall(r"^caller (\S+) (\d+) (\w+)$")]
    assert [is_inlined for _, _, is_inlined in printed[:3]] == [True, True, False]
    return run, (record["task"], traced), (int(run.expect(r"^goroutine (\d+)")), printed)


@plain_and_stripped
def test_go_1_17_is_refused_by_its_version(utrace, programs, flags):
    program = programs.build("witness.go", flags=flags)
    set_old_version(program, b"go1.17.13")
    set_magic(program, 0xfffffffa)
    for patterns in [], ["main.testify"]:
        assert "built by Go 1.17, and only 1.18" in utrace.refused(*patterns, "--", program)


def test_go_from_before_build_information_is_not_taken_for_c(utrace, programs):
    program = programs.build("witness.go", flags=["-ldflags=-buildid="])
    set_magic(program, 0xfffffffb)
    program.write_bytes(program.read_bytes().replace(b".go.buildinfo", b".no.buildinfo"))
    assert "built by Go 1.17 or earlier" in utrace.refused("main.testify", "--", program)


@plain_and_stripped
def test_a_table_of_an_unknown_format_is_refused(utrace, programs, flags):
    program = programs.build("witness.go", flags=flags)
    set_magic(program, 0xfffffff2)
    assert "table has an unknown format" in utrace.refused("main.testify", "--", program)


@pytest.mark.parametrize("damage", ["header", "row", "count"])
def test_a_damaged_table_is_refused(utrace, programs, damage):
    program = programs.build("witness.go")
    _, table = find_section(program, *MAGICS)
    [rows] = struct.unpack_from("<Q", program.read_bytes(), table + FUNCTIONS_AT)
    offset, word = {"header": (FUNCTIONS_AT, 1 << 40), "row": (rows + 800, 0),
                    "count": (COUNT_AT, 100)}[damage]
    patch(program, table + offset, struct.pack("<Q", word))
    assert "table is damaged" in utrace.refused("main.testify", "--", program)


def test_module_data_of_an_unknown_layout_is_refused(utrace, programs):
    program = programs.build("witness.go")
    image = program.read_bytes()
    address, table = find_section(program, *MAGICS)
    [names] = struct.unpack_from("<Q", image, table + NAMES_AT)
    module = image.index(struct.pack("<QQ", address, address + names))
    # As if it had gained a slice after those two pointers.
    patch(program, module + 16, bytes(24) + image[module + 16:module + 200])
    assert "unknown layout" in utrace.refused("main.testify", "--", program)


def test_go_without_section_headers_is_not_taken_for_c(utrace, programs):
    program = programs.build("witness.go")
    patch(program, 0x28, bytes(8))  # e_shoff
    patch(program, 0x3c, bytes(4))  # e_shnum and e_shstrndx
    assert "Go function table" in utrace.refused("main.testify", "--", program)


def test_an_old_go_program_behind_a_script_is_named_and_left_alone(utrace, programs, tree):
    program = programs.build("witness.go")
    set_old_version(program, b"go1.16")
    run = utrace(JSON, AUTO, "-o", program.with_suffix(".json"), "--wait", "main.testify", "leaf",
                 "--", "sh", "-c", f"{tree}; {program}; true")
    assert run.trace.counts() == run.tally("leaf")
    assert "built by Go 1.16" in run.skipped[str(program)]
    assert run.findall("^goroutine")


@pytest.mark.parametrize("flags", [[], STRIPPED, ["-buildmode=pie", *STRIPPED]],
                         ids=["plain", "stripped", "pie"])
def test_tasks_and_inlined_frames_are_those_that_the_runtime_prints(utrace, programs, flags):
    run, traced, printed = trace_testimony(utrace, programs.build("witness.go", flags=flags))
    assert traced == printed
    assert len(run.messages) == 2


@pytest.mark.uprobes
@pytest.mark.parametrize("version", [b"go1.99.1", b"devel go1.99-abc", b"unknown"])
def test_an_unknown_version_gets_tasks_and_inlined_frames_from_dwarf(utrace, programs, version):
    program = programs.build("witness.go")
    set_version(program, version)
    run, traced, printed = trace_testimony(utrace, program)
    assert traced == printed
    assert len(run.messages) == 2


@pytest.mark.uprobes
def test_a_later_version_without_dwarf_warns_of_what_it_lacks(utrace, programs):
    program = programs.build("witness.go", flags=STRIPPED)
    set_version(program, b"go1.99.1")
    run, (task, traced), (goroutine, printed) = trace_testimony(utrace, program)
    assert task != goroutine
    assert traced == [("main.outer", None, False), *printed[3:]]
    assert sorted(re.findall(r"built by Go 1\.99.*: (.*)", run.stderr)) == [
        "a task is its goroutine's address, not its id", "its stacks lack inlined calls"]
