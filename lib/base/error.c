// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/error.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 3, 0))) static void describe(struct error *err, int code,
							   const char *format, va_list args)
{
	struct error fresh = { .code = code };

	vsnprintf(fresh.text, sizeof(fresh.text), format, args);
	*err = fresh;
}

void error_set(struct error *err, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	describe(err, code, format, args);
	va_end(args);
}

void error_set_errno(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	describe(err, errno, format, args);
	va_end(args);

	const char *cause = strerror(err->code);
	size_t used = strlen(err->text);

	snprintf(err->text + used, sizeof(err->text) - used, ": %c%s", tolower(cause[0]),
		 cause + 1);
}
