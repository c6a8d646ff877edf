// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Allocation that cannot fail, and clean-up by scope. Running out of memory ends the process, and
 * the janitor then removes the probes.
 */
#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Also for a library's allocation that failed. It aborts, unless the program defines its own. */
__attribute__((noreturn)) void memory_exhausted(void);

void *memory_zeroed(size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *string_copy(const char *text) __attribute__((returns_nonnull));
char *string_slice(const char *text, size_t length) __attribute__((returns_nonnull));
char *string_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *string_format_list(const char *format, va_list args)
	__attribute__((format(printf, 1, 0), returns_nonnull));

#define NEW(type) ((type *)memory_zeroed(sizeof(type)))

/* `AUTO(free) char *p = ...` calls free(p) when p goes out of scope, unless TAKE(p) came first. */
#define AUTO(release) __attribute__((cleanup(release##_by_scope), unused))
#define TAKE(variable)                           \
	({                                       \
		__auto_type taken_ = (variable); \
		(variable) = NULL;               \
		taken_;                          \
	})
#define DEFINE_AUTO(type, release)                                    \
	static inline void release##_by_scope(typeof(type) *variable) \
	{                                                             \
		if (*variable)                                        \
			release(*variable);                           \
	}

static inline void free_by_scope(void *variable)
{
	free(*(void **)variable);
}

/* Closes a descriptor that may be -1, and leaves it -1. */
static inline void close_by_scope(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

DEFINE_AUTO(FILE *, fclose)
