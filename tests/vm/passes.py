# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs several passes of the tests in one guest, and keeps going after a failure.

An emulated machine takes as long to load pytest as to run several tests, so each pass is a fork.
It ends with a line for table.py. Options that are not known here are pytest's.
"""

import argparse
import gc
import os
import subprocess
import sys
import time
import zlib
from collections import Counter

gc.disable()

import pytest  # noqa: E402

import bytecode  # noqa: E402
from kernel_sensitive import ANY_RING, BEFORE_6_1, SHORT  # noqa: E402

TESTS = bytecode.TREE / "tests/e2e"
PASSES = ["unit", "uprobe", "jump", "machine"]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--pass", dest="passes", action="append", choices=PASSES, required=True)
    parser.add_argument("--unit", action="append", default=[], help="a program of the unit pass")
    parser.add_argument("--short", action="store_true", help="only the kernel-sensitive tests")
    parser.add_argument("--sample", type=int, default=1, help="those, and every Nth of the others")
    parser.add_argument("--guest", default="", help="its name")
    parser.add_argument("--guests", type=str.split, default=[""],
                        help="the names of all, each of which gets another sample")
    parser.add_argument("--seconds", type=float, default=float("inf"),
                        help="how long a pass goes on beginning tests of its sample")
    return parser.parse_known_args()


class Pass:
    """A pytest plugin that chooses the tests of a pass, and counts how they end."""

    def __init__(self, name, options):
        self.options = options
        self.sensitive = dict(SHORT.get(name, {}))
        if not options.short:
            self.sensitive |= dict.fromkeys(BEFORE_6_1.get(name, []), ANY_RING)
        self.functions = {test.partition("[")[0] for test in self.sensitive}
        self.is_short = options.short and bool(self.sensitive)
        self.step = options.sample if self.sensitive else 1
        self.deadline = None
        self.sampled = set()
        self.found = set()
        self.outcomes = {}

    def paths(self):
        if not self.sensitive:
            return [TESTS / "guest_only.py"]
        if self.is_short:
            return sorted({TESTS / test.partition("::")[0] for test in self.sensitive})
        return [TESTS]

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector, name):
        return [] if self.is_short and f"{collector.nodeid}::{name}" not in self.functions else None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self):
        self.found |= {name for node in (yield).get_result().result for name in names_of(node)}

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        """The sample is shuffled, the same way each time, so that any part of it is spread too."""
        if gone := set(self.sensitive) - self.found:
            raise pytest.UsageError(f"kernel_sensitive.py names no test with {sorted(gone)}")
        first, others = [], []
        for item in items:
            rings = next(filter(None, map(self.sensitive.get, names_of(item))), None)
            first += [on_ring(item, ring) for ring in rings or []]
            others += [] if rings or self.is_short else [item]
        if self.step > 1:
            guests = self.options.guests
            offset = guests.index(self.options.guest) * max(self.step // len(guests), 1)
            others = others[offset % self.step::self.step]
            others.sort(key=lambda item: zlib.crc32(item.nodeid.encode()))
        self.sampled = set(others) if self.sensitive else set()
        self.outcomes = {item.nodeid: "not run" for item in first + others}
        items[:] = first + others
        gc.freeze()
        gc.enable()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item):
        if item not in self.sampled:
            return None
        self.deadline = self.deadline or time.monotonic() + self.options.seconds
        return True if time.monotonic() > self.deadline else None

    @pytest.fixture(autouse=True)
    def chosen_ring(self, request, monkeypatch):
        if ring := getattr(request.node, "ring", None):
            monkeypatch.setattr("harness.runs.RING", ring)

    def pytest_runtest_logreport(self, report):
        is_telling = report.when == "call" or not report.passed
        if is_telling and self.outcomes[report.nodeid] != "failed":
            self.outcomes[report.nodeid] = report.outcome


def names_of(node):
    return node.nodeid, node.nodeid.partition("[")[0]


def on_ring(item, ring):
    if [ring] == ANY_RING:
        return item
    copy = pytest.Function.from_parent(
        item.parent, name=f"{item.name}@{ring}", originalname=item.originalname,
        callspec=getattr(item, "callspec", None), fixtureinfo=item._fixtureinfo)
    copy.ring = ring
    return copy


def run_pytest(name, options, flags):
    os.environ["UTRACE_TEST_ENGINE"] = "jump" if name == "jump" else "uprobe"
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    sys.path.insert(0, str(TESTS))
    plugin = Pass(name, options)
    # The line that -v prints for each test tells tests/vm/boot that the guest is alive.
    status = pytest.main(["-v", "--tb=short", *flags, *map(str, plugin.paths())],
                         [bytecode, HostCompiler(), plugin])
    outcomes = list(plugin.outcomes.values())
    is_broken = status not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    return outcomes + ["failed"] * (is_broken and "failed" not in outcomes)


class HostCompiler:
    def pytest_sessionstart(self):
        import cross  # not before conftest.py has had the harness's assertions rewritten
        cross.delegate_compiling()


def run_units(name, options, flags):
    """In a sample, the guests of this processor share the programs."""
    processor = os.path.dirname(options.guest)
    peers = [guest for guest in options.guests if os.path.dirname(guest) == processor]
    deadline = time.monotonic() + options.seconds
    is_shared = options.sample > 1
    share = options.unit[peers.index(options.guest)::len(peers)] if is_shared else options.unit
    return ["not run" if time.monotonic() > deadline else
            "failed" if subprocess.call([program]) else "passed" for program in share]


def main():
    options, flags = parse_arguments()
    has_failed = False
    for name in options.passes:
        if child := os.fork():
            has_failed |= os.waitpid(child, 0)[1] != 0
            continue
        counts = Counter((run_units if name == "unit" else run_pytest)(name, options, flags))
        summary = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
        print(f"pass {name}: {summary or 'no test'}", flush=True)
        os._exit("failed" in counts)
    os._exit(has_failed)


if __name__ == "__main__":
    main()
