# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs on both engines against busy processes that check themselves, ended at random moments.

After each, the process and its children must go on, unstopped, uninterrupted and correct, with
their code as it was. Its address space must be no larger than during one attach, since stubs
that a thread is in stay until the next. Nothing may stay in tracefs, and the kernel must log no
warning.
"""

import argparse
import contextlib
import itertools
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import patches
from harness.processes import Spawner
from harness.runs import Utrace
from harness.waiting import wait_until
from kernel_log import KernelLog
from target import LANGUAGES, Target
from trial import ENDINGS, ENGINES, Trial

BUSY_THREADS = 64
# Each detach waits for a round of the scheduler, which is long with more.
BUSY_THREADS_FOR_ATTACHES = 4
ATTACHES_PER_REPORT = 100
ROOMIEST_OPTIONS = "--by=stack", "--max-overhead=100"  # as much as any trial maps
MOST_LOST_TARGETS = 10
FIGURES = {
    "armed": "runs were armed before they ended",
    "refused": "runs were refused beside another",
    "results": "results were right in the traces",
    "attaches": "attaches in a row",
    "stubs": "times the stubs were still mapped afterwards",
    "rounds": "rounds were right in the targets",
    "signals": "signals were handled",
    "waits": "blocking system calls were made",
    "short": "long writes were cut short",
    "threads": "threads came and went",
    "children": "children came and went",
    "collections": "garbage collections",
}


def draw_groups(options, language, count):
    """The runs of a group go at once. Most are alone."""
    generator = random.Random(f"{options.seed} {language.name}")
    kinds = list(itertools.islice(itertools.cycle(
        itertools.product(options.endings, options.engines)), count))
    generator.shuffle(kinds)
    trials = [Trial.draw(generator, language, engine, ending) for ending, engine in kinds]
    while trials:
        size, = generator.choices([1, min(2, options.at_once), options.at_once], [30, 3, 1])
        yield trials[:size]
        del trials[:size]


def widest(target):
    """Every traced function, and the largest ring."""
    return [*target.language.patterns[0], "-b", "128K"]


class Soak:
    def __init__(self, options, directory):
        self.options, self.directory = options, directory
        self.figures, self.kinds = Counter(), Counter()
        self.failures, self.sizes = [], []
        self.lost_targets = 0
        self.doing = None

    def _fail(self, reason):
        print(f"FAILED: {reason}", flush=True)
        self.failures.append(f"{self.doing}: {reason.splitlines()[0][:200]}")

    @contextlib.contextmanager
    def _target(self, language, busy_threads):
        """Notes a failure, so that the soak can go on with a new process."""
        with tempfile.TemporaryDirectory(dir=self.directory) as directory:
            with contextlib.closing(Spawner(Path(directory))) as spawn:
                target = Target(language, busy_threads, self.options.programs, spawn)
                try:
                    yield target
                except AssertionError as error:
                    self._fail(f"{error}\n{target.describe()}")
                    self.lost_targets += 1
                self.figures += target.figures

    def _attach_briefly(self, target):
        with contextlib.closing(Spawner(self.directory)) as spawn:
            Utrace(spawn)("-p", target.pid, "-j", "-n", "10", *widest(target))
        target.check_restored()

    def _attach_first(self, target, engines, *options):
        for engine in filter(engines.__contains__, ENGINES):
            self.doing = f"{target.language.name}, the first attach with --engine={engine}"
            with contextlib.closing(Spawner(self.directory)) as spawn:
                run = Utrace(spawn).attach(target, f"--engine={engine}", *widest(target), *options)
                target.allowed_size = max(target.allowed_size, target.size())
                run.signal(signal.SIGINT)
                run.wait()
            target.check_restored()
        target.sizes = {"during the first attach": target.allowed_size,
                        "after it": target.settled_size()}
        self._check_aftermath(target)

    def _check_aftermath(self, target):
        """The process survives these failures, and so is kept."""
        with contextlib.suppress(AssertionError):
            wait_until(lambda: target.size() <= target.allowed_size, "the janitor", patience=0.05)
        if (size := target.size()) > target.allowed_size:
            self._fail(f"the address space has grown by {size - target.allowed_size >> 10}K")
            target.allowed_size = size
        self.figures["stubs"] += bool(patches.rings(target.pid))
        if interruptions := target.new_interruptions():
            self._fail("; ".join(interruptions))

    def _note_sizes(self, title, target):
        sizes = {**target.sizes, "at the end": target.settled_size()}
        self.sizes.append(f"{title}, in {time.monotonic() - target.started:.0f} s: " + ", ".join(
            f"{size - target.untraced_size >> 10}K {when}" for when, size in sizes.items()))

    def _run_group(self, target, group):
        name = target.language.name
        self.doing = f"{name}, run {self.kinds['runs'] + 1}"
        for place, trial in enumerate(group):
            self.kinds.update(["runs", name, trial.engine, trial.ending])
            print(f"{self.kinds['runs']:4} {name:3} {'+' if place else ' '} {trial}", flush=True)
        may_be_refused = len(group) > 1 and any(trial.engine == "jump" for trial in group)
        with ThreadPoolExecutor(len(group)) as pool:
            for figures in pool.map(
                    lambda trial: trial.carry_out(target, self.directory, may_be_refused), group):
                self.figures += figures
        target.check_restored()
        target.check_progress()
        self._check_aftermath(target)

    def run_trials(self, language, count):
        groups = list(draw_groups(self.options, language, count))
        while groups and self.lost_targets < MOST_LOST_TARGETS:
            with self._target(language, BUSY_THREADS) as target:
                self._attach_first(target, self.options.engines, *ROOMIEST_OPTIONS)
                while groups:
                    self._run_group(target, groups.pop(0))
                target.check_progress(of_all=True)
                self._check_aftermath(target)
                self._note_sizes(language.name, target)

    def attach_often(self, language, count):
        with self._target(language, BUSY_THREADS_FOR_ATTACHES) as target:
            self._attach_first(target, ["jump"], "-c")
            for done in range(1, count + 1):
                self.doing = f"{language.name}, attach {done}"
                self._attach_briefly(target)
                self.figures["attaches"] = done
                if done % ATTACHES_PER_REPORT == 0 or done == count:
                    target.check_progress()
                    print(f"{done:4} attaches", flush=True)
                self._check_aftermath(target)
            self._note_sizes(f"{language.name}, {count} attaches", target)

    def report(self, seconds):
        print(f"\nSeed {self.options.seed}: {self.kinds['runs']} runs in {seconds:.0f} s")
        for names in LANGUAGES, ENGINES, ENDINGS:
            print("  " + ", ".join(f"{self.kinds[name]} {name}" for name in names))
        for name, words in FIGURES.items():
            print(f"{self.figures[name]:16,} {words}")
        print("The address space beyond the untraced process's", *self.sizes, sep="\n  ")
        print(f"{len(self.failures)} failures", *self.failures, sep="\n  ")


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=200, help="shared among the languages")
    parser.add_argument("--at-once", type=int, default=8, help="the most runs at one time")
    parser.add_argument("--attaches", type=int, default=1000,
                        help="in a row with -j, to the first language's process")
    for name, choices in ("languages", LANGUAGES), ("engines", ENGINES), ("endings", ENDINGS):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=list(choices))
    parser.add_argument("--programs", type=Path, default=Path("build/tests/soak"),
                        help="where make has left the targets")
    options = parser.parse_args()
    if min(options.runs, options.attaches) < 0 or options.at_once < 1:
        parser.error("--runs and --attaches must be 0 or more, and --at-once 1 or more")
    if os.geteuid() != 0:
        parser.error("the soak needs root")
    return options


def main():
    options, started = parse_options(), time.monotonic()
    languages = [LANGUAGES[name] for name in options.languages]
    with tempfile.TemporaryDirectory(prefix="utrace-soak-") as directory, KernelLog() as kernel:
        soak = Soak(options, Path(directory).resolve())
        for place, language in enumerate(languages):
            soak.run_trials(language, len(range(place, options.runs, len(languages))))
        if options.attaches and "jump" in options.engines:
            soak.attach_often(languages[0], options.attaches)
        soak.failures += kernel.complaints()
        soak.report(time.monotonic() - started)
    if soak.failures:
        sys.exit("The soak failed.")
    print("The soak passed.")


if __name__ == "__main__":
    main()
