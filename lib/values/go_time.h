// SPDX-License-Identifier: GPL-2.0-or-later
/* Go's time.Duration and time.Time as text. For this folder only. */
#pragma once

#include "base/arena.h"
#include "dwarf/type.h"
#include "trace/value.h"

/* As its String method has it: 1h2m0.5s, 250ms. */
struct value go_time_duration(int64_t duration_ns, struct arena *arena);

/* Whether a struct is a time.Time, under that name or another. */
bool go_time_is_time(const struct type *type);

/* From its first two words: RFC 3339, in UTC. False if the year is not of four digits. */
bool go_time_instant(uint64_t wall, int64_t ext, struct arena *arena, struct value *out);
