# SPDX-License-Identifier: GPL-2.0-or-later
"""The manual and the layout of the source say what is so."""

import re

from harness import ROOT


def test_the_manual_has_exactly_the_options_of_the_help(utrace):
    helped = set(re.findall(r"^  (?:-(\w), | {4})--([\w-]+)", utrace("--help").stdout, re.M))
    manual = (ROOT / "man/utrace.1").read_text()
    assert set(re.findall(r"^\.It Fl (?:(\w) , Fl )?-([\w-]+)", manual, re.M)) == helped


def test_a_folder_includes_only_those_that_the_manual_lists_above_it():
    folders = re.findall(r"^\.It Pa lib/(\w+)$", (ROOT / "man/utrace-internals.7").read_text(),
                         re.M)
    assert set(folders) == {path.name for path in (ROOT / "lib").iterdir() if path.is_dir()}
    for rank, folder in enumerate(folders):
        for source in (ROOT / "lib" / folder).glob("*.[ch]"):
            included = set(re.findall(r'^#include "([^/"]+)', source.read_text(), re.M))
            assert included <= set(folders[:rank + 1]), source


def test_a_dash_for_the_output_is_stdout(utrace, tree, workdir):
    run = utrace("-o", "-", "leaf", "--", tree)
    assert run.parse(run.stdout).counts() == run.tally("leaf")
    assert not (workdir / "-").exists()


def test_two_dashes_are_not_taken_for_a_value(utrace, tree):
    for option in "--profile", "-o":
        assert utrace.refused(option, "--", tree).startswith(f"{option} needs a value")
