# SPDX-License-Identifier: GPL-2.0-or-later
"""Completion, typed into an interactive bash."""

import re
import shlex

import pytest

from harness import ROOT
from harness.runs import UTRACE

TAB = "\t"
INSERT_ALL = "\x1b*"
BACK = "\x02"
SHOW_LINE = "\x14"

STARTUP = r"""
. /usr/share/bash-completion/bash_completion
bind -x '"\C-t": echo "<<$READLINE_LINE>>"; READLINE_LINE='
PS1='prompt> '
"""


@pytest.fixture
def typed(spawn, workdir):
    """Gives the line that some keys leave. bash loads the completion as an installed one."""
    (workdir / "completions").mkdir()
    (workdir / "completions/utrace").symlink_to(ROOT / "cmd/completion.bash")
    (workdir / "startup").write_text(STARTUP)
    bash = spawn("bash", "--rcfile", "startup", terminal=True, env={
        "PATH": f"{UTRACE.parent}:/usr/bin:/bin", "BASH_COMPLETION_USER_DIR": str(workdir),
        "HOME": str(workdir), "INPUTRC": "/dev/null", "TERM": "dumb"})
    bash.expect("prompt> ")

    def line_after(keys):
        shown = len(bash.findall("<<(.*)>>"))
        bash.send(keys + SHOW_LINE)
        return bash.expect("<<(.*)>>", shown + 1)

    yield line_after
    assert "bash: " not in bash.stdout


def offers(typed, start):
    return set(shlex.split(typed(start + INSERT_ALL))[len(start.split(" ")) - 1:])


def test_every_option_of_the_table_is_offered_with_its_choices(typed):
    table = re.findall(r'^\t\{ \S+, "([\w-]+)", (?:NULL|"(.*?)")',
                       (ROOT / "cmd/option_table.c").read_text(), re.M)
    assert offers(typed, "utrace -") == {f"--{name}" for name, _ in table} | {"--"}
    choices = {name: set(value.split("|")) for name, value in table
               if "|" in value and value.islower()}
    assert "format" in choices
    assert choices.pop("pretty") == {"auto", "always", "never"}  # only after an equals sign
    assert {name: offers(typed, f"utrace --{name} ") for name in choices} == choices


def test_a_value_is_completed_as_what_its_option_takes(typed, spawn, puppet, workdir):
    (workdir / "saved trace.json").touch()
    pid = spawn.ready(puppet).pid
    for start, end in [("--form", "at "), ("--format=j", "son "), ("--ring f", "trace "),
                       ("-i sav", r"ed\ trace.json "), ("--output=sav", r"ed\ trace.json "),
                       ("-qco sav", r"ed\ trace.json "), ("-x compl", "etions/"),
                       ("-u nob", "ody "), ("--user=nob", "ody "),
                       ("--engine=j", "ump "), ("--proto sav", r"ed\ trace.json "),
                       ("--pretty al", ""), ("--pretty=al", "ways "), ("--for sav", ""),
                       ("sav", "")]:
        assert typed(f"utrace {start}{TAB}") == f"utrace {start}{end}"
    assert str(pid) in offers(typed, "utrace -p ")
    assert f"1,{pid}" in offers(typed, f"utrace -p 1,{str(pid)[:-1]}")


@pytest.mark.uprobes
def test_a_kernel_event_is_completed(typed):
    assert typed(f"utrace --event sched:sched_swit{TAB}") == "utrace --event sched:sched_switch "


def test_after_two_dashes_comes_a_program_with_its_own_completion(typed, tree):
    for start, end in [("-c -- dpkg-shlibd", "eps "), ("--format=json -- ./tr", "ee "),
                       ("leaf -- ./tree star", "tup "), ("-- tar --extr", "act ")]:
        assert typed(f"utrace {start}{TAB}") == f"utrace {start}{end}"


def test_a_path_is_completed_and_starts_the_program(typed, tree):
    for start, end in [("leaf ./tr", "ee "), ("leaf ./tree star", "tup "),
                       ("-o ./tree --form", "at "), ("-x ./tree desc", "end ")]:
        assert typed(f"utrace {start}{TAB}") == f"utrace {start}{end}"
    assert typed(f"utrace desc ./tree{BACK * 7}{TAB}") == "utrace descend ./tree"


def test_a_pattern_is_completed_from_the_functions_of_the_target(typed, spawn, programs, tree):
    assert offers(typed, "utrace -x tree bra") == {"branch_left", "branch_right"}
    assert typed(f"utrace --file=tree -N desc{TAB}") == "utrace --file=tree -N descend "
    assert typed(f"utrace desc -- ./tree{BACK * 10}{TAB}") == "utrace descend -- ./tree"
    pid = spawn.ready(programs.build("plugins.c"), "none").pid
    assert typed(f"utrace -p {pid} use_o{TAB}") == f"utrace -p {pid} use_once "


def test_a_hostile_name_is_completed_as_text(typed, spawn, tree, workdir):
    name = "odd::$(touch harmed) *"
    spawn("objcopy", f"--redefine-sym=leaf={name}", tree).wait()
    for start in "od", "odd::":
        assert shlex.split(typed(f"utrace -x tree {start}{TAB}"))[-1] == name
    assert not (workdir / "harmed").exists()
