// SPDX-License-Identifier: GPL-2.0-or-later
/* The system's named constants, as enums for prototypes to use. For this folder only. */
#pragma once

#include "base/buffer.h"
#include "dwarf/type.h"

/* Such as open_flags_t or signal_t; or NULL. */
const struct type *c_constants_type(const char *name);

/* Such as O_CREAT. */
bool c_constants_find(const char *name, int *out);

/* The enumerator with that value, or else the number. */
void c_constants_add_name(struct buffer *out, const struct type *type, uint64_t bits);

/* For the structs that have one as a member. */
extern const struct type poll_events_type, epoll_events_type;
