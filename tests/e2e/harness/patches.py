# SPDX-License-Identifier: GPL-2.0-or-later
"""What the jump engine has done to a process, as /proc shows it."""

import os
import re
from collections import Counter, namedtuple
from pathlib import Path

from .processes import status_field
from .waiting import wait_until

Mapping = namedtuple("Mapping", "start end permissions offset inode path")


def mappings(pid):
    rows = re.findall(r"^(\w+)-(\w+) (\S+) (\w+) \S+ (\d+) *(.*)$",
                      Path(f"/proc/{pid}/maps").read_text(), re.M)
    return [Mapping(int(start, 16), int(end, 16), permissions, int(offset, 16), int(inode), path)
            for start, end, permissions, offset, inode, path in rows]


def rings(pid):
    """The memory that it shares with utrace."""
    return [each for each in mappings(pid)
            if each.permissions == "rw-s" and each.path.startswith("/memfd:utrace")]


def read_memory(pid, start, end):
    with open(f"/proc/{pid}/mem", "rb") as memory:
        return os.pread(memory.fileno(), end - start, start)


def patched_pages(pid):
    """The executable memfds that stand in for a file's pages."""
    return [each for each in mappings(pid) if each.path.startswith("/memfd:")
            and "x" in each.permissions and not each.path.startswith("/memfd:utrace-stubs")]


def has_original_code(pid):
    """Whether the code of every file is mapped from that file, and equals it byte for byte."""
    def is_original(mapping):
        with open(mapping.path, "rb") as file:
            original = os.pread(file.fileno(), mapping.end - mapping.start, mapping.offset)
        return read_memory(pid, mapping.start, mapping.end).startswith(original)

    return not patched_pages(pid) and all(
        is_original(each) for each in mappings(pid)
        if "x" in each.permissions and each.inode and not each.path.startswith("/memfd:"))


def wait_until_restored(pid):
    wait_until(lambda: has_original_code(pid) and status_field(pid, "TracerPid") == "0",
               f"{pid} to have its code back and no tracer")


def summary_counts(trace):
    """The calls of each function in a JSON summary."""
    counts = Counter()
    for row in trace.of_type("summary"):
        counts[row["func"]] += row["calls"]
    return +counts


def check_counted_or_skipped(run, expected):
    """Each function has all its calls in the trace, or has none and is named as skipped."""
    counts, skipped = run.trace.counts(), run.skipped
    assert {name: counts[name] for name in expected} == {
        name: 0 if name in skipped else count for name, count in expected.items()}
