// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/window_escape.h"

#include <fcntl.h>

#include "arch/skim.h"
#include "base/file.h"
#include "base/map.h"
#include "engine/jump/go_resumption.h"
#include "process/patched_maps.h"
#include "process/proc.h"

struct branch_check {
	const installation_vector *staged;
	bool leads_into_window;
};

static const struct displaced *displaced_at(const installation_vector *staged, uint64_t pc)
{
	vector_each(installation, staged) {
		const displaced_vector *all = &installation->displaced;
		size_t at = vector_bisect(all, it->address < pc);

		if (at < all->count && all->items[at].address == pc)
			return &all->items[at];
	}
	return NULL;
}

static void check_branch(void *context, uint64_t from, uint64_t to, enum mention_kind kind)
{
	struct branch_check *check = context;

	(void)from;
	check->leads_into_window |= kind == MENTION_BRANCH && displaced_at(check->staged, to);
}

static bool leads_into_window(int memory_fd, const struct mapping *stubs,
			      const installation_vector *staged)
{
	size_t size = stubs->end - stubs->start;
	AUTO(free) uint8_t *code = memory_zeroed(size + SCAN_SLACK);
	struct branch_check check = { .staged = staged };

	if (!file_read_at(memory_fd, code, size, (off_t)stubs->start))
		return true;
	arch_scan_mentions(&(struct mention_scan){ check_branch, .context = &check }, code, size,
			   stubs->start);
	return check.leads_into_window;
}

/* Their windows may have ended where one of this run's does not. */
static bool check_old_stubs(int memory_fd, const mapping_vector *raw,
			    const resume_point_vector *points, const installation_vector *staged,
			    struct error *err)
{
	AUTO(map_free) struct map checked = { 0 };
	uint64_t run_id;

	vector_each(point, points) {
		const struct mapping *stubs = maps_find(raw, point->pc);

		if (stubs && patched_maps_is_stubs(stubs, &run_id) &&
		    map_add(&checked, stubs->start) && leads_into_window(memory_fd, stubs, staged))
			return fail(
				err,
				"thread %d is still in the stubs of an earlier trace, which may "
				"lead into code that would be patched (try again later)",
				point->tid);
	}
	return true;
}

/* A plugin has a copy of the runtime, but it is the program's that resumes its goroutines. */
static bool check_go_plugins(const installation_vector *staged, struct error *err)
{
	bool has_go_program = false;

	vector_each(installation, staged)
		has_go_program |= installation->binary->is_go && installation->binary->is_program;
	vector_each(installation, staged) {
		if (has_go_program && !installation->binary->is_program &&
		    go_resumption_is_needed(installation))
			return fail(err,
				    "%s is a Go plugin, which can only be patched as it is loaded",
				    installation->binary->path);
	}
	return true;
}

static bool escape(int memory_fd, struct resume_point *point, const struct displaced *displaced,
		   struct error *err)
{
	if (displaced->is_after_call && proc_has_shadow_stack(point->tid))
		return fail(err,
			    "thread %d has a shadow stack, and is just before a call that would be "
			    "patched (try again)",
			    point->tid);
	return resume_point_move(point, memory_fd, displaced->stub_address) ||
	       fail_errno(err, "thread %d cannot be moved", point->tid);
}

bool window_escape_all(pid_t tid, const mapping_vector *raw, resume_point_vector *points,
		       const installation_vector *staged, struct error *err)
{
	AUTO(close) int memory_fd = maps_open_memory(tid, O_RDWR);

	if (!check_go_plugins(staged, err) || !check_old_stubs(memory_fd, raw, points, staged, err))
		return false;
	vector_each(installation, staged)
		go_resumption_put_first(installation);
	vector_each(point, points) {
		const struct displaced *displaced = displaced_at(staged, point->pc);

		if (displaced && !escape(memory_fd, point, displaced, err))
			return false;
	}
	return true;
}
