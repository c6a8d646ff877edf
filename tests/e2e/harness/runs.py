# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs of utrace. Each is checked for sanitizer reports and for what it left in the kernel."""

import os
import re
import signal
from collections import namedtuple
from functools import cached_property
from pathlib import Path

from . import ROOT, tracefs
from .processes import Process, tracees
from .traces import JsonTrace, TextTrace
from .waiting import wait_until

UTRACE = Path(os.environ.get("UTRACE", ROOT / "build/utrace")).resolve()
IS_ROOT = os.geteuid() == 0
ENGINE = os.environ.get("UTRACE_TEST_ENGINE") or ("uprobe" if IS_ROOT else "jump")
RING = os.environ.get("UTRACE_TEST_RING")

JSON = "--format=json"
FAILED = 125

Listed = namedtuple("Listed", "name address file_offset file")


def sanitizer_options(options):
    """An `env` that sets these ASan options, for a test that does what ASan cannot stand."""
    return {"ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:{options}"}


def engine_options(args=()):
    """What this pass adds to a command line. The arguments follow, and may choose otherwise."""
    if ENGINE == "jump":
        return ["-j"]
    return [f"--ring={RING}"] if RING and not {"-j", "--engine=jump"} & set(args) else []


def utrace_words():
    """utrace and the options of this pass, for a test that writes the command line itself."""
    return [str(UTRACE), *engine_options()]


class Run(Process):
    """utrace. A launched program shares its stdin and stderr, so tell() and tally() reach that."""

    def _option(self, name):
        words = self.argv[:self.argv.index("--")] if "--" in self.argv else self.argv
        for word, following in zip(words, [*words[1:], None]):
            if word == name:
                return following
            if word.startswith(f"{name}="):
                return word.partition("=")[2]
        return None

    @cached_property
    def trace(self):
        """The trace of a finished run, from stdout or the file of -o. Nothing may be lost."""
        output = self._option("-o")
        trace = self.parse(Path(output).read_text() if output else self.stdout)
        assert not (trace.lost if isinstance(trace, JsonTrace) else trace.losses)
        return trace

    def parse(self, text):
        """Reads this run's trace from wherever it went. Events may have been lost."""
        if self._option("--format") == "json":
            return JsonTrace(text, self._option("--only"))
        return TextTrace(text)

    @property
    def listing(self):
        """The output of -l."""
        rows = (line.split("\t") for line in self.stdout.splitlines())
        return [Listed(name, int(address, 16), int(offset, 16), file)
                for name, address, offset, file in rows]

    @property
    def messages(self):
        """utrace's own lines of stderr, without their prefix."""
        return re.findall(r"^utrace: (.*)$", self.stderr, re.M)

    @property
    def skipped(self):
        """The reason for each function that was not probed."""
        return dict(re.findall(r"^utrace: skipped (.+?): (.+)$", self.stderr, re.M))

    @property
    def totals(self):
        """The calls and lost events of the last message."""
        totals = re.fullmatch(r"(\d+) calls?, (\d+) lost events?", self.messages[-1])
        assert totals, self.messages[-1]
        return int(totals[1]), int(totals[2])

    def armed(self):
        """Waits until the probes are in place. Returns self."""
        self.expect(r"utrace: tracing ")
        return self

    def disarmed(self):
        """Waits until nothing of this run is in the kernel or its program. Returns self."""
        if ENGINE == "jump":  # it lets the program go once that has its own code back
            wait_until(lambda: not tracees(self.pid), f"run {self.pid} to let its program go")
        wait_until(lambda: not tracefs.leftovers(self.pid), f"run {self.pid} to leave tracefs")
        return self

    def interrupt(self):
        """Ends it as Ctrl-C would, with any status. Returns self."""
        self.signal(signal.SIGINT)
        return self.wait(None)

    def wait(self, status=0):
        super().wait(status)
        assert not re.search(r"Sanitizer|runtime error:", self.stderr), self.stderr[-5000:]
        if self.status >= 0:  # otherwise it is up to the janitor
            assert not tracefs.leftovers(self.pid)
        return self

    def close(self):
        super().close()
        self.disarmed()


class Utrace:
    """Takes utrace's arguments, and the options of Process."""

    def __init__(self, spawn):
        self.spawn = spawn

    def start(self, *args, command=(UTRACE,), **options):
        """Returns at once. `command` must exec utrace, so that the pid stays the same."""
        return self.spawn(*command, *engine_options(args), *args, kind=Run, **options)

    def __call__(self, *args, status=0, **options):
        """A whole run, with nothing on stdin."""
        return self.start(*args, **options).finish(status)

    def attach(self, target, *args, **options):
        """Returns once the probes are armed."""
        return self.start("-p", target.pid, *args, **options).armed()

    def refused(self, *args, status=FAILED, **options):
        """A run that must end with one message and no other output. Returns that message."""
        run = self(*args, status=status, **options)
        assert run.stdout == ""
        assert re.fullmatch(r"utrace: .+\n", run.stderr)
        return run.messages[0]
