# SPDX-License-Identifier: GPL-2.0-or-later
"""The benchmark's own groups of uprobe events."""

import os
import secrets
from pathlib import Path

TRACEFS = Path("/sys/kernel/tracing")
LINES_PER_WRITE = 64


def _append(lines):
    # Python's own "w" would truncate the file, which deletes everybody's probes.
    fd = os.open(TRACEFS / "uprobe_events", os.O_WRONLY | os.O_APPEND)
    try:
        for first in range(0, len(lines), LINES_PER_WRITE):
            text = "".join(f"{line}\n" for line in lines[first:first + LINES_PER_WRITE])
            os.write(fd, os.fsencode(text))
    finally:
        os.close(fd)


class Group:
    """Events that are removed at the end of the `with`.

    Deleting an enabled event of several probes corrupts the kernel's memory. So a process that
    opens them through perf must have been reaped by then, and nothing is deleted unless it could
    be turned off in the instance.
    """

    def __init__(self):
        self.name = f"bench_{os.getpid()}_{secrets.token_hex(2)}"
        self.instance = TRACEFS / "instances" / self.name

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.instance.exists():
            self._switch("0")
            self.instance.rmdir()
        _append([f"-:{self.name}/{event.name}" for event in self.events()])

    def events(self):
        return [path.parent for path in (TRACEFS / "events" / self.name).glob("*/id")]

    def define(self, dry_run):
        """Takes the output of `utrace --dry-run`."""
        _append([f"{line[0]}:{self.name}/{line.partition('/')[2]}"
                 for line in dry_run.splitlines()])

    def _switch(self, state):
        (self.instance / "events" / self.name / "enable").write_text(state)

    def record(self, kilobytes=None):
        self.instance.mkdir()
        (self.instance / "trace_clock").write_text("mono")
        if kilobytes:
            (self.instance / "buffer_size_kb").write_text(str(kilobytes))
        (self.instance / "options/overwrite").write_text("1")
        self._switch("1")

    def count_records(self):
        lines = [line.partition(":") for stats in self.instance.glob("per_cpu/*/stats")
                 for line in stats.read_text().splitlines()]
        return sum(int(value) for name, _, value in lines if name in ("entries", "overrun"))
