# SPDX-License-Identifier: GPL-2.0-or-later
"""`table.py LOGS TARGET...` says what passed in which guest, and fails unless all did."""

import re
import sys
from pathlib import Path

# What the guest, or tests/vm/boot, says when more than a test has gone wrong.
TROUBLE = r"^(The kernel complained|.*boot: the guest .*)"


def describe(target, log):
    """The guest's rows of the table, and its failures."""
    if not log.exists():
        return [(target, "", "", "not booted")], [f"{target}: make could not prepare it"]
    text = log.read_text(errors="replace")
    kernel = next(iter(re.findall(r"^Linux (\S+)$", text, re.M)), "")
    rows = [(target, kernel, *one) for one in re.findall(r"^pass (\w+): (.+)$", text, re.M)]
    rows += [(target, kernel, "", line) for line in re.findall(TROUBLE, text, re.M)]
    if text.endswith("status 0\n"):
        return rows, []
    tests = re.findall(r"^(?:FAILED|ERROR) \S*?(\w+\.py.*?)(?: - .*)?$", text, re.M)
    return rows, [f"{target}: {one}" for one in [*tests, f"see {log}"]]


def main(logs, *targets):
    guests = [describe(target, Path(logs, target)) for target in targets]
    rows = [("TARGET", "KERNEL", "PASS", "TESTS"), *(row for rows, _ in guests for row in rows)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    failures = [failure for _, failures in guests for failure in failures]
    if {tests for _, _, name, tests in rows if name in ("uprobe", "jump")} == {"no test"}:
        failures.append("no guest had an end-to-end test to run")
    print("", *failures, sep="\n")
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
