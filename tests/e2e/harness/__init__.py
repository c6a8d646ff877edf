# SPDX-License-Identifier: GPL-2.0-or-later
"""What the end-to-end tests stand on. conftest.py hands it to them as pytest fixtures."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
