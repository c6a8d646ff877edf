// SPDX-License-Identifier: GPL-2.0-or-later
/* Code between the functions that a file knows of, as in one that has no symbols and no FDEs. */
#pragma once

#include "binary/binary.h"

/*
 * The stretch around `vaddr`, from the known function before it to the one after. It may hold
 * several functions, or data. False if a known function has that address.
 */
bool unnamed_code_around(struct binary *binary, struct range section, uint64_t vaddr,
			 struct range *out);

/*
 * Whether these bytes can only be taken for instructions: they decode from end to end, and each
 * direct branch or call leads to the start of one, or to other code of the file.
 */
bool unnamed_code_is_sound(const struct binary *binary, struct range vaddrs, const uint8_t *code);
