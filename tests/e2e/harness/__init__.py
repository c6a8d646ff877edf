# SPDX-License-Identifier: GPL-2.0-or-later
"""What the end-to-end tests stand on. conftest.py hands it to them as pytest fixtures.

programs   builds the programs of tests/fixtures and gives each test its own copies
elf        reads a symbol table, as a second opinion
patches    finds what the jump engine has done to a process
processes  starts a process, talks to it and ends it
runs       the same for utrace, with the checks that every run must pass
traces     reads a JSON or text trace, and fails unless it is balanced
tracefs    finds what a run has in the kernel
users      runs a process without privileges
waiting    waits for a condition, with a deadline
"""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
