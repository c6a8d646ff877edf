// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Programs that move their own code to huge pages as they start. A probe's breakpoint is copied
 * with the rest, and the kernel does not know it in the copy, so it kills the program.
 */
#pragma once

#include "binary/binary.h"

/* Whether a program or library shows that it has the means. Most that do never use them. */
bool hugify_is_possible(struct binary *program);
