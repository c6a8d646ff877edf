# SPDX-License-Identifier: GPL-2.0-or-later
"""Processes that a test starts, each in a session or process group of its own."""

import contextlib
import fcntl
import os
import re
import resource
import signal
import subprocess
import tempfile
import termios
from collections import Counter
from pathlib import Path

from .waiting import wait_until


def status_field(pid, name):
    """A field of /proc/PID/status, or None if there is no such process."""
    try:
        text = Path(f"/proc/{pid}/status").read_text(errors="replace")
    except (FileNotFoundError, ProcessLookupError):
        return None
    return re.search(rf"^{name}:\s*(.*)$", text, re.M)[1]


def is_alive(pid):
    return (status_field(pid, "State") or "X")[0] not in "ZX"


def tracees(pid):
    """Those children of the process that it holds with ptrace."""
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except (FileNotFoundError, ProcessLookupError):
        return []
    return [int(child) for child in children
            if is_alive(child) and status_field(child, "TracerPid") == str(pid)]


def read_all(file):
    return os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0).decode(errors="replace")


class Terminal:
    """A pseudo-terminal that echoes nothing, and keeps its output when Ctrl-C is typed."""

    def __init__(self):
        self.master, self.slave = os.openpty()
        os.set_blocking(self.master, False)
        modes = termios.tcgetattr(self.slave)
        modes[1] &= ~termios.ONLCR
        modes[3] = modes[3] & ~termios.ECHO | termios.NOFLSH
        termios.tcsetattr(self.slave, termios.TCSANOW, modes)

    def type(self, text):
        os.write(self.master, text.encode())

    def copy_to(self, write):
        with contextlib.suppress(BlockingIOError):
            while True:
                write(os.read(self.master, 65536))

    def close(self):
        os.close(self.master)
        os.close(self.slave)


class Process:
    """A running command. Its stdin is a pipe, and its stdout and stderr can be read at any time.

    `env` is added to the test's environment, `setup` is called in the child before exec, and with
    `terminal` all three streams are one terminal, read as `stdout`. `patience` multiplies the time
    that it has to end in. A `job` has only a process group of its own, as under a shell, so that
    SIGTSTP can stop it. The other options are Popen's.
    """

    def __init__(self, argv, env=None, setup=None, terminal=False, patience=1, job=False,
                 **options):
        self.patience = patience
        self.argv = [str(word) for word in argv]
        self.terminal = Terminal() if terminal else None
        self._stdout = tempfile.TemporaryFile("a+b", buffering=0)
        self._stderr = tempfile.TemporaryFile("a+b", buffering=0)
        streams = dict(stdin=subprocess.PIPE, stdout=self._stdout, stderr=self._stderr)
        if terminal:
            streams = dict.fromkeys(streams, self.terminal.slave)

        def prepare():
            # A shell's background jobs, and so perhaps the tests, start with some ignored.
            for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM,
                           signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
                signal.signal(number, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            if terminal:
                fcntl.ioctl(self.terminal.slave, termios.TIOCSCTTY, 0)
            if job:
                os.setpgid(0, 0)
            if setup:
                setup()

        self.popen = subprocess.Popen(
            self.argv, env={**os.environ, "TERM": "xterm", **(env or {})}, bufsize=0,
            preexec_fn=prepare, start_new_session=not job, **{**streams, **options})
        self.pid = self.popen.pid

    def _read_terminal(self):
        if self.terminal:
            self.terminal.copy_to(self._stdout.write)

    @property
    def stdout(self):
        self._read_terminal()
        return read_all(self._stdout)

    @property
    def stderr(self):
        return read_all(self._stderr)

    @property
    def status(self):
        """The exit status, -N if signal N killed it, or None while it runs."""
        self._read_terminal()
        # Not reaped before close(), so that its pid cannot become somebody else's.
        end = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        if end is None:
            return None
        return end.si_status if end.si_code == os.CLD_EXITED else -end.si_status

    def findall(self, pattern):
        """Every match so far, in stdout and then stderr. ^ and $ match at each line."""
        return re.findall(pattern, f"{self.stdout}\n{self.stderr}", re.M)

    def tally(self, *names):
        """The calls that a fixture counted itself, by name: all of them, or only these."""
        counts = Counter()
        for count, name in self.findall(r"^tally (\d+) (.+)$"):
            counts[name] += int(count)
        assert counts and all(name in counts for name in names), f"the tally is {counts}"
        return Counter({name: counts[name] for name in names or counts})

    def expect(self, pattern, count=1):
        """Waits until the output has matched that many times, and returns that match."""
        def matches():
            ended = self.status is not None
            found = self.findall(pattern)
            assert len(found) >= count or not ended, f"{self.argv[0]} ended without {pattern!r}"
            return found[count - 1:]

        return wait_until(matches, f"{pattern!r} from {self.argv[0]}")[0]

    def ready(self):
        """Waits for a fixture's "ready PID" line, and returns that pid."""
        return int(self.expect(r"^ready (\d+)$"))

    def send(self, text):
        if self.terminal:
            self.terminal.type(text)
        else:
            self.popen.stdin.write(text.encode())

    def tell(self, *commands):
        """Has puppet.c carry out each command, and waits until it has."""
        for command in commands:
            done = f"^done {re.escape(command)}$"
            count = len(self.findall(done))
            self.send(f"{command}\n")
            self.expect(done, count + 1)

    def signal(self, number):
        os.kill(self.pid, number)

    def freeze(self):
        """Sends SIGSTOP, and waits until that has taken effect."""
        self.signal(signal.SIGSTOP)
        wait_until(lambda: status_field(self.pid, "State").startswith("T"), f"{self.pid} to stop")

    def signal_group(self, number):
        os.killpg(self.pid, number)

    def end_input(self):
        if self.terminal:
            self.terminal.type("\x04")
        elif self.popen.stdin:
            self.popen.stdin.close()

    def wait(self, status=0):
        """Waits for it to end with that status (None for any). Returns self."""
        wait_until(lambda: self.status is not None, f"{self.argv[0]} to end", self.patience)
        assert status is None or self.status == status, self.stderr[-2000:]
        return self

    def finish(self, status=0):
        """Ends its input, which ends a fixture, and waits."""
        self.end_input()
        return self.wait(status)

    def describe(self):
        return (f"$ {' '.join(map(repr, self.argv))}\npid {self.pid}, status {self.status}\n"
                f"stdout ends:\n{self.stdout[-1500:]}\nstderr ends:\n{self.stderr[-3000:]}\n")

    def close(self):
        """Kills whatever is left of its process group."""
        self.signal_group(signal.SIGKILL)
        self.popen.wait()
        for stream in (self.popen.stdin, self.popen.stdout, self.popen.stderr, self.terminal,
                       self._stdout, self._stderr):
            if stream:
                stream.close()


class Spawner:
    """Starts processes in one test's directory, and remembers them."""

    def __init__(self, directory):
        self.directory = directory
        self.processes = []

    def __call__(self, *argv, kind=Process, **options):
        process = kind(argv, **{"cwd": self.directory, **options})
        self.processes.append(process)
        return process

    def ready(self, *argv, **options):
        """Starts a fixture, and waits until it can be attached to."""
        process = self(*argv, **options)
        process.ready()
        return process

    def reader(self, writer, *argv):
        """Completes `writer | argv`, where the writer was started with stdout=subprocess.PIPE."""
        with writer.popen.stdout as pipe:
            return self(*argv, stdin=pipe)

    def close(self):
        with contextlib.ExitStack() as stack:
            for process in self.processes:
                stack.callback(process.close)
