// SPDX-License-Identifier: GPL-2.0-or-later
/* What the Error methods of Go's library would return. For this folder only. */
#pragma once

#include "values/go_boxed.h"

/* Which of those types a file has, and its tables of messages. It lasts as long as the binary. */
struct go_errors;

/* `near` is any type of Go's in the file. */
const struct go_errors *go_errors_of(const struct type *near);

/* A string of at most `limit` bytes. False if the type is another, or a part of it is lacking. */
bool go_errors_message(const struct go_errors *errors, const struct fetched *fetched,
		       const struct go_boxed *boxed, size_t limit, struct arena *arena,
		       struct value *out);
