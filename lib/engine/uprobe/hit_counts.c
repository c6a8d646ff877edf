// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/hit_counts.h"

#include "base/text.h"
#include "engine/uprobe/tracefs_io.h"

/*
 * A line has a file, an event and a count. An event's lines are in the order of its probes. The
 * kernel skips some if another tracer deletes an event between two reads of the file.
 */
static bool count_event(const char *profile, const struct probe_event *event, hit_count_vector *out)
{
	AUTO(free) char *word = string_format(" %s ", event->name);
	const char *at = profile;

	vector_each(site, &event->group.sites) {
		if (!(at = strstr(at, word)))
			return false;
		at += strlen(word);
		while (out->count <= (*site)->index)
			vector_push(out, 0);
		out->items[(*site)->index] = strtoull(at, NULL, 10);
	}
	return true;
}

bool hit_counts_read(const struct probes *probes, hit_count_vector *out)
{
	AUTO(free) char *profile = tracefs_io_read("uprobe_profile");
	bool is_whole = profile;

	/* A copy comes after the event that it supersedes, so its counts are those that are kept.
	 */
	vector_each(event, &probes->events) {
		if (is_whole && (*event)->live_ns && !(*event)->dead_ns)
			is_whole = count_event(profile, *event, out);
	}
	if (!is_whole)
		out->count = 0;
	return is_whole;
}
