# SPDX-License-Identifier: GPL-2.0-or-later
"""The work that the tracers are given."""

import os
import re
import signal
import socket
import struct
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from processes import Process
from results import Cannot


@dataclass
class Job:
    argv: list
    file: Path  # which has the functions
    pattern: str  # a name, or a prefix and *
    calls: int

    @property
    def is_in_library(self):
        return self.file != self.argv[0]

    @property
    def utrace_arguments(self):
        pattern = f"{self.pattern}@{self.file}" if self.is_in_library else self.pattern
        return [pattern, "--", *self.argv]

    def run(self, shop, argv, stdout=os.devnull):
        """`argv` is a command that runs the job's own."""
        shop.run(argv, stdout)

    def score(self, seconds):
        return seconds


def driver(shop, variant, calls, manner="loop"):
    program = shop.built(variant)
    file = shop.built("libwork.so") if variant == "library" else program
    return Job([program, manner, calls], file, "work", calls)


class TimedLoop(Job):
    """Its score is the CPU time of the target's own thread for one call, in nanoseconds."""

    def __init__(self, shop, calls):
        super().__init__(**vars(driver(shop, "calls", calls, "timed")))
        self.nanoseconds = None

    def run(self, shop, argv, stdout=os.devnull):
        with Process(shop, argv, stdout) as process:
            process.wait()
        found = re.search(r"^driver: (\d+) ns", process.messages(), re.M)
        if not found:
            raise Cannot(f"the program gave no time: {process.complaint()}")
        self.nanoseconds = int(found[1])

    def score(self, seconds):
        return self.nanoseconds / self.calls


def many(shop, functions):
    program = shop.built(f"many{functions}")
    return Job([program], program, "work_*", functions)


def node_code(shop):
    """A copy of the file that has node's code. Debian keeps that in a library."""
    node = shop.installed("node")
    found = re.search(r"libnode\S* => (/\S+)", shop.read(["ldd", node]))
    return shop.copy(found[1]) if found else node


def debug_python(shop):
    return shop.installed("python{}.{}-dbg".format(*sys.version_info))


DICTIONARIES = """
class Point:
    pass

for i in range({rounds}):
    point = Point()
    vars(point).update(dict(x=i, y=str(i)))
    total = point.x + len({{**vars(point), "z": i}})
"""


def dictionaries(shop, rounds):
    """Its calls are still to be counted."""
    python, script = debug_python(shop), shop.directory / f"dictionaries{rounds}.py"
    script.write_text(DICTIONARIES.format(rounds=rounds))
    return Job([python, "-S", "-B", script], python, "PyDict_*", 0)


NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    keepalive_requests 1000000000;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    uwsgi_temp_path temp;
    scgi_temp_path temp;
    server {{
        listen unix:{socket};
        location / {{ return 200 "@"; }}
        location = /status {{ stub_status; }}
    }}
}}
"""


def peer_pid(client):
    return struct.unpack("iII", client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]


class Server(Job):
    """nginx, whose score is thousands of requests a second. Each is one call."""

    REQUEST = b"GET / HTTP/1.1\r\nHost: bench\r\n\r\n"
    BATCH = 16  # requests are pipelined, so that the server sets the pace and not this client

    def __init__(self, shop, requests):
        nginx, config = shop.installed("nginx"), shop.directory / "nginx.conf"
        self.socket = shop.scratch / "socket"
        self.seconds = None
        config.write_text(NGINX.format(socket=self.socket))
        super().__init__([nginx, "-e", "stderr", "-p", shop.scratch, "-c", config], nginx,
                         "ngx_http_parse_request_line", -(-requests // self.BATCH) * self.BATCH)

    def run(self, shop, argv, stdout=os.devnull):
        with Process(shop, argv, stdout) as process, socket.socket(socket.AF_UNIX) as client:
            client.settimeout(10)
            process.wait_until(lambda: client.connect_ex(str(self.socket)) == 0)
            started = time.monotonic()
            for _ in range(self.calls // self.BATCH):
                self.exchange(client)
                process.has_ended(within=0)
            self.seconds = time.monotonic() - started
            # nginx can miss a signal that comes just before it waits; the hang-up wakes it.
            os.kill(peer_pid(client), signal.SIGTERM)
            client.close()
            process.wait()

    def exchange(self, client):
        client.sendall(self.REQUEST * self.BATCH)
        answers = 0
        while answers < self.BATCH:
            data = client.recv(1 << 16)
            if not data:
                raise Cannot("the server hung up")
            answers += data.count(b"@")

    def score(self, seconds):
        return self.calls / self.seconds / 1000
