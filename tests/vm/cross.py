# SPDX-License-Identifier: GPL-2.0-or-later
"""Has a guest's fixtures compiled by its host, since an emulated compiler is slow.

In the guest, delegate_compiling() leaves each command in a folder that both can see.
On the host, `cross.py FOLDER [ARM64_ROOT]` runs them for as long as it lives.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from harness import ROOT, programs

CROSS_COMPILED = {"gcc", "g++", "clang", "clang++", "go", "rustc"}


def delegate_compiling():
    compile_here = programs.compile_to

    def compile_to(cached, command):
        # The tree is elsewhere on the host, and compilers run in tests/fixtures.
        request = json.dumps([re.sub(f"^(-I)?{ROOT}/", r"\1../../", word) for word in command])
        if Path(command[0]).name not in CROSS_COMPILED or "/tmp/" in request:
            return compile_here(cached, command)
        draft = Path("/job", cached.name)
        draft.write_text(request)
        draft.rename(f"{draft}.wanted")
        while not (answer := Path(f"{draft}.status")).exists():
            time.sleep(0.05)
        assert cached.exists(), f"{command} failed on the host: {answer.read_text()}"

    programs.compile_to = compile_to


def for_arm64(command, root, linkers):
    compiler, arguments = Path(command[0]).name, command[1:]
    if compiler == "go":
        return command
    if compiler == "rustc":
        # Only the distribution's can read the root's standard library.
        return [shutil.which(compiler, path=os.defpath), "--target=aarch64-unknown-linux-gnu",
                f"--sysroot={root}/usr", "-Clinker=aarch64-linux-gnu-gcc", *arguments]
    if compiler.startswith("clang"):
        return [compiler, "--target=aarch64-linux-gnu", f"--sysroot={root}",
                f"--gcc-toolchain={root}/usr", *arguments]
    return [f"aarch64-linux-gnu-{compiler}", f"--sysroot={root}", f"-B{linkers}", *arguments]


def serve(folder, arm64_root=None):
    os.environ["GOARCH"] = "arm64" if arm64_root else "amd64"
    # A cross gcc does not look for these on PATH.
    for linker in "ld.lld", "ld.mold":
        if shutil.which(linker):
            (folder / linker).symlink_to(shutil.which(linker))
    while True:
        for request in folder.glob("*.wanted"):
            command = json.loads(request.read_text())
            if arm64_root:
                command = for_arm64(command, arm64_root, folder)
            request.unlink()
            status = ""
            try:
                programs.compile_to(programs.CACHE / request.stem, command)
            except (OSError, subprocess.CalledProcessError) as error:
                status = str(error)
            request.write_text(status)
            request.rename(request.with_suffix(".status"))
        time.sleep(0.05)


if __name__ == "__main__":
    serve(*map(Path, sys.argv[1:]))
