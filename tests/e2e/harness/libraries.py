# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs with libraries of their own, so that no probe reaches a file of the system."""

import re
import struct
import subprocess
from pathlib import Path

from .programs import compile_cached

SHARED = ["-shared", "-fPIC", "-Wl,--version-script=shelf.map", "-Wl,-soname,libshelf.so.1"]

# For what only one ring can do. The test's own --ring comes later, and so wins.
PERF = "--ring=perf"
AUTO = "--ring=auto"


def build_shelf(programs, name="libshelf.so.1", compiler=None):
    return programs.build("shelf.c", flags=SHARED, name=name, compiler=compiler)


def build_shopper(programs, *flags, compiler=None, name=None):
    """It looks for libshelf.so.1 beside itself."""
    shelf = compile_cached(["shelf.c"], compiler, SHARED)
    return programs.build("shopper.c", compiler=compiler, name=name,
                          flags=[f"../../build/fixtures/{shelf.name}", "-Wl,-rpath,$ORIGIN",
                                 *flags])


def private_libraries(programs, program, *names):
    """Copies these libraries of the program's, and returns the `env` that makes it use them."""
    listing = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    for name in names:
        path = re.search(rf"=> (\S*/{re.escape(name)}\S*)", listing)[1]
        programs.copy(path, f"private/{Path(path).name}")
    return {"LD_LIBRARY_PATH": str(programs.directory / "private")}


def set_interpreter(program, loader):
    """The kernel finds the path by its offset in the file, so it can go at the end."""
    pt_interp = 3
    image = bytearray(program.read_bytes())
    (table,) = struct.unpack_from("<Q", image, 0x20)
    entry_size, count = struct.unpack_from("<HH", image, 0x36)
    path = bytes(loader) + b"\0"
    for entry in range(table, table + count * entry_size, entry_size):
        if struct.unpack_from("<I", image, entry) == (pt_interp,):
            struct.pack_into("<Q", image, entry + 8, len(image))
            struct.pack_into("<Q", image, entry + 32, len(path))
    program.write_bytes(image + path)


def private_system(programs, program, *plugins):
    """Copies its loader and all libraries, and returns the `env` that makes it use the copies."""
    private = programs.directory / "private"
    listing = subprocess.run(["ldd", program, *plugins], capture_output=True, text=True).stdout
    for arrow, path in set(re.findall(r"(=> )?(/\S+) \(0x", listing)):
        copy = private / Path(path).name
        if not copy.exists():
            programs.copy(path, copy)
        if not arrow:
            set_interpreter(program, copy)
    return {"LD_LIBRARY_PATH": str(private)}


def code_in_memory(pid, listed):
    """The first bytes of a listed function, as that process has them."""
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        addresses, permissions, offset, *_, path = line.removesuffix(" (deleted)").split()
        if path.rpartition(":")[2] == listed.file and "x" in permissions:
            with open(f"/proc/{pid}/mem", "rb") as memory:
                memory.seek(int(addresses.split("-")[0], 16) - int(offset, 16) + listed.file_offset)
                return memory.read(32)
    raise AssertionError(f"{pid} does not map {listed.file}")


def code_on_disk(listed):
    return Path(listed.file).read_bytes()[listed.file_offset:][:32]
