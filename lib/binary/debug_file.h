// SPDX-License-Identifier: GPL-2.0-or-later
/* A file's debug information, wherever it is kept. */
#pragma once

#include <elfutils/libdw.h>

#include "base/buffer.h"
#include "binary/binary.h"

/* NULL if there is none. Its addresses are the binary's. */
Dwarf *debug_file_dwarf(struct binary *binary);

/* The unit in a .dwo file that `root` is the skeleton of. False if there is none. */
bool debug_file_split_unit(struct binary *binary, Dwarf_Die *root, Dwarf_Die *out);

/* The name of that file, or NULL if `root` is no skeleton. */
const char *debug_file_split_name(Dwarf_Die *root);

/* The file that has the symbol table which was stripped from this one, or NULL. */
Elf *debug_file_symbols(struct binary *binary);

/* Says how the user could get that file. */
void debug_file_advise(struct binary *binary, struct buffer *out);
