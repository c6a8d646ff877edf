// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a function's address is taken. */
#pragma once

#include "binary/binary.h"

/*
 * False only if the file neither exports this address, nor holds it, nor has the parts to form it.
 */
bool address_may_be_taken(struct binary *binary, uint64_t vaddr);
