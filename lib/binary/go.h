// SPDX-License-Identifier: GPL-2.0-or-later
/* What a Go program says about itself, stripped or not. Go 1.18 and later are understood. */
#pragma once

#include "binary/binary.h"

/*
 * Why the calls in a Go file cannot be traced, or NULL. Without a table that is understood, Go's
 * functions would pass for C, and be paired by thread.
 */
const char *go_obstacle(struct binary *binary);

/* Whether Go's runtime knows the function around this address, as it does not know cgo's C. */
bool go_is_go_code(struct binary *binary, uint64_t vaddr);

/* Whether that function is written in assembly, switches stacks or is the top of a stack. */
bool go_is_assembly(struct binary *binary, uint64_t vaddr);
