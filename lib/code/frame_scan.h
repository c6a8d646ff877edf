// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A frame that is being built or taken down, as the instructions show it. For arm64, LLVM 14's
 * tables are right only at calls: they describe the whole frame from anywhere near the prologue on,
 * and no epilogue.
 */
#pragma once

#include "arch/stack.h"
#include "binary/binary.h"

/* False unless `vaddr` is in the straight run of instructions from `entry_vaddr` on. */
bool frame_in_prologue(const struct binary *binary, uint64_t entry_vaddr, uint64_t vaddr,
		       struct frame_shape *out);

/* False unless a straight run leads from `vaddr` to a return. */
bool frame_in_epilogue(const struct binary *binary, uint64_t vaddr, struct frame_shape *out);

/* Whether the straight run from there grows the stack. */
bool frame_is_built_from(const struct binary *binary, uint64_t vaddr);
