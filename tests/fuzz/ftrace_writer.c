// SPDX-License-Identifier: GPL-2.0-or-later
#include <sched.h>

#include "engine/uprobe/ftrace.h"
#include "rings.h"
#include "tracefs.h"

#define MISSED_EVENTS ((uint64_t)1 << 31)

enum {
	TYPE_PADDING = 29,
	FIRST_TIME_BIT = 5
};

struct page_header {
	uint64_t time_ns;
	uint64_t commit;
};

/* The length counts itself. */
struct event_header {
	uint32_t type_and_time;
	uint32_t length;
};

static struct ring *open_ring(struct rig *rig)
{
	static struct tracepoints none;
	struct ring_options options = { &rig->probes, &none, .follows_children = true };
	struct ring *ring;
	struct error err;

	REQUIRE(ftrace_open(options, &ring, &err));
	return ring;
}

static void write_raw(const struct rig *rig, const struct deed *deed, struct input *input,
		      struct buffer *raw)
{
	struct raw_start life = {
		.type = RAW_BIRTH + (deed->kind - DEED_BIRTH),
		.tid = deed->tid,
		.address = deed->detail & 4 ? CLONE_THREAD : 0,
		.id = RIG_TID + (deed->detail & 3),
	};

	if (deed->kind >= DEED_BIRTH && deed->kind <= DEED_EXEC)
		buffer_add(raw, &life, sizeof(life));
	else
		rig_write_hit(rig, deed->detail % rig->probes.by_id.count, deed->tid, input, raw);
}

/* A discarded event comes first, so that to read past the record is to read past the page. */
static void write_page(__attribute__((unused)) struct ring *ring, const struct rig *rig,
		       const struct deed *deed, struct input *input)
{
	AUTO(buffer_free) struct buffer raw = { 0 };
	AUTO(buffer_free) struct buffer page = { 0 };

	write_raw(rig, deed, input, &raw);
	deed_damage(deed, &raw, sizeof(uint32_t), input);
	raw.length &= -sizeof(uint32_t);

	size_t room = getpagesize() - sizeof(struct page_header);
	size_t padding = room - raw.length - 2 * sizeof(struct event_header);
	struct page_header header = { deed->time_ns,
				      room | (deed->kind == DEED_LOSS ? MISSED_EVENTS : 0) };
	struct event_header discarded = { TYPE_PADDING | 1 << FIRST_TIME_BIT,
					  padding + sizeof(uint32_t) };
	struct event_header event = { 0, raw.length + sizeof(uint32_t) };

	buffer_add(&page, &header, sizeof(header));
	buffer_add(&page, &discarded, sizeof(discarded));
	buffer_repeat(&page, 0, padding);
	buffer_add(&page, &event, sizeof(event));
	buffer_add(&page, raw.bytes, raw.length);
	tracefs_give_page(page.bytes);
}

const struct ring_writer ftrace_writer = { open_ring, write_page };
