// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A file without section headers, as sstrip leaves it. Its program headers still lead to the
 * dynamic symbols, relocations, notes and unwind table, so headers are made up for those, and the
 * rest of this folder reads the file like any other.
 */
#pragma once

#include "base/buffer.h"
#include "binary/binary.h"

/* Fills `image` with the file and the new headers, for elf_memory. False if it cannot be read. */
bool sectionless_restore(const struct binary *binary, struct buffer *image);
