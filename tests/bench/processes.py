# SPDX-License-Identifier: GPL-2.0-or-later
"""Starts processes, and ends them however the benchmark ends.

A signal raises Interrupted only where a process is waited for, so it never cuts a clean-up short.
"""

import itertools
import os
import select
import signal
import subprocess
import textwrap
import time

from results import Cannot

GRACE_SECONDS = 10
SERIAL_NUMBERS = itertools.count()


class Interrupted(BaseException):
    def __init__(self, number):
        self.number = number


def catch_signals():
    """Returns a descriptor from which the number of a signal can be read."""
    reader, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(writer)
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT:
        signal.signal(number, lambda *_: None)
    return reader


class Process:
    """A command in a process group of its own, of which nothing outlives the `with`."""

    def __init__(self, shop, argv, stdout=os.devnull, patience=1):
        self.shop = shop
        self.patience = patience * shop.patience
        self.name = os.path.basename(argv[0])
        self.log = shop.scratch / f"stderr{next(SERIAL_NUMBERS)}"
        self.good_statuses = {0}
        self.started = time.monotonic()
        with open(stdout, "wb") as out, open(self.log, "wb") as log:
            try:
                self.child = subprocess.Popen(
                    list(map(str, argv)), stdin=subprocess.DEVNULL, stdout=out, stderr=log,
                    cwd=shop.scratch, env=shop.environment, start_new_session=True)
            except FileNotFoundError:
                raise Cannot(f"{self.name} is not installed") from None
        self.pid = self.child.pid
        self.pidfd = os.pidfd_open(self.pid)

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        # The leader is reaped last, so the group's number cannot have passed to another.
        if kind:
            os.killpg(self.pid, signal.SIGINT)
        select.select([self.pidfd], [], [], GRACE_SECONDS)
        os.killpg(self.pid, signal.SIGKILL)
        status = self.child.wait()
        os.close(self.pidfd)
        if status not in self.good_statuses and not kind:
            raise Cannot(f"{self.name} ended with status {status}: {self.complaint()}")

    def messages(self):
        return self.log.read_text(errors="replace")

    def complaint(self):
        lines = [line.strip() for line in self.messages().splitlines() if line.strip()]
        # bpftrace says this wherever it may not raise the limit, and carries on.
        lines = [line for line in lines if "RLIMIT_MEMLOCK" not in line]
        return textwrap.shorten(" ".join(lines), 160) or "no message"

    def has_ended(self, within):
        ready, _, _ = select.select([self.pidfd, self.shop.signals], [], [], within)
        if self.shop.signals in ready:
            raise Interrupted(os.read(self.shop.signals, 1)[0])
        if not ready and time.monotonic() - self.started > self.patience:
            raise Cannot(f"{self.name} did not finish in {self.patience:.0f} s")
        return bool(ready)

    def wait(self):
        while not self.has_ended(within=1):
            pass

    def stop(self, number=signal.SIGTERM):
        self.good_statuses.add(-number)
        os.kill(self.pid, number)
        self.wait()

    def wait_until(self, condition):
        while not condition():
            if self.has_ended(within=0.001) and not condition():
                raise Cannot(f"{self.name} ended early: {self.complaint()}")
