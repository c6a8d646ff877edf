// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Every thread is copied before any is unwound, so that the stacks are of nearly one moment however
 * long the symbols take to read. A thread whose copy then proves too little is copied again.
 */
#include "session/backtraces.h"

#include <errno.h>

#include "process/comm.h"
#include "process/kernel_features.h"
#include "process/thread_stop.h"
#include "session/startup.h"
#include "trace/thread_stack.h"

struct copied_thread {
	struct thread_copy copy;
	struct comm comm;
	char *failure; /* why there is no copy, or NULL */
	bool has_ended;
};

struct copied_process {
	pid_t pid;
	mapping_vector mappings;
	VECTOR(struct copied_thread) threads;
};

typedef VECTOR(struct copied_process) copied_vector;

static void copied_free(copied_vector *processes)
{
	vector_each(process, processes) {
		vector_each(thread, &process->threads) {
			buffer_free(&thread->copy.stack);
			free(thread->failure);
		}
		vector_free(&process->threads);
		maps_free(&process->mappings);
	}
	vector_free(processes);
}

#define copied_free_by_scope copied_free

static bool copy_process(struct backtraces *run, struct copied_process *process, struct error *err)
{
	AUTO(vector_free) pid_vector threads = { 0 };
	struct error reason;

	proc_list_threads(process->pid, &threads);
	maps_read_all(process->pid, &process->mappings);
	address_spaces_add(&run->address_spaces, &run->files, process->pid);
	vector_each(tid, &threads) {
		struct copied_thread thread = { .copy = { .tid = *tid, .limit = SHORT_STACK_COPY },
						.comm = comm_read(*tid) };

		if (!thread_copy_take(&thread.copy, &process->mappings, &reason)) {
			if (reason.code == EPERM || reason.code == EACCES) {
				buffer_free(&thread.copy.stack);
				return fail(
					err, "cannot read the stacks of process %d: %s",
					process->pid,
					"permission denied (ptrace must be allowed; run as root)");
			}
			thread.failure = string_copy(reason.text);
			thread.has_ended = reason.code == ESRCH;
			thread.copy.time_ns = clock_now_ns();
		}
		vector_push(&process->threads, thread);
		if (!report_progress(run->files.reporter, "copying stacks", tid - threads.items,
				     threads.count, err))
			return false;
	}
	return true;
}

/* One that was only found, and is closed to utrace, is left out as long as another is not. */
static bool copy_all(struct backtraces *run, copied_vector *out, struct error *err)
{
	bool has_any = false;

	vector_each(root, &run->target.roots) {
		struct binary *executable;

		vector_push(out, { .pid = root->pid });
		if (mapped_files_open_executable(&run->files, root->pid, &executable, err) &&
		    copy_process(run, vector_last(out), err))
			has_any = true;
		else if (!root->is_found || err->code == ECANCELED ||
			 (!has_any && root == vector_last(&run->target.roots)))
			return false;
		else if (!proc_is_ending(root->pid))
			report(run->files.reporter, REPORT_WARNING, "%s", err->text);
	}
	return true;
}

static const struct backtrace *unwind_copy(struct backtraces *run, pid_t pid,
					   const struct thread_copy *copy)
{
	struct unwind_sample sample = {
		.pc = copy->registers[stack_facts.register_count - 1],
		.known = copy->known,
		.stack = copy->stack.bytes,
		.stack_size = copy->stack.length,
	};

	memcpy(sample.registers, copy->registers, sizeof(sample.registers));
	return address_spaces_unwind_sample(&run->address_spaces, pid, copy->time_ns, &sample);
}

/* Copies the thread again for as long as that can take its stack further. */
static const struct backtrace *unwind_thread(struct backtraces *run,
					     const struct copied_process *process,
					     struct thread_copy *copy)
{
	const enum unwind_shortage *shortage = &run->address_spaces.unwinder.shortage;
	const struct backtrace *stack = unwind_copy(run, process->pid, copy);
	uint64_t bottom = copy->registers[arch.stack_register];
	struct error reason;

	copy->limit = LONG_STACK_COPY;
	/* perf's copy also ends at a page that is not in memory. */
	if (*shortage == SHORT_OF_STACK &&
	    copy->stack.length < thread_copy_size(copy, &process->mappings, bottom)) {
		if (!thread_copy_take(copy, &process->mappings, &reason)) {
			tally_warn(&run->tally, "the stack of thread %d is cut: %s", copy->tid,
				   reason.text);
			return stack;
		}
		stack = unwind_copy(run, process->pid, copy);
	}
	if (*shortage != SHORT_OF_REGISTERS ||
	    copy->known == REGISTER_BIT(stack_facts.register_count) - 1)
		return stack;
	if (!thread_stop_and_copy(copy, &process->mappings, &reason)) {
		tally_warn(&run->tally,
			   "the stack of thread %d is cut, since it cannot be stopped: %s",
			   copy->tid, reason.text);
		return stack;
	}
	report(run->files.reporter, REPORT_DETAIL, "stopped thread %d for a copy", copy->tid);
	return unwind_copy(run, process->pid, copy);
}

static const struct backtrace *
stack_of(struct backtraces *run, const struct copied_process *process, struct copied_thread *thread)
{
	static const struct backtrace missing = { .is_cut = true }, empty;

	if (thread->has_ended)
		return &empty;
	if (thread->failure) {
		tally_warn(&run->tally, "thread %d has no stack to show: %s", thread->copy.tid,
			   thread->failure);
		return &missing;
	}
	return thread->copy.known ? unwind_thread(run, process, &thread->copy) : &empty;
}

static const char *state_name(const struct copied_thread *thread)
{
	if (thread->has_ended)
		return "ended";
	switch (thread->copy.state) {
	case 'R':
		return "running";
	case 'D':
		return "uninterruptible";
	case 'T':
		return "stopped";
	case 't':
		return "debugged";
	default:
		return "sleeping";
	}
}

static void show_thread(struct backtraces *run, const struct copied_process *process,
			struct copied_thread *thread)
{
	static const struct function function = { .name = "thread", .object = THREAD_STACK_OBJECT };
	const struct backtrace *stack = stack_of(run, process, thread);
	uint64_t time_ns = thread->copy.time_ns - run->start_ns;
	struct value args[] = { value_of_text(VALUE_STRING, thread->comm.text),
				value_of_text(VALUE_NAME, state_name(thread)) };

	args[0].name = "name";
	args[1].name = "state";

	struct call call = {
		.id = ++run->shown,
		.start_ns = time_ns,
		.pid = process->pid,
		.tid = thread->copy.tid,
		.function = &function,
		.args = { args, COUNT_OF(args) },
		.comm = thread->comm,
	};

	run->last_ns = MAX(run->last_ns, time_ns);
	sink_emit(run->view, &(struct event){ .type = EVENT_POINT,
					      .kind = POINT_SAMPLE,
					      .time_ns = time_ns,
					      .call = &call,
					      .stack = stack });
}

static bool show_all(struct backtraces *run, copied_vector *processes, struct error *err)
{
	uint64_t epoch_ns = clock_read_ns(CLOCK_REALTIME) - (clock_now_ns() - run->start_ns);
	size_t total = 0;

	vector_each(process, processes)
		total += process->threads.count;
	run->tally.has_only_points = true;
	run->view = view_new(&run->config->view, &run->output, &run->tally);
	sink_emit(run->view, &(struct event){ .type = EVENT_START, .epoch_ns = epoch_ns });
	vector_each(process, processes) {
		vector_each(thread, &process->threads) {
			if (!report_progress(run->files.reporter, "unwinding stacks", run->shown,
					     total, err))
				return false;
			show_thread(run, process, thread);
			buffer_free(&thread->copy.stack);
		}
	}
	sink_emit(run->view, &(struct event){ .type = EVENT_END, .time_ns = run->last_ns });
	return true;
}

bool backtraces_take(struct backtraces *run, const struct config *config, struct reporter *reporter,
		     struct error *err)
{
	AUTO(copied_free) copied_vector processes = { 0 };

	*run = (struct backtraces){
		.config = config,
		.files.reporter = reporter,
		.output = { .fd = -1, .reporter = reporter },
		.tally.reporter = reporter,
	};
	if (!target_init(&run->target, err) || !proc_check_ours(err) ||
	    !kernel_features_check_system_calls(err) ||
	    !startup_attach(config, &run->target, &run->files, err) ||
	    !output_open(&run->output, config->output_path, err))
		return false;
	run->start_ns = clock_now_ns();
	return copy_all(run, &processes, err) && show_all(run, &processes, err) &&
	       output_begin(&run->output, err);
}

bool backtraces_write(struct backtraces *run, int wake_fd)
{
	struct output *output = &run->output;

	output_flush(output);
	if (output->failure || !output->pending.length)
		return false;

	struct pollfd fds[] = { output_poll(output), { .fd = wake_fd, .events = POLLIN } };

	poll(fds, COUNT_OF(fds), -1);
	output_polled(output, fds[0]);
	return true;
}

bool backtraces_close(struct backtraces *run, struct error *err)
{
	sink_free(run->view);
	address_spaces_free(&run->address_spaces);
	mapped_files_free(&run->files);
	target_free(&run->target);
	return run->output.fd < 0 || output_close(&run->output, err);
}
