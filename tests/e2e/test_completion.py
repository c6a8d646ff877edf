# SPDX-License-Identifier: GPL-2.0-or-later
"""Completion, typed into an interactive bash, zsh and fish."""

import re
import shlex

import pytest

from harness import ROOT
from harness.runs import UTRACE

TAB = "\t"
INSERT_ALL = "\x0f"
BACK = "\x02"
SHOW_LINE = "\x14"

# For each shell: its command, where it looks for the completion, and a start-up file and its text.
SHELLS = {
    "bash": ("bash --rcfile .bashrc", "completions/utrace", ".bashrc", r"""
. /usr/share/bash-completion/bash_completion
bind '"\C-o": insert-completions'
bind -x '"\C-t": echo "<<$READLINE_LINE>>"; READLINE_LINE='
PS1='prompt> '
"""),
    "zsh": ("zsh --no-globalrcs", "completions/_utrace", ".zshrc", r"""
fpath=(~/completions $fpath)
autoload compinit && compinit -uD
unsetopt auto_list auto_menu
insert_all() { _main_complete; compstate[insert]=all }
zle -C insert_all complete-word insert_all
show_line() { print -r -- $'\n'"<<$BUFFER>>"; BUFFER= }
zle -N show_line
bindkey -e '^O' insert_all '^T' show_line
PS1='prompt> '
"""),
    "fish": ("fish", ".config/fish/completions/utrace.fish", ".config/fish/config.fish", r"""
set fish_autosuggestion_enabled 0
function insert_all
    set -l all (complete -C | cut -f1 | string escape)
    commandline -rt -- "$all"
end
bind \co insert_all
bind \ct 'printf "\n<<%s>>\n" (commandline); commandline -r ""'
function fish_prompt; echo 'prompt> '; end
""")}

OPTIONS = re.findall(r'^\t\{ \S+, "([\w-]+)", (?:NULL|"(.*?)"), "(.*?)"',
                     (ROOT / "cmd/option_table.c").read_text(), re.M)


@pytest.fixture(params=SHELLS)
def shell_name(request):
    return request.param


@pytest.fixture
def shell(shell_name, spawn, workdir):
    """It loads the completion as an installed one."""
    command, completion, startup, text = SHELLS[shell_name]
    (workdir / completion).parent.mkdir(parents=True)
    (workdir / completion).symlink_to(ROOT / f"cmd/completion/utrace.{shell_name}")
    (workdir / startup).write_text(text)
    # Without these, fish starts to make completions from every manual page.
    for folder in ".local/share", ".cache":
        (workdir / folder / "fish/generated_completions").mkdir(parents=True)
    shell = spawn("env", "-i", f"PATH={UTRACE.parent}:/usr/bin:/bin", f"HOME={workdir}",
                  f"BASH_COMPLETION_USER_DIR={workdir}", "INPUTRC=/dev/null", "TERM=dumb",
                  "LANG=C.UTF-8", *command.split(), terminal=True)
    shell.expect("prompt> ")
    yield shell
    assert not shell.findall(r"bash: .*|_\w+:(?:\w+:)?\d+: .*|.*\(line \d+\).*")


@pytest.fixture
def typed(shell):
    """Gives the line that some keys leave."""
    def line_after(keys):
        shown = len(shell.findall("<<(.*)>>"))
        shell.send(keys + SHOW_LINE)
        return shell.expect("<<(.*)>>", shown + 1)

    return line_after


def offers(typed, start):
    return set(shlex.split(typed(start + INSERT_ALL))[len(start.split(" ")) - 1:])


def test_every_option_of_the_table_is_offered_with_its_choices(typed):
    assert {word.rstrip("=") for word in offers(typed, "utrace --")} - {"--"} == {
        f"--{name}" for name, _, _ in OPTIONS}
    choices = {name: set(value.split("|")) for name, value, _ in OPTIONS
               if "|" in value and value.islower()}
    assert "format" in choices
    assert choices.pop("pretty") == {"auto", "always", "never"}  # only after an equals sign
    assert {name: offers(typed, f"utrace --{name} ") for name in choices} == choices


@pytest.mark.parametrize("shell_name, keys", [
    ("zsh", "utrace --pr\x04"), ("fish", "complete -C 'utrace --pr'\n")])
def test_options_are_listed_with_their_descriptions(shell, keys):
    shell.send(keys)
    for name, _, text in OPTIONS:
        if name.startswith("pr"):
            shell.expect(rf"--{name}\W+{re.escape(text)}")


def test_a_value_is_completed_as_what_its_option_takes(typed, spawn, puppet, workdir):
    (workdir / "saved trace.json").touch()
    (workdir / "folder").mkdir()
    pid = spawn.ready(puppet).pid
    for start, end in [("--backt", "race "), ("--format=j", "son "), ("--ring f", "trace "),
                       ("-i sav", r"ed\ trace.json "), ("--output=sav", r"ed\ trace.json "),
                       ("-qco sav", r"ed\ trace.json "), ("-x fol", "der/"),
                       ("-u nob", "ody "), ("--user=nob", "ody "),
                       ("--engine=j", "ump "), ("--proto sav", r"ed\ trace.json "),
                       ("--pretty al", ""), ("--pretty=al", "ways "), ("--for sav", ""),
                       ("sav", "")]:
        assert typed(f"utrace {start}{TAB}") == f"utrace {start}{end}"
    assert str(pid) in offers(typed, "utrace -p ")
    assert "puppet" in offers(typed, "utrace -p pupp")
    assert f"1,{pid}" in offers(typed, f"utrace -p 1,{str(pid)[:-1]}")


@pytest.mark.uprobes
def test_a_kernel_event_is_completed(typed):
    assert typed(f"utrace --event sched:sched_swit{TAB}") == "utrace --event sched:sched_switch "


def test_after_two_dashes_comes_a_program_with_its_own_completion(typed, tree, workdir):
    (workdir / "input").touch()
    for start, end in [("-c -- dpkg-shlibd", "eps "), ("--format=json -- ./tr", "ee "),
                       ("leaf -- ./app inp", "ut "), ("-- tar --extr", "act ")]:
        assert typed(f"utrace {start}{TAB}") == f"utrace {start}{end}"


def test_a_path_is_completed_and_starts_the_program(typed, programs, tree, workdir):
    programs.copy(tree, "app")  # the shells have a completion for a command called tree
    (workdir / "input").touch()
    for start, end in [("leaf ./tr", "ee "), ("leaf ./app inp", "ut "),
                       ("-o ./tree --backt", "race "), ("-x ./tree desc", "end ")]:
        assert typed(f"utrace {start}{TAB}") == f"utrace {start}{end}"


def test_a_pattern_is_completed_from_the_functions_of_the_target(typed, spawn, programs, tree):
    assert offers(typed, "utrace -x tree bra") == {"branch_left", "branch_right"}
    assert typed(f"utrace --file=tree -N desc{TAB}") == "utrace --file=tree -N descend "
    pid = spawn.ready(programs.build("plugins.c"), "none").pid
    assert typed(f"utrace -p {pid} use_o{TAB}") == f"utrace -p {pid} use_once "


# fish shows a completion nothing of the line after the cursor.
@pytest.mark.parametrize("shell_name", ["bash", "zsh"])
def test_a_pattern_is_completed_from_a_program_further_on(typed, tree):
    for rest in " ./tree", " -- ./tree":
        line = typed(f"utrace desc{rest}{BACK * len(rest)}{TAB}")
        assert line.split() == f"utrace descend{rest}".split()


def test_a_hostile_name_is_completed_as_text(typed, spawn, tree, workdir):
    name = "odd::$(touch harmed) *"
    spawn("objcopy", f"--redefine-sym=leaf={name}", tree).wait()
    for start in "od", "odd::":
        assert shlex.split(typed(f"utrace -x tree {start}{TAB}"))[-1] == name
    assert not (workdir / "harmed").exists()
