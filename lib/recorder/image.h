// SPDX-License-Identifier: GPL-2.0-or-later
/* The recorder's machine code. A copy's first word is to be the address of its space_state. */
#pragma once

#include <stdint.h>

extern const uint8_t recorder_image[], recorder_image_end[];
