// SPDX-License-Identifier: GPL-2.0-or-later
/* How the library talks to whoever runs it, since it prints nothing itself. */
#pragma once

#include <stddef.h>

#include "base/error.h"

enum report_level {
	REPORT_WARNING, /* always shown */
	REPORT_STATUS,	/* dropped by -q */
	REPORT_DETAIL,	/* shown by -v */
};

struct reporter {
	void (*message)(struct reporter *reporter, enum report_level level, const char *text);
	/* Called often during long work. Returns false if the user has asked to stop. */
	bool (*progress)(struct reporter *reporter, const char *task, size_t done, size_t total);
};

void report(struct reporter *reporter, enum report_level level, const char *format, ...)
	PRINTF_LIKE(3);

/* Fails with ECANCELED if the user has asked to stop. */
bool report_progress(struct reporter *reporter, const char *task, size_t done, size_t total,
		     struct error *err);
