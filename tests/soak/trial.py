# SPDX-License-Identifier: GPL-2.0-or-later
"""One run of the soak: what it traces, how and when it is ended, and what it must then show."""

import signal
import subprocess
import time
from dataclasses import dataclass

from harness import tracefs
from harness.processes import Spawner
from harness.runs import JSON, Utrace
from harness.waiting import wait_until

CLOSED_PIPE = "pipe"
ENDINGS = ["SIGINT", "SIGTERM", "SIGKILL", CLOSED_PIPE]

# The delay counts from one of these, so that every phase is hit on a machine of any speed.
MOMENTS = {
    "start": lambda run: True,
    "instance": lambda run: tracefs.instances(run.pid),
    "probes": lambda run: tracefs.events(run.pid),
    "tracing": lambda run: "utrace: tracing " in run.stderr,
    "leaving": lambda run: "utrace: tracing " in run.stderr,
}
LONGEST_DELAY_S = 0.25

PATTERNS = [["work_*"], ["work_leaf"], ["work_tail", "work_real"], ["work_nested", "work_text"]]


def nested(value, depth):
    for level in range(1, depth + 1):
        value = (value * 3 + 1) % 2**32 ^ level
    return value


# What the functions of churn.c return.
RESULTS = {
    "work_leaf": lambda value: (value * 3 + 1) % 2**32,
    "work_tail": lambda value: value * 3 + 4,
    "work_nested": nested,
    "work_text": lambda text: int(text) + 1,
}


@dataclass
class Trial:
    ring: str
    returns: str
    ending: str
    moment: str
    delay_s: float
    options: list

    @classmethod
    def draw(cls, random, ring, returns, ending):
        moment = random.choice(list(MOMENTS))
        options = [*random.choice(PATTERNS), "-b", random.choice(["16K", "128K"])]
        if moment == "leaving":
            options += ["--for", "10ms"]
        if ring == "perf" and random.random() < 0.1:
            options += ["-k"]
        return cls(ring, returns, ending, moment, LONGEST_DELAY_S * random.random() ** 2, options)

    def __str__(self):
        return (f"{self.ending} {self.delay_s * 1000:.0f} ms after {self.moment}: "
                f"{self.ring}, {self.returns}, {' '.join(self.options)}")

    def carry_out(self, target, directory):
        """Returns the pid of the run, and the number of results that were checked in its trace."""
        spawn = Spawner(directory)
        streams = {"stdout": subprocess.PIPE} if self.ending == CLOSED_PIPE else {}
        run = Utrace(spawn).start("-p", target.pid, JSON, f"--ring={self.ring}",
                                  f"--returns={self.returns}", *self.options, **streams)
        try:
            self._end(run)
            return run.pid, self._check(run)
        except AssertionError as error:
            raise AssertionError(f"{self}\n{run.describe()}") from error
        finally:
            spawn.close()

    def _end(self, run):
        wait_until(lambda: MOMENTS[self.moment](run) or run.status is not None, self.moment)
        time.sleep(self.delay_s)
        if self.ending == CLOSED_PIPE:
            run.popen.stdout.close()
        else:
            run.signal(signal.Signals[self.ending])
        run.wait(None).disarmed()

    def _statuses(self):
        if self.ending == CLOSED_PIPE:
            statuses = {128 + signal.SIGPIPE}
        elif self.ending == "SIGKILL":
            statuses = {-signal.SIGKILL}
        else:  # which is fatal until utrace has reached its own code
            statuses = {0, -signal.Signals[self.ending]} if self.moment == "start" else {0}
        return statuses | {0} if self.moment == "leaving" else statuses

    def _check(self, run):
        assert run.status in self._statuses()
        assert not [message for message in run.messages if message.startswith("cannot ")]
        if run.status != 0 or not run.stdout:
            return 0
        calls = run.parse(run.stdout).calls
        unwound = [call for call in calls if call.end == "unwound"]
        assert not unwound, f"{len(unwound)} of {len(calls)} calls, such as {unwound[0]}"
        checked = [call for call in calls if call.end == "return" and call.func in RESULTS]
        for call in checked:
            assert call["ret"] == RESULTS[call.func](**call["args"]), call
        return len(checked)
