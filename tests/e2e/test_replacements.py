# SPDX-License-Identifier: GPL-2.0-or-later
"""A traced file that is rebuilt or deployed again during the run, or was before it."""

import os
import signal

import pytest

from harness.breakpoints import changed_bytes
from harness.libraries import AUTO, build_shelf
from harness.programs import write_script
from harness.runs import JSON

ARMED = r"was replaced; armed 1 function in the new file up to \d+ ms later"


def redeploy(programs, path, source="puppet.c"):
    os.replace(programs.build(source, name="new"), path)


def finish(run):
    run.signal(signal.SIGINT)
    return run.wait().trace.counts()


@pytest.mark.uprobes
def test_with_x_each_new_file_is_armed_and_the_gap_is_said(utrace, spawn, programs, puppet):
    run = utrace.start(JSON, "-x", puppet, "tick").armed()
    for count in 1, 2:
        redeploy(programs, puppet)
        run.expect(ARMED, count)
        spawn(puppet, "tick 3").wait()
    assert finish(run) == {"tick": 6}


@pytest.mark.uprobes
def test_so_is_the_file_that_a_link_comes_to_point_at(utrace, spawn, programs, workdir):
    current = workdir / "current"
    for release in "1", "2":
        programs.build("puppet.c", name=f"{release}/puppet")
    current.symlink_to("1")
    run = utrace.start(JSON, "-x", current / "puppet", "tick").armed()
    (workdir / "next").symlink_to("2")
    os.replace(workdir / "next", current)
    run.expect(ARMED)
    spawn(current / "puppet", "tick 3").wait()
    assert finish(run) == {"tick": 3}


@pytest.mark.uprobes
def test_a_file_is_not_armed_while_it_is_being_written(utrace, spawn, programs, puppet):
    code = programs.build("puppet.c", name="new").read_bytes()
    run = utrace.start(JSON, "-x", puppet, "tick").armed()
    witness = spawn.ready(puppet)
    puppet.unlink()
    with open(puppet, "wb", buffering=0) as file:
        file.write(code[:4096] + bytes(len(code) - 4096))
        for count in range(1, 4):  # each takes utrace a step
            witness.tell("tick 1")
            run.expect('"type":"exit"', count)
        os.pwrite(file.fileno(), code, 0)
        puppet.chmod(0o755)
    run.expect(ARMED)
    spawn(puppet, "tick 2").wait()
    assert finish(run) == {"tick": 5}


def test_a_file_named_by_path_is_armed_again_for_a_script(utrace, programs, workdir, puppet):
    run = utrace.start(JSON, f"tick@{puppet}", "--",
                       write_script(workdir, "read x; ./puppet 'tick 4'")).armed()
    redeploy(programs, puppet)
    run.expect(ARMED)
    run.send("\n")
    assert run.wait().trace.counts() == {"tick": 4}


def test_a_replacement_that_the_run_does_not_outlast_is_said(utrace, programs, workdir, puppet):
    programs.build("puppet.c", name="new")
    run = utrace("-q", f"tick@{puppet}", "--", write_script(workdir, "mv new puppet"))
    assert len(run.messages) == 1 and "puppet was replaced" in run.messages[0]


@pytest.mark.attaches
def test_a_library_that_an_attached_process_loads_anew_is_armed(utrace, spawn, programs, plugins):
    target = spawn.ready(*plugins)
    target.tell("load")
    run = utrace.attach(target, JSON, "shelf_put")
    os.replace(build_shelf(programs, "new"), plugins[1])
    run.expect(ARMED)
    target.tell("call", "unload", "load", "call")
    assert finish(run) == {"shelf_put": 3}


@pytest.mark.root
def test_one_replaced_before_the_attach_is_armed_at_the_next_exec(utrace, spawn, programs, plugins):
    target = spawn.ready(*plugins)
    target.tell("load")
    os.replace(build_shelf(programs, "new"), plugins[1])
    run = utrace.attach(target, JSON, "shelf_put")
    target.tell("child")
    run.expect(ARMED)
    target.tell("child")
    assert finish(run)["shelf_put"] >= 2


@pytest.mark.uprobes
def test_with_x_an_old_copy_that_still_runs_is_traced_too(utrace, spawn, programs, puppet):
    old = spawn.ready(puppet)
    redeploy(programs, puppet)
    run = utrace.start(JSON, "-x", puppet, "tick").armed()
    old.tell("tick 2")
    spawn(puppet, "tick 3").wait()
    assert finish(run) == {"tick": 5}
    assert run.findall(f"process {old.pid} still runs an older")


@pytest.mark.uprobes
@pytest.mark.parametrize("pattern, source, reason", [
    ("tick", "tree.c", "nothing there matches"), ("tick+0", "puppet.c", "its code lies elsewhere")])
def test_a_pattern_that_does_not_carry_over_is_named(utrace, programs, puppet, pattern, source,
                                                     reason):
    run = utrace.start("-x", puppet, pattern).armed()
    redeploy(programs, puppet, source)
    run.expect(f"is not traced in another build of {puppet}: {reason}")


@pytest.mark.attaches
def test_a_new_time_or_mode_does_not_stop_the_run(utrace, spawn, puppet):
    target = spawn.ready(puppet)
    run = utrace.attach(target, JSON, "tick")
    os.utime(puppet, (1, 1))
    puppet.chmod(0o700)
    for count in 1, 2:
        target.tell("tick 1")
        run.expect('"type":"exit"', count)
    assert finish(run) == {"tick": 2} and len(run.messages) == 2


@pytest.mark.attaches
def test_an_attach_plants_nothing_in_a_new_program_that_only_others_run(utrace, spawn, programs,
                                                                        puppet):
    target = spawn.ready(puppet)
    run = utrace.attach(target, JSON, AUTO, "tick")
    redeploy(programs, puppet)
    bystander = spawn.ready(puppet)
    for count in range(1, 6):
        target.tell("tick 1")
        run.expect('"type":"exit"', count)
    assert changed_bytes(bystander.pid, puppet) == 0
    assert finish(run) == {"tick": 5}


@pytest.mark.uprobes
@pytest.mark.parametrize("ring", ["ftrace", "perf"])
def test_but_it_does_once_the_target_runs_that(utrace, spawn, programs, plugins, ring):
    target = spawn.ready(plugins[0], plugins[1])
    run = utrace.attach(target, f"--ring={ring}", "main")
    redeploy(programs, plugins[0], "plugins.c")
    target.tell("child")
    run.expect(ARMED)


@pytest.mark.uprobes
def test_a_new_file_that_is_then_rewritten_is_armed_anew(utrace, spawn, programs, puppet):
    run = utrace.start(JSON, "-x", puppet, "tick").armed()
    redeploy(programs, puppet)
    run.expect(ARMED)
    puppet.write_bytes(programs.build("puppet.c", flags=["-O1"], name="other").read_bytes())
    run.expect(ARMED, 2)
    spawn(puppet, "tick 3").wait()
    assert finish(run) == {"tick": 3}


@pytest.mark.uprobes
def test_with_x_an_old_copy_under_another_name_is_named(utrace, spawn, programs, workdir):
    for name in "1/app", "2/app", "2/app.old":
        programs.build("puppet.c", name=name)
    (workdir / "current").symlink_to("2")
    old = [spawn.ready(workdir / name) for name in ("1/app", "2/app.old")]
    run = utrace("-x", "current/app", "tick", "--for", "1ms")
    assert all(run.findall(rf"is not traced: .*\(process {each.pid}\)") for each in old)


@pytest.mark.uprobes
def test_with_x_an_old_copy_in_a_chroot_is_traced(utrace, spawn, programs):
    app = programs.build("puppet.c", flags=["-static"], name="root/app")
    old = spawn.ready("chroot", app.parent, "/app")
    redeploy(programs, app)
    run = utrace.start(JSON, "-x", app, "tick").armed()
    old.tell("tick 2")
    assert finish(run) == {"tick": 2}
