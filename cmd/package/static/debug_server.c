// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes the place of lib/binary/debug_server.c, which would load the host's libdebuginfod. */
#include "binary/debug_server.h"

bool debug_server_is_supported(void)
{
	return false;
}

int debug_server_download(const char *build_id, const char *name, struct reporter *reporter)
{
	if (reporter)
		report(reporter, REPORT_WARNING,
		       "cannot download debug information for %s: this static build has no "
		       "debuginfod client (run debuginfod-find debuginfo %s first)",
		       name, build_id);
	return -1;
}
