// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/probes.h"

#include <errno.h>

#include "base/clock.h"
#include "base/escape.h"
#include "kernel/format.h"
#include "kernel/ring.h"
#include "kernel/sweep.h"
#include "kernel/tracing.h"

enum {
	LINES_PER_WRITE = 64,
	KERNEL_ENOTSUPP = 524, /* the kernel's own number, which libc has no name for */
};

/* The file goes by its descriptor, since its path may be gone, or hold a space or a #. */
static bool write_definitions(struct probes *probes, const struct probe_event *event, size_t total,
			      struct error *err)
{
	AUTO(free) char *name = string_format("%s/%s", probes->claim->name, event->name);
	AUTO(buffer_free) struct buffer lines = { 0 };
	const site_vector *sites = &event->group.sites;

	vector_each(site, sites) {
		char path[32];

		snprintf(path, sizeof(path), "/proc/self/fd/%d", (*site)->binary->fd);
		layout_define(&lines, name, path, *site, event->group.shape, probes->by_id.count);
		vector_push(&probes->by_id, *site);
		(*site)->is_defined = true;
		if (probes->by_id.count % LINES_PER_WRITE && site != vector_last(sites))
			continue;
		if (!tracing_write(buffer_string(&lines), "uprobe_events"))
			return fail_errno(err, "cannot define probes in %s", (*site)->binary->path);
		if (!report_progress(probes->reporter, "defining probes", probes->by_id.count,
				     total, err))
			return false;
		lines.length = 0;
	}
	return true;
}

/* Takes over the group's vector. */
static bool define_event(struct probes *probes, struct group *group, size_t total,
			 struct error *err)
{
	const char *const fields[] = { group->shape.is_uretprobe ? "__probe_func" : "__probe_ip",
				       "id" };
	struct probe_event *event = NEW(struct probe_event);
	size_t offsets[COUNT_OF(fields)];

	event->group = *group;
	event->first_id = probes->by_id.count;
	group->sites = (site_vector){ 0 };
	event->filter = layout_filter(group->shape);
	snprintf(event->name, sizeof(event->name), "e%u", probes->next_name++);
	vector_push(&probes->events, event);
	if (!write_definitions(probes, event, total, err) ||
	    !format_read(probes->claim->name, event->name, &event->type, fields, offsets,
			 COUNT_OF(fields), err))
		return false;
	event->address_offset = offsets[0];
	event->id_offset = offsets[1];
	vector_each(site, &event->group.sites)
		event->record_size =
			layout_place_slots(*site, event->group.shape, event->id_offset);
	return true;
}

bool probes_define(struct probes *probes, struct site *const *sites, size_t count,
		   struct error *err)
{
	AUTO(layout_free) group_vector groups = { 0 };
	size_t total = probes->by_id.count;

	layout_group(sites, count, &groups);
	vector_each(group, &groups)
		total += group->sites.count;
	vector_each(group, &groups) {
		if (!define_event(probes, group, total, err))
			return false;
	}
	return true;
}

static void event_free(struct probe_event *event)
{
	vector_free(&event->group.sites);
	free(event->filter);
	free(event);
}

DEFINE_AUTO(struct probe_event *, event_free)

static bool remove_twin(struct probes *probes, size_t index, struct error *err)
{
	AUTO(event_free) struct probe_event *twin = probes->events.items[index];

	vector_remove(&probes->events, index);
	return sweep_event(probes->claim->name, twin->name, err);
}

/* One bad instruction fails its whole event, and the kernel does not say which: try each half. */
static bool split_event(struct probes *probes, size_t index, struct error *err)
{
	AUTO(event_free) struct probe_event *event = probes->events.items[index];
	const site_vector *sites = &event->group.sites;
	size_t half = sites->count / 2;

	vector_remove(&probes->events, index);
	if (!sweep_event(probes->claim->name, event->name, err) ||
	    (event->group.shape.twin == TWIN_PASSING && !remove_twin(probes, index, err)))
		return false;
	if (sites->count == 1) {
		sites->items[0]->is_refused = true;
		return true;
	}
	return probes_define(probes, sites->items, half, err) &&
	       probes_define(probes, sites->items + half, sites->count - half, err);
}

bool probes_enable(struct probes *probes, struct ring *ring, struct error *err)
{
	size_t first = vector_bisect(&probes->events, (*it)->live_ns);

	for (size_t i = first; i < probes->events.count;) {
		if (!report_progress(probes->reporter, "arming events", i, probes->events.count,
				     err))
			return false;
		if (ring->ops->enable(ring, probes->events.items[i], err))
			i++;
		else if ((err->code != KERNEL_ENOTSUPP && err->code != ENOEXEC) ||
			 probes->events.items[i]->group.shape.twin == TWIN_FAILING ||
			 !split_event(probes, i, err))
			return false;
	}

	uint64_t now_ns = ring_now_ns(ring);

	for (size_t i = first; i < probes->events.count; i++)
		probes->events.items[i]->live_ns = now_ns;
	return true;
}

bool probes_decode(const struct probes *probes, const uint8_t *raw, size_t size,
		   struct record *record)
{
	vector_each(each, &probes->events) {
		const struct probe_event *event = *each;

		if (size < event->record_size || raw_type(raw) != event->type)
			continue;

		uint32_t id = read_u32(raw + event->id_offset);

		if (id - event->first_id >= event->group.sites.count || !event->live_ns ||
		    record->time_ns < event->live_ns)
			return false;
		record->kind = RECORD_HIT;
		record->site = probes->by_id.items[id];
		record->bias = read_u64(raw + event->address_offset) - record->site->vaddr;
		record->data = raw;
		return true;
	}
	return false;
}

void probes_describe(struct site *const *sites, size_t count, struct buffer *out)
{
	AUTO(layout_free) group_vector groups = { 0 };
	AUTO(buffer_free) struct buffer path = { 0 };
	uint32_t id = 0;

	layout_group(sites, count, &groups);
	vector_each(group, &groups) {
		AUTO(free) char *name = string_format("utrace/e%td", group - groups.items);
		AUTO(free) char *filter = layout_filter(group->shape);

		vector_each(site, &group->sites) {
			path.length = 0;
			escape_text(&path, (*site)->binary->path, ESCAPE_PLAIN);
			layout_define(out, name, buffer_string(&path), *site, group->shape, id++);
		}
		if (filter)
			buffer_format(out, "# %s filter: %s\n", name, filter);
	}
}

void probes_free(struct probes *probes)
{
	vector_each(event, &probes->events)
		event_free(*event);
	vector_free(&probes->events);
	vector_free(&probes->by_id);
}
