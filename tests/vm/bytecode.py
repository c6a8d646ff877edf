# SPDX-License-Identifier: GPL-2.0-or-later
"""Compiles the end-to-end tests on the host, as pytest rewrites them.

That would take an emulated machine over a minute at each start.
"""

import contextlib
import io
import marshal
import sys
from pathlib import Path
from types import CodeType

import pytest

TREE = Path(__file__).resolve().parents[2]
GUEST_TREE = Path("/src")
CACHE = TREE / "build/vm/bytecode"
HEADER_SIZE = 16


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests():
    """As a plugin, in either machine. The installed byte code has served for pytest itself."""
    sys.pycache_prefix = str(CACHE)


def moved(code):
    """A failure is shown with its source, which is elsewhere in the guest."""
    return code.replace(
        co_filename=str(GUEST_TREE / Path(code.co_filename).relative_to(TREE)),
        co_consts=tuple(moved(one) if isinstance(one, CodeType) else one for one in code.co_consts))


def main():
    tests = TREE / "tests/e2e"
    ours, theirs = (CACHE / tree.relative_to("/") / "tests/e2e" for tree in (TREE, GUEST_TREE))
    sys.dont_write_bytecode = False
    with contextlib.redirect_stdout(io.StringIO()):  # a guest will report what is wrong
        pytest.main(["--collect-only", "-qq", str(tests), str(tests / "guest_only.py")],
                    [sys.modules[__name__]])
    for path in list(ours.rglob("*.pyc")):
        content, copy = path.read_bytes(), theirs / path.relative_to(ours)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(
            content[:HEADER_SIZE] + marshal.dumps(moved(marshal.loads(content[HEADER_SIZE:]))))


if __name__ == "__main__":
    main()
