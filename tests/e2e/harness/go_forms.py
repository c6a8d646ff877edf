# SPDX-License-Identifier: GPL-2.0-or-later
"""Holds what --pretty shows of Go's values against what forms.go prints."""

from collections import Counter


def grade(seen, truth, record, path):
    """Yields a word for each value: right, reduced (an interface by its type alone), cut, or the
    reason why it is unavailable. A wrong value fails."""
    reason = record.get("unavailable", {}).get(path)
    where = f"{record['func']}: {path}"
    if reason:
        assert seen is None, where
        yield reason
    elif isinstance(truth, dict) and "forms" in truth:
        assert seen in truth["forms"], where
        yield "right" if seen == truth["forms"][0] else "reduced"
    elif isinstance(truth, dict):
        assert seen.keys() <= truth.keys(), where
        yield from grade_members(seen, truth, record, f"{path}.")
    elif isinstance(truth, list):
        assert len(seen) == len(truth) or (len(seen) < len(truth) and record["cut"]), where
        for index, (element, passed) in enumerate(zip(seen, truth)):
            yield from grade(element, passed, record, f"{path}[{index}]")
    else:
        assert seen == truth, where
        yield "right"


def grade_members(seen, truth, record, prefix):
    for name, passed in truth.items():
        if name in seen or prefix + name in record.get("unavailable", {}):
            yield from grade(seen.get(name), passed, record, prefix + name)
        elif passed != {} and name != "blank":
            assert prefix and record.get("cut"), f"{record['func']} leaves out {prefix}{name}"
            yield "cut"


def grades(record, truth):
    """How many values of one call got each word. A parameter without a name is passed over."""
    def values(call):
        return {**call["args"], **({"ret": call["ret"]} if "ret" in call else {})}

    return Counter(grade_members(values(record), values(truth), record, ""))
