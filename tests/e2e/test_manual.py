# SPDX-License-Identifier: GPL-2.0-or-later
"""The manual says what is so."""

import re

from harness import ROOT


def test_the_manual_has_exactly_the_options_of_the_help(utrace):
    helped = set(re.findall(r"^  (?:-(\w), | {4})--([\w-]+)", utrace("--help").stdout, re.M))
    manual = (ROOT / "man/utrace.1").read_text()
    assert set(re.findall(r"^\.It Fl (?:(\w) , Fl )?-([\w-]+)", manual, re.M)) == helped


def test_a_dash_for_the_output_is_stdout(utrace, tree, workdir):
    run = utrace("-o", "-", "leaf", "--", tree)
    assert run.parse(run.stdout).counts() == run.tally("leaf")
    assert not (workdir / "-").exists()


def test_two_dashes_are_not_taken_for_a_value(utrace, tree):
    for option in "--profile", "-o":
        assert utrace.refused(option, "--", tree).startswith(f"{option} needs a value")
