# SPDX-License-Identifier: GPL-2.0-or-later
"""The table of the manual: one unit to a line, and a column for each engine and each rival."""

from dataclasses import dataclass

COLUMNS = "-j", "uprobes", "perf", "bpftrace", "uftrace"
LEGEND = {
    "%": "% is of the untraced rate. There and in M/s more is better, elsewhere less.",
    "*": "* marks a single run.",
    "!": "! marks a tool that did not deliver every event.",
    " -": "- is for a tool that cannot do it, or was not run.",
}


@dataclass
class Line:
    label: str
    unit: str
    cells: dict  # by column


def _format(label, unit, cells):
    return f"{label:<26}{unit:>3}" + "".join(
        f"{cell:>{max(8, len(column) + 1)}}" for column, cell in zip(COLUMNS, cells))


def overview(lines):
    body = [_format(line.label, line.unit, [line.cells.get(column, "-") for column in COLUMNS])
            for line in lines]
    figures = "".join(text[26:] for text in body)
    return "\n".join([_format("", "", COLUMNS), *body, "",
                      *(words for mark, words in LEGEND.items() if mark in figures)])
