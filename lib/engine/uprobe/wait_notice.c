// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/wait_notice.h"

#include "base/clock.h"
#include "engine/uprobe/tracefs_io.h"

/*
 * For each new probe the kernel walks the list of all on the machine, and that of its event. A step
 * takes from 10 to 80 ns, by how much of the list the processor's cache holds.
 */
enum {
	STEP_NS = 60,
	MIN_SLOW_PROBES = 200 /* fewer are quick among any likely number of others */
};

static size_t count_defined(void)
{
	AUTO(free) char *profile = tracefs_io_read("uprobe_profile");
	size_t lines = 0;

	for (const char *at = profile; at && (at = strchr(at, '\n')); at++)
		lines++;
	return lines;
}

static bool has_return(const struct site *const *sites, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		vector_each(action, &sites[i]->actions) {
			if (action->kind == ACTION_RETURN || action->kind == ACTION_RETURN_SITE)
				return true;
		}
	}
	return false;
}

void wait_notice_report(const struct site *const *sites, size_t count, bool could_jump,
			struct reporter *reporter)
{
	if (count < MIN_SLOW_PROBES)
		return;

	size_t others = count_defined();
	uint64_t delay_ns = (uint64_t)STEP_NS * count * (count + others);
	AUTO(free)
	char *crowd = others > count ? string_format(" beside the %zu that it has", others) : NULL;

	if (delay_ns >= SECOND)
		report(reporter, REPORT_STATUS,
		       "the kernel may take about %ju s to define %zu probes%s; to shorten that, "
		       "name fewer functions%s%s",
		       (uintmax_t)((delay_ns + SECOND / 2) / SECOND), count, crowd ?: "",
		       has_return(sites, count) ? ", or do without returns (--only=enter)" : "",
		       could_jump ? "; -j has no such wait" : "");
}
