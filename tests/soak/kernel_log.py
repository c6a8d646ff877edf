# SPDX-License-Identifier: GPL-2.0-or-later
"""Watches the kernel's log and taint."""

import contextlib
import os
from pathlib import Path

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
