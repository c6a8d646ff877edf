# SPDX-License-Identifier: GPL-2.0-or-later
"""Traces with a time in which nothing was recorded, so that no loss could be counted."""

import json


def around_gaps(run):
    """The JSON trace of a finished run, and the times of its gaps of unknown size."""
    lines, gaps = [], []
    for line in run.stdout.splitlines(keepends=True):
        record = json.loads(line)
        if record["type"] == "lost" and record["count"] is None:
            gaps.append(record["ts"])
        else:
            lines.append(line)
    trace = run.parse("".join(lines))
    assert trace.lost == 0
    return trace, gaps
