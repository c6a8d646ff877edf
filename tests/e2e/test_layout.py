# SPDX-License-Identifier: GPL-2.0-or-later
"""The source is laid out as utrace-internals(7) says."""

import collections
import re

from harness import ROOT

LIB = ROOT / "lib"
SOURCES = sorted(LIB.rglob("*.[ch]"))
PAGE = (ROOT / "man/utrace-internals.7").read_text()
FOLDERS = re.findall(r"^\.It Pa lib/([\w/]+)$", PAGE, re.M)


def folder_of(path):
    """A processor's subfolder is part of arch."""
    return re.sub(r"^arch/\w+$", "arch", str(path.parent.relative_to(LIB)))


def includes_of(source):
    return [LIB / name for name in re.findall(r'^#include "(.+)"', source.read_text(), re.M)]


def test_every_file_is_in_a_folder_that_the_manual_lists():
    assert {folder_of(path) for path in LIB.rglob("*") if path.is_file()} == set(FOLDERS)


def test_a_folder_includes_only_those_that_the_manual_lists_above_it():
    assert [(source, header) for source in SOURCES for header in includes_of(source)
            if FOLDERS.index(folder_of(header)) > FOLDERS.index(folder_of(source))] == []


def test_only_the_choice_of_an_engine_looks_inside_one():
    assert {source for source in SOURCES for header in includes_of(source)
            if header.parent.parent == LIB / "engine" and header.parent != source.parent
            } == {LIB / "session/config.h"}


def test_only_a_processors_own_files_look_inside_its_folder():
    assert [(source, header) for source in SOURCES for header in includes_of(source)
            if header.parent.parent == LIB / "arch" and header.parent != source.parent] == []


def test_a_tag_is_defined_once():
    tags = collections.Counter(
        tag for source in [*SOURCES, *(ROOT / "cmd").glob("*.[ch]")]
        for tag in re.findall(r"^(?:struct|union|enum) (\w+) \{", source.read_text(), re.M))
    assert tags and [tag for tag, count in tags.items() if count > 1] == []


def test_a_file_name_is_used_once_but_for_each_processors_own():
    modules = {source.with_suffix("") for source in SOURCES if source.parent.parent != LIB / "arch"}
    names = collections.Counter(module.name for module in modules)
    assert names and [name for name, count in names.items() if count > 1] == []


def test_the_files_that_the_manual_names_are_there():
    paths = re.findall(r"\bPa ((?:lib|cmd|tests)/\S+)", PAGE)
    assert paths and [path for path in paths if not (ROOT / path).exists()] == []
