# SPDX-License-Identifier: GPL-2.0-or-later
"""Mount and PID namespaces, on either side."""

from pathlib import Path

import pytest

from harness.libraries import AUTO, PERF, build_shelf, build_shopper
from harness.runs import JSON, UTRACE
from harness.waiting import wait_until

OVERLAY = ("mount -t tmpfs none scratch; mkdir scratch/upper scratch/work; mount -t overlay none "
           "-o lowerdir=image,upperdir=scratch/upper,workdir=scratch/work app")


@pytest.fixture
def image(programs, workdir):
    """image/ has the shopper and its library. Outside a container, app/ has decoys."""
    for folder in "app", "scratch":
        (workdir / folder).mkdir()
    for name in "shopper", "libshelf.so.1":
        programs.build("tree.c", name=f"app/{name}")
    build_shelf(programs, "image/libshelf.so.1")
    return build_shopper(programs, name="image/shopper")


def contained(spawn, mounts, command="app/shopper -"):
    """Returns the process, and the pid of the program as it is seen from outside."""
    outer = spawn.ready("unshare", "--mount", "--propagation=private", "--pid", "--fork", "sh",
                        "-ec", f"{mounts}; exec {command}")
    return outer, int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())


@pytest.mark.root
@pytest.mark.parametrize("mounts", ["mount --bind image app", OVERLAY], ids=["bind", "overlay"])
def test_two_containers_of_one_image_are_traced_by_their_own_files(utrace, spawn, image, mounts):
    containers = [contained(spawn, mounts) for _ in range(2)]
    run = utrace.start(JSON, "shop", "shelf_find", "-p", *(pid for _, pid in containers)).armed()
    for container, _ in containers:
        container.tell("once")
        container.finish()
    assert [(call.func, call.pid) for call in run.wait().trace.calls] == [
        (name, pid) for _, pid in containers for name in ("shop", "shelf_find")]


@pytest.mark.root
def test_a_path_resolves_inside_the_containers_root_and_stays_there(utrace, spawn, programs,
                                                                    workdir):
    programs.build("puppet.c", flags=["-O0", "-static"], name="root/puppet")
    inside = build_shelf(programs, "root/lib/inner.so")
    outside = build_shelf(programs, "outside.so")
    (workdir / "root/good.so").symlink_to("/../../lib/inner.so")
    (workdir / "root/bad.so").symlink_to(outside)
    target = spawn.ready("chroot", workdir / "root", "/puppet")
    [row] = utrace("-l", "-p", target.pid, "shelf_put@/good.so").listing
    assert row.address == utrace("-l", "-x", inside, "shelf_put").listing[0].address
    for path in "/bad.so", outside:
        assert "no file of that name" in utrace.refused("-l", "-p", target.pid, f"shelf_put@{path}")


IN_PID_NAMESPACE = ["unshare", "--pid", "--fork", "--mount-proc", UTRACE]


@pytest.mark.root
def test_utrace_in_a_pid_namespace_gives_the_ids_of_that_namespace(utrace, shopper):
    run = utrace(JSON, AUTO, "shop", "shelf_find", "--", shopper, command=IN_PID_NAMESPACE)
    assert run.trace.counts() == run.tally("shop", "shelf_find")
    assert {(call.pid, call.tid) for call in run.trace.calls} == {(run.ready(),) * 2}


@pytest.mark.uprobes
def test_ftrace_in_a_pid_namespace_is_refused_rather_than_empty(utrace, tree):
    assert "PID namespace" in utrace.refused("--ring=ftrace", "--", tree, command=IN_PID_NAMESPACE)


@pytest.mark.root
def test_a_proc_of_another_pid_namespace_is_refused(utrace, tree):
    assert "/proc" in utrace.refused("--", tree, command=["unshare", "--pid", "--fork", UTRACE])


@pytest.mark.root
@pytest.mark.parametrize("mode", [0o4755, 0o711], ids=["set-uid", "unreadable"])
def test_a_privileged_program_is_exact_while_a_pattern_waits(utrace, puppet, mode):
    puppet.chmod(mode)
    run = utrace(JSON, "-u", "nobody", "tick", "--", "env", "env", puppet, "tick 3")
    assert run.trace.counts() == {"tick": 3}
    assert len(run.messages) == 2


@pytest.mark.uprobes
def test_the_ftrace_ring_has_a_set_uid_program_from_its_first_call(utrace, puppet):
    puppet.chmod(0o4755)
    run = utrace(JSON, "--ring=ftrace", "-u", "nobody", f"tick@{puppet}", "--", "env", puppet,
                 "tick 3")
    assert run.trace.counts() == run.tally() == {"tick": 3}
    assert len(run.messages) == 2


@pytest.mark.uprobes
def test_the_perf_ring_says_that_it_lost_a_set_uid_program_and_is_exact_after(utrace, puppet):
    """Every kernel takes perf events off a process that gains privileges."""
    puppet.chmod(0o4755)
    run = utrace.start(JSON, PERF, "-u", "nobody", f"t?ck@{puppet}", "--", "env", puppet)
    run.ready()
    wait_until(lambda: run.tell("tock 1") or run.findall('"func":"tock"'), "a call to be seen")
    run.tell("tick 50")
    assert run.finish().trace.ends("tick") == {"return": run.tally("tick")["tick"]}
    assert len(run.findall("set-uid program.*missing")) == 1
