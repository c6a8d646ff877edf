# SPDX-License-Identifier: GPL-2.0-or-later
"""What --max-overhead has done in a run."""

import re

from .waiting import wait_until


def given_up(run):
    """The functions that stderr has named so far."""
    lines = re.findall(r"^utrace: --max-overhead: gave up (.+)$", run.stderr, re.M)
    return [item.split(" (")[0] for line in lines for item in line.split(", ")]


def wait_until_given_up(run, count=1):
    wait_until(lambda: len(given_up(run)) >= count, f"{count} functions to be given up")


def wait_for_more_calls(run, func):
    """Until calls that began after this moment have been reported."""
    pattern = rf'"type":"enter".*"func":"{func}"'
    run.expect(pattern, len(run.findall(pattern)) + 10)
