// SPDX-License-Identifier: GPL-2.0-or-later
/* MiniDebugInfo: a compressed ELF file in a section, with symbols. For this folder only. */
#pragma once

#include "binary/binary.h"

/* NULL if there is none. */
struct Elf *mini_debug_elf(struct binary *binary);
