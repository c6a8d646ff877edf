# SPDX-License-Identifier: GPL-2.0-or-later
"""A stripped file gets its names from wherever they are kept."""

import lzma
import random
import re
from collections import Counter

import pytest

from harness import elf
from harness.builds import IS_ARM64
from harness.debug_files import Debuginfod, build_id_path, split, tool
from harness.runs import JSON, UTRACE


@pytest.fixture(autouse=True)
def debug_folder(workdir, monkeypatch):
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    monkeypatch.setenv("UTRACE_DEBUG_PATH", f"{workdir}/empty:{workdir}/debug")
    return workdir / "debug"


def listed(run):
    return {row.name: (row.address, row.file_offset) for row in run.listing}


def embed_symbols(program, debug_file, compress=lzma.compress):
    tool("strip", "--strip-debug", debug_file)
    debug_file.write_bytes(compress(debug_file.read_bytes()))
    tool("objcopy", "--add-section", f".gnu_debugdata={debug_file}", program)
    debug_file.unlink()


@pytest.mark.parametrize("way", ["build-id", "beside", ".debug", "mirrored", "embedded"])
def test_stripped_symbols_are_found(utrace, tree, debug_folder, way):
    places = {
        "build-id": build_id_path(debug_folder, tree),
        ".debug": tree.parent / ".debug/tree",
        "mirrored": debug_folder / tree.parent.relative_to("/") / "tree.debug",
    }
    debug_file = split(tree, places.get(way, tree.with_suffix(".debug")))
    if way == "embedded":
        embed_symbols(tree, debug_file)
    elif way != "build-id":
        tool("objcopy", f"--add-gnu-debuglink={debug_file}", tree)
    run = utrace(JSON, "main", "before_main", "branch_*", "leaf", "descend", "--", tree)
    assert run.trace.counts() == run.tally()


def test_the_symbols_of_another_build_are_not_used(utrace, programs, tree, debug_folder):
    other = programs.build("tree.c", flags=["-O0"], name="other")
    split(other, build_id_path(debug_folder, tree))
    tool("strip", tree)
    assert "which is stripped" in utrace("-l", "leaf", "-x", tree, status=125).messages[-1]


def test_damaged_embedded_symbols_are_not_used(utrace, tree):
    embed_symbols(tree, split(tree, tree.with_suffix(".debug")),
                  lambda image: lzma.compress(image)[:-100])
    assert "which is stripped" in utrace("-l", "leaf", "-x", tree, status=125).messages[-1]


@pytest.mark.root
def test_debuginfod_is_asked_once(utrace, spawn, tree, workdir):
    expected = {"leaf": elf.functions(tree)["leaf"]}
    split(tree, workdir / "served/tree.debug")
    server = Debuginfod(spawn, workdir / "served", workdir / "cache")
    server.wait_for(tree)
    options = dict(env=server.env, command=(*server.prefix, UTRACE))
    assert listed(utrace("-l", "leaf", "-x", tree, **options)) == expected
    (workdir / "served/tree.debug").unlink()
    assert listed(utrace("-l", "leaf", "-x", tree, **options)) == expected


def test_the_c_library_has_its_local_functions_and_its_versions(utrace, programs):
    libc = programs.copy(tool("gcc", "-print-file-name=libc.so.6").strip())
    name, version = ("fmemopen", "2.17") if IS_ARM64 else ("memcpy", "2.2.5")
    run = utrace("-l", "_int_malloc", f"{name}@@GLIBC_{version}", "-x", libc,
                 env={"UTRACE_DEBUG_PATH": ""})
    assert sorted(row.name for row in run.listing) == ["_int_malloc", name]


@pytest.mark.parametrize("mode", ["exe", "pie"])
def test_stripped_go_has_the_names_of_its_symbol_table(utrace, programs, mode):
    program = programs.build("named.go", flags=[f"-buildmode={mode}"])
    expected = elf.functions(program)
    tool("strip", program)
    run = utrace("-l", "*", "-x", program)
    found = listed(run)
    for name in "main.double", "main.(*counter).add", "runtime.newproc", "runtime.newproc.abi0":
        assert found[name] == expected[name]
    assert set(found.values()) <= set(expected.values())
    assert all("[" in name for name, count in Counter(row.name for row in run.listing).items()
               if count > 1)


def test_a_damaged_go_table_is_survived(utrace, programs):
    program = programs.build("named.go", flags=["-ldflags=-s -w"])
    assert "main.double" in listed(utrace("-l", "main.*", "-x", program))
    image = program.read_bytes()
    start, size = next((start, size) for _, _, start, size, _ in elf.sections(image)
                       if image[start:start + 4] in (b"\xf0\xff\xff\xff", b"\xf1\xff\xff\xff"))
    header_size, chance = 72, random.Random(1)
    for _ in range(5):
        damaged = bytearray(image)
        for _ in range(size // 100):
            damaged[start + chance.randrange(header_size, size)] = chance.randrange(256)
        program.write_bytes(damaged)
        assert utrace("-l", "*", "-x", program).listing


def check_read_or_explained(utrace, program, library, feature, cause):
    """Whether elfutils can read it depends on its version, which the library itself tells."""
    path = re.search(rf"=> (\S*/{library}\.so\S*)", tool("ldd", UTRACE))[1]
    run = utrace(JSON, "-q", "own", "--", program)
    if feature in tool("nm", "-D", path):
        expected = [{"number": 1}, {"number": 5}], []
    else:
        expected = [{}, {}], [True]
    assert ([call.record.get("args", {}) for call in run.trace.calls],
            [cause in message for message in run.messages]) == expected


def test_zstd_is_read_or_named_as_the_cause(utrace, programs):
    program = programs.build("renamed.c")
    tool("objcopy", "--compress-debug-sections=zstd", program)
    check_read_or_explained(utrace, program, "libelf", "ZSTD_decompress", "compressed with zstd")


def test_a_supplementary_file_is_read_or_named_as_the_cause(utrace, programs, workdir):
    program, twin = programs.build("renamed.c"), programs.build("renamed.c", name="twin")
    tool("dwz", "--dwarf-5", "-m", workdir / "supplement", program, twin)
    check_read_or_explained(utrace, program, "libdw", "dwelf_dwarf_debug_sup", "(.debug_sup)")
