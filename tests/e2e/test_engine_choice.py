# SPDX-License-Identifier: GPL-2.0-or-later
"""Which engine a run gets, and the options that only uprobes have."""

import pytest

from harness.processes import status_field
from harness.runs import JSON, UTRACE
from harness.users import as_nobody

UPROBE_OPTIONS = {"--event": ["--event", "sched:sched_switch"], "--profile": ["--profile", "99"],
                  "--cpu": ["--cpu"], "--ring=ftrace": ["--ring", "ftrace"],
                  "--ring=perf": ["--ring=perf"], "--returns=uretprobe": ["--returns=uretprobe"]}


@pytest.mark.parametrize("choice", ["-j", "--jump", "--engine=jump"])
@pytest.mark.parametrize("name", UPROBE_OPTIONS)
def test_the_jump_engine_refuses_an_option_of_uprobes_by_name(utrace, tree, choice, name):
    message = utrace.refused(choice, "--ring=auto", *UPROBE_OPTIONS[name], "leaf", "--", tree)
    assert message == f"{name} needs uprobes, and cannot be used with -j"


def test_the_jump_engine_refuses_to_trace_every_run_of_a_file(utrace, puppet):
    assert utrace.refused("-j", "-x", puppet, "tick").startswith("-x needs uprobes")


def test_the_jump_engine_lists_a_file(utrace, tree):
    assert [row.name for row in utrace("-j", "-x", tree, "-l", "leaf").listing] == ["leaf"]


@pytest.mark.parametrize("name", UPROBE_OPTIONS)
def test_without_root_an_option_of_uprobes_is_said_to_need_it(utrace, programs, tree, name):
    message = utrace.refused("--engine=auto", "--ring=auto", *UPROBE_OPTIONS[name], "leaf", "--",
                             tree, command=[programs.copy(UTRACE)], **as_nobody())
    assert message == f"{name} needs uprobes, which need root"


def is_patched(run):
    """Only the jump engine keeps a program under ptrace when no pattern waits."""
    run.tell("tick 3")
    tracer = int(status_field(run.ready(), "TracerPid"))
    assert run.finish().trace.counts() == run.tally()
    return tracer == run.pid


def test_without_root_a_started_program_gets_the_jump_engine(utrace, programs, puppet):
    assert is_patched(utrace.start(JSON, "--engine=auto", "--ring=auto", "tick", "--", puppet,
                                   command=[programs.copy(UTRACE)], **as_nobody()))


@pytest.mark.uprobes
def test_root_gets_uprobes(utrace, puppet):
    assert not is_patched(utrace.start(JSON, "tick", "--", puppet))


@pytest.mark.uprobes
def test_root_without_tracefs_gets_the_jump_engine(utrace, puppet):
    hide = "umount -al -t tracefs,debugfs; mount -r -t tmpfs none /sys/kernel"
    command = ["unshare", "--mount", "--propagation=private", "sh", "-ec", f'{hide}; exec "$@"',
               "sh", UTRACE]
    assert is_patched(utrace.start(JSON, "--ring=auto", "tick", "--", puppet, command=command))
    message = utrace.refused("--cpu", "tick", "--", puppet, command=command)
    assert "--cpu needs uprobes" in message and "tracefs" in message


def test_a_dry_run_without_root_shows_uprobes(utrace, programs, tree):
    words = ["--dry-run", "leaf", "--", tree]
    auto = utrace("--engine=auto", *words, command=[programs.copy(UTRACE)], **as_nobody())
    assert auto.stdout == utrace("--engine=uprobe", *words).stdout


def test_an_unknown_engine_is_refused_with_the_choices(utrace, tree):
    assert "uprobe" in utrace.refused("--engine=ebpf", "leaf", "--", tree)
