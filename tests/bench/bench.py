# SPDX-License-Identifier: GPL-2.0-or-later
"""Times utrace beside other tracers and the bare kernel. utrace-engines(7) gives the method."""

import argparse
import collections
import math
import os
import re
import signal
import sys
import tempfile
import time
from pathlib import Path

import costs
import jumps
import live
import machine
import rivalry
from overview import overview
from processes import Interrupted
from results import Cannot
from workshop import Workshop

ROWS = {row.__name__: row for row in (
    rivalry.calls, rivalry.cet, rivalry.pointer, rivalry.library, rivalry.python, rivalry.server,
    rivalry.start, rivalry.start100, rivalry.start1000, rivalry.start10000, rivalry.listing,
    rivalry.typed, costs.pipeline, costs.merge, rivalry.stacks, costs.memory, costs.ended,
    costs.idle, costs.busy, costs.groups, jumps.jump_cost, jumps.jump_calls, jumps.jump_python,
    jumps.jump_arming, live.nginx, live.redis, live.pause, live.pause_busy, live.postgres)}


def parse_options():
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of: {' '.join(ROWS)}")
    parser.add_argument("--runs", type=int, default=3, metavar="N",
                        help="take the median of N runs (default 3)")
    parser.add_argument("--scale", type=float, default=1, metavar="F",
                        help="multiply the numbers of calls, and a server's time under load, by F")
    parser.add_argument("--without", type=lambda text: text.split(","), default=[],
                        metavar="NAME,...", help="leave out these contestants, such as ltrace")
    parser.add_argument("--build", type=Path, default=Path("build"), metavar="DIRECTORY",
                        help="where make has left the programs")
    options = parser.parse_intermixed_args()
    for name in options.rows:
        if name not in ROWS:
            sys.exit(f"bench: there is no row '{name}' (try {' '.join(ROWS)})")
    if options.runs < 1 or not 0 < options.scale < math.inf:
        sys.exit("bench: --runs and --scale must be above 0")
    if os.geteuid() != 0:
        sys.exit("bench: tracing needs root (sudo make bench)")
    if not re.fullmatch(r"[\w/.-]+", os.path.realpath(tempfile.gettempdir())):
        sys.exit("bench: TMPDIR must be a plain path, since it goes into probe definitions")
    return options


def run_row(shop, name, lines):
    """Returns the verdicts, each with its goal, and adds to the overview's `lines`."""
    started, verdicts = time.monotonic(), []
    print(f"\n{name}", flush=True)
    try:
        for table in ROWS[name](shop):
            verdicts += table.verdicts
            lines += table.lines
    except (Cannot, OSError) as reason:
        print(f"  not measured: {reason}")
        verdicts.append(("undecided", "not measured"))
    print(f"  (the row took {time.monotonic() - started:.1f} s)", flush=True)
    return [(verdict, f"{name}: {goal}") for verdict, goal in verdicts]


def run(shop, names):
    # This also mounts tracefs, which the floor needs.
    shop.run([shop.utrace, "--cleanup"])
    print(machine.describe(shop))
    print(f"Medians of {shop.runs} at scale {shop.scale:g}. Above 1x is slower than utrace.")
    lines = []
    verdicts = [verdict for name in names for verdict in run_row(shop, name, lines)]
    if lines:
        print(f"\n{overview(lines)}")
    tally = collections.Counter(verdict for verdict, _ in verdicts)
    print(f"\nGoals: {tally['holds']} held, {tally['MISSED']} missed, "
          f"{tally['undecided']} undecided")
    for verdict, goal in verdicts:
        if verdict != "holds":
            print(f"  {verdict + ':':<11}{goal}")


def main():
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory(prefix="utrace-bench-") as directory:
            run(Workshop(directory, options), options.rows or ROWS)
    except Cannot as reason:
        sys.exit(f"bench: {reason}")
    except Interrupted as interruption:
        sys.exit(128 + interruption.number)
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)  # an orderly exit would try to flush again


if __name__ == "__main__":
    main()
