# SPDX-License-Identifier: GPL-2.0-or-later
"""A command line without --."""

from harness.programs import write_script
from harness.runs import JSON


def test_the_first_path_of_an_executable_file_starts_the_program(utrace, tree):
    run = utrace(JSON, "leaf", "/^branch_l/", tree)
    assert run.trace.counts() == run.tally("leaf", "branch_left")


def test_all_that_follows_is_the_programs(utrace, tree, workdir):
    run = utrace("leaf", write_script(workdir, f'echo "got $*"; {tree}'), "-l", "-p", "1", tree)
    assert run.findall("^got (.*)") == [f"-l -p 1 {tree}"]


def test_the_value_of_an_option_starts_no_program(utrace, tree, workdir):
    output = write_script(workdir, "")
    run = utrace(JSON, "-o", output, "leaf", tree)
    assert run.trace.counts() == run.tally("leaf")


def test_a_path_is_a_pattern_beside_a_separator_or_after_a_target(utrace, tree):
    for words in [tree, "--", tree], ["-l", "-x", tree, tree], ["-i", "saved", tree]:
        assert utrace.refused(*words).startswith(f"bad pattern '{tree}'")


def test_a_bare_name_gets_the_command_to_type(utrace):
    assert utrace.refused("mall*", "ls", "it's").endswith(r"""'mall*' -- ls 'it'\''s'""")
    assert utrace.refused("ls", "-Z").endswith(" -- ls -Z")
    assert "to run" not in utrace.refused("ls", "-Z", "-p", "1")


def test_a_path_that_cannot_be_run_is_explained(utrace):
    assert "cannot run ./absent: no such file" in utrace.refused("./absent")
