// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One stop restores the code, and unmaps what no thread is in. Nothing leads into the stubs from
 * then on, so the threads that were there run out of them, and a later stop unmaps the rest.
 */
#include "engine/jump/restore.h"

#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "engine/jump/hop_pads.h"
#include "engine/jump/install.h"
#include "engine/jump/mapped_code.h"
#include "engine/jump/original_code.h"
#include "engine/jump/switched_stacks.h"
#include "process/patched_maps.h"
#include "process/proc.h"
#include "process/stop.h"
#include "process/urgency.h"

enum {
	MAX_LATER_STOPS = 4,
	NO_RUN = 0,
};

/* A thread that has run for so long has left a stub, unless it is in a signal handler. */
#define ENOUGH_RUN_NS (100 * MICROSECOND)
/* Longer than the recorder sleeps at a time. */
#define SLEEPER_PATIENCE_NS (20 * MILLISECOND)
#define RUNNER_PATIENCE_NS (2 * SECOND)

/* A thread that will go on in stubs. */
struct straggler {
	pid_t tid;
	uint64_t run_ns;
};

struct code_restoration {
	pid_t pid;
	uint64_t run_id;
	bool may_unmap;
	bool switches_stacks;
	VECTOR(struct straggler) stragglers; /* after a stop */
};

bool restore_is_touched(pid_t pid, uint64_t run_id)
{
	AUTO(maps_free) mapping_vector mappings = { 0 };
	uint64_t its_run_id;
	ino_t inode;

	maps_read_raw(pid, &mappings);
	vector_each(mapping, &mappings) {
		if ((patched_maps_is_stubs(mapping, &its_run_id) ||
		     patched_maps_is_pages(mapping, &its_run_id, &inode)) &&
		    its_run_id == run_id)
			return true;
	}
	return false;
}

/* The count goes down first, so that none is lowered twice. */
static void lower_semaphores(const struct leftovers *leftovers, const struct mapping *stubs)
{
	int memory = leftovers->memory_fd;
	struct stubs_header header;
	uint64_t vaddr;

	if (!file_read_at(memory, &header, sizeof(header), (off_t)stubs->start) ||
	    header.semaphore_count > (stubs->end - stubs->start) / sizeof(vaddr))
		return;
	for (uint32_t left = header.semaphore_count; left-- > 0;) {
		if (pwrite(memory, &left, sizeof(left),
			   (off_t)(stubs->start + offsetof(struct stubs_header, semaphore_count))) <
			    0 ||
		    !file_read_at(memory, &vaddr, sizeof(vaddr),
				  (off_t)(stubs->start + header.semaphores_offset +
					  left * sizeof(vaddr))))
			return;

		const struct mapping *data = maps_find(&leftovers->mappings, header.bias + vaddr);

		/* The file may have been unloaded. */
		if (data && data->inode == header.inode && data->is_writable && !data->is_shared)
			mapped_code_change_semaphore(memory, header.bias + vaddr, -1);
	}
}

static void note_stragglers(struct code_restoration *restoration, const struct leftovers *leftovers,
			    const resume_point_vector *points)
{
	vector_each(point, points) {
		if (leftovers_at(&leftovers->stubs, point->pc))
			vector_push(&restoration->stragglers, { .tid = point->tid });
	}
}

static bool take_out(struct code_restoration *restoration, const struct leftovers *leftovers,
		     frozen_vector *threads, resume_point_vector *points, struct error *err)
{
	AUTO(vector_free) mapping_list unused = { 0 };
	AUTO(borrow_end) struct borrowed *borrowed = NULL;

	vector_each(stubs, &leftovers->stubs)
		lower_semaphores(leftovers, *stubs);
	vector_each(point, points)
		hop_pads_pass(leftovers, point);
	if (restoration->may_unmap)
		leftovers_list_unused(leftovers, points, &unused);

	pid_t lent = leftovers->pages.count || unused.count ? freeze_lend_thread(threads) : 0;

	if (lent && !borrow_begin(lent, PTRACE_O_TRACESYSGOOD, &borrowed, err))
		restoration->may_unmap = false;
	if (borrowed)
		borrow_allow_extra_descriptor(borrowed);
	if (!original_code_restore(leftovers, borrowed, err))
		return false;
	if (!restoration->may_unmap)
		return true;
	for (size_t i = 0; borrowed && i < unused.count; i++)
		install_unmap(borrowed, unused.items[i]->start,
			      unused.items[i]->end - unused.items[i]->start);
	note_stragglers(restoration, leftovers, points);
	return true;
}

static enum restore_result restore_frozen(struct code_restoration *restoration,
					  frozen_vector *threads, struct error *err)
{
	AUTO(leftovers_free) struct leftovers leftovers = { .memory_fd = -1 };
	AUTO(vector_free) resume_point_vector points = { 0 };
	pid_t tid = 0;

	vector_each(thread, threads)
		tid = thread->stop ? thread->tid : tid;
	if (!tid)
		return RESTORE_DONE;
	if (!leftovers_find(tid, restoration->run_id, &leftovers)) {
		error_set_errno(err, "its memory cannot be opened");
		return stop_current(tid) ? RESTORE_FAILED : RESTORE_DONE;
	}
	resume_points_list(threads, &leftovers.mappings, &points);
	if (restoration->switches_stacks)
		switched_stacks_search(tid, &leftovers.mappings, &points);
	/* Such a thread may be about to map patched pages. */
	if (resume_points_has_borrowed(&points, &leftovers.mappings)) {
		error_set(err, EAGAIN, "process %d is finishing the calls of another tracer",
			  restoration->pid);
		return RESTORE_LATER;
	}
	return take_out(restoration, &leftovers, threads, &points, err) || !stop_current(tid)
		       ? RESTORE_DONE
		       : RESTORE_FAILED;
}

static enum restore_result stop_and_restore(struct code_restoration *restoration, struct error *err)
{
	AUTO(vector_free) frozen_vector threads = { 0 };
	AUTO(urgency_end) struct urgency urgency = urgency_begin();

	restoration->stragglers.count = 0;
	if (!freeze_process(restoration->pid, &threads, err))
		return err->code == EAGAIN ? RESTORE_LATER : RESTORE_FAILED;

	enum restore_result result = restore_frozen(restoration, &threads, err);

	if (result == RESTORE_LATER) {
		freeze_undo(&threads);
		return result;
	}
	freeze_let_go(&threads);
	urgency_end(&urgency);
	/* It is stopped at its birth, which the caller will now never hear of. */
	vector_each(thread, &threads) {
		if (thread->child &&
		    restore_process(thread->child, restoration->run_id, err) != RESTORE_DONE)
			result = RESTORE_FAILED;
	}
	return result;
}

/* On a busy machine that takes a round of the scheduler. False if they have all been asleep. */
static bool let_stragglers_run(struct code_restoration *restoration)
{
	uint64_t start_ns = clock_now_ns();
	bool has_any_run = false;

	vector_each(straggler, &restoration->stragglers)
		straggler->run_ns = proc_run_ns(straggler->tid);
	vector_each(straggler, &restoration->stragglers) {
		while (proc_run_ns(straggler->tid) - straggler->run_ns < ENOUGH_RUN_NS &&
		       clock_now_ns() - start_ns <
			       (proc_is_busy(straggler->tid) && straggler->run_ns
					? RUNNER_PATIENCE_NS
					: SLEEPER_PATIENCE_NS))
			usleep(MILLISECOND / MICROSECOND);
		has_any_run |= proc_run_ns(straggler->tid) != straggler->run_ns ||
			       proc_is_busy(straggler->tid);
	}
	return has_any_run;
}

/* What stays in the end is inert, and is left to the janitor or the next attach. */
static void unmap_rest(struct code_restoration *restoration)
{
	struct error unused;

	for (int stop = 0; stop < MAX_LATER_STOPS && restoration->stragglers.count; stop++) {
		/* They may have run and gone to sleep before the first look at them. */
		if (!let_stragglers_run(restoration) && stop)
			return;
		stop_and_restore(restoration, &unused);
	}
}

/* With clone's CLONE_VM, a process that is not stopped may be in the same stubs. */
static bool shares_memory(pid_t pid)
{
	AUTO(vector_free) pid_vector relatives = { 0 };

	proc_list_children(pid, &relatives);
	vector_push(&relatives, (pid_t)proc_status_number(pid, "PPid"));
	return proc_shares_memory(pid, relatives.items, relatives.count);
}

/* It is not stopped for this, so what is found is only a reason to look again. */
static bool has_leftovers(pid_t pid, uint64_t run_id)
{
	AUTO(leftovers_free) struct leftovers leftovers = { .memory_fd = -1 };
	AUTO(vector_free) mapping_list unused = { 0 };

	if (!leftovers_find(pid, run_id, &leftovers))
		return restore_is_touched(pid, run_id);
	leftovers_list_unused(&leftovers, &(resume_point_vector){ 0 }, &unused);
	return leftovers.pages.count || leftovers.stubs.count || unused.count;
}

static bool has_our_tracee(pid_t pid)
{
	AUTO(vector_free) pid_vector threads = { 0 };

	proc_list_threads(pid, &threads);
	vector_each(tid, &threads) {
		if (proc_status_number(*tid, "TracerPid") == gettid())
			return true;
	}
	return false;
}

static enum restore_result restore_here(pid_t pid, uint64_t run_id, struct error *err)
{
	struct code_restoration restoration = { pid, run_id, .may_unmap = !shares_memory(pid),
						.switches_stacks =
							switched_stacks_are_likely(pid) };
	enum restore_result result = stop_and_restore(&restoration, err);

	unmap_rest(&restoration);
	vector_free(&restoration.stragglers);
	return result;
}

static _Noreturn void restore_and_exit(pid_t pid, uint64_t run_id, struct error *err)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "utrace-restore");
	setpgid(0, 0);
	_exit(restore_here(pid, run_id, err));
}

/*
 * A child finishes the work if the caller is killed or stopped meanwhile. Its end lets go of
 * whatever it still holds: threads that did not stop, and dead ones.
 */
static enum restore_result restore_apart(pid_t pid, uint64_t run_id, struct error *err)
{
	struct error *its_error =
		mmap(NULL, sizeof(*err), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (its_error == MAP_FAILED)
		return restore_here(pid, run_id, err);
	error_set(its_error, 0, "the process that was restoring it has been killed");

	pid_t child = fork();
	int status = 0;

	if (child == 0)
		restore_and_exit(pid, run_id, its_error);
	while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
		;
	*err = *its_error;
	munmap(its_error, sizeof(*err));
	if (child < 0)
		return restore_here(pid, run_id, err);
	return WIFEXITED(status) ? WEXITSTATUS(status) : RESTORE_FAILED;
}

enum restore_result restore_process(pid_t pid, uint64_t run_id, struct error *err)
{
	if (has_our_tracee(pid))
		return restore_here(pid, run_id, err);
	if (!has_leftovers(pid, run_id))
		return RESTORE_DONE;

	enum restore_result result = restore_apart(pid, run_id, err);

	/* Yama may let the caller be its tracer as its ancestor, which the child is not. */
	return result == RESTORE_FAILED && err->code == EPERM ? restore_here(pid, run_id, err)
							      : result;
}

enum restore_result restore_clear_dead(pid_t pid, struct error *err)
{
	return has_leftovers(pid, NO_RUN) ? restore_process(pid, NO_RUN, err) : RESTORE_DONE;
}
