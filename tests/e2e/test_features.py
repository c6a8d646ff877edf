# SPDX-License-Identifier: GPL-2.0-or-later
"""What the kernel can do is found by trying, and what it lacks is named.

A seccomp filter, or a mount that only utrace sees, stands in for a kernel without the feature.
"""

import errno
import re
import signal
from pathlib import Path

import pytest

from harness.kernel import has_uretprobe_system_call
from harness.libraries import PERF
from harness.runs import FAILED, JSON, UTRACE, sanitizer_options
from harness.tracefs import TRACEFS

PTRACE_GET_SYSCALL_INFO = 0x420e
PTRACE_GET_RSEQ_CONFIGURATION = 0x420f
GRND_NONBLOCK, GRND_INSECURE = 1, 4


@pytest.fixture
def sandbox(programs):
    return programs.build("sandbox.c")


@pytest.mark.parametrize("call, error, first, named", [
    ("pidfd_open", errno.ENOSYS, "any", "pidfd_open"),
    ("getrandom", errno.ENOSYS, "any", "lacks getrandom (Linux 3.17)"),
    ("getrandom", errno.EAGAIN, "any", "GRND_INSECURE"),
    ("ptrace", errno.EIO, PTRACE_GET_SYSCALL_INFO, "PTRACE_GET_SYSCALL_INFO"),
    ("ptrace", errno.EPERM, "any", "with ptrace"),
    pytest.param("perf_event_open", errno.ENOSYS, "any", "CONFIG_PERF_EVENTS",
                 marks=pytest.mark.uprobes),
])
def test_a_missing_system_call_is_named(utrace, sandbox, tree, call, error, first, named):
    command = [sandbox, call, error, first, UTRACE]
    env = sanitizer_options("detect_leaks=0") if call == "ptrace" else {}  # it uses ptrace too
    ring = [PERF] if call == "perf_event_open" else []
    assert named in utrace.refused(*ring, "leaf", "--", tree, command=command, env=env)


def test_a_file_is_listed_without_what_only_tracing_needs(utrace, sandbox, tree):
    run = utrace("-l", "-x", tree, "leaf",
                 command=[sandbox, "pidfd_open", errno.ENOSYS, "any", UTRACE])
    assert [listed.name for listed in run.listing] == ["leaf"]


@pytest.mark.parametrize("lack", [
    ("openat2", errno.ENOSYS, "any"), ("getrandom", errno.EINVAL, GRND_INSECURE),
    ("getrandom", errno.EAGAIN, GRND_NONBLOCK)], ids=["openat2", "GRND_INSECURE", "entropy"])
def test_a_run_does_without_what_it_does_not_use(utrace, sandbox, tree, lack):
    run = utrace(JSON, "leaf", "--", tree, command=[sandbox, *lack, UTRACE])
    assert run.trace.counts() == run.tally("leaf")
    assert not run.findall("the kernel lacks")


@pytest.fixture
def in_another_root(spawn, programs, workdir):
    programs.build("puppet.c", flags=["-O0", "-static"], name="root/puppet")
    return spawn.ready("chroot", workdir / "root", "/puppet")


@pytest.mark.root
@pytest.mark.parametrize("error", [errno.ENOSYS, errno.EPERM], ids=errno.errorcode.get)
def test_a_path_in_another_root_needs_openat2(utrace, sandbox, in_another_root, error):
    run = utrace("-p", in_another_root.pid, "tick@/puppet", status=FAILED,
                 command=[sandbox, "openat2", error, "any", UTRACE])
    assert re.search(r"cannot open /puppet in the root of .*lacks openat2", run.messages[-1])


@pytest.mark.root
def test_a_program_in_another_root_is_traced_without_openat2_and_with_a_warning(utrace, sandbox,
                                                                                in_another_root):
    run = utrace.attach(in_another_root, JSON, "tick",
                        command=[sandbox, "openat2", errno.ENOSYS, "any", UTRACE])
    in_another_root.tell("tick 3")
    assert in_another_root.finish().tally() == run.wait().trace.counts()
    assert len(run.findall(f"root of process {in_another_root.pid}: the kernel lacks openat2")) == 1


@pytest.mark.jump
@pytest.mark.attaches
@pytest.mark.x86_64
@pytest.mark.parametrize("is_told", [True, False], ids=["told", "searched for"])
def test_a_thread_that_is_borrowed_in_a_restartable_sequence_aborts_it(utrace, spawn, programs,
                                                                       sandbox, is_told):
    lack = [] if is_told else [sandbox, "ptrace", errno.EIO, PTRACE_GET_RSEQ_CONFIGURATION]
    target = spawn.ready(programs.build("in_sequence.c"))
    run = utrace.attach(target, "lap", command=[*lack, UTRACE])
    run.expect(r"lap\(", 2)
    run.signal(signal.SIGINT)
    run.wait()
    target.signal(signal.SIGTERM)
    target.wait()


def covering(path, cover):
    return ["unshare", "--mount", "sh", "-c", f'mount --bind {cover} {path} && exec "$@"', "-",
            UTRACE]


@pytest.mark.uprobes
@pytest.mark.parametrize("words, named", [
    ("<array-size>", "arrays"), ("append/", "several uprobes"), ("imm-value", "constants")])
def test_a_missing_form_of_probe_is_named(utrace, tree, workdir, words, named):
    (workdir / "README").write_text((TRACEFS / "README").read_text().replace(words, ""))
    command = covering(TRACEFS / "README", workdir / "README")
    assert f"the kernel lacks {named}" in utrace.refused("leaf", "--", tree, command=command)


@pytest.mark.root
def test_a_kernel_that_lists_no_children_is_warned_of(utrace, spawn, puppet, workdir):
    (workdir / "empty").mkdir()
    run = utrace.attach(spawn.ready(puppet), "main",
                        command=covering("/proc/$$/task/$$", workdir / "empty"))
    assert "CONFIG_PROC_CHILDREN" in run.messages[0]


def returns_by(run):
    return re.search(r"confined: returns by (.+)", run.stderr)[1]


@pytest.mark.uprobes
@pytest.mark.x86_64
def test_a_uretprobe_is_taken_exactly_where_it_survives_a_seccomp_filter(utrace, sandbox):
    forced = utrace("--returns=uretprobe", "confined", "--", sandbox, status=None)
    run = utrace(JSON, "-v", "confined", "--", sandbox, status=7)
    assert returns_by(run).startswith("uretprobe") == (forced.status == 7)
    assert [call["ret"] for call in run.trace.calls] == [7]


@pytest.mark.uprobes
@pytest.mark.x86_64
def test_under_a_filter_of_its_own_utrace_risks_no_uretprobe(utrace, sandbox):
    run = utrace("-v", "confined", "--", sandbox, status=7,
                 command=[sandbox, "acct", errno.EPERM, "any", UTRACE])
    assert returns_by(run).startswith("exit sites: utrace cannot find out")


@pytest.mark.uprobes
@pytest.mark.x86_64
@pytest.mark.parametrize("sign", ["tunable", "processor"])
def test_a_shadow_stack_gets_a_uretprobe_only_from_a_kernel_that_mends_it(utrace, sandbox, workdir,
                                                                          sign):
    cpuinfo = Path("/proc/cpuinfo").read_text()
    (workdir / "cpuinfo").write_text(cpuinfo.replace(" sse2 ", " sse2 user_shstk "))
    options = {"tunable": dict(env={"GLIBC_TUNABLES": "glibc.cpu.hwcaps=SHSTK"}),
               "processor": dict(command=covering("/proc/cpuinfo", workdir / "cpuinfo"))}[sign]
    run = utrace(JSON, "-v", "confined", "--", sandbox, status=7, **options)
    if has_uretprobe_system_call():
        assert returns_by(run) == returns_by(utrace("-v", "confined", "--", sandbox, status=7))
    else:
        assert re.fullmatch("exit sites: .* shadow stack", returns_by(run))
    assert [call["ret"] for call in run.trace.calls] == [7]


@pytest.mark.uprobes
def test_a_tracepoint_newer_than_libtraceevent_shows_its_fields(utrace, programs):
    run = utrace("--event", "syscalls:sys_enter_write", "--", programs.copy("/bin/echo"), "four")
    assert re.search(r"sys_enter_write\([^[]*count(=5|: 0x0*5)\b.*\) <kernel>$", run.stdout, re.M)
