// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/memory.h"

#include <stdarg.h>
#include <string.h>

__attribute__((weak)) void memory_exhausted(void)
{
	abort();
}

static void *checked(void *memory)
{
	if (!memory)
		memory_exhausted();
	return memory;
}

void *memory_zeroed(size_t size)
{
	return checked(calloc(1, size ? size : 1));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, count ? count : 1, size));
}

char *string_copy(const char *text)
{
	return checked(strdup(text));
}

char *string_slice(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *string_format_list(const char *format, va_list args)
{
	char *text;

	return checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *string_format(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = string_format_list(format, args);
	va_end(args);
	return text;
}
