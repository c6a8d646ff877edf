// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The interface between a plan and the mechanism that arms it. An engine is chosen before the
 * planning, which its capabilities shape. It takes sites and gives records in time order. It only
 * reads the plan: what it cannot arm, it hands back through `refuse`.
 */
#pragma once

#include "base/buffer.h"
#include "base/clock.h"
#include "engine/record.h"
#include "plan/plan.h"
#include "process/follow.h"
#include "process/mapped_files.h"

/* These sites record nothing from this time on, or never did if it is 0. */
typedef void engine_refuse_fn(void *context, const site_vector *sites, uint64_t since_ns,
			      const char *reason);

/* What these point to must outlive the engine, and may still be empty when it is made. */
struct engine_options {
	const struct plan *plan;
	struct target *target;
	struct mapped_files *files;
	struct reporter *reporter;
	engine_refuse_fn *refuse;
	void *refuse_context;

	bool has_command;    /* the target is one that utrace starts */
	bool is_system_wide; /* -x: every process that maps the files */
	bool ignores_children;
	bool wants_stacks;
	bool wants_switches;
	bool wants_comm;	   /* the renaming of threads is to be recorded */
	uint64_t buffer_size;	   /* 0 for the default */
	uint64_t max_overhead_ppm; /* 0 unless functions may be given up for their cost */
};

/* What the first search has shown. */
struct engine_outlook {
	const struct binary *executable; /* of the first process */
	bool has_library;		 /* a match is in a file that is no traced executable */
	bool awaits_files;		 /* more sites may come, as files are loaded */
};

typedef VECTOR(uint64_t) hit_count_vector;

struct engine {
	const struct engine_ops *ops;
	const struct cost_ops *costs;
	const struct pruning_ops *pruning; /* NULL if sites cannot be added to a running file */
	const struct capabilities *capabilities;
	struct engine_options options;

	/* The engine sets the rest, and others read it. */
	bool slows_bystanders; /* its sites are in every process that maps the file */
	size_t kernel_event_count;
	bool may_be_armed;	     /* from `prepare` until `close` */
	int wake_fd;		     /* readable when a buffer is filling up; or -1 */
	int64_t clock_offset_ns;     /* of utrace's clock from that of the records */
	const struct binary *copier; /* a file that may copy its code, and die of the sites in it */
	uint64_t start_ns;
	uint64_t suspended_ns; /* when the sites came out; 0 while they are in */
};

/* In the order of a run. A listing uses only `find_hazards`, `describe`, `close` and `free`. */
struct engine_ops {
	/* Before the target is started: fails if the engine cannot work here. */
	bool (*check)(struct engine *engine, struct error *err);
	/* After that, and before the search: takes what the run will need, such as a janitor. */
	bool (*reserve)(struct engine *engine, struct error *err);
	/* Before the first planning: looks at the machine and the target. */
	struct hazards (*find_hazards)(const struct engine *engine, bool awaits_files);
	/* The lines of --dry-run. */
	void (*describe)(const struct engine *engine, const site_vector *sites, struct buffer *out);
	/*
	 * Refuses those of the plan's sites, from `first` on, that would be dead or do harm in
	 * process `pid` or, if that is 0, in those that the run began with.
	 */
	void (*screen)(struct engine *engine, size_t first, pid_t pid);

	/* Does the slow work for the first sites, and begins to keep track of the processes. */
	bool (*prepare)(struct engine *engine, const site_vector *sites,
			struct engine_outlook outlook, struct error *err);
	/* Arms those sites, and begins to record. */
	bool (*start)(struct engine *engine, struct error *err);
	/* Arms more. `pid` is a process that has just loaded their file, or 0. */
	bool (*add)(struct engine *engine, const site_vector *sites, pid_t pid, struct error *err);
	/* Takes out the armed sites that the plan has refused since. */
	void (*remove_refused)(struct engine *engine);

	/*
	 * ptrace is holding a thread: before and after any new files of its process are armed. The
	 * first returns whether the process is traced, and so is to be searched.
	 */
	bool (*before_load)(struct engine *engine, const struct follow_event *event);
	void (*after_load)(struct engine *engine, const struct follow_event *event);
	/*
	 * Call it often while the sites are in. It checks that they work, and adds to the set
	 * `deleted` the files that are gone, whose last records may still be unread.
	 */
	void (*maintain)(struct engine *engine, struct map *deleted);

	/* Begins a round of reading, and returns the time up to which no more records will come. */
	uint64_t (*refill)(struct engine *engine);
	/* The earliest record up to `until_ns`, or NULL. */
	struct record *(*next)(struct engine *engine, uint64_t until_ns);
	/* While tracing, all has been read up to this time. */
	void (*caught_up)(struct engine *engine, uint64_t read_ns);
	/* Whether any traced thread is alive. */
	bool (*has_threads)(struct engine *engine);
	/* All the records that were lost, whether or not a gap has shown them. */
	uint64_t (*count_lost)(struct engine *engine);

	/* Takes the sites out for a while. That is a gap in the records. */
	void (*suspend)(struct engine *engine);
	/* Puts them back, unless the records before the gap are still unread. */
	bool (*resume)(struct engine *engine, struct error *err);
	/* Takes them out for good. What was recorded can still be read. */
	void (*stop)(struct engine *engine, bool has_failed);
	/* From then on, if it is not NULL: tries again where that had to wait. False once done. */
	bool (*linger)(struct engine *engine);
	/* At any time, and more than once: leaves nothing in the kernel or the target. */
	bool (*close)(struct engine *engine, struct error *err);
	void (*free)(struct engine *engine);
};

/* What the sites cost. The jump engine knows only with `max_overhead_ppm`. */
struct cost_ops {
	/* The hits so far, read or not, by the sites' indexes. False if that is not known. */
	bool (*count_hits)(const struct engine *engine, hit_count_vector *out);
	/* What a hit of one that has some costs the target on this machine, with its record. */
	uint64_t (*hit_cost_ns)(const struct engine *engine, const struct site *site);
};

/* For replacing sites while the reading goes on. See plan/auxiliary.h and plan/give_up.h. */
struct pruning_ops {
	/* Whether any auxiliary site is armed. */
	bool (*has_auxiliaries)(const struct engine *engine);
	/* Whether some entries that fail --if leave no record. */
	bool (*drops_entries)(const struct engine *engine);

	/* Does the slow part of `remove_withdrawn`, which can then come at any time. */
	bool (*prepare_removal)(struct engine *engine, struct error *err);
	void (*remove_withdrawn)(struct engine *engine);
	/* `add` in steps. Each works until clock_now_ns() passes the deadline. */
	void (*queue)(struct engine *engine, const site_vector *sites);
	bool (*add_queued)(struct engine *engine, uint64_t deadline_ns, bool *is_done,
			   struct error *err);
	/*
	 * `remove_refused` in steps: queues the sites that must be armed anew for that; and, once
	 * they are added, takes out some old ones and returns whether any are left. The
	 * set `active` has the sites that are the likeliest to be refused next.
	 */
	void (*queue_copies)(struct engine *engine, const struct map *active);
	bool (*remove_copied)(struct engine *engine);
};

/* The time on the records' clock. */
static inline uint64_t engine_now_ns(const struct engine *engine)
{
	return clock_now_ns() - engine->clock_offset_ns;
}

/* For the engines. */
static inline void engine_refuse(const struct engine_options *options, const site_vector *sites,
				 uint64_t since_ns, const char *reason)
{
	if (sites->count)
		options->refuse(options->refuse_context, sites, since_ns, reason);
}
