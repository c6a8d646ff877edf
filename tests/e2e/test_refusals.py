# SPDX-License-Identifier: GPL-2.0-or-later
"""Bad input gets one clear line and status 125, and the program is not started.

utrace.refused() checks the status and that there is no other output, the program's included.
"""

import shutil
import struct
import tempfile
from pathlib import Path

import pytest

from harness.runs import UTRACE
from harness.tracefs import TRACEFS
from harness.users import as_nobody

NO_SUCH_PID = 1 << 22  # the kernel's pids all lie below


def after_mounts(script):
    """A command that runs utrace in a mount namespace of its own, which the script has changed."""
    return ["unshare", "--mount", "--propagation=private", "sh", "-ec", f'{script}; exec "$@"',
            "sh", UTRACE]


@pytest.mark.attaches
def test_a_pid_that_does_not_exist(utrace):
    message = utrace.refused("-p", NO_SUCH_PID, "main")
    assert str(NO_SUCH_PID) in message and "no such process" in message.lower()


@pytest.mark.attaches
def test_one_bad_pid_among_good_ones(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    assert str(NO_SUCH_PID) in utrace.refused("-p", f"{target.pid},{NO_SUCH_PID}", "tick")


def test_an_attach_without_a_pattern_suggests_one(utrace, spawn, puppet):
    assert "'*'" in utrace.refused("-p", spawn.ready(puppet).pid)


def test_uprobes_without_root(utrace, programs, tree):
    assert "root" in utrace.refused("--engine=uprobe", "leaf", "--", tree,
                                    command=[programs.copy(UTRACE)], **as_nobody())


@pytest.mark.uprobes
def test_an_attach_without_root(utrace, spawn, programs, puppet):
    target, command = spawn.ready(puppet), [programs.copy(UTRACE)]
    message = utrace.refused("--ring=auto", "-p", target.pid, "tick", command=command,
                             **as_nobody())
    assert "root" in message and "-j" in message


@pytest.mark.root
def test_a_set_uid_utrace(utrace, tree):
    # Beside the original, since /tmp may be mounted nosuid. Only root can enter the directory, so
    # the copy is started through a descriptor.
    with tempfile.TemporaryDirectory(dir=UTRACE.parent) as private:
        copy = Path(shutil.copy(UTRACE, private))
        copy.chmod(0o4755)
        with copy.open("rb") as file:
            message = utrace.refused("leaf", "--", tree, command=[f"/proc/self/fd/{file.fileno()}"],
                                     pass_fds=[file.fileno()], **as_nobody())
    assert "set-uid" in message


@pytest.mark.uprobes
def test_a_kernel_without_tracefs(utrace, tree):
    command = after_mounts("umount -al -t tracefs,debugfs; mount -r -t tmpfs none /sys/kernel")
    assert "tracefs" in utrace.refused("--engine=uprobe", "leaf", "--", tree, command=command)


@pytest.mark.uprobes
def test_a_kernel_without_uprobes(utrace, tree):
    # Any folder of tracefs is a tracefs that lacks uprobe_events.
    command = after_mounts(f"umount -al -t debugfs; mount --bind {TRACEFS}/per_cpu {TRACEFS}")
    assert "no uprobes" in utrace.refused("--engine=uprobe", "leaf", "--", tree, command=command)


def test_a_file_that_is_not_elf(utrace, tree):
    tree.write_bytes(b"\0 neither a program nor a script\n" * 10)
    message = utrace.refused("leaf", "--", tree)
    assert str(tree) in message and "ELF" in message


@pytest.mark.parametrize("length", [20, 200, 5000, -200])
def test_a_truncated_file(utrace, tree, length):
    tree.write_bytes(tree.read_bytes()[:length])
    message = utrace.refused("leaf", "--", tree)
    assert str(tree) in message and "truncated" in message


def test_a_program_for_another_processor(utrace, tree):
    e_machine, em_s390 = 18, 22
    image = bytearray(tree.read_bytes())
    struct.pack_into("<H", image, e_machine, em_s390)
    tree.write_bytes(image)
    message = utrace.refused("leaf", "--", tree)
    assert str(tree) in message and ("architecture" in message or "processor" in message)


def test_a_program_that_does_not_exist_is_127(utrace):
    assert "no-such-program" in utrace.refused("main", "--", "no-such-program", status=127)


def test_a_program_that_may_not_be_executed_is_126(utrace, tree):
    tree.chmod(0o644)
    assert "permission denied" in utrace.refused("main", "--", tree, status=126).lower()


def test_a_directory_as_the_program_is_126(utrace, workdir):
    assert str(workdir) in utrace.refused("main", "--", workdir, status=126)


def test_a_typo_gets_near_names(utrace, tree):
    message = utrace.refused("branch_lfet", "--", tree)
    assert "branch_lfet" in message and "branch_left" in message


def test_one_pattern_without_a_match_among_good_ones(utrace, tree):
    assert "absent_*" in utrace.refused("leaf", "absent_*", "--", tree)


def test_a_stripped_program_is_said_to_be_stripped(utrace, programs):
    assert "stripped" in utrace.refused("leaf", "--", programs.build("tree.c", flags=["-s"]))


def test_excluding_every_match(utrace, tree):
    assert "-N" in utrace.refused("leaf", "-N", "l*", "--", tree)


@pytest.mark.parametrize("words", [
    "--no-such-option", "/(/", "-u no-such-user", "-o /nonexistent/trace",
    "--format xml", "--color sometimes", "--only both",
    "-n many", "-n -1", "-n 0", "-n 99999999999999999999999",
    "-b 4X", "-b 0", "-b 99999999999999G", "--for soon", "--for -1s", "--max-functions few",
])
def test_a_bad_option_or_value_is_quoted(utrace, tree, words):
    assert words.split()[-1] in utrace.refused(*words.split(), "leaf", "--", tree)


@pytest.mark.parametrize("pids", ["0", "-5", "99999999999"])
def test_a_bad_pid_is_quoted(utrace, pids):
    assert pids in utrace.refused("-p", pids, "no_such_function")


@pytest.mark.parametrize("words", [["leaf"], ["leaf", "--"], ["leaf", "-n"]], ids=" ".join)
def test_a_command_line_that_stops_short(utrace, words):
    utrace.refused(*words)


def test_both_a_pid_and_a_program(utrace, spawn, puppet):
    assert "-p" in utrace.refused("-p", spawn.ready(puppet).pid, "tick", "--", puppet)
