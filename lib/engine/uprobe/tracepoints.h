// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's own events, for --event. A zeroed set is empty. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/reporter.h"
#include "engine/record.h"
#include "engine/uprobe/event_format.h"

struct tracepoint {
	int type;
	const char *system;
	const char *name;
	struct function function;
	struct tep_event *format;
};

struct tracepoints {
	struct map by_type;
	struct tep_handle *parser;
	struct trace_seq *detail;
	bool has_symbols;
	const struct tracepoint *awaited_exit; /* sched_process_exit, until the first one */
	struct arena names;
	struct point last;
	struct arena values; /* of the last point */
};

/* SYSTEM:EVENT, either of which may be a glob. Fails if it matches nothing. */
bool tracepoints_add(struct tracepoints *set, const char *pattern, struct error *err);

static inline bool tracepoints_have(const struct tracepoints *set, const uint8_t *raw)
{
	return map_get(&set->by_type, event_type_of(raw));
}

/* The record must be of one of the set. The point lasts until the next call. */
const struct point *tracepoints_decode(struct tracepoints *set, struct raw_record record);

/* A thread has ended. Warns once if its tracepoint was asked for and has not come. */
void tracepoints_note_end(struct tracepoints *set, struct reporter *reporter);

void tracepoints_free(struct tracepoints *set);
