# SPDX-License-Identifier: GPL-2.0-or-later
"""A file without section headers is read through its program headers, as the loader reads it."""

import struct

import pytest

from harness import elf
from harness.builds import IS_ARM64, PROTECTED
from harness.debug_files import build_id_path, split, tool
from harness.libraries import AUTO, build_shelf, build_shopper
from harness.runs import JSON


def remove_section_headers(path):
    """As sstrip does, it keeps only what the program headers describe."""
    image = bytearray(path.read_bytes())
    [table], [count] = struct.unpack_from("Q", image, 32), struct.unpack_from("H", image, 56)
    end = max(sum(struct.unpack_from("8xQ16xQ", image, table + 56 * i)) for i in range(count))
    struct.pack_into("Q", image, 40, 0)
    struct.pack_into("3H", image, 58, 0, 0, 0)
    path.write_bytes(image[:end])


@pytest.mark.parametrize("flags", [
    [], ["-fno-plt"], ["-no-pie", "-Wl,-z,now"], ["-Wl,--hash-style=sysv"], ["-fuse-ld=lld"],
    ["-fuse-ld=mold"], [PROTECTED] if IS_ARM64 else [PROTECTED, "-Wl,-z,ibtplt"]], ids=str)
def test_library_calls_are_the_same_without_section_headers(utrace, programs, flags):
    build_shelf(programs)
    program = build_shopper(programs, "-s", *flags)
    before = utrace(JSON, "--", program)
    remove_section_headers(program)
    run = utrace(JSON, "--", program)
    assert [call["ret"] for call in run.trace.calls_of("shelf_find")] == [20] * run.tally()["shop"]
    assert [(call.func, call.depth, call.end) for call in run.trace.calls] == [
        (call.func, call.depth, call.end) for call in before.trace.calls]


def test_exports_and_versions_are_found_without_section_headers(utrace, shopper):
    remove_section_headers(shopper.with_name("libshelf.so.1"))
    names = "shelf_put", "shelf_find", "shelf_weigh"
    run = utrace(JSON, *names, "--", shopper)
    assert run.trace.counts() == run.tally(*names)
    old = utrace(JSON, "shelf_weigh@@SHELF_1", "--", shopper)
    assert {call["ret"] for call in old.trace.calls} == {1}


def test_the_c_library_lists_the_same_without_section_headers(utrace, programs):
    libc = programs.copy(tool("gcc", "-print-file-name=libc.so.6").strip())
    env = {"UTRACE_DEBUG_PATH": "/nonexistent"}
    before = utrace("-l", "-x", libc, env=env).listing
    remove_section_headers(libc)
    assert utrace("-l", "-x", libc, env=env).listing == before


def test_the_unwind_table_bounds_a_function_without_section_headers(utrace, tree):
    address, _ = elf.functions(tree)["leaf"]
    remove_section_headers(tree)
    run = utrace(JSON, f"{address:#x}()", "--", tree)
    assert run.trace.ends(hex(address)) == {"return": run.tally()["leaf"]}


def test_the_build_id_finds_the_debug_file_without_section_headers(utrace, tree, workdir):
    split(tree, build_id_path(workdir / "debug", tree))
    remove_section_headers(tree)
    run = utrace(JSON, AUTO, "-k", "leaf", "--", tree,
                 env={"UTRACE_DEBUG_PATH": f"{workdir}/debug"})
    assert run.trace.counts() == run.tally("leaf")
    assert "main" in [frame.get("func") for record in run.trace.of_type("enter")
                      for frame in record["stack"]]
