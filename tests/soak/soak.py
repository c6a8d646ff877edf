# SPDX-License-Identifier: GPL-2.0-or-later
"""Many runs at once against one busy process, each ended at a random moment.

The process must go on, unstopped and correct, with its code as it was. Nothing of the runs may
stay in tracefs, and the kernel must log no warning.
"""

import argparse
import contextlib
import itertools
import os
import random
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import tracefs
from harness.breakpoints import changed_bytes
from harness.processes import Spawner, status_field
from harness.programs import Programs
from harness.waiting import wait_until
from trial import ENDINGS, Trial

KINDS = list(itertools.product(["ftrace", "perf"], ["sites", "uretprobe"], ENDINGS))
LOG_WARNING = 4
# Says only that the machine is virtual and its host is busy.
LOG_NOISE = "hrtimer: interrupt took"


def kernel_warnings(log):
    """Those that have been logged since the last call."""
    warnings = []
    with contextlib.suppress(BlockingIOError):
        while True:
            line = os.read(log, 8192).decode(errors="replace")
            if int(line.partition(",")[0]) <= LOG_WARNING and LOG_NOISE not in line:
                warnings.append(line.partition(";")[2])
    return warnings


@contextlib.contextmanager
def quiet_kernel():
    taint = Path("/proc/sys/kernel/tainted")
    taint_before = taint.read_text()
    log = os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
    os.lseek(log, 0, os.SEEK_END)
    try:
        yield
    finally:
        warnings = kernel_warnings(log)
        os.close(log)
        assert not warnings, f"the kernel complained:\n{''.join(warnings)}"
        assert taint.read_text() == taint_before, "the kernel has become tainted"


def rounds_done(target):
    """Fails unless the target is running."""
    stop = os.waitid(os.P_PID, target.pid, os.WSTOPPED | os.WCONTINUED | os.WEXITED | os.WNOHANG
                     | os.WNOWAIT)
    assert stop is None, f"the target has stopped or ended:\n{target.describe()}"
    assert status_field(target.pid, "TracerPid") == "0"
    answers = len(target.findall(r"^rounds"))
    target.send("\n")
    return int(target.expect(r"^rounds (\d+)$", answers + 1))


def draw_trials(seed, count):
    generator = random.Random(seed)
    kinds = list(itertools.islice(itertools.cycle(KINDS), count))
    generator.shuffle(kinds)
    return [Trial.draw(generator, *kind) for kind in kinds]


def run_trials(trials, at_once, target, directory):
    """Returns the pids of the runs, and the number of results that were checked in the traces."""
    pids, checked = [], 0
    pool = ThreadPoolExecutor(at_once)
    try:
        outcomes = pool.map(lambda trial: trial.carry_out(target, directory), trials)
        for trial, (pid, results) in zip(trials, outcomes):
            pids.append(pid)
            checked += results
            print(f"{len(pids):4} {trial}", flush=True)
            rounds_done(target)
    finally:
        pool.shutdown(cancel_futures=True)
    return pids, checked


def soak(trials, at_once, spawn):
    program = Programs(spawn.directory).build("../soak/churn.c")
    target = spawn.ready(program, setup=lambda: os.nice(10))
    pids, checked = run_trials(trials, at_once, target, spawn.directory)

    wait_until(lambda: not any(map(tracefs.leftovers, pids)), "the runs to leave tracefs")
    assert not changed_bytes(target.pid, program), "a breakpoint is left in the target"
    rounds = rounds_done(target)
    wait_until(lambda: rounds_done(target) > rounds, "the target to go on")
    target.finish(0)
    endings = Counter(trial.ending for trial in trials)
    print(f"{len(pids)} runs ({', '.join(f'{endings[name]} {name}' for name in ENDINGS)}); "
          f"{rounds} rounds right in the target, and {checked} results in the traces")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--at-once", type=int, default=8)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if os.geteuid() != 0:
        parser.error("the soak needs root")

    with tempfile.TemporaryDirectory(prefix="utrace-soak-") as directory, quiet_kernel():
        with contextlib.closing(Spawner(Path(directory).resolve())) as spawn:
            soak(draw_trials(options.seed, options.runs), options.at_once, spawn)
    print("The soak passed.")


if __name__ == "__main__":
    main()
