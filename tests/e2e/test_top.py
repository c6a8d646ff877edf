# SPDX-License-Identifier: GPL-2.0-or-later
"""--top as a person sees it: in a shell, in a tmux of the test's own."""

import os
import re
import shlex
import subprocess

import pytest

from harness import tracefs
from harness.processes import is_alive, status_field
from harness.runs import utrace_words
from harness.waiting import wait_until

HEADING = r"\Afrom [\d.]+ to [\d.]+: \d+ calls?\n"
ALL_COLUMNS = HEADING + r" +calls +total +self +min +p50 +p99 +max  function\n"


class Pane:
    def __init__(self, spawn, directory):
        self.checks = 0
        self.words = ["tmux", "-S", str(directory / "socket"), "-f", "/dev/null"]
        self.server = spawn(*self.words, "-D", env={"TMUX": ""})
        wait_until(lambda: subprocess.run([*self.words, "-N", "list-sessions"],
                                          capture_output=True).returncode == 0, "tmux")
        self.tmux("new-session", "-d", "-x", "100", "-y", "30", "-c", directory,
                  "env", "PS1=prompt> ", "HISTFILE=", "bash", "--norc", "--noprofile")
        self.expect("prompt>")
        self.enter("stty -g >modes; echo earlier words")
        self.expect(r"^earlier words\nprompt>")

    def tmux(self, *args):
        return subprocess.run([*self.words, *args], capture_output=True, text=True,
                              check=True).stdout

    def enter(self, line):
        self.tmux("send-keys", "-l", line)
        self.tmux("send-keys", "Enter")

    def expect(self, pattern, has_history=False):
        """Waits until the screen matches, and returns it."""
        def matching():
            self.seen = self.tmux("capture-pane", "-p", *(["-J", "-S-"] if has_history else []))
            self.seen = re.sub(r"(?m) +$", "", self.seen)
            return re.search(pattern, self.seen, re.M) and self.seen

        try:
            return wait_until(matching, repr(pattern))
        except AssertionError as failure:
            raise AssertionError(f"{failure}, in:\n{self.seen}") from None

    def check_is_as_it_was(self):
        """Returns all that the normal screen has had."""
        self.expect(r"^prompt>\n*\Z")
        flags = self.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}")
        assert flags == "0 1 1\n"
        self.checks += 1
        self.enter(f"stty -g | cmp - modes && echo same modes {self.checks}")
        self.expect(rf"^same modes {self.checks}\nprompt>")
        text = self.expect(r"^earlier words$", has_history=True)
        assert not re.search(r"^from \d|Sanitizer|runtime error:", text, re.M)
        return text


class Top:
    """utrace --top in a pane, on a ledger.c that visits so many keys again and again."""

    def __init__(self, spawn, programs):
        self.directory = programs.directory
        self.spawn = spawn
        self.ledger = programs.build("ledger.c", flags=["-O0"])
        self.pane = Pane(spawn, self.directory)
        self.pid = None
        os.mkfifo(self.directory / "orders")
        self.orders = open(self.directory / "orders", "r+b", buffering=0)

    def _enter(self, args, rest):
        words = shlex.join([*utrace_words(), "--top", "--interval=200ms", *map(str, args)])
        self.pane.enter(f"sh -c 'echo $$ >pid; exec \"$@\"' - {words} {rest}")
        path = self.directory / "pid"
        self.pid = int(wait_until(lambda: path.exists() and path.read_text(), "utrace"))

    def launch(self, keys, *args):
        self.tell(f"repeat {keys}")
        self._enter(["visit", *args, "--", self.ledger, "log"], "<orders")
        return self.pane

    def attach(self):
        target = self.spawn.ready(self.ledger)
        target.tell("repeat 1")
        self._enter(["-p", target.pid, "visit"], "")
        return self.pane

    def tell(self, command):
        self.orders.write(f"{command}\n".encode())

    def close(self):
        self.orders.close()
        self.pane.tmux("kill-server")
        if self.pid:
            wait_until(lambda: not is_alive(self.pid) and not tracefs.leftovers(self.pid),
                       "utrace to end")


@pytest.fixture
def top(spawn, programs):
    started = Top(spawn, programs)
    yield started
    started.close()


def test_the_table_is_redrawn_to_fit_and_ctrl_c_leaves_the_terminal_as_it_was(top):
    pane = top.launch(12, "--by", "key")
    first = pane.expect(ALL_COLUMNS + r"(.*  visit  key=\d+\n){12}\n*\Z").splitlines()[0]
    pane.expect(rf"\A(?!{re.escape(first)})from ")

    pane.tmux("resize-window", "-x", "40", "-y", "8")
    pane.expect(HEADING + r" +calls +total  function\n"
                r"(.*  visit  key=\d+\n){5}\[7 more lines\]\n\Z")
    pane.tmux("resize-window", "-x", "25", "-y", "8")
    pane.expect(r"\Afrom .{19}>\n.*\n( .{19}visi>\n){5}\[7 more lines\]\n\Z")
    pane.tmux("resize-window", "-x", "100", "-y", "30")
    pane.expect(ALL_COLUMNS + r"(.*  visit  key=\d+\n){12}\n*\Z")

    pane.tmux("send-keys", "C-c")
    assert re.search(r"utrace: \d+ calls, 0 lost events", pane.check_is_as_it_was())


def test_ctrl_z_gives_the_terminal_back_and_only_fg_takes_it_again(top):
    pane = top.launch(1)
    pane.expect(ALL_COLUMNS)
    pane.tmux("send-keys", "C-z")
    pane.check_is_as_it_was()
    assert status_field(top.pid, "State")[0] == "T"

    pane.enter("bg")
    pane.expect("utrace: .*suspended", has_history=True)
    pane.enter("")
    pane.check_is_as_it_was()
    pane.enter("fg")
    pane.expect(ALL_COLUMNS)
    pane.tmux("send-keys", "C-c")
    pane.check_is_as_it_was()


def test_a_warning_stays_below_the_table_and_on_the_normal_screen(top):
    pane = top.launch(1)
    pane.expect(ALL_COLUMNS)
    pane.tmux("send-keys", "C-z")
    pane.expect(r"^prompt>\n*\Z")
    pane.enter("fg")
    pane.expect(ALL_COLUMNS + r"(.*\n)*utrace: .*suspended.*\n\Z")
    top.tell("crash 1")
    assert re.search(r"utrace: .*suspended(.*\n)+utrace: .*SIGSEGV", pane.check_is_as_it_was())


@pytest.mark.attaches
def test_ctrl_backslash_leaves_the_terminal_as_it_was(top):
    pane = top.attach()
    pane.expect(ALL_COLUMNS)
    pane.tmux("send-keys", "C-\\")
    pane.check_is_as_it_was()


def test_a_trace_that_ends_before_the_first_table_prints_it_plainly(utrace, puppet):
    run = utrace("--top", "--interval=10m", "tick", "--", puppet, "tick 3", terminal=True)
    assert run.findall(r"^ +(\d+) .* tick$") == ["3"] and "\033[?1049" not in run.stdout
