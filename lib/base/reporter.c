// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/reporter.h"

#include <errno.h>
#include <stdarg.h>

#include "base/memory.h"

void report(struct reporter *reporter, enum report_level level, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = string_format_list(format, args);
	va_end(args);
	reporter->message(reporter, level, text);
	free(text);
}

bool report_progress(struct reporter *reporter, const char *task, size_t done, size_t total,
		     struct error *err)
{
	if (reporter->progress(reporter, task, done, total))
		return true;
	error_set(err, ECANCELED, "interrupted while %s", task);
	return false;
}
