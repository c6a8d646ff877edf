// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/hit_counts.h"

#include "base/text.h"
#include "engine/uprobe/tracefs_io.h"

/* A line has a file, an event and a count. An event's lines are in the order of its probes. */
static void count_event(const char *profile, const struct probe_event *event, hit_count_vector *out)
{
	AUTO(free) char *word = string_format(" %s ", event->name);
	const char *at = strstr(profile, word);

	for (size_t i = 0; at && i < event->group.sites.count; i++) {
		uint32_t index = event->group.sites.items[i]->index;

		while (out->count <= index)
			vector_push(out, 0);
		out->items[index] = strtoull(at + strlen(word), NULL, 10);
		at = strstr(at + 1, word);
	}
}

bool hit_counts_read(const struct probes *probes, hit_count_vector *out)
{
	AUTO(free) char *profile = tracefs_io_read("uprobe_profile");

	/* A copy comes after the event that it supersedes, so its counts are those that are kept.
	 */
	vector_each(event, &probes->events) {
		if (profile)
			count_event(profile, *event, out);
	}
	return profile;
}
