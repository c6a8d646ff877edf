# SPDX-License-Identifier: GPL-2.0-or-later
"""The ways of building a fixture that change its entries and exits."""

import platform

import pytest

IS_ARM64 = platform.machine() == "aarch64"

# Of indirect branches and of returns.
UNPROTECTED, PROTECTED = (("-mbranch-protection=none", "-mbranch-protection=standard") if IS_ARM64
                          else ("-fcf-protection=none", "-fcf-protection=full"))

BUILDS = [(compiler, [level, protection])
          for compiler in ("gcc", "clang") for level in ("-O0", "-O2")
          for protection in (UNPROTECTED, PROTECTED)]

every_build = pytest.mark.parametrize(
    "compiler, flags", BUILDS, ids=[" ".join([compiler, *flags]) for compiler, flags in BUILDS])

CXX = {"gcc": "g++", "clang": "clang++"}
