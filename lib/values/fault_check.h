// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells fetched bytes from what a fault has left in their place. For this folder only. */
#pragma once

#include "values/fetched.h"

enum {
	PAGE = 4096
};

/* Why the span's bytes are not good, or NULL. */
const char *fault_check_span(const struct fetched *fetched, const struct fetch_span *span);

/* The same for zeros that were read from an address. */
const char *fault_check_address(const struct fetched *fetched, uint64_t address, bool is_text);

/* The address that a fetch loaded from last, or 0 if that cannot fail. Returns what went wrong. */
const char *fault_check_source(const struct fetched *fetched, int index, uint64_t *address);

/* Whether all but the first byte of this word may be what a fault in the next page has left. */
bool fault_check_is_torn(const struct fetched *fetched, uint64_t address, uint64_t word);
