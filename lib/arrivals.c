// SPDX-License-Identifier: GPL-2.0-or-later
#include "arrivals.h"

#include "arming.h"
#include "base/clock.h"
#include "base/text.h"
#include "process/follow.h"

#define LOOK_EVERY_NS (5 * MILLISECOND)
#define LOOK_COST_NS (200 * MICROSECOND) /* a process's share, to keep utrace near idle */
#define SEARCH_EVERY_NS SECOND		 /* for a library that took the place of one of its size */

#define CHANGED ((void *)-1)

bool arrivals_begin(struct session *session, struct error *err)
{
	struct target *target = &session->target;

	session->search.files.is_offline = target->program;
	if (!search_is_waiting(&session->search)) {
		target_release(target);
		return true;
	}
	if (target->program) {
		report(session->reporter, REPORT_DETAIL,
		       "following the program with ptrace, because a pattern waits");
		return follow_begin(target, !session->config->ignores_children, err);
	}
	vector_each(root, &target->roots)
		map_put(&session->arrivals.watched, root->pid, CHANGED);
	session->arrivals.last_look_ns = clock_now_ns();
	return true;
}

/* A thread that lives on after the first has ended keeps its process among the watched. */
void arrivals_note(struct session *session, const struct record *record)
{
	struct arrivals *arrivals = &session->arrivals;

	if (!arrivals->last_look_ns)
		return;
	if (record->kind == RECORD_BIRTH && record->born_pid != record->pid &&
	    !session->config->ignores_children)
		map_put(&arrivals->watched, record->born_pid, CHANGED);
	if (record->kind != RECORD_EXEC)
		return;
	map_put(&arrivals->watched, record->pid, CHANGED);
	if (!proc_live_thread(record->pid) && !arrivals->has_missed) {
		arrivals->has_missed = true;
		report(session->reporter, REPORT_WARNING,
		       "process %d ran a program that ended before it could be searched; to catch those, "
		       "name the file by its path (PATTERN@/path)",
		       record->pid);
	}
}

/* `since_ns` is when the process was last seen without the files, or 0 if it is being held. */
static void arm_found(struct session *session, pid_t pid, uint64_t since_ns)
{
	AUTO(vector_free) pid_vector processes = { 0 };
	size_t before = session->plan.functions.count;
	struct error err;

	search_arrival(&session->search, pid);
	if (!session->search.found.count)
		return;

	const char *path = session->search.found.items[0].items[0].binary->path;

	follow_list_processes(&session->target, &processes);
	vector_push(&processes, pid);
	vector_each(each, &processes)
		session->ring->ops->adopt(session->ring, *each);
	if (!arming_plan(session, &err) || !arming_add(session, &err)) {
		report(session->reporter, REPORT_WARNING, "%s is not traced: %s", path, err.text);
		return;
	}

	size_t added = session->plan.functions.count - before;

	if (added && since_ns)
		report(session->reporter, REPORT_WARNING,
		       "armed %zu function%s in %s up to %ju ms after it was loaded; any calls until then are missing",
		       added, plural(added), path,
		       (uintmax_t)((clock_now_ns() - since_ns) / MILLISECOND + 1));
	else if (added)
		report(session->reporter, REPORT_DETAIL, "armed %zu function%s in %s", added,
		       plural(added), path);
}

static void look_at_watched(struct session *session)
{
	struct arrivals *arrivals = &session->arrivals;
	AUTO(vector_free) pid_vector ended = { 0 };
	uint64_t now_ns = clock_now_ns(), since_ns = arrivals->last_look_ns;
	bool searches_all = now_ns - arrivals->last_search_ns >= SEARCH_EVERY_NS;

	if (now_ns - since_ns < LOOK_EVERY_NS + arrivals->watched.count * LOOK_COST_NS)
		return;
	arrivals->last_look_ns = now_ns;
	map_each(slot, &arrivals->watched) {
		pid_t pid = (pid_t)slot->key;
		long size = maps_code_size(pid);
		bool has_changed = slot->value != (void *)(size + 1);

		if (size < 0) {
			vector_push(&ended, pid);
		} else if (has_changed || searches_all) {
			slot->value = (void *)(size + 1);
			arm_found(session, pid, has_changed ? since_ns : arrivals->last_search_ns);
		}
	}
	vector_each(pid, &ended)
		map_take(&arrivals->watched, *pid);
	if (searches_all)
		arrivals->last_search_ns = now_ns;
}

void arrivals_step(struct session *session)
{
	struct arrival arrival;

	if (session->phase != PHASE_TRACING)
		follow_end(&session->target);
	else if (session->arrivals.watched.count)
		look_at_watched(session);
	while (follow_next(&session->target, &arrival))
		arm_found(session, arrival.pid, 0);
}

void arrivals_free(struct arrivals *arrivals)
{
	map_free(&arrivals->watched);
}
