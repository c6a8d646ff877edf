// SPDX-License-Identifier: GPL-2.0-or-later
/* A run's uprobe events: defining them, and knowing their records. */
#pragma once

#include "base/reporter.h"
#include "engine/record.h"
#include "engine/uprobe/instance.h"
#include "engine/uprobe/layout.h"

struct probe_event {
	char name[32];
	int type;
	uint32_t first_id; /* its sites have the ids from this one on */
	size_t written;	   /* how many of them are defined in the kernel so far */
	size_t address_offset;
	size_t id_offset;
	size_t record_size;
	size_t comm_offset; /* of the __data_loc word, if the shape has the thread's name */
	uint8_t *copy;	    /* then the latest record, with that name padded to its full size */
	/* Probes go in one at a time, and a hit before the last is in could lack its return. */
	uint64_t live_ns;
	uint64_t dead_ns;    /* when it was turned off for good; or 0 */
	unsigned generation; /* higher than that of any event that it is a copy of */
	bool is_copy;	     /* its probes were in before it was, so all its hits count */
	bool is_superseded;  /* see probes_supersede() */
	struct group group;
	char *filter; /* the kernel records only the hits that pass it; or NULL */
};

/* A site in one event. */
struct probe {
	const struct site *site;
	uint16_t *offsets; /* of its fetches in a record, once the event is written */
};

/* Begin with the first two fields set and the rest zeroed. */
struct probes {
	const struct instance *instance;
	struct reporter *reporter;
	bool could_jump; /* see struct plan_options */
	VECTOR(struct probe_event *) events;
	VECTOR(struct probe) by_id;
	site_vector refused; /* by the kernel; for the owner to take */
	unsigned next_name;

	/* See compaction.h. */
	VECTOR(struct probe_event *) leaving; /* still on, until their copies are */
	unsigned generation;
	uint64_t overlap_until_ns;   /* up to when a hit may have been recorded twice */
	struct map last_generations; /* thread and site -> that of its last record, plus 1 */
};

struct ring;

/* Defines the sites as new events, which are off. The sites stay the caller's. */
bool probes_define(struct probes *probes, const struct site *const *sites, size_t count,
		   struct error *err);

/*
 * The same in steps, for a run that must go on reading: probes_queue() makes the events, and
 * probes_write() defines their probes until clock_now_ns() passes the deadline.
 */
void probes_queue(struct probes *probes, const struct site *const *sites, size_t count);
bool probes_write(struct probes *probes, uint64_t deadline_ns, struct error *err);
bool probes_are_written(const struct probes *probes);

/*
 * Only a whole event can be turned off. This queues a copy of each event that has a withdrawn
 * site, without those sites. Turn the copies on, and then the superseded events off.
 */
void probes_supersede(struct probes *probes);
void probes_disable_superseded(struct probes *probes, struct ring *ring);

/* For this folder: one event of this shape; and the end of one that is off, in memory only. */
void probes_queue_event(struct probes *probes, struct shape shape, const struct site *const *sites,
			size_t count);
void probes_forget(struct probes *probes, size_t index);

/* Turns on the events that are off. Sites that the kernel will not take go to `refused`. */
bool probes_enable(struct probes *probes, struct ring *ring, struct error *err);

/* Makes a hit of a raw record, if it is from one of these probes and no repeat. */
bool probes_decode(struct probes *probes, struct record *record);

/* The definitions, with the files' paths in place of descriptors. */
void probes_describe(const struct site *const *sites, size_t count, struct buffer *out);

/* Memory only: the events leave the kernel with the instance. */
void probes_free(struct probes *probes);
