# SPDX-License-Identifier: GPL-2.0-or-later
"""make install, uninstall, dist and deb, and the help that comes with the program."""

import gzip
import os
import re
import shutil
import tarfile

import pytest

from harness import ROOT
from harness.runs import JSON, UTRACE

INSTALLED = {"bin/utrace", "share/bash-completion/completions/utrace",
             "share/fish/vendor_completions.d/utrace.fish", "share/zsh/site-functions/_utrace",
             *(f"share/man/man{page.suffix[1]}/{page.name}" for page in (ROOT / "man").iterdir())}


@pytest.fixture
def make(spawn, workdir):
    """Works on the binary under test as it is: other tests are running it."""
    build = workdir / "build"
    build.mkdir()
    shutil.copy(UTRACE, build)

    def run(*words, tree=ROOT, **options):
        return spawn("make", "-C", tree, f"BUILD={build}", f"--old-file={build}/utrace", *words,
                     env={"MAKEFLAGS": ""}, **options).wait()

    return run


def files_in(top):
    return {str(path.relative_to(top)) for path in top.rglob("*") if path.is_file()}


def test_install_honours_prefix_and_destdir(utrace, make, tree, workdir):
    make("install", f"DESTDIR={workdir}/a stage", "PREFIX=/opt/tools")
    prefix = workdir / "a stage/opt/tools"
    assert files_in(prefix) == INSTALLED
    assert (prefix / "bin/utrace").stat().st_mode & 0o7777 == 0o755
    run = utrace(JSON, "leaf", "--", tree, command=[prefix / "bin/utrace"])
    assert run.trace.counts() == run.tally("leaf")


def test_uninstall_removes_what_was_installed_and_nothing_else(make, programs, tree, workdir):
    programs.copy(tree, "a prefix/bin/other")
    for goal in "install", "uninstall":
        make(goal, f"PREFIX={workdir}/a prefix")
    assert files_in(workdir / "a prefix") == {"bin/other"}


def test_the_tarball_has_the_sources_and_makes_itself_again(make, workdir):
    make("dist")
    [tarball] = workdir.glob("build/utrace-*.tar.gz")
    with tarfile.open(tarball) as archive:
        archive.extractall(workdir / "unpacked")
    [top] = (workdir / "unpacked").iterdir()
    assert f"{top.name}.tar.gz" == tarball.name
    assert files_in(top) >= {"COPYING", "README", "Makefile", ".ci/run"} | {
        f"{folder}/{name}" for folder in ("cmd", "lib", "man", "tests")
        for name in files_in(ROOT / folder) if "__pycache__" not in name}
    assert not {".git", "build"} & set(os.listdir(top))

    make("dist", f"OUT={workdir}/again", tree=top)
    assert (workdir / "again" / tarball.name).read_bytes() == tarball.read_bytes()


def test_the_package_holds_a_program_that_traces(utrace, spawn, make, tree, workdir):
    make("deb-of-build", "MAINTAINER=A Builder <builder@example.org>",
         setup=lambda: os.umask(0o077), patience=3)
    [package] = workdir.glob("build/utrace_*.deb")
    fields = dict(spawn("dpkg-deb", "--field", package).wait().findall(r"^([\w-]+): (.+)"))
    assert utrace("--version").stdout == f"{fields['Package']} {fields['Version']}\n"
    assert fields["Maintainer"] == "A Builder <builder@example.org>"
    assert {"libc6", "libtracefs1"} <= set(fields["Depends"].split())
    contents = spawn("dpkg-deb", "--contents", package).wait()
    assert set(contents.findall(r"^.(\S+ \S+)")) == {"rwxr-xr-x root/root", "rw-r--r-- root/root"}

    spawn("dpkg-deb", "--extract", package, "root").wait()
    usr = workdir / "root/usr"
    moved = {name.replace("site-functions", "vendor-completions") for name in INSTALLED}
    assert files_in(usr) == {re.sub(r"(\.\d)$", r"\1.gz", name) for name in moved} | {
        f"share/doc/utrace/{name}" for name in ("README", "changelog.gz", "copyright")}
    assert gzip.decompress((usr / "share/man/man1/utrace.1.gz").read_bytes()) == (
        ROOT / "man/utrace.1").read_bytes()
    run = utrace(JSON, "leaf", "--", tree, command=[usr / "bin/utrace"])
    assert run.trace.counts() == run.tally("leaf")


def test_the_check_of_hardening_names_what_was_left_out(spawn, workdir):
    (workdir / "a.c").write_text('#include <stdio.h>\n'
                                 'int main(int n) { char s[9]; return sprintf(s, "%d", n); }\n')
    branches, note = {"x86_64": ("-fcf-protection", "CET"),
                      "aarch64": ("-mbranch-protection=standard", "BTI")}[os.uname().machine]
    flags = f"-fstack-protector-strong -fstack-clash-protection {branches}"

    def lacks(compiling, linking, status):
        spawn("gcc", "-O2", "-g", "-U_FORTIFY_SOURCE", *compiling.split(), "-c", "a.c").wait()
        spawn("gcc", *linking.split(), "-o", "a", "a.o").wait()
        check = spawn(ROOT / "cmd/package/check-hardening", "a", "a.o", env={"CFLAGS": flags})
        return check.wait(status).findall("lacks (.*)")

    assert lacks(f"{flags} -D_FORTIFY_SOURCE=2 -fPIE", "-pie -z relro -z now", 0) == []
    no_branches = branches.split("=")[0] + "=none"
    assert lacks(f"-fno-stack-protector -fno-stack-clash-protection {no_branches}",
                 "-no-pie -z norelro -z lazy -z execstack", 1) == [
        "position independence", "RELRO", "immediate binding", "a non-executable stack",
        "a stack protector", "fortified calls", "-fstack-protector-strong",
        "-fstack-clash-protection", f"the note for {note}"]


def test_help_goes_to_stdout(utrace):
    run = utrace("--help")
    assert "-- PROGRAM" in run.stdout
    assert run.stderr == ""
