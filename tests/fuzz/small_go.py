# SPDX-License-Identifier: GPL-2.0-or-later
"""Cuts a Go program down to its first few functions, since the smallest has over a megabyte."""

import re
import struct
import subprocess

FUNCTIONS = 12
# Enough of each table for those functions, whose entries come first.
TABLE_BYTES = 1024
TABLES = ["names", "units", "files", "values"]


def read_section(program, name):
    headers = subprocess.check_output(["readelf", "-SW", program], text=True)
    offset, size = (int(number, 16) for number in
                    re.search(rf"{re.escape(name)} +\w+ +\w+ (\w+) (\w+)", headers).groups())
    return program.read_bytes()[offset:offset + size]


def data(content):
    return f".byte {','.join(map(str, content))}"


def small_go_source(program):
    """Assembly for a file that has the code, version, table and module of those functions."""
    table = read_section(program, ".gopclntab")
    *offsets, functions = struct.unpack_from("<5Q", table, 32)
    rows = list(struct.iter_unpack("<II", table[functions:][:8 * (FUNCTIONS + 1)]))
    (_, first), (code_size, last) = rows[0], rows[-1]
    return "\n".join([
        ".text", "code:", data(read_section(program, ".text")[:code_size]),
        '.section .go.buildinfo, "aw"', data(read_section(program, ".go.buildinfo")[:48]),
        '.section .gopclntab, "a"', ".balign 8", "table:", data(table[:8]),
        f".quad {FUNCTIONS}, 1, 0", *(f".quad {name} - table" for name in [*TABLES, "functions"]),
        *(f"{name}: {data(table[offset:][:TABLE_BYTES])}" for name, offset in zip(TABLES, offsets)),
        "functions:", *(f".long {start}, {at - first + 8 * len(rows)}" for start, at in rows),
        data(table[functions + first:functions + last]),
        '.section .noptrdata, "aw"', ".balign 8", ".quad table, names", ".fill 18, 8",
        f".quad code, code + {code_size}, code", ".fill 15, 8",
        ".quad names, 0, names, 0, 0, names", ""])
