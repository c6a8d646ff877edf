// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/compaction.h"

#include "engine/uprobe/cleanup.h"

enum {
	/* To define more probes than this again takes longer than their event's removal. */
	MAX_MOVED_SITES = 1000,
	MIN_SPLIT_SITES = 256, /* and fewer than this are not worth one more event */
};

typedef VECTOR(struct probe_event *) event_vector;

size_t compaction_count_events(const struct probes *probes)
{
	size_t count = 0;

	vector_each(event, &probes->events)
		count += !(*event)->is_superseded;
	return count;
}

static size_t count_sites_in(const struct probe_event *event, const struct map *binaries)
{
	size_t count = 0;

	vector_each(site, &event->group.sites)
		count += !!map_get(binaries, (uintptr_t)(*site)->binary);
	return count;
}

/* Twin events (see layout.h) come in pairs, and are rare enough to be left alone. */
static bool is_movable(const struct probe_event *event, const struct idle_files *files)
{
	size_t count = event->group.sites.count;

	return !event->is_superseded && event->group.shape.side == SIDE_NONE &&
	       count <= MAX_MOVED_SITES && count_sites_in(event, &files->unmapped) == count;
}

static void supersede(struct probes *probes, struct probe_event *event)
{
	event->is_superseded = true;
	vector_push(&probes->leaving, event);
	probes->overlap_until_ns = UINT64_MAX;
}

static void queue_copy(struct probes *probes, struct shape shape, const site_vector *sites)
{
	if (!sites->count)
		return;
	probes_queue_event(probes, shape, sites->items, sites->count);
	(*vector_last(&probes->events))->is_copy = true;
}

/* Events of one shape are joined, since that pads no site. */
static void join_from(struct probes *probes, size_t first, size_t end,
		      const struct idle_files *files)
{
	struct shape shape = probes->events.items[first]->group.shape;
	AUTO(vector_free) event_vector alike = { 0 };
	AUTO(vector_free) site_vector kept = { 0 };

	for (size_t i = first; i < end; i++) {
		struct probe_event *event = probes->events.items[i];

		if (is_movable(event, files) && layout_is_same_shape(event->group.shape, shape))
			vector_push(&alike, event);
	}
	if (alike.count == 1 && !count_sites_in(alike.items[0], &files->deleted))
		return;
	vector_each(event, &alike) {
		supersede(probes, *event);
		vector_each(site, &(*event)->group.sites) {
			if (!map_get(&files->deleted, (uintptr_t)(*site)->binary))
				vector_push(&kept, *site);
		}
	}
	queue_copy(probes, shape, &kept);
}

static struct probe_event *take_leaving(struct probes *probes, const struct ring *ring)
{
	if (probes->leaving.count == 1)
		probes->overlap_until_ns = ring_now_ns(ring);
	return probes->leaving.items[--probes->leaving.count];
}

bool compaction_turn_off_one(struct probes *probes, struct ring *ring)
{
	if (probes->leaving.count) {
		ring->ops->disable(ring, *vector_last(&probes->leaving));
		take_leaving(probes, ring)->dead_ns = ring_now_ns(ring);
	}
	return probes->leaving.count;
}

/* Turns on the copies, in place of the leaving events from `first` on. */
static bool take_over(struct probes *probes, struct ring *ring, size_t first, struct error *err)
{
	bool is_on = probes_enable(probes, ring, err);

	while (probes->leaving.count > first) {
		if (is_on)
			compaction_turn_off_one(probes, ring);
		else
			take_leaving(probes, ring)->is_superseded = false;
	}
	return is_on;
}

bool compaction_run(struct probes *probes, struct ring *ring, const struct idle_files *files,
		    struct error *err)
{
	size_t count = probes->events.count, first = probes->leaving.count;

	probes->generation++;
	vector_each(event, &probes->events) {
		if (!(*event)->is_superseded &&
		    count_sites_in(*event, &files->deleted) == (*event)->group.sites.count)
			supersede(probes, *event);
	}
	for (size_t i = 0; i < count; i++) {
		if (is_movable(probes->events.items[i], files))
			join_from(probes, i, count, files);
	}
	return take_over(probes, ring, first, err);
}

static void copy_without_refused(struct probes *probes, struct probe_event *event,
				 const struct map *apart)
{
	const struct group *group = &event->group;
	bool splits = group->shape.side == SIDE_NONE && group->sites.count >= MIN_SPLIT_SITES;
	AUTO(vector_free) site_vector most = { 0 };
	AUTO(vector_free) site_vector few = { 0 };

	vector_each(site, &group->sites) {
		site_vector *kept = splits && map_get(apart, (uintptr_t)*site) ? &few : &most;

		if (!(*site)->is_refused)
			vector_push(kept, *site);
	}
	if (most.count + few.count == group->sites.count)
		return;
	supersede(probes, event);
	queue_copy(probes, group->shape, &most);
	queue_copy(probes, group->shape, &few);
}

void compaction_queue_without_refused(struct probes *probes, const struct map *apart)
{
	probes->generation++;
	for (size_t i = 0, count = probes->events.count; i < count; i++) {
		if (!probes->events.items[i]->is_superseded)
			copy_without_refused(probes, probes->events.items[i], apart);
	}
}

bool compaction_remove_refused(struct probes *probes, struct ring *ring, struct error *err)
{
	size_t first = probes->leaving.count;

	compaction_queue_without_refused(probes, &(struct map){ 0 });
	return take_over(probes, ring, first, err);
}

void compaction_sweep(struct probes *probes, const struct ring *ring, uint64_t read_ns)
{
	struct error unused; /* the end of the run tries again */

	for (size_t i = probes->events.count; i--;) {
		const struct probe_event *event = probes->events.items[i];

		if (!event->dead_ns || event->dead_ns > read_ns)
			continue;
		if (ring->ops->survives_deletion)
			cleanup_event(probes->instance->name, event->name, &unused);
		probes_forget(probes, i);
	}
}
