# SPDX-License-Identifier: GPL-2.0-or-later
"""What probes have done to the code of a process."""

import os
import re
from pathlib import Path


def changed_bytes(pid, program):
    """How many bytes of its code in memory differ from those in its file."""
    mapping = re.search(rf"^(\w+)-(\w+) r-xp (\w+) .* {re.escape(str(program))}$",
                        Path(f"/proc/{pid}/maps").read_text(), re.M)
    start, end, offset = (int(number, 16) for number in mapping.groups())
    with open(f"/proc/{pid}/mem", "rb") as memory:
        code = os.pread(memory.fileno(), end - start, start)
    original = program.read_bytes()[offset:][:len(code)]
    differences = int.from_bytes(code, "little") ^ int.from_bytes(original, "little")
    return len(code) - differences.to_bytes(len(code), "little").count(0)
