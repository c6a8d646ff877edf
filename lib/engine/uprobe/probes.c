// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/probes.h"

#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/escape.h"
#include "engine/uprobe/cleanup.h"
#include "engine/uprobe/event_format.h"
#include "engine/uprobe/ring.h"
#include "engine/uprobe/tracefs_io.h"
#include "engine/uprobe/wait_notice.h"

enum {
	LINES_PER_WRITE = 64,
	KERNEL_ENOTSUPP = 524, /* the kernel's own number, which libc has no name for */
};

static void event_free(struct probe_event *event)
{
	vector_free(&event->group.sites);
	free(event->filter);
	free(event->copy);
	free(event);
}

DEFINE_AUTO(struct probe_event *, event_free)

/* The name is unique on the machine, because uprobe_profile does not give the group. */
void probes_queue_event(struct probes *probes, struct shape shape, const struct site *const *sites,
			size_t count)
{
	struct probe_event *event = NEW(struct probe_event);

	event->group.shape = shape;
	event->first_id = probes->by_id.count;
	event->filter = layout_filter(shape);
	event->generation = probes->generation;
	snprintf(event->name, sizeof(event->name), "e%u%.9s", probes->next_name++,
		 strrchr(probes->instance->name, '_') ?: "");
	for (size_t i = 0; i < count; i++) {
		vector_push(&event->group.sites, sites[i]);
		vector_push(&probes->by_id, { .site = sites[i] });
	}
	vector_push(&probes->events, event);
}

void probes_queue(struct probes *probes, const struct site *const *sites, size_t count)
{
	AUTO(layout_free) group_vector groups = { 0 };

	layout_group(sites, count, &groups);
	vector_each(group, &groups)
		probes_queue_event(probes, group->shape, group->sites.items, group->sites.count);
}

static bool is_written(const struct probe_event *event)
{
	return event->written == event->group.sites.count;
}

bool probes_are_written(const struct probes *probes)
{
	return !probes->events.count || is_written(*vector_last(&probes->events));
}

static bool read_format(const struct probes *probes, struct probe_event *event, struct error *err)
{
	struct shape shape = event->group.shape;
	const char *const fields[] = { shape.is_uretprobe ? "__probe_func" : "__probe_ip", "id",
				       "name" };
	size_t offsets[COUNT_OF(fields)] = { 0 };

	if (!event_format_read(probes->instance->name, event->name, &event->type, fields, offsets,
			       COUNT_OF(fields) - !shape.has_comm, err))
		return false;
	event->address_offset = offsets[0];
	event->id_offset = offsets[1];
	event->comm_offset = offsets[2];
	event->record_size = layout_record_size(shape, event->id_offset);
	for (size_t i = 0; i < event->group.sites.count; i++) {
		struct probe *probe = &probes->by_id.items[event->first_id + i];

		probe->offsets = layout_place_slots(probe->site, shape, event->id_offset);
	}
	return true;
}

/* The file goes by its descriptor, since its path may be gone, or hold a space or a #. */
static bool write_some(const struct probes *probes, struct probe_event *event, struct error *err)
{
	AUTO(free) char *name = string_format("%s/%s", probes->instance->name, event->name);
	AUTO(buffer_free) struct buffer lines = { 0 };
	const struct site *const *sites = event->group.sites.items;
	size_t end = MIN(event->written + LINES_PER_WRITE, event->group.sites.count);

	for (size_t i = event->written; i < end; i++) {
		char path[32];

		snprintf(path, sizeof(path), "/proc/self/fd/%d", sites[i]->binary->fd);
		layout_define(&lines, name, path, sites[i], event->group.shape,
			      event->first_id + i);
	}
	if (!tracefs_io_write(buffer_string(&lines), "uprobe_events"))
		return fail_errno(err, "cannot define probes in %s", sites[end - 1]->binary->path);
	event->written = end;
	return !is_written(event) || read_format(probes, event, err);
}

/* What is left of them in the kernel is off, and goes with the instance. */
static void forget_unwritten(struct probes *probes, size_t first)
{
	while (probes->events.count > first)
		event_free(probes->events.items[--probes->events.count]);
}

bool probes_write(struct probes *probes, uint64_t deadline_ns, struct error *err)
{
	size_t next = vector_bisect(&probes->events, is_written(*it));

	while (next < probes->events.count && clock_now_ns() < deadline_ns) {
		struct probe_event *event = probes->events.items[next];

		if (!write_some(probes, event, err) ||
		    (deadline_ns == UINT64_MAX &&
		     !report_progress(probes->reporter, "defining probes",
				      event->first_id + event->written, probes->by_id.count,
				      err))) {
			forget_unwritten(probes, next);
			return false;
		}
		next += is_written(event);
	}
	return true;
}

bool probes_define(struct probes *probes, const struct site *const *sites, size_t count,
		   struct error *err)
{
	probes_queue(probes, sites, count);
	wait_notice_report(sites, count, probes->could_jump, probes->reporter);
	return probes_write(probes, UINT64_MAX, err);
}

void probes_supersede(struct probes *probes)
{
	for (size_t i = 0, count = probes->events.count; i < count; i++) {
		struct probe_event *event = probes->events.items[i];
		AUTO(vector_free) site_vector kept = { 0 };

		if (!event->group.shape.is_auxiliary || event->is_superseded)
			continue;
		vector_each(site, &event->group.sites) {
			if (!site_is_withdrawn(*site))
				vector_push(&kept, *site);
		}
		event->is_superseded = kept.count < event->group.sites.count;
		if (event->is_superseded && kept.count)
			probes_queue_event(probes, event->group.shape, kept.items, kept.count);
	}
}

void probes_disable_superseded(struct probes *probes, struct ring *ring)
{
	vector_each(event, &probes->events) {
		if ((*event)->is_superseded)
			ring->ops->disable(ring, *event);
	}
}

void probes_forget(struct probes *probes, size_t index)
{
	event_free(probes->events.items[index]);
	vector_remove(&probes->events, index);
}

static bool remove_complement(struct probes *probes, size_t index, struct error *err)
{
	AUTO(event_free) struct probe_event *complement = probes->events.items[index];

	vector_remove(&probes->events, index);
	return cleanup_event(probes->instance->name, complement->name, err);
}

static void queue_with_complement(struct probes *probes, struct shape shape,
				  const struct site *const *sites, size_t count)
{
	probes_queue_event(probes, shape, sites, count);
	if (shape.side == SIDE_PASSING)
		probes_queue_event(probes, layout_complement(shape), sites, count);
}

/* One bad instruction fails its whole event, and the kernel does not say which: try each half. */
static bool split_event(struct probes *probes, size_t index, struct error *err)
{
	AUTO(event_free) struct probe_event *event = probes->events.items[index];
	const site_vector *sites = &event->group.sites;
	size_t half = sites->count / 2;

	vector_remove(&probes->events, index);
	if (!cleanup_event(probes->instance->name, event->name, err) ||
	    (event->group.shape.side == SIDE_PASSING && !remove_complement(probes, index, err)))
		return false;
	if (sites->count == 1) {
		vector_push(&probes->refused, sites->items[0]);
		return true;
	}
	queue_with_complement(probes, event->group.shape, sites->items, half);
	queue_with_complement(probes, event->group.shape, sites->items + half, sites->count - half);
	return probes_write(probes, UINT64_MAX, err);
}

bool probes_enable(struct probes *probes, struct ring *ring, struct error *err)
{
	size_t first = vector_bisect(&probes->events, (*it)->live_ns);

	if (!probes_write(probes, UINT64_MAX, err))
		return false;
	for (size_t i = first; i < probes->events.count;) {
		if (!report_progress(probes->reporter, "arming events", i, probes->events.count,
				     err))
			return false;
		if (ring->ops->enable(ring, probes->events.items[i], err))
			i++;
		else if ((err->code != KERNEL_ENOTSUPP && err->code != ENOEXEC) ||
			 probes->events.items[i]->group.shape.side == SIDE_FAILING ||
			 !split_event(probes, i, err))
			return false;
	}

	uint64_t now_ns = ring_now_ns(ring);

	for (size_t i = first; i < probes->events.count; i++)
		probes->events.items[i]->live_ns = now_ns;
	return true;
}

/* The kernel puts a string after the fields, and says in one of them where it is. */
static const uint8_t *copy_with_comm(struct probe_event *event, struct raw_record raw)
{
	size_t size = event->record_size + COMM_SIZE;
	uint32_t place = raw.size >= event->comm_offset + sizeof(place)
				 ? read_u32(raw.data + event->comm_offset)
				 : 0;
	size_t start = MIN(place & UINT16_MAX, raw.size);

	event->copy = event->copy ?: memory_resize(NULL, size, 1);
	memcpy(event->copy, raw.data, event->record_size);
	memset(event->copy + event->record_size, 0, COMM_SIZE);
	memcpy(event->copy + event->record_size, raw.data + start,
	       MIN(MIN(place >> 16, raw.size - start), COMM_SIZE));
	return event->copy;
}

/*
 * While an event and its copy are both on, a hit is recorded twice: the kernel runs the newer probe
 * first. No time can divide the two events' hits, since it could fall between the records of one.
 */
static bool is_repeat(struct probes *probes, const struct probe_event *event,
		      const struct site *site, const struct record *record)
{
	if (record->time_ns > probes->overlap_until_ns) {
		if (probes->last_generations.count)
			map_free(&probes->last_generations);
		return false;
	}

	uint64_t key = (uint64_t)record->tid << 32 | site->index;
	uintptr_t last = (uintptr_t)map_get(&probes->last_generations, key);
	uintptr_t own = (uintptr_t)event->generation + 1;

	map_put(&probes->last_generations, key, (void *)own);
	return last > own;
}

bool probes_decode(struct probes *probes, struct record *record)
{
	const uint8_t *raw = record->raw.data;

	vector_each(each, &probes->events) {
		struct probe_event *event = *each;

		if (record->raw.size < event->record_size || event_type_of(raw) != event->type)
			continue;

		uint32_t id = read_u32(raw + event->id_offset);

		if (id - event->first_id >= event->group.sites.count || !event->live_ns ||
		    (record->time_ns < event->live_ns && !event->is_copy))
			return false;

		const struct probe *probe = &probes->by_id.items[id];
		uint64_t bias = read_u64(raw + event->address_offset) - probe->site->vaddr;

		if (is_repeat(probes, event, probe->site, record))
			return false;
		if (event->group.shape.has_comm)
			raw = copy_with_comm(event, record->raw);
		record->kind = RECORD_HIT;
		record->hit = (struct site_hit){ probe->site, bias, raw, probe->offsets, NULL };
		return true;
	}
	return false;
}

void probes_describe(const struct site *const *sites, size_t count, struct buffer *out)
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
	vector_each(probe, &probes->by_id)
		free(probe->offsets);
	vector_free(&probes->by_id);
	vector_free(&probes->refused);
	vector_free(&probes->leaving);
	map_free(&probes->last_generations);
}
