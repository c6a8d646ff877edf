# SPDX-License-Identifier: GPL-2.0-or-later
"""What the figures were measured on."""

import os
import platform
import re
from pathlib import Path

from results import Cannot


def _version(shop, program):
    try:
        found = re.search(r"\d+(\.\d+)+", shop.read([program, "--version"]))
    except Cannot:
        found = None
    return f"{Path(program).name} {found[0] if found else '(missing)'}"


def describe(shop):
    cpuinfo = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", cpuinfo)
    gibibytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") / (1 << 30)
    programs = shop.utrace, "perf", "bpftrace", "uftrace", "ltrace"
    return "\n".join([
        f"{os.cpu_count()} CPUs ({model[1] if model else platform.machine()}), {gibibytes:.0f} GiB"
        + (", in a virtual machine" if " hypervisor" in cpuinfo else ""),
        f"Linux {platform.release()}, load average {os.getloadavg()[0]:.2f}",
        ", ".join(_version(shop, program) for program in programs),
    ])
