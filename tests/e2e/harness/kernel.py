# SPDX-License-Identifier: GPL-2.0-or-later
"""What this kernel can do, found by asking it and not utrace."""

import ctypes
import errno
import functools
import mmap
import os
import platform
import struct
from pathlib import Path

from .runs import ENGINE, RING

PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}[platform.machine()]
PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY = 1, 9
PERF_SAMPLE_TID, PERF_SAMPLE_READ = 1 << 1, 1 << 4
PERF_ATTR_SIZE_VER0 = 64
INHERIT, INHERIT_THREAD = 1 << 1, 1 << 35
MREMAP_MAYMOVE, MREMAP_DONTUNMAP = 1, 4


@functools.cache
def perf_accepts(sample_type, flags):
    attr = struct.pack("IIQQQQQ", PERF_TYPE_SOFTWARE, PERF_ATTR_SIZE_VER0, PERF_COUNT_SW_DUMMY, 1,
                       sample_type, 0, flags)
    attr = ctypes.create_string_buffer(attr, PERF_ATTR_SIZE_VER0)
    this_thread, any_cpu, no_group, no_flags = map(ctypes.c_long, (0, -1, -1, 0))
    fd = ctypes.CDLL(None, use_errno=True).syscall(
        ctypes.c_long(PERF_EVENT_OPEN), attr, this_thread, any_cpu, no_group, no_flags)
    if fd < 0:
        assert ctypes.get_errno() == errno.EINVAL, os.strerror(ctypes.get_errno())
        return False
    os.close(fd)
    return True


def perf_is_exact_across_forks():
    """Whether an inherited event may have PERF_SAMPLE_READ, as from Linux 6.12.

    Without that, the perf ring can lose calls when a new process forks at once.
    """
    return perf_accepts(PERF_SAMPLE_TID | PERF_SAMPLE_READ, INHERIT)


def refuses_no_follow(utrace, program):
    """Before Linux 5.13 the perf ring cannot leave children out, and utrace must say so."""
    if RING == "ftrace" or ENGINE == "jump" or perf_accepts(0, INHERIT | INHERIT_THREAD):
        return False
    assert "lacks inherit_thread" in utrace.refused("--no-follow", "main", "--", program)
    return True


@functools.cache
def can_map_a_file_twice():
    """With no descriptor, as from Linux 5.13. Before, a file out of reach is not mapped back."""
    libc, size = ctypes.CDLL(None), ctypes.c_size_t(mmap.PAGESIZE)
    libc.mremap.restype = ctypes.c_ssize_t
    with open(__file__, "rb") as file:
        page = mmap.mmap(file.fileno(), 1, access=mmap.ACCESS_COPY)
    address = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(page)))
    return libc.mremap(address, size, size, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, None) != -1


def has_uretprobe_system_call():
    """It came in Linux 6.11, with the fix that lets a uretprobe change a shadow stack."""
    return "sys_uretprobe\n" in Path("/proc/kallsyms").read_text()
