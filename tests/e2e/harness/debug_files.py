# SPDX-License-Identifier: GPL-2.0-or-later
"""Debug information, taken out of a program the ways that distributions do it."""

import ctypes
import fcntl
import re
import socket
import struct
import subprocess

from .waiting import wait_until


def tool(*argv):
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout


def split(program, debug_file):
    """Strips the program, and keeps what it had in `debug_file`."""
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug_file)
    tool("strip", program)
    return debug_file


def build_id_path(folder, program):
    digits = re.search(r"Build ID: (\w+)", tool("readelf", "-n", program))[1]
    return folder / ".build-id" / digits[:2] / f"{digits[2:]}.debug"


def enter_empty_network():
    clone_newnet, siocsifflags, iff_up = 0x40000000, 0x8914, 1
    assert ctypes.CDLL(None).unshare(clone_newnet) == 0
    with socket.socket() as handle:
        fcntl.ioctl(handle, siocsifflags, struct.pack("16sH22x", b"lo", iff_up))


class Debuginfod:
    """A server for one folder. It listens on every address, so it gets a network of its own,
    with only loopback in it, which a command joins by starting with `prefix`."""

    URL = "http://127.0.0.1:8002"

    def __init__(self, spawn, folder, cache):
        self.process = spawn("debuginfod", "-d", ":memory:", "-p", "8002", "-c", "1", "-F", folder,
                             setup=enter_empty_network)
        self.prefix = ("nsenter", f"--net=/proc/{self.process.pid}/ns/net")
        self.env = {"DEBUGINFOD_URLS": self.URL, "DEBUGINFOD_CACHE_PATH": str(cache),
                    "no_proxy": "*"}

    def wait_for(self, program):
        """Waits until the server has indexed the program's debug file."""
        probe = {**self.env, "DEBUGINFOD_CACHE_PATH": f"{self.env['DEBUGINFOD_CACHE_PATH']}.probe"}
        command = [*self.prefix, "env", *(f"{name}={value}" for name, value in probe.items()),
                   "debuginfod-find", "debuginfo", program]

        def is_served():
            # The client would remember a miss.
            tool("rm", "-rf", probe["DEBUGINFOD_CACHE_PATH"])
            return subprocess.run(command, capture_output=True).returncode == 0

        wait_until(is_served, "debuginfod to index its folder")
