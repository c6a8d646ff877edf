# SPDX-License-Identifier: GPL-2.0-or-later
"""Watches the kernel's log and taint."""

import contextlib
import os
from pathlib import Path

LOG_WARNING = 4
# Says only that the machine is virtual and its host is busy.
LOG_NOISE = "hrtimer: interrupt took"
TAINT = Path("/proc/sys/kernel/tainted")


class KernelLog:
    def __enter__(self):
        self.taint = TAINT.read_text()
        self.log = os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
        os.lseek(self.log, 0, os.SEEK_END)
        return self

    def __exit__(self, *_):
        os.close(self.log)

    def complaints(self):
        """Those since the start of the `with`."""
        found = ["the kernel has become tainted"] if TAINT.read_text() != self.taint else []
        with contextlib.suppress(BlockingIOError):
            while True:
                line = os.read(self.log, 8192).decode(errors="replace")
                if int(line.partition(",")[0]) <= LOG_WARNING and LOG_NOISE not in line:
                    found.append(f"the kernel says: {line.partition(';')[2].strip()}")
        return found
