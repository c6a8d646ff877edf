# SPDX-License-Identifier: GPL-2.0-or-later
"""make install, and the help that comes with the program."""

import os

from harness import ROOT
from harness.runs import JSON, UTRACE


def test_install_honours_prefix_and_destdir(utrace, spawn, tree, workdir):
    binary = os.path.relpath(UTRACE, ROOT)
    # --old-file installs the binary under test as it is: other tests are running it.
    spawn("make", "-C", ROOT, "install", f"BUILD={os.path.dirname(binary)}", f"--old-file={binary}",
          f"DESTDIR={workdir}/stage", "PREFIX=/opt/tools", env={"MAKEFLAGS": ""}).wait()

    prefix = workdir / "stage/opt/tools"
    assert (prefix / "share/man/man1/utrace.1").is_file()
    assert (prefix / "bin/utrace").stat().st_mode & 0o7777 == 0o755
    run = utrace(JSON, "leaf", "--", tree, command=[prefix / "bin/utrace"])
    assert run.trace.counts() == run.tally("leaf")


def test_help_goes_to_stdout(utrace):
    run = utrace("--help")
    assert "-- PROGRAM" in run.stdout
    assert run.stderr == ""
