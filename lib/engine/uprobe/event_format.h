// SPDX-License-Identifier: GPL-2.0-or-later
/* Where the fields of a kernel event are in its records. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/*
 * Gives the number that the event's records begin with, and the offset of each named field. One
 * whose name follows a question mark may be missing, and then has the offset 0.
 */
bool event_format_read(const char *system, const char *event, int *type, const char *const *fields,
		       size_t *offsets, size_t count, struct error *err);

/* The number of the event that a record belongs to. */
static inline int event_type_of(const uint8_t *record)
{
	return record[0] | record[1] << 8;
}
