# SPDX-License-Identifier: GPL-2.0-or-later
"""Private copies of real servers, each on a socket in the benchmark's directory."""

import contextlib
import os
import pwd
import re
import shutil
import signal
import socket
import struct
import time

import jobs
from processes import Process
from results import Cannot


class Server:
    """Has `argv`, `file`, `socket` and the traced `pattern`. `pid` and `client` are for a while."""

    pid = client = None

    @contextlib.contextmanager
    def running(self, shop, starter=()):
        """`starter` is a command that is to run the server."""
        with Process(shop, [*starter, *self.argv]) as process:
            with socket.socket(socket.AF_UNIX) as self.client:
                self.client.settimeout(shop.patience)
                process.wait_until(lambda: self.client.connect_ex(str(self.socket)) == 0)
                self.pid = jobs.peer_pid(self.client)
                yield process
                # nginx can miss a signal that comes just before it waits; the hang-up wakes it.
                os.kill(self.pid, signal.SIGTERM)
            process.wait()

    def ask(self, request, pattern):
        """Reads the answer until it matches."""
        self.client.sendall(request)
        answer = b""
        while not (found := re.search(pattern, answer, re.S)):
            if not (data := self.client.recv(1 << 16)):
                raise Cannot(f"the server hung up after {answer[-100:]}")
            answer += data
        return found


class Nginx(Server):
    def __init__(self, shop):
        self.job = jobs.Server(shop, 1)
        self.argv, self.file, self.pattern = self.job.argv, self.job.file, self.job.pattern
        self.socket = self.job.socket

    def serve(self, shop, seconds):
        """Returns the requests a second."""
        started, requests = time.monotonic(), 0
        while (elapsed := time.monotonic() - started) < seconds:
            self.job.exchange(self.client)
            requests += self.job.BATCH
        return requests / elapsed

    def calls(self):
        """By its own count, with this request."""
        return int(self.ask(b"GET /status HTTP/1.1\r\nHost: bench\r\n\r\n",
                            rb" (\d+) \nReading.*\n")[1])


class Redis(Server):
    pattern = "call"
    PIPELINE = 16
    WARM_UP_SECONDS = 0.1

    def __init__(self, shop):
        # One program is the server and its checkers, and goes by its name.
        self.file = shop.copy(shop.unpacked("usr/bin/redis-check-rdb"), "redis-server")
        self.socket = shop.scratch / "socket"
        self.argv = [self.file, "--port", 0, "--unixsocket", self.socket, "--appendonly", "no"]

    def _info(self, name):
        return int(self.ask(b"INFO clients stats\r\n", rb"%b:(\d+)\r.*\r\n\r\n\Z" % name)[1])

    def serve(self, shop, seconds):
        self.ask(b"CONFIG SET save ''\r\n", rb"OK\r\n")
        self.ask(b"SET key:__rand_int__ xxx\r\n", rb"OK\r\n")
        with Process(shop, [shop.unpacked("usr/bin/redis-benchmark"), "-s", self.socket, "-q",
                            "-t", "get", "-P", self.PIPELINE, "-n", 10**8]) as load:
            load.wait_until(lambda: self._info(b"keyspace_hits"))
            load.has_ended(within=self.WARM_UP_SECONDS)
            before, started = self._info(b"keyspace_hits"), time.monotonic()
            load.has_ended(within=seconds)
            rate = (self._info(b"keyspace_hits") - before) / (time.monotonic() - started)
            load.stop()
        while self._info(b"connected_clients") > 1:
            pass
        return rate

    def calls(self):
        return self._info(b"total_commands_processed") + 1


class Postgres(Server):
    pattern = "*"
    ONCE_A_QUERY = "PortalRun"
    READY = rb"Z\0\0\0\x05I\Z"

    def __init__(self, shop):
        home, nobody = shop.directory / "postgresql", pwd.getpwnam("nobody")
        self.file = shop.unpacked("usr/lib/postgresql/*/bin/postgres")
        self.file = home / self.file.relative_to(shop.packages)
        as_nobody = ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}",
                     "--clear-groups", "env", "-C", home]
        if not home.exists():
            for folder in "usr/lib/postgresql", "usr/share/postgresql":
                shutil.copytree(shop.packages / folder, home / folder, symlinks=True,
                                ignore=shutil.ignore_patterns("bitcode", "man"))
            os.chown(home, nobody.pw_uid, nobody.pw_gid)
            home.chmod(0o700)
            shop.directory.chmod(0o711)
            shop.run([*as_nobody, self.file.with_name("initdb"), "--no-sync", "--auth=trust",
                      "--username=bench", "data"])
        self.socket = home / ".s.PGSQL.5432"
        self.argv = [*as_nobody, self.file, "-D", "data", "-k", home, "-F", "--listen_addresses="]

    @contextlib.contextmanager
    def backend(self, shop):
        """Yields the pid of one that has just answered a query."""
        with self.running(shop) as process:
            process.wait_until(lambda: "ready to accept" in process.messages())
            with socket.socket(socket.AF_UNIX) as session:
                self.client.close()
                self.client = session
                session.settimeout(shop.patience)
                session.connect(str(self.socket))
                hello = b"\0\3\0\0user\0bench\0database\0postgres\0\0"
                key = self.ask(struct.pack(">I", 4 + len(hello)) + hello,
                               rb"K\0\0\0\x0c(....).*" + self.READY)
                self.query()
                yield int.from_bytes(key[1], "big")

    def query(self):
        text = b"select count(*) from pg_am\0"
        self.ask(b"Q" + struct.pack(">I", 4 + len(text)) + text, rb"SELECT 1\0" + self.READY)
