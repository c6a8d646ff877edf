# SPDX-License-Identifier: GPL-2.0-or-later
"""What the jump engine maps into a process, and what it says where it cannot."""

import errno
import os
from pathlib import Path

import pytest

from harness import elf, tracefs
from harness.builds import IS_ARM64, UNPROTECTED
from harness.libraries import build_shelf
from harness.patches import mappings, patched_pages
from harness.runs import JSON, UTRACE, sanitizer_options
from harness.users import as_nobody
from harness.waiting import wait_until

pytestmark = pytest.mark.jump


def test_patched_pages_are_a_memfd_that_is_named_after_their_file(utrace, programs):
    program = programs.build("puppet.c", flags=["-no-pie"])
    address, _ = elf.functions(program)["tick"]
    run = utrace.start("tick", "--", program)
    [pages] = [each for each in patched_pages(run.ready()) if each.start <= address < each.end]
    assert pages.permissions == "r-xp" and program.name in pages.path
    run.finish()


def test_no_page_is_writable_and_executable(utrace, plugins):
    run = utrace.start("main", "shelf_*@libplugin.so", "--", *plugins)
    run.tell("load", "call")
    found = mappings(run.ready())
    writable = {each.inode for each in found if each.permissions == "rw-s"}
    assert [each for each in found if "x" in each.permissions
            and ("w" in each.permissions or each.inode in writable)] == []
    run.finish()


def test_the_target_keeps_no_descriptor_of_ours(utrace, plugins):
    run = utrace.start("main", "shelf_*@libplugin.so", "--", *plugins)
    run.tell("load", "thread", "child")
    assert sorted(os.listdir(f"/proc/{run.ready()}/fd")) == ["0", "1", "2"]
    run.finish()


def test_a_library_is_patched_each_time_it_is_loaded_and_its_stubs_do_not_pile_up(utrace, plugins):
    run = utrace.start(JSON, "shelf_put@libplugin.so", "--", *plugins)
    sizes = []
    for _ in range(10):
        run.tell("load", "call", "unload")
        sizes.append(len(mappings(run.ready())))
    assert run.finish().trace.ends("shelf_put") == {"return": run.tally()["shelf_put"]}
    assert sizes[-1] == sizes[1]


def test_a_library_that_takes_the_place_of_a_patched_one_is_not_taken_for_it(utrace, programs):
    program, plugin = programs.build("plugins.c"), build_shelf(programs, "libplugin.so")
    run = utrace.start(JSON, "shelf_put@libplugin.so", "--", program, plugin)
    run.tell("load", "call", "unload")
    other = build_shelf(programs, "other.so", compiler="clang")
    other.replace(plugin)
    run.tell("load", "call", "unload")
    assert [call["ret"] for call in run.finish().trace.calls] == [0, 1, 0, 1]


@pytest.mark.parametrize("placement", ["-pie", "-no-pie", "-static", "-static-pie"])
def test_stubs_leave_the_heap_room_to_grow(utrace, programs, placement):
    program = programs.build("greedy.c", flags=[placement])
    run = utrace(JSON, "grow", "--", program, command=["setarch", "--addr-no-randomize", UTRACE])
    assert run.trace.ends("grow") == {"return": 64}


@pytest.mark.parametrize("compiler, sanitizer", [("gcc", "address"), ("clang", "address"),
                                                 ("clang", "thread"), ("clang", "memory")])
def test_stubs_stay_out_of_a_sanitizers_way(utrace, programs, compiler, sanitizer):
    program = programs.build("puppet.c", compiler=compiler, flags=[f"-fsanitize={sanitizer}"])
    # These runtimes cannot cope with as much randomness as some kernels have.
    run = utrace(JSON, "tick", "--", program, "tick 3",
                 command=["setarch", "--addr-no-randomize", UTRACE])
    assert run.trace.ends("tick") == {"return": 3}


@pytest.mark.root
@pytest.mark.parametrize("distance", [0, 4 if IS_ARM64 else 1], ids="at +{}".format)
def test_somebody_elses_uprobe_does_not_reach_the_patched_code(utrace, programs, distance):
    """In a function built at -O0, an instruction begins at each of these distances."""
    program = programs.build("puppet.c", flags=["-O0", UNPROTECTED])
    run = utrace.start(JSON, "tick", "--", program)
    run.tell("tick 2")
    with tracefs.foreign_probe(program, elf.functions(program)["tick"][1] + distance):
        run.tell("tick 3")
    run.tell("tick 4")
    assert run.finish().trace.ends("tick") == {"return": 9}


@pytest.mark.root
def test_somebody_elses_uprobe_that_was_there_first_does_no_harm(utrace, spawn, puppet):
    with tracefs.foreign_probe(puppet, elf.functions(puppet)["tick"][1]) as instance:
        run = utrace.start(JSON, "-n", 5, "tick", "--", puppet)
        run.tell("tick 2")
        spawn(puppet, "tick 7").finish()
        assert (instance / "trace").read_text().count(" probe: ") == 7
        run.tell("tick 3")
        wait_until(lambda: not patched_pages(run.ready()), "the code to be restored")
        run.tell("tick 3")
    run.tell("tick 4")
    assert run.finish().trace.ends("tick") == {"return": 5}


@pytest.mark.root
@pytest.mark.parametrize("level", [1, 2])
def test_memfd_noexec_gets_one_line_where_it_forbids_executable_memfds(utrace, puppet, level):
    """The setting belongs to a PID namespace. Kernels before 6.3 lack it."""
    setting = "/proc/sys/vm/memfd_noexec"
    script = f'[ ! -e {setting} ] || echo {level} >{setting}; "$@"'
    command = ["unshare", "--pid", "--fork", "--mount-proc", "sh", "-ec", script, "sh", UTRACE]
    words = JSON, "tick", "--", puppet, "tick 3"
    if level == 2 and Path(setting).exists():
        assert "vm.memfd_noexec" in utrace.refused(*words, command=command)
    else:
        assert utrace(*words, command=command).trace.ends("tick") == {"return": 3}


@pytest.mark.parametrize("call, word", [("ptrace", "ptrace"), ("memfd_create", "seccomp")])
def test_a_forbidden_system_call_gets_one_line(utrace, programs, puppet, call, word):
    command = ["setpriv", "--no-new-privs", programs.build("sandbox.c"), call, errno.EPERM, "any",
               UTRACE]
    env = sanitizer_options("detect_leaks=0") if call == "ptrace" else {}  # it uses ptrace too
    assert word in utrace.refused("tick", "--", puppet, "tick 3", command=command, env=env)


def test_no_room_for_stubs_gets_one_line_and_nothing_runs(utrace, programs):
    lowest = max(int(Path("/proc/sys/vm/mmap_min_addr").read_text()), 0x10000)
    program = programs.build("greedy.c", flags=["-DBALLAST", "-no-pie",
                                                f"-Wl,-Ttext-segment={lowest:#x}"])
    assert "no room" in utrace.refused("grow", "--", program)


@pytest.fixture
def set_uid(programs):
    """A program that prints its effective user, which is root."""
    program = programs.build("greedy.c")
    program.chmod(0o4755)
    return program


@pytest.mark.root
def test_a_set_uid_program_gets_one_line_and_is_not_started(utrace, programs, set_uid):
    message = utrace.refused("grow", "--", set_uid, command=[programs.copy(UTRACE)], **as_nobody())
    assert "set-uid" in message


@pytest.mark.root
def test_a_set_uid_child_keeps_its_privileges(utrace, programs, set_uid):
    shell = programs.copy("/bin/sh")
    run = utrace(f"grow@{set_uid}", "--", shell, "-c", f"{set_uid}; echo status $?",
                 command=[programs.copy(UTRACE)], **as_nobody())
    assert run.findall(r"^(?:user|status) \d+$") == ["user 0", "status 0"]
    assert len(run.findall("^utrace: .*set-uid")) == 1
