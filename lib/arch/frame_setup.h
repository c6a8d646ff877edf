// SPDX-License-Identifier: GPL-2.0-or-later
/* The instruction that makes the frame register a frame pointer, in code that has no tables. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Where the first such instruction ends; 0 if there is none. */
size_t arch_frame_setup_end(const uint8_t *code, size_t size);
