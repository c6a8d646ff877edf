# SPDX-License-Identifier: GPL-2.0-or-later
"""An opinion on a 64-bit little-endian ELF file that owes nothing to utrace."""

import struct


def sections(image):
    """(type, address, file offset, size, link) of each section."""
    (table,) = struct.unpack_from("<Q", image, 0x28)
    entry_size, count = struct.unpack_from("<HH", image, 0x3a)
    return [struct.unpack_from("<4xI8xQQQI", image, table + i * entry_size) for i in range(count)]


def functions(path):
    """{name: (address, file offset)} of the functions that .symtab defines."""
    sht_symtab, stt_func = 2, 2
    image = path.read_bytes()
    table = sections(image)
    found = {}
    for kind, _, start, size, link in table:
        if kind != sht_symtab:
            continue
        for name, info, section, address in struct.iter_unpack("<IBxHQ8x", image[start:][:size]):
            if info & 0xf == stt_func and 0 < section < len(table):
                name += table[link][2]
                _, section_address, section_offset, _, _ = table[section]
                found[image[name:image.index(0, name)].decode()] = (
                    address, address - section_address + section_offset)
    return found
