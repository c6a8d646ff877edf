# SPDX-License-Identifier: GPL-2.0-or-later
"""Yama may let only a process's ancestors use ptrace on it."""

import ctypes
from pathlib import Path

PR_SET_PTRACER = 0x59616d61
PR_SET_PTRACER_ANY = ctypes.c_long(-1)


def allow_any_tracer():
    """The `setup` of a Process. A kernel without Yama fails the call, and has no need of it."""
    ctypes.CDLL(None).prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0)


def allows_siblings():
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    return not scope.exists() or int(scope.read_text()) == 0
