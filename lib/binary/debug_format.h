// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Forms of debug information that only later versions of elfutils read. An earlier one takes them
 * for missing, or follows their references into the wrong file. For this folder only.
 */
#pragma once

#include <elfutils/libdw.h>

/* Why the debug sections cannot be inflated, or NULL. */
const char *debug_format_compression_obstacle(Elf *elf);

/* Why the supplementary file that .debug_sup names cannot be used, or NULL. */
const char *debug_format_supplement_obstacle(Dwarf *dwarf);
