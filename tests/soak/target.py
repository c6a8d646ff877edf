# SPDX-License-Identifier: GPL-2.0-or-later
"""A process that the soak traces, and what must be true of it whenever no run is."""

import contextlib
import os
import re
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness import patches
from harness.programs import Programs
from harness.waiting import wait_until

NICENESS = 10  # the busy threads go on to 19 by themselves


@dataclass
class Language:
    name: str
    patterns: list  # the first has every traced function
    returns: list  # the values of --returns that are safe in it
    has_steady_memory: bool = True


SUMS = [["work_*"], ["work_leaf"], ["work_tail", "work_real"], ["work_nested", "work_text"]]
LANGUAGES = {language.name: language for language in (
    Language("c", SUMS, ["sites", "uretprobe"]),
    Language("c++", [*SUMS, ["work_throw", "work_catch"], ["work_throw"]], ["sites", "auto"]),
    Language("go", [["main.work_*", "runtime.mallocgc"], ["main.work_*"], ["main.work_leaf"],
                    ["main.work_descend", "main.work_box"]], ["auto"], False))}


def read_threads(pid, name):
    """That file of each thread which is still there to be read."""
    texts = []
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                texts.append(Path(f"/proc/{pid}/task/{thread}/{name}").read_text())
    return texts


def is_held(pid):
    return any(re.search(r"^(State:\s+[tT]|TracerPid:\s+[1-9])", status, re.M)
               for status in read_threads(pid, "status"))


def is_as_before(pid):
    try:
        return patches.has_original_code(pid) and not is_held(pid)
    except OSError:  # it has ended, or is in the middle of an exec
        return not Path(f"/proc/{pid}").exists()


class Target:
    def __init__(self, language, busy_threads, programs, spawn):
        self.language = language
        name = f"churn-{language.name}-{len(spawn.processes)}"
        program = Programs(spawn.directory).copy(programs / f"churn-{language.name}", name)
        # In a session of its own it would have a share of the CPUs whatever its niceness.
        self.process = spawn.ready(program, busy_threads, job=True,
                                   setup=lambda: os.nice(NICENESS))
        self.pid = self.process.pid
        self.figures = Counter()
        self.interruptions = 0
        self.check_progress()
        self.untraced_size = self.allowed_size = self.settled_size()
        self.sizes = {}  # by when they were taken
        self.started = time.monotonic()

    def size(self):
        """Its address space in bytes, without what the program itself grows."""
        own = {"[heap]", "[stack]"}
        return sum(each.end - each.start for each in patches.mappings(self.pid)
                   if each.path not in own and (self.language.has_steady_memory or each.path
                                                and not each.path.startswith("[anon: Go")))

    def settled_size(self):
        """posix_spawn() maps a stack for a moment."""
        return min(time.sleep(0.05) or self.size() for _ in range(6))

    def family(self):
        return [self.pid, *map(int, " ".join(read_threads(self.pid, "children")).split())]

    def check_alive(self):
        complaints = re.findall(r"^(?!EINTR).+", self.process.stderr, re.M)
        assert not complaints, f"the target says: {complaints[0]}"
        stop = os.waitid(os.P_PID, self.pid,
                         os.WSTOPPED | os.WCONTINUED | os.WEXITED | os.WNOHANG | os.WNOWAIT)
        assert stop is None, f"the target has stopped or ended, with {stop.si_status}"

    def new_interruptions(self):
        lines = self.process.findall(r"^EINTR.*$")[self.interruptions:]
        self.interruptions += len(lines)
        return lines

    def check_progress(self, of_all=False):
        """Waits until each of its threads has moved on; of Go's slow ones only if asked."""
        self.check_alive()
        answers = len(self.process.findall(r"^figures"))
        self.process.send("report all\n" if of_all else "report\n")
        line, = wait_until(
            lambda: self.check_alive() or self.process.findall(r"^figures (.*)$")[answers:],
            "every thread of the target to move on")
        self.figures = Counter({name: int(count)
                                for name, count in re.findall(r"(\w+)=(\d+)", line)})
        self.check_alive()

    def check_restored(self):
        """It waits, since a janitor may still be at work. The children are kept alive for it."""
        self.check_alive()
        self.process.send("keep\n")
        wait_until(lambda: self.check_alive() or all(map(is_as_before, self.family())),
                   "the target and its children to have their code back, and no tracer")
        self.process.send("release\n")

    def describe(self):
        states = Counter(" ".join(re.findall(r"^(?:State|TracerPid):\s+(.*)$", status, re.M))
                         for status in read_threads(self.pid, "status"))
        ours = [f"{each.start:x}-{each.end:x} {each.permissions} {each.path}\n"
                for each in patches.mappings(self.pid) if each.path.startswith("/memfd:")]
        return (f"target {self.pid}, status {self.process.status}, threads {dict(states)}\n"
                f"{''.join(ours[:20])}{self.process.stderr[-2000:]}")
