// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a function has built its frame at an address, by the CFA rule in .eh_frame. */
#pragma once

#include "binary/binary.h"

enum frame_height {
	HEIGHT_UNKNOWN,
	HEIGHT_OF_ENTRY, /* the stack is as a call leaves it */
	HEIGHT_OTHER,
};

enum frame_height frame_height_at(struct binary *binary, uint64_t vaddr);

/* False for code that is only jumped to, such as _start or a cold part. */
bool code_is_call_target(struct binary *binary, uint64_t vaddr);
