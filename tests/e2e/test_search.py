# SPDX-License-Identifier: GPL-2.0-or-later
"""Which file a pattern, or the file that it names, leads to."""

import os

import pytest

from harness.libraries import build_shelf, private_libraries
from harness.runs import JSON

SHELF = {"shelf_put", "shelf_find", "shelf_weigh"}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", [[], ["-flto", "-fuse-ld=gold"], ["-g1"]], ids=str)
def test_an_inlined_wrapper_does_not_hide_the_librarys_function(utrace, programs, compiler, flags):
    program = programs.build("wrapped.c", compiler=compiler,
                             flags=["-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64", *flags])
    env = private_libraries(programs, program, "libc.so")
    run = utrace(JSON, "open", "read", "pread", "--", program, env=env)
    assert [(call.func, str(call["ret"])) for call in run.trace.calls] == list(
        zip(["open", "read", "pread"], run.findall(r"^(?:opened|read|read at) (\d+)$")))


def test_a_programs_own_inlined_function_ends_the_search(utrace, programs):
    program = programs.build("wrapped.c")
    assert utrace("-l", "advance@libc", "--", program).listing
    assert [row.file for row in utrace("-l", "advance", "--", program).listing] == [str(program)]


@pytest.mark.parametrize("wrapper", [[], ["env"]], ids=["directly", "by a wrapper"])
def test_a_file_narrows_library_calls_to_those_into_it(utrace, shopper, wrapper):
    def called(*patterns):
        run = utrace(JSON, "--libcalls", *patterns, "--", *wrapper, shopper)
        return {call.func for call in run.trace.calls if call["object"] == str(shopper)}

    everything = called("*")
    assert called("*@libshelf") == SHELF
    assert called("*@libc") == called("-N", "*@libshelf") == everything - SHELF


def test_a_file_narrows_the_library_calls_of_a_running_process(utrace, spawn, shopper):
    target = spawn.ready(shopper, "-")
    assert {row.name for row in utrace("-l", "--libcalls", "*@libshelf", "-p",
                                       target.pid).listing} == SHELF


def test_a_call_belongs_to_the_library_that_comes_first(utrace, programs, shopper):
    first = programs.build("shelf.c", name="libfirst.so",
                           flags=["-shared", "-fPIC", "-Wl,--version-script=shelf.map"])
    command = "--", "env", f"LD_PRELOAD={first}", shopper
    assert set(utrace(JSON, "--libcalls", "*@libfirst", *command).trace.counts()) == SHELF
    assert not utrace(JSON, "--libcalls", "*@libshelf", *command).trace.calls


@pytest.mark.parametrize("pattern", ["malloc@libshelf", "shelf_*@libabsent"])
def test_library_calls_that_go_elsewhere_match_nothing(utrace, shopper, pattern):
    assert f"nothing matches '{pattern}'" in utrace.refused("--libcalls", pattern, "--", shopper)


@pytest.mark.parametrize("way", ["symbolic link", "hard link", "soname"])
def test_within_takes_every_name_of_a_file(utrace, programs, shopper, workdir, way):
    real = shopper.with_name("libshelf.so.1").rename(workdir / "libreal.so")
    (workdir / "libshelf.so.1").symlink_to(real)
    os.link(real, workdir / "libhard.so")
    file = {"symbolic link": workdir / "libshelf.so.1", "hard link": workdir / "libhard.so",
            "soname": "libshelf"}[way]
    run = utrace(JSON, "shop", "--within", f"shelf_put@{file}", "--", shopper)
    assert run.trace.counts() == run.tally("shelf_put")


def test_a_replay_follows_a_symbolic_link(utrace, shopper, workdir):
    (workdir / "link").symlink_to(shopper.with_name("libshelf.so.1"))
    run = utrace(JSON, "-o", workdir / "saved", "shop", "shelf_put", "--", shopper)
    replay = utrace(JSON, "-i", workdir / "saved", "--within", f"*@{workdir}/link")
    assert replay.trace.counts() == run.tally("shelf_put")


def test_a_bare_file_is_looked_for_here_and_then_on_the_path(utrace, programs, workdir):
    def found(name):
        return utrace("-l", "-x", name, env={"PATH": f"/nonexistent:{workdir}/bin"}).listing[0].file

    command = programs.build("tree.c", name="bin/command")
    (workdir / "command").mkdir()
    assert found("command") == str(command)
    (workdir / "command").rmdir()
    assert found(build_shelf(programs, "command").name) == str(workdir / "command")
    assert "PATH" in utrace.refused("-l", "-x", "no-such-command")


def test_an_excluded_library_leaves_the_others_to_be_searched(utrace, shopper):
    run = utrace("-l", "-L", "--libcalls", "shelf_put", "-N", "*@libc", "--", shopper)
    assert {row.file for row in run.listing} == {
        str(shopper), str(shopper.with_name("libshelf.so.1"))}
