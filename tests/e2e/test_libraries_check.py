# SPDX-License-Identifier: GPL-2.0-or-later
"""What make does before it compiles: it checks the libraries, and notes the flags."""

import pytest

from harness import ROOT

MISSING = "#error as good as missing\n"


@pytest.fixture
def make(spawn, workdir):
    """Runs make with some headers and .pc files that hide the system's."""
    mocks = workdir / "mocks"

    def run(files, *words, status=2):
        for name, text in files.items():
            (mocks / name).parent.mkdir(parents=True, exist_ok=True)
            (mocks / name).write_text(text)
        return spawn("make", "-C", ROOT, f"BUILD={workdir}/build", f"CPPFLAGS=-I{mocks}", *words,
                     env={"MAKEFLAGS": "", "PKG_CONFIG_PATH": str(mocks)}, patience=3).wait(status)

    return run


def module(version):
    return f"Name: mock\nDescription: mock\nVersion: {version}\n"


def test_each_old_or_missing_library_is_named_with_what_to_install(make):
    run = make({"linux/version.h": "#define LINUX_VERSION_CODE 330463\n",
                "libiberty/demangle.h": "", "libtracefs.pc": module("1.0.2"), "lzma.h": MISSING})
    assert run.stderr.splitlines()[:7] == [
        "Cannot build utrace:",
        "  linux-headers is too old (found 5.10); 5.13 or later is needed",
        "  libiberty is too old (found an earlier one); 2.36 or later is needed",
        "  libtracefs is too old (found 1.0.2); 1.1 or later is needed",
        "  liblzma was not found; 5.0 or later is needed",
        "On Debian or Ubuntu:  apt-get install "
        "linux-libc-dev libiberty-dev libtracefs-dev liblzma-dev",
        "On Fedora or RHEL:    dnf install "
        "kernel-headers binutils-devel libtracefs-devel xz-devel"]
    assert " CC " not in run.stdout


@pytest.mark.x86_64
def test_the_zydis_of_ubuntu_22_04_is_refused(make):
    run = make({"Zydis/Zydis.h": "#define ZYDIS_VERSION (ZyanU64)0x0003000200010000\n"})
    assert run.findall("^  .*") == ["  Zydis is too old (found 3.2); 4.0 or later is needed"]


def test_without_a_compiler_no_library_is_called_missing(make):
    run = make({}, "CC=absent", "PKG_CONFIG=absent")
    assert run.findall(r"^  (.*) is missing") == ["pkg-config", "the compiler, absent,"]


def test_the_least_version_a_later_one_and_fedoras_header_will_do(make, workdir):
    make({"libtraceevent.pc": module("1.5"), "libtracefs.pc": module("1.10.0"),
          "libiberty/demangle.h": MISSING, "demangle.h": "int rust_demangle_callback();\n"},
         workdir / "build/libraries-found", status=0)


def test_an_edit_of_the_makefile_compiles_again_only_with_other_flags(make, workdir):
    def compiles(*words):
        return " CC " in make({}, workdir / "build/lib/base/error.o", *words, status=0).stdout

    assert compiles()
    assert not compiles("--what-if=Makefile")
    assert compiles("--what-if=Makefile", "CFLAGS=-DOTHER")
