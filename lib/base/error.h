// SPDX-License-Identifier: GPL-2.0-or-later
/* Errors are values: a function that fails returns false and leaves one line for the user. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

struct error {
	int code; /* the errno behind it, or 0 */
	char text[1024];
};

/* The arguments may point into err->text, so that a caller can add its own context. */
void error_set(struct error *err, int code, const char *format, ...) PRINTF_LIKE(3);

/* Appends a colon and the description of errno. */
void error_set_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2);

static inline bool error_result(void)
{
	return false;
}

#define fail(err, ...) (error_set(err, 0, __VA_ARGS__), error_result())
#define fail_errno(err, ...) (error_set_errno(err, __VA_ARGS__), error_result())
