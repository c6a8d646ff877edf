// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The program and its descendants stay under ptrace, which stops them only as they are born, exec
 * or get a signal. A file is patched while the thread that has just mapped it is held, so no thread
 * can be in its code. If utrace dies, ptrace lets go and the stubs go inert.
 *
 * An attached process is let go instead, so that its signals never pass through utrace. Its threads
 * summon utrace for the calls that matter, and are under ptrace for just those.
 */
#include "engine/jump/jump.h"

#include "base/text.h"
#include "engine/jump/call_watch.h"
#include "engine/jump/detach.h"
#include "engine/jump/family.h"
#include "engine/jump/file_set.h"
#include "engine/jump/go_preemption.h"
#include "engine/jump/jump_capabilities.h"
#include "engine/jump/live_roots.h"
#include "engine/jump/patching.h"
#include "engine/jump/renames.h"
#include "engine/jump/restore.h"
#include "engine/jump/stub_calls.h"
#include "engine/jump/trimming.h"
#include "process/helper.h"
#include "process/interrupted_call.h"
#include "process/kernel_features.h"
#include "process/set_uid.h"
#include "trace/event.h"

static struct jump_engine *observed_by(struct follow_observer *observer)
{
	return (struct jump_engine *)((char *)observer - offsetof(struct jump_engine, observer));
}

static void on_birth(struct follow_observer *observer, pid_t parent, pid_t pid, pid_t tid)
{
	struct patched_thread *maker = map_get(&observed_by(observer)->threads, parent);

	if (maker)
		call_watch_note_birth(observed_by(observer), maker);
	family_add_thread(observed_by(observer), parent, pid, tid);
}

static void on_ending(struct follow_observer *observer, pid_t tid)
{
	struct patched_thread *thread = map_get(&observed_by(observer)->threads, tid);

	if (thread)
		renames_look(observed_by(observer), thread);
}

static void on_end(struct follow_observer *observer, pid_t tid, int status)
{
	family_end_thread(observed_by(observer), tid, status);
}

static void on_signal(struct follow_observer *observer, pid_t tid, int signal)
{
	struct patched_thread *thread = map_get(&observed_by(observer)->threads, tid);

	if (!thread)
		return;
	thread->last_signal = signal;
	thread->process->space->has_run_on = true;
	call_watch_note_signal(thread);
	interrupted_call_continue(tid, signal);
	if (signal != SIGURG || !go_preemption_undo_hit(observed_by(observer), thread))
		restore_pass_jump(tid);
}

static void on_call(struct follow_observer *observer, pid_t tid, const struct system_call *call)
{
	struct patched_thread *thread = map_get(&observed_by(observer)->threads, tid);

	if (thread)
		call_watch_note(observed_by(observer), thread, call);
}

static enum follow_pace on_resuming(struct follow_observer *observer, pid_t tid)
{
	struct patched_thread *thread = map_get(&observed_by(observer)->threads, tid);

	if (thread)
		return call_watch_resume(observed_by(observer), thread);
	return jump_is_attached(observed_by(observer)) ? FOLLOW_DETACHED : FOLLOW_COASTING;
}

/* 0 leaves it to the ring. */
static uint64_t default_lane_size(const struct jump_engine *jump)
{
	return MAX(jump->engine.options.wants_stacks ? shared_ring_size_for_stacks() : 0,
		   jump_is_attached(jump) ? ring_set_roomy_lane_size() : 0);
}

static bool jump_check(struct engine *engine, struct error *err)
{
	struct jump_engine *jump = jump_of(engine);

	if (!borrow_check(err))
		return false;
	jump->finds_children = kernel_features_check_children(&(struct error){ 0 });
	jump->may_make_calls = stub_calls_are_allowed_here();
	if (!kernel_features_draw_run_id(&jump->run_id, sizeof(jump->run_id), err))
		return false;
	return ring_set_init(&jump->rings, engine->options.buffer_size ?: default_lane_size(jump),
			     err);
}

static bool jump_reserve(struct engine *engine, struct error *err)
{
	struct jump_engine *jump = jump_of(engine);

	if (!jump_is_attached(jump) && set_uid_was_denied(engine->options.target->program))
		return fail(err, "the program is set-uid, set-gid or has file capabilities, "
				 "and would not get them while it is traced (run as root)");
	return restore_start_janitor(jump->run_id, &jump->janitor, err);
}

static struct hazards jump_find_hazards(const struct engine *engine, bool awaits_files)
{
	(void)engine;
	(void)awaits_files;
	return (struct hazards){ 0 };
}

static void jump_describe(const struct engine *engine, const site_vector *sites, struct buffer *out)
{
	file_set_add_sites(jump_of(engine), sites->items, sites->count);
	file_set_describe(jump_of(engine), out);
}

static void jump_screen(struct engine *engine, size_t first, pid_t pid)
{
	const site_vector *sites = &engine->options.plan->sites;

	(void)pid;
	hit_meter_screen(&jump_of(engine)->rings, &engine->options, first);
	if (first < sites->count)
		file_set_add_sites(jump_of(engine), sites->items + first, sites->count - first);
}

static bool jump_prepare(struct engine *engine, const site_vector *sites,
			 struct engine_outlook outlook, struct error *err)
{
	struct jump_engine *jump = jump_of(engine);
	struct target *target = engine->options.target;

	(void)outlook;
	hit_meter_begin(&jump->rings, &engine->options);
	engine->may_be_armed = true;
	engine->wake_fd = jump->rings.event_fd;
	if (!jump_is_attached(jump) &&
	    !patching_update(jump, family_begin_program(jump, target->program), err))
		return false;
	jump_report(jump, REPORT_DETAIL, "using the jump engine: %zu site%s", sites->count,
		    plural(sites->count));
	return true;
}

static bool jump_start(struct engine *engine, struct error *err)
{
	struct jump_engine *jump = jump_of(engine);

	engine->options.target->observer = &jump->observer;
	if (jump_is_attached(jump) && !live_roots_attach(jump, err))
		return false;
	engine->start_ns = engine_now_ns(engine);
	ring_set_pause(&jump->rings, false);
	ring_set_say_busy(&jump->rings, false);
	return true;
}

/* The sites go into each process as it loads their file. */
static bool jump_add(struct engine *engine, const site_vector *sites, pid_t pid, struct error *err)
{
	(void)err;
	if (sites->count)
		patching_warn_of_late_sites(jump_of(engine), pid);
	return true;
}

static void jump_remove_refused(struct engine *engine)
{
	trimming_begin(jump_of(engine));
}

static void leave_alone(struct jump_engine *jump, struct patched_process *process)
{
	process->is_restored = true;
	family_let_go(jump, process);
}

static void run_privileged(struct jump_engine *jump, struct patched_process *process)
{
	struct error err;

	if (!set_uid_exec_again(process->pid, &err)) {
		jump_report(jump, REPORT_WARNING,
			    "process %d runs a set-uid program without its privileges: %s",
			    process->pid, err.text);
		return;
	}
	family_warn_of_set_uid(jump, process);
	follow_forget(jump->engine.options.target, process->pid);
	leave_alone(jump, process);
}

static bool jump_before_load(struct engine *engine, const struct follow_event *event)
{
	struct jump_engine *jump = jump_of(engine);
	struct patched_process *process = map_get(&jump->processes, event->pid);

	ring_set_say_busy(&jump->rings, true);
	if (process && event->kind == FOLLOW_RELEASE)
		family_give_to_tracer(jump, process);
	if (process && event->kind == FOLLOW_EXEC) {
		process = family_begin_program(jump, event->pid)->process;
		if (set_uid_was_denied(event->pid))
			run_privileged(jump, process);
		else if (!process->is_ignored && !proc_executable_inode(event->pid) &&
			 proc_lives_on(event->pid))
			jump_report(jump, REPORT_WARNING,
				    "process %d is not traced, because its program may not be read "
				    "(run as root)",
				    event->pid);
		if (process->is_ignored && !process->is_restored) {
			follow_let_go(engine->options.target, event->pid);
			leave_alone(jump, process);
		}
	}
	return process && !process->is_ignored && !process->is_restored;
}

static void jump_after_load(struct engine *engine, const struct follow_event *event)
{
	struct jump_engine *jump = jump_of(engine);
	struct patched_thread *thread = map_get(&jump->threads, event->tid);

	if (thread && (event->kind == FOLLOW_EXEC || event->kind == FOLLOW_CODE))
		patching_update_or_warn(jump, thread);
	ring_set_say_busy(&jump->rings, false);
}

static void jump_maintain(struct engine *engine, struct map *deleted)
{
	file_set_reclaim(jump_of(engine), deleted);
	call_watch_take_summons(jump_of(engine));
	family_look_after_let_go(jump_of(engine));
	trimming_go_on(jump_of(engine));
}

static uint64_t jump_refill(struct engine *engine)
{
	struct jump_engine *jump = jump_of(engine);

	hit_meter_watch(&jump->meter, &jump->rings);

	uint64_t polled_ns = renames_poll(jump);
	uint64_t complete_ns = ring_set_refill(&jump->rings);

	/* That has silenced the bell. */
	if (jump->has_stopped)
		family_note_unanswered(jump);
	else
		call_watch_take_summons(jump);
	return jump->named_ns = MIN(complete_ns, polled_ns);
}

static struct record *jump_next(struct engine *engine, uint64_t until_ns)
{
	return ring_set_next(&jump_of(engine)->rings, until_ns);
}

static void jump_caught_up(struct engine *engine, uint64_t read_ns)
{
	ring_set_caught_up(&jump_of(engine)->rings, read_ns);
}

static bool jump_has_threads(struct engine *engine)
{
	return family_has_threads(jump_of(engine));
}

static uint64_t jump_count_lost(struct engine *engine)
{
	return ring_set_count_lost(&jump_of(engine)->rings);
}

static void jump_suspend(struct engine *engine)
{
	struct ring_set *rings = &jump_of(engine)->rings;

	if (engine->suspended_ns)
		return;
	engine->suspended_ns =
		ring_set_add_news(rings, (struct record){ RECORD_LOST, .lost = LOST_UNKNOWN });
	ring_set_pause(rings, true);
	if (jump_is_attached(jump_of(engine)))
		call_watch_note_release(jump_of(engine));
}

static bool jump_resume(struct engine *engine, struct error *err)
{
	struct ring_set *rings = &jump_of(engine)->rings;

	(void)err;
	ring_set_add_news(rings, (struct record){ .kind = RECORD_RESUMED });
	ring_set_pause(rings, false);
	engine->suspended_ns = 0;
	return true;
}

static void jump_stop(struct engine *engine, bool has_failed)
{
	struct jump_engine *jump = jump_of(engine);

	(void)has_failed;
	jump->has_stopped = true;
	engine->options.target->observer = NULL;
	ring_set_stop(&jump->rings);
	detach_all(jump);
}

static bool jump_linger(struct engine *engine)
{
	return detach_linger(jump_of(engine));
}

static bool jump_close(struct engine *engine, struct error *err)
{
	struct jump_engine *jump = jump_of(engine);

	(void)err;
	if (!jump->has_stopped)
		jump_stop(engine, false);
	if (jump->rings.was_overwritten)
		jump_report(jump, REPORT_WARNING,
			    "the program has written over utrace's ring, so calls may be missing "
			    "that are not counted as lost");
	jump->rings.was_overwritten = false;
	if (jump->janitor >= 0 && !jump->is_janitor_needed)
		helper_dismiss(jump->janitor);
	close_by_scope(&jump->janitor);
	engine->may_be_armed = false;
	engine->wake_fd = -1;
	return true;
}

static void jump_free(struct engine *engine)
{
	struct jump_engine *jump = jump_of(engine);

	family_free(jump);
	ring_set_free(&jump->rings);
	file_set_free(jump);
	hit_meter_free(&jump->meter);
	free(jump);
}

static const struct engine_ops jump_ops = {
	.check = jump_check,
	.reserve = jump_reserve,
	.find_hazards = jump_find_hazards,
	.describe = jump_describe,
	.screen = jump_screen,
	.prepare = jump_prepare,
	.start = jump_start,
	.add = jump_add,
	.remove_refused = jump_remove_refused,
	.before_load = jump_before_load,
	.after_load = jump_after_load,
	.maintain = jump_maintain,
	.refill = jump_refill,
	.next = jump_next,
	.caught_up = jump_caught_up,
	.has_threads = jump_has_threads,
	.count_lost = jump_count_lost,
	.suspend = jump_suspend,
	.resume = jump_resume,
	.stop = jump_stop,
	.linger = jump_linger,
	.close = jump_close,
	.free = jump_free,
};

struct engine *jump_engine_new(struct engine_options options)
{
	struct jump_engine *jump = NEW(struct jump_engine);

	jump->engine = (struct engine){ .ops = &jump_ops,
					.costs = &hit_meter_ops,
					.capabilities = &jump_capabilities,
					.options = options,
					.wake_fd = -1 };
	jump->observer =
		(struct follow_observer){ on_birth,    on_end,
					  on_signal,   on_call,
					  on_resuming, options.wants_comm ? on_ending : NULL };
	jump->janitor = jump->rings.event_fd = -1;
	return &jump->engine;
}
