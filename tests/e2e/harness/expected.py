# SPDX-License-Identifier: GPL-2.0-or-later
"""Holds a text trace against the one that its program printed with expect.h."""

import re

from .runs import ENGINE
from .traces import leaves_joined


def expected_calls(run):
    """<F>, a float in a register, is one that uprobes cannot read."""
    lines = re.findall(r"^expect: (.*)$", run.stderr, re.M)
    assert lines
    if ENGINE == "jump":
        return [re.sub(r"<([-\d.e]+)>", r"\1", line).replace("\t", " ") for line in lines]
    return [re.sub(r"<[-\d.e]+>", "<in a floating-point register>", line).partition("\t")[0]
            for line in lines]


def shown_calls(run):
    """Without the columns, and on one line even if it was slow. None may have another inside it."""
    return [line.split(None, 4)[4] for line in leaves_joined(run.stdout).splitlines()]
