# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs to trace.

A uprobe belongs to a file and slows every process that maps it, so a test only ever traces its
own copy. Builds are cached by content, and a machine with a full cache needs no compiler.
"""

import hashlib
import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

from . import ROOT
from .builds import IS_ARM64

SOURCES = ROOT / "tests/fixtures"
CACHE = ROOT / "build/fixtures"
GO_SETTINGS = {"GOCACHE": str(ROOT / "build/go-cache"), "CGO_ENABLED": "0", "GO111MODULE": "off"}

# Otherwise counting a call would be a call.
INLINE_ATOMICS = ["-mno-outline-atomics"] if IS_ARM64 else []

# By suffix: the default compiler, and flags that a test's own come after and so override.
LANGUAGES = {
    ".c": ("gcc", ["-O2", "-g", "-D_GNU_SOURCE", "-pthread", *INLINE_ATOMICS]),
    ".cpp": ("g++", ["-O2", "-g", "-pthread", *INLINE_ATOMICS]),
    ".S": ("gcc", []),
    ".rs": ("rustc", ["-g"]),
    ".go": ("go", []),
}

# The programs that stand in for compilers of these names: see conftest.py.
COMPILERS = dict(pair.split("=", 1) for pair in os.environ.get("UTRACE_TEST_COMPILERS", "").split())


def compiler_path(name):
    return COMPILERS.get(name, name)


def compile_to(cached, command):
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        output = Path(scratch, "output")
        at = 2 if command[0] == "go" else len(command)
        subprocess.run([compiler_path(command[0]), *command[1:at], "-o", output, *command[at:]],
                       cwd=SOURCES, check=True, env={**os.environ, **GO_SETTINGS})
        os.replace(output, cached)


def compile_cached(sources, compiler, flags):
    default_compiler, default_flags = LANGUAGES[Path(sources[0]).suffix]
    command = [compiler or default_compiler, *sources, *default_flags, *flags]
    if command[0] == "go":
        command = ["go", "build", *flags, *sources]
    recipe = [platform.machine(), compiler_path(command[0]), *command[1:]]
    key = hashlib.sha256(repr(recipe).encode())
    for path in [*(SOURCES / source for source in sources), *sorted(SOURCES.glob("*.h"))]:
        key.update(path.read_bytes())

    cached = CACHE / f"{Path(sources[0]).stem}-{key.hexdigest()[:16]}"
    if not cached.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        compile_to(cached, command)
    return cached


def write_script(directory, text):
    path = directory / "script"
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


class Programs:
    """Puts programs in one test's directory."""

    def __init__(self, directory):
        self.directory = directory

    def build(self, *sources, compiler=None, flags=(), name=None):
        """A fresh copy of the program made of these files of tests/fixtures."""
        return self.copy(compile_cached(sources, compiler, flags), name or Path(sources[0]).stem)

    def copy(self, original, name=None):
        """A copy of any program or library. `name` may hold folders."""
        path = self.directory / (name or Path(original).name)
        assert not path.exists(), f"{path} is taken: give this copy another name"
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original, path)
        path.chmod(0o755)
        return path
