# SPDX-License-Identifier: GPL-2.0-or-later
"""Holds the calls in a JSON trace against what the traced functions compute."""

import json
import os

from harness.traces import JsonTrace

# Of a longer trace only the two ends are read, where the probes come and go.
WHOLE_BYTES = 4 << 20
WORD = 2**32


def nested(value, depth):
    for level in range(1, depth + 1):
        value = (value * 3 + 1) % WORD ^ level
    return value


RESULTS = {
    "work_leaf": lambda value: (value * 3 + 1) % WORD,
    "work_tail": lambda value: value * 3 + 4,
    "work_nested": nested,
    "work_text": lambda text: int(text) + 1,
    "work_throw": lambda value, depth: (value + depth) % WORD,
    "work_catch": lambda value: (value + 3 if value % 16 else value * 2) % WORD,
}


def read_records(path, is_finished):
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size > WHOLE_BYTES:
            head = file.read(WHOLE_BYTES // 4).split(b"\n")[:-1]
            file.seek(size - WHOLE_BYTES // 4)
            return map(json.loads, head + file.read().split(b"\n")[1:-1])
        text = file.read().decode(errors="replace")
    if is_finished and text:
        return JsonTrace(text).records
    return map(json.loads, text.split("\n")[:-1])


def check_trace(path, is_finished):
    """Returns the number of results that were checked."""
    checked = 0
    for record in read_records(path, is_finished):
        if record["type"] != "exit":
            continue
        name = record["func"].removeprefix("main.")
        assert record["end"] != "unwound" or name == "work_throw", f"not unwound: {record}"
        if record["end"] == "return" and name in RESULTS:
            assert record["ret"] == RESULTS[name](**record["args"]), f"a wrong value: {record}"
            checked += 1
    return checked
