// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/tracing_features.h"

#include <string.h>

#include "engine/uprobe/perf_cpu.h"
#include "engine/uprobe/tracefs_io.h"
#include "process/kernel_features.h"

/* The README of tracefs is where the kernel declares the syntax of probes. */
bool tracing_features_check(struct error *err)
{
	static const struct {
		const char *mark, *feature, *source;
	} features[] = {
		{ "<array-size>", "arrays in uprobe events", "Linux 4.20" },
		{ "Create/append/", "several uprobes in one event", "Linux 5.4" },
		{ "imm-value", "constants in uprobe events", "Linux 5.4" },
	};
	AUTO(free) char *readme = tracefs_io_read("README");

	for (size_t i = 0; readme && i < COUNT_OF(features); i++) {
		if (!strstr(readme, features[i].mark))
			return fail(err, "the kernel lacks %s (%s)", features[i].feature,
				    features[i].source);
	}
	return true;
}

static bool check_perf(bool ignores_children, struct error *err)
{
	struct perf_event_attr attr = perf_base_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	if (!kernel_features_is_understood(perf_open_event(&attr, 0, -1)))
		return kernel_features_fail("perf_event_open", "CONFIG_PERF_EVENTS", err);
	attr.inherit = attr.inherit_thread = true;
	if (!ignores_children || kernel_features_is_understood(perf_open_event(&attr, 0, -1)))
		return true;
	(void)kernel_features_fail("inherit_thread", "Linux 5.13", err);
	return fail(err, "%s; --no-follow does without it with --ring=ftrace or -j", err->text);
}

void tracing_features_explain_perf(bool ignores_children, struct error *err)
{
	struct error cause;

	if (kernel_features_is_refusal(err->code) && !check_perf(ignores_children, &cause))
		(void)fail(err, "%s; %s", err->text, cause.text);
}
