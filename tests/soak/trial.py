# SPDX-License-Identifier: GPL-2.0-or-later
"""One run of the soak: what it traces, how and when it is ended, and what it must then show."""

import os
import signal
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass

from harness import tracefs
from harness.processes import Spawner, status_field
from harness.runs import FAILED, JSON, Utrace
from harness.waiting import DEADLINE_S
from results import check_trace

CLOSED_PIPE = "pipe"
ENDINGS = ["SIGINT", "SIGTERM", "SIGKILL", CLOSED_PIPE]
CAP = "--max-overhead=1"  # which takes the patches out one by one, and then ends the run
POLL_S = 0.0002  # a process is held for only milliseconds


def is_tracing(run, _):
    return "utrace: tracing " in run.stderr


def holds_target(run, target):
    return status_field(target.pid, "TracerPid") == str(run.pid)


# The delay counts from one of these, so that every phase is hit on a machine of any speed. Each has
# the conditions that come true in turn, and its longest delay in seconds.
MOMENTS = {
    "start": ([], 0.25),
    "instance": ([lambda run, _: tracefs.instances(run.pid)], 0.25),
    "probes": ([lambda run, _: tracefs.events(run.pid)], 0.25),
    "patching": ([lambda *both: holds_target(*both) or is_tracing(*both)], 0.02),
    "tracing": ([is_tracing], 0.5),
    "leaving": ([is_tracing], 0.25),
    "restoring": ([is_tracing, lambda *both: not holds_target(*both), holds_target], 0.02),
}
ENDS_BY_ITSELF = {"leaving", "restoring"}
ENGINES = {
    "uprobe": ["start", "instance", "probes", "tracing", "leaving"],
    "jump": ["start", "patching", "patching", "tracing", "tracing", "leaving", "restoring"],
}


def draw_options(random, language, engine):
    options = [*random.choice(language.patterns), "-b", random.choice(["16K", "128K"])]
    ring = random.choice(["ftrace", "perf"])
    if engine == "uprobe":
        options += [f"--ring={ring}", f"--returns={random.choice(language.returns)}"]
    if engine == "uprobe" and ring == "perf" and random.random() < 0.1:
        options += ["-k"]
    if engine == "jump":
        options += random.choice([[], [], [], ["-k"], ["--if", "ret != 7"], [CAP]])
    if random.random() < 0.25:
        options += ["--children"]
    return options


@dataclass
class Trial:
    engine: str
    ending: str
    moment: str
    delay_s: float
    options: list

    @classmethod
    def draw(cls, random, language, engine, ending):
        moment = random.choice(ENGINES[engine])
        options = draw_options(random, language, engine)
        if moment in ENDS_BY_ITSELF:
            options += ["--for", random.choice(["10ms", "100ms"])]
        return cls(engine, ending, moment, MOMENTS[moment][1] * random.random() ** 2, options)

    def __str__(self):
        return (f"{self.ending} {self.delay_s * 1000:.1f} ms after {self.moment}: "
                f"--engine={self.engine} {' '.join(self.options)}")

    def carry_out(self, target, directory, may_be_refused=False):
        """Returns its figures."""
        spawn = Spawner(directory)
        with tempfile.NamedTemporaryFile(dir=directory) as trace:
            run = Utrace(spawn).start(
                "-p", target.pid, JSON, f"--engine={self.engine}", *self.options,
                stdout=subprocess.PIPE if self.ending == CLOSED_PIPE else trace)
            try:
                self._end(run, target)
                if may_be_refused and self._is_refused(run):
                    return Counter(refused=1)
                self._check_end(run)
                return Counter(armed=is_tracing(run, target),
                               results=check_trace(trace.name, is_finished=run.status == 0))
            except AssertionError as error:
                raise AssertionError(f"{error}\n{run.describe()}") from error
            finally:
                spawn.close()

    def _await_moment(self, run, target):
        deadline = time.monotonic() + DEADLINE_S
        for condition in MOMENTS[self.moment][0]:
            while not condition(run, target) and run.status is None:
                assert time.monotonic() < deadline, f"timed out waiting for {self.moment}"
                if self.ending == CLOSED_PIPE:
                    self._drain(run.popen.stdout)
                time.sleep(POLL_S)

    @staticmethod
    def _drain(pipe):
        """A run that cannot write may not come to its moment."""
        os.set_blocking(pipe.fileno(), False)
        pipe.read(1 << 16)

    def _end(self, run, target):
        self._await_moment(run, target)
        time.sleep(self.delay_s)
        if self.ending == CLOSED_PIPE:
            run.popen.stdout.close()
        else:
            run.signal(signal.Signals[self.ending])
        run.wait(None).disarmed()

    @staticmethod
    def _is_refused(run):
        """It may have been killed just after saying so."""
        return (run.status == FAILED and run.messages or run.status == -signal.SIGKILL
                and any(message.startswith("cannot attach") for message in run.messages))

    def _statuses(self):
        if self.ending == CLOSED_PIPE:
            statuses = {128 + signal.SIGPIPE}
        elif self.ending == "SIGKILL":
            statuses = {-signal.SIGKILL}
        else:  # which is fatal until utrace has reached its own code
            statuses = {0, -signal.Signals[self.ending]} if self.moment == "start" else {0}
        may_have_ended = self.moment in ENDS_BY_ITSELF or CAP in self.options
        return statuses | {0} if may_have_ended else statuses

    def _check_end(self, run):
        assert run.status in self._statuses(), f"utrace ended with status {run.status}"
        complaints = [message for message in run.messages if message.startswith("cannot ")]
        assert not complaints, f"utrace says: {complaints[0]}"
