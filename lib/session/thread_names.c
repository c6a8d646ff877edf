// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/thread_names.h"

#include "process/comm.h"
#include "process/proc.h"

static struct comm *set_name(struct thread_names *names, pid_t tid, struct comm name)
{
	struct comm *known = map_get(&names->by_tid, tid);

	if (!known) {
		known = NEW(struct comm);
		map_put(&names->by_tid, tid, known);
	}
	*known = name;
	return known;
}

static const struct comm *name_of(struct thread_names *names, pid_t tid)
{
	return map_get(&names->by_tid, tid) ?: set_name(names, tid, comm_read(tid));
}

void thread_names_begin(struct thread_names *names, const struct target *target)
{
	AUTO(vector_free) pid_vector threads = { 0 };

	names->is_used = true;
	vector_each(root, &target->roots)
		proc_list_threads(root->pid, &threads);
	vector_each(tid, &threads)
		name_of(names, *tid);
}

static void inherit(struct thread_names *names, pid_t parent, pid_t child)
{
	const struct comm *name = map_get(&names->by_tid, parent);

	if (name)
		set_name(names, child, *name);
	else
		free(map_take(&names->by_tid, child));
}

void thread_names_note(struct thread_names *names, struct record *record)
{
	if (!names->is_used)
		return;
	if (record_is_payload(record))
		record->comm = name_of(names, record->tid);
	else if (record->kind == RECORD_BIRTH)
		inherit(names, record->tid, record->birth.tid);
	else if (record->kind == RECORD_END)
		free(map_take(&names->by_tid, record->tid));
	else if ((record->kind == RECORD_RENAME || record->kind == RECORD_EXEC) &&
		 record->rename.tid)
		set_name(names, record->rename.tid, record->rename.comm);
	/* Any thread may have a new name. */
	else if (record->kind == RECORD_RENAME || record->kind == RECORD_RESUMED)
		thread_names_free(names);
}

void thread_names_free(struct thread_names *names)
{
	map_each(slot, &names->by_tid)
		free(slot->value);
	map_free(&names->by_tid);
}
