// SPDX-License-Identifier: GPL-2.0-or-later
/* The calls of a dying thread end unseen, innermost first, shortly before the death is told. */
#include "view/replay_crashes.h"

#include "base/buffer.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/name_list.h"
#include "base/text.h"

#define DYING_NS SECOND

enum {
	MAX_REMEMBERED = 1024
};

struct unseen_call {
	pid_t pid;
	uint64_t lane;
	uint64_t end_ns;
	const struct function *function;
};

struct replay_crashes {
	struct sink sink;
	struct sink *next;
	const struct tally *tally;
	uint64_t loss_ns; /* the calls that end at a loss had nothing to do with a death */
	uint64_t count;
	struct unseen_call recent[MAX_REMEMBERED]; /* a ring */
};

static void on_unseen(struct replay_crashes *crashes, const struct event *event)
{
	const struct unseen_call *previous =
		&crashes->recent[(crashes->count - 1) % MAX_REMEMBERED];
	const struct call *call = event->call;

	if (call->is_doubtful || event->time_ns == crashes->loss_ns ||
	    (previous->lane == call_lane(call) && previous->end_ns == event->time_ns))
		return;
	crashes->recent[crashes->count++ % MAX_REMEMBERED] =
		(struct unseen_call){ call->pid, call_lane(call), event->time_ns, call->function };
}

static void add_calls(const struct replay_crashes *crashes, const struct event *death,
		      struct buffer *out)
{
	AUTO(name_list_free) struct name_list names = { 0 };

	for (size_t i = 0; i < MAX_REMEMBERED; i++) {
		const struct unseen_call *call =
			&crashes->recent[(crashes->count + i) % MAX_REMEMBERED];

		if (call->function && call->pid == death->pid &&
		    call->end_ns + DYING_NS >= death->time_ns)
			name_list_add(&names, (uintptr_t)call->function, call->function->name);
	}
	if (name_list_count(&names))
		buffer_format(out, " in %s", name_list_end(&names));
}

static void on_killed(const struct replay_crashes *crashes, const struct event *event)
{
	AUTO(buffer_free) struct buffer calls = { 0 };
	/* As a shell does, take these two for the user's own doing. */
	bool is_meant = text_in_list(event->signal, "SIGINT SIGPIPE");

	add_calls(crashes, event, &calls);
	report(crashes->tally->reporter, is_meant ? REPORT_STATUS : REPORT_WARNING,
	       "process %d was killed by %.40s%s", event->pid, event->signal,
	       buffer_string(&calls));
}

static void replay_crashes_emit(struct sink *sink, const struct event *event)
{
	struct replay_crashes *crashes = (struct replay_crashes *)sink;

	sink_emit(crashes->next, event);
	if (event->type == EVENT_LOST)
		crashes->loss_ns = event->time_ns;
	else if (event->type == EVENT_EXIT && event->end == END_UNSEEN)
		on_unseen(crashes, event);
	else if (event->type == EVENT_KILLED && crashes->tally->reporter &&
		 !crashes->tally->is_satisfied)
		on_killed(crashes, event);
}

static void replay_crashes_free(struct sink *sink)
{
	sink_free(((struct replay_crashes *)sink)->next);
	free(sink);
}

struct sink *replay_crashes_new(struct sink *next, const struct tally *tally)
{
	struct replay_crashes *crashes = NEW(struct replay_crashes);

	crashes->sink = (struct sink){ replay_crashes_emit, replay_crashes_free };
	crashes->next = next;
	crashes->tally = tally;
	crashes->loss_ns = UINT64_MAX;
	return &crashes->sink;
}
