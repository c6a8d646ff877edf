// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/crashes.h"

#include <signal.h>
#include <sys/param.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/name_list.h"
#include "process/fatal_signals.h"
#include "process/proc.h"

/*
 * The threads of a dying process end within this time of each other, and of the connector's event.
 */
#define DYING_NS SECOND
#define LOOK_EVERY_NS (20 * MILLISECOND)

struct last_call {
	pid_t tid;
	uint64_t end_ns;
	const struct function *function;
};

struct death {
	uint64_t news_ns; /* when the last thing was heard of it */
	bool has_ended;	  /* a thread of it has, by the ring, and so it is traced */
	bool is_of_interest;
	bool is_reported;
	int signal;
	pid_t culprit;
	VECTOR(struct last_call) calls;
};

void crashes_init(struct crashes *crashes, const struct target *target, bool has_breakpoints,
		  struct reporter *reporter)
{
	*crashes = (struct crashes){
		.target = target,
		.reporter = reporter,
		.has_breakpoints = has_breakpoints,
		.signals_fd = -1,
	};
}

void crashes_listen(struct crashes *crashes)
{
	/* The connector would give other numbers than those that utrace knows. */
	if (!proc_is_in_pid_namespace())
		crashes->signals_fd = fatal_signals_open();
}

static struct death *death_of(struct crashes *crashes, pid_t pid, uint64_t now_ns)
{
	struct death *death = map_get(&crashes->by_process, pid);

	if (!death) {
		death = NEW(struct death);
		map_put(&crashes->by_process, pid, death);
	}
	death->news_ns = MAX(death->news_ns, now_ns);
	return death;
}

static void death_free(struct death *death)
{
	vector_free(&death->calls);
	free(death);
}

void crashes_note(struct crashes *crashes, const struct calls *calls, const struct record *record)
{
	if (record->kind != RECORD_END)
		return;

	const struct function *function = calls_innermost(calls, record->pid, record->tid);
	bool is_of_interest = calls_has_process(calls, record->pid) ||
			      target_has_root(crashes->target, record->pid);

	/* With -x every process on the machine ends here. */
	if (!is_of_interest && !crashes->target->roots.count)
		return;

	struct death *death = death_of(crashes, record->pid, record->time_ns);

	death->has_ended = true;
	death->signal = death->signal ?: record->fatal_signal;
	death->culprit = record->is_culprit ? record->tid : death->culprit;
	death->is_of_interest |= is_of_interest;
	while (death->calls.count && record->time_ns > death->calls.items[0].end_ns + DYING_NS)
		vector_remove(&death->calls, 0);
	if (function)
		vector_push(&death->calls, { record->tid, record->time_ns, function });
}

static void take_news(struct crashes *crashes, uint64_t now_ns)
{
	const struct target *target = crashes->target;
	struct fatal_signal news;

	while (crashes->signals_fd >= 0 && fatal_signals_read(crashes->signals_fd, &news)) {
		struct death *death = death_of(crashes, news.pid, now_ns);

		death->signal = death->signal ?: news.signal;
		death->culprit = death->culprit ?: news.culprit;
	}
	if (target->signal && !crashes->has_seen_program) {
		death_of(crashes, target->roots.items[0].pid, now_ns)->signal = target->signal;
		crashes->has_seen_program = true;
	}
}

static void add_signal_name(struct buffer *out, int signal)
{
	if (sigabbrev_np(signal))
		buffer_format(out, "SIG%s", sigabbrev_np(signal));
	else
		buffer_format(out, "SIG%d", signal);
}

static void add_calls(struct buffer *out, const struct death *death)
{
	AUTO(name_list_free) struct name_list names = { 0 };

	vector_each(call, &death->calls) {
		if (!death->culprit || call->tid == death->culprit)
			name_list_add(&names, (uintptr_t)call->function, call->function->name);
	}
	if (name_list_count(&names))
		buffer_format(out, " in %s", name_list_end(&names));
}

static bool may_blame_probe(const struct crashes *crashes, int signal)
{
	return signal == SIGTRAP && crashes->has_breakpoints;
}

static void tell(struct crashes *crashes, pid_t pid, const struct death *death, const char *signal)
{
	AUTO(buffer_free) struct buffer line = { 0 };

	buffer_format(&line, "process %d was killed by %s", pid, signal);
	add_calls(&line, death);
	if (may_blame_probe(crashes, death->signal))
		buffer_text(&line, "; a probe does that if the program has copied the code that it "
				   "is in, as for huge pages or a hook, or if a debugger has put "
				   "it back");
	/* These two are no cause for a warning, as in a shell: the user brought them about. */
	report(crashes->reporter,
	       death->signal == SIGINT || death->signal == SIGPIPE ? REPORT_STATUS : REPORT_WARNING,
	       "%s", buffer_string(&line));
}

static void report_death(struct crashes *crashes, struct calls *calls, pid_t pid,
			 struct death *death)
{
	AUTO(buffer_free) struct buffer signal = { 0 };

	death->is_reported = true;
	if (!death->is_of_interest && !may_blame_probe(crashes, death->signal))
		return;
	crashes->has_reported_program |=
		crashes->target->roots.count && pid == crashes->target->roots.items[0].pid;
	add_signal_name(&signal, death->signal);
	calls_add_death(calls, pid, buffer_string(&signal));
	tell(crashes, pid, death, buffer_string(&signal));
}

void crashes_report(struct crashes *crashes, struct calls *calls, uint64_t now_ns, uint64_t read_ns)
{
	AUTO(vector_free) pid_vector forgotten = { 0 };

	if (read_ns < crashes->next_look_ns)
		return;
	crashes->next_look_ns = now_ns + LOOK_EVERY_NS;
	take_news(crashes, now_ns);
	map_each(slot, &crashes->by_process) {
		struct death *death = slot->value;
		pid_t pid = (pid_t)slot->key;

		if (death->news_ns > read_ns)
			continue;
		if (death->signal && death->has_ended && !death->is_reported &&
		    !proc_live_thread(pid))
			report_death(crashes, calls, pid, death);
		/* A large process takes long to dump its core and to give back its memory. */
		if (read_ns - death->news_ns > DYING_NS && proc_is_alive(pid))
			death->news_ns = read_ns;
		else if (read_ns - death->news_ns > DYING_NS)
			vector_push(&forgotten, pid);
	}
	vector_each(pid, &forgotten)
		death_free(map_take(&crashes->by_process, *pid));
}

void crashes_report_late(struct crashes *crashes)
{
	const struct target *target = crashes->target;

	if (may_blame_probe(crashes, target->signal) && !crashes->has_reported_program)
		tell(crashes, target->roots.items[0].pid, &(struct death){ .signal = SIGTRAP },
		     "SIGTRAP");
}

void crashes_free(struct crashes *crashes)
{
	fatal_signals_close(crashes->signals_fd);
	map_each(slot, &crashes->by_process)
		death_free(slot->value);
	map_free(&crashes->by_process);
}
