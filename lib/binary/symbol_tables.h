// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads .symtab and .dynsym, for this folder only. */
#pragma once

#include "binary/symbols.h"

typedef VECTOR(struct symbol) symbol_vector;

/* Adds the functions that `elf` defines, which is `binary` or describes it. */
void symbol_tables_read(struct binary *binary, struct Elf *elf, symbol_vector *out);
