# SPDX-License-Identifier: GPL-2.0-or-later
"""The pytest fixtures of the end-to-end tests. pytest.ini says which tests run where.

    UTRACE                 the binary under test (default build/utrace)
    UTRACE_TEST_ENGINE     uprobe (root's default), or jump, which passes -j to every run
    UTRACE_TEST_RING       ftrace or perf: passed to every run as --ring
    UTRACE_TEST_DEADLINE   seconds to wait for anything before failing (default 60)
    UTRACE_TEST_COMPILERS  others to build with, such as "go=/opt/go/bin/go clang++=clang++-21"
"""

import os
import platform
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import yama  # noqa: E402
from harness.libraries import build_shelf, build_shopper  # noqa: E402
from harness.processes import Spawner  # noqa: E402
from harness.programs import Programs  # noqa: E402
from harness.runs import ENGINE, IS_ROOT, UTRACE, Utrace  # noqa: E402
from harness.tracefs import TRACEFS  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--sample", default="1/1", metavar="K/N",
                     help="of every N tests, run only the Kth")


def pytest_sessionstart():
    if ENGINE not in ("uprobe", "jump"):
        raise pytest.UsageError(f"UTRACE_TEST_ENGINE is uprobe or jump, not {ENGINE}")
    if ENGINE == "uprobe" and not IS_ROOT:
        raise pytest.UsageError("the tests of the uprobe engine need root")
    if not UTRACE.exists():
        raise pytest.UsageError(f"there is no {UTRACE}: run make, or set UTRACE")
    for personal in "NO_COLOR", "DEBUGINFOD_URLS", "UTRACE_DEBUG_PATH":
        os.environ.pop(personal, None)
    if ENGINE == "uprobe" and not (TRACEFS / "instances").exists():
        subprocess.run(["mount", "-t", "tracefs", "nodev", TRACEFS], check=True)


def pytest_collection_modifyitems(config, items):
    """Tests for another processor, engine or user are deselected: they could never run here."""
    foreign = {"x86_64", "aarch64"} - {platform.machine()}
    foreign |= {"uprobes"} if ENGINE == "jump" else {"jump"}
    foreign |= set() if IS_ROOT else {"root"}
    foreign |= set() if IS_ROOT or yama.allows_siblings() else {"attaches"}
    first, step = map(int, config.getoption("sample").split("/"))
    kept = [item for item in items if not any(map(item.get_closest_marker, foreign))]
    kept = kept[first - 1::step]
    config.hook.pytest_deselected(items=list(set(items) - set(kept)))
    items[:] = kept


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """A failure shows every command of the test, with the end of its output."""
    report = (yield).get_result()
    if report.when == "call" and report.failed and "spawn" in item.funcargs:
        for process in item.funcargs["spawn"].processes:
            report.sections.append((Path(process.argv[0]).name, process.describe()))


@pytest.fixture
def workdir():
    """The test's directory. Unlike tmp_path, other users may enter it."""
    with tempfile.TemporaryDirectory(prefix="utrace_test_") as directory:
        os.chmod(directory, 0o755)
        yield Path(directory).resolve()


@pytest.fixture
def programs(workdir):
    return Programs(workdir)


@pytest.fixture
def spawn(workdir):
    spawner = Spawner(workdir)
    yield spawner
    spawner.close()


@pytest.fixture
def utrace(spawn):
    return Utrace(spawn)


@pytest.fixture
def tree(programs):
    """A program with a small call tree: see tree.c."""
    return programs.build("tree.c")


@pytest.fixture
def puppet(programs):
    """A program that does what it is told: see puppet.c."""
    return programs.build("puppet.c", flags=["-O0"])


@pytest.fixture
def shopper(programs):
    """A program with a library: see shopper.c."""
    build_shelf(programs)
    return build_shopper(programs)


@pytest.fixture
def plugins(programs):
    """The command, up to its first order: see plugins.c."""
    return [programs.build("plugins.c"), build_shelf(programs, "libplugin.so")]
