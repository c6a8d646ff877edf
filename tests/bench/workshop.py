# SPDX-License-Identifier: GPL-2.0-or-later
"""The settings of a benchmark, and the directory that holds all its files."""

import os
import shutil
from pathlib import Path

from processes import Process, catch_signals
from results import Cannot


class Workshop:
    def __init__(self, directory, options):
        self.directory = Path(directory).resolve()
        self.scratch = self.directory / "scratch"
        self.output = self.scratch / "output"
        self.programs = options.build.resolve() / "tests/bench"
        self.packages = self.programs / "packages"
        self.utrace = options.build.resolve() / "utrace"
        self.runs = options.runs
        self.left_out = options.without
        self.scale = options.scale
        self.patience = 120 * max(1, options.scale)
        self.signals = catch_signals()
        self.environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": str(self.directory),  # perf keeps a cache there
            "TMPDIR": str(self.scratch),
            "LC_ALL": "C",
            "PYTHONHASHSEED": "0",
            "BPFTRACE_PERF_RB_PAGES": str((8 << 20) // os.sysconf("SC_PAGESIZE")),
        }
        self.scratch.mkdir()

    def scaled(self, count):
        return max(1, round(count * self.scale))

    def clear(self):
        shutil.rmtree(self.scratch)
        self.scratch.mkdir()

    def copy(self, path, name=None):
        """A probe reaches every process that maps its file, so only copies are probed."""
        copy = self.directory / (name or Path(path).name)
        if not copy.exists():
            shutil.copy(path, copy)
        return copy

    def built(self, name):
        return self.copy(self.programs / name)

    def installed(self, name):
        path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
        if not path:
            raise Cannot(f"{name} is not installed")
        return self.copy(path)

    def unpacked(self, pattern):
        for path in self.packages.glob(pattern):
            return path
        raise Cannot(f"{self.packages} has no {pattern} (make bench unpacks it)")

    def run(self, argv, stdout=os.devnull):
        with Process(self, argv, stdout) as process:
            process.wait()

    def read(self, argv):
        self.run(argv, self.scratch / "answer")
        return (self.scratch / "answer").read_text(errors="replace")
