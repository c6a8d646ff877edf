# SPDX-License-Identifier: GPL-2.0-or-later
"""The ways of building a fixture that change its entries and exits."""

import pytest

BUILDS = [(compiler, [level, f"-fcf-protection={protection}"])
          for compiler in ("gcc", "clang") for level in ("-O0", "-O2")
          for protection in ("none", "full")]

every_build = pytest.mark.parametrize(
    "compiler, flags", BUILDS, ids=[" ".join([compiler, *flags]) for compiler, flags in BUILDS])

CXX = {"gcc": "g++", "clang": "clang++"}
