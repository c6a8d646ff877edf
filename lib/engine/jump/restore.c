// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/restore.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/param.h>
#include <sys/ptrace.h>

#include "arch/arch.h"
#include "arch/injection.h"
#include "base/file.h"
#include "base/map.h"
#include "engine/jump/install.h"
#include "engine/jump/mapped_code.h"
#include "process/freeze.h"
#include "process/patched_maps.h"
#include "process/proc.h"
#include "process/stop.h"

struct code_restoration {
	pid_t pid;
	pid_t tid; /* one that is alive */
	uint64_t run_id;
	mapping_vector mappings; /* raw */
	int memory_fd;
	struct borrowed *borrowed; /* NULL if the process cannot be made to make calls */
};

void restore_pass_jump(pid_t tid)
{
	AUTO(maps_free) mapping_vector mappings = { 0 };
	struct user_regs_struct registers;
	struct instruction jump;
	uint64_t run_id;

	/* Where a jump replaces a single instruction, the patched code has no places of its own. */
	if (arch.instruction_size || !stop_get_registers(tid, &registers) ||
	    arch_is_in_call(&registers))
		return;

	uint64_t pc = arch_pc(&registers);
	long word = ptrace(PTRACE_PEEKTEXT, tid, pc, NULL);

	/* The handler of a trap may look for the instruction that raised it. */
	if (!arch_decode((const uint8_t *)&word, sizeof(word), pc, &jump) ||
	    jump.flow != FLOW_JUMP || jump.is_indirect || stop_current(tid) == SIGTRAP)
		return;
	maps_read_raw(tid, &mappings);

	const struct mapping *from = maps_find(&mappings, pc);
	const struct mapping *to = maps_find(&mappings, jump.target);

	if (from != to && to && patched_maps_is_stubs(to, &run_id)) {
		arch_set_pc(&registers, jump.target);
		stop_set_registers(tid, &registers);
	}
}

static bool is_pages_of(const struct mapping *mapping, uint64_t run_id, ino_t *inode)
{
	uint64_t its_run_id;

	return patched_maps_is_pages(mapping, &its_run_id, inode) && its_run_id == run_id;
}

static bool is_stubs_of(const struct mapping *mapping, uint64_t run_id)
{
	uint64_t its_run_id;

	return patched_maps_is_stubs(mapping, &its_run_id) && its_run_id == run_id &&
	       !mapping->file_offset;
}

bool restore_is_touched(pid_t pid, uint64_t run_id)
{
	AUTO(maps_free) mapping_vector mappings = { 0 };
	ino_t inode;

	maps_read_raw(pid, &mappings);
	vector_each(mapping, &mappings) {
		if (is_stubs_of(mapping, run_id) || is_pages_of(mapping, run_id, &inode))
			return true;
	}
	return false;
}

/* Where the file's own mapping cannot be had again, its bytes can. */
static bool write_back(const struct code_restoration *restoration, const struct mapping *pages,
		       int file)
{
	size_t page = getpagesize();
	AUTO(free) uint8_t *original = memory_zeroed(page), *patched = memory_zeroed(page);

	if (pages->is_shared &&
	    (!restoration->borrowed || !mapped_code_unshare(restoration->borrowed, pages)))
		return false;
	for (uint64_t at = 0; at < pages->end - pages->start; at += page) {
		ssize_t size = pread(file, original, page, (off_t)(pages->file_offset + at));
		off_t address = (off_t)(pages->start + at);

		if (size <= 0 || !file_read_at(restoration->memory_fd, patched, size, address) ||
		    (memcmp(original, patched, size) != 0 &&
		     pwrite(restoration->memory_fd, original, size, address) != size))
			return false;
	}
	return true;
}

/* Returns the process's descriptor, or -1. */
static int open_in_process(struct borrowed *borrowed, const char *path, int file)
{
	int theirs = borrow_open(borrowed, path);
	AUTO(close) int opened = theirs < 0 ? -1 : borrow_reopen(borrowed, O_PATH);

	return opened >= 0 && file_is_same(opened, file) ? theirs : -1;
}

static bool is_run_of(const struct code_restoration *restoration, const struct mapping *mapping,
		      const struct mapping *first)
{
	ino_t inode;

	return mapping->inode == first->inode && is_pages_of(mapping, restoration->run_id, &inode);
}

/* Takes all the mappings of one memfd. Its name is the process's word, so it names no file to open.
 */
static bool restore_file(const struct code_restoration *restoration, const struct mapping *first,
			 ino_t inode, struct error *err)
{
	struct borrowed *borrowed = restoration->borrowed;
	const struct mapping *original =
		patched_maps_original(&restoration->mappings, first->start, inode);

	if (!original)
		return fail(err, "cannot restore process %d: it no longer maps a patched file",
			    restoration->pid);

	AUTO(close) int file = maps_open(restoration->tid, original);
	int theirs = borrowed && file >= 0 ? open_in_process(borrowed, original->path, file) : -1;
	bool is_restored = true;

	if (borrowed && file >= 0 && theirs < 0)
		theirs = open_in_process(borrowed, "/proc/self/exe", file);
	vector_each(pages, &restoration->mappings) {
		if (!is_run_of(restoration, pages, first))
			continue;

		int protection = mapped_code_protection(restoration->tid, pages);

		is_restored &= (theirs >= 0 &&
				mapped_code_replace(borrowed, pages, protection, theirs) == 0) ||
			       (borrowed &&
				mapped_code_remap_file(borrowed, &restoration->mappings, pages)) ||
			       (file >= 0 && write_back(restoration, pages, file));
	}
	return is_restored || fail(err, "cannot restore the code of %s in process %d",
				   original->path, restoration->pid);
}

static bool restore_files(const struct code_restoration *restoration, struct error *err)
{
	AUTO(map_free) struct map memfds = { 0 };
	bool is_restored = true;
	ino_t inode;

	vector_each(mapping, &restoration->mappings) {
		if (is_pages_of(mapping, restoration->run_id, &inode) &&
		    map_add(&memfds, mapping->inode))
			is_restored &= restore_file(restoration, mapping, inode, err);
	}
	return is_restored;
}

/* The count goes down first, so that none is lowered twice. */
static void lower_semaphores(const struct code_restoration *restoration,
			     const struct mapping *stubs)
{
	int memory = restoration->memory_fd;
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

		const struct mapping *data = maps_find(&restoration->mappings, header.bias + vaddr);

		/* The file may have been unloaded. */
		if (data && data->inode == header.inode && data->is_writable && !data->is_shared)
			mapped_code_change_semaphore(memory, header.bias + vaddr, -1);
	}
}

static bool has_pages(const struct code_restoration *restoration)
{
	ino_t inode;

	vector_each(mapping, &restoration->mappings) {
		if (is_pages_of(mapping, restoration->run_id, &inode))
			return true;
	}
	return false;
}

static bool restore_frozen(struct code_restoration *restoration, frozen_vector *threads,
			   struct error *err)
{
	maps_read_raw(restoration->tid, &restoration->mappings);
	restoration->memory_fd = maps_open_memory(restoration->tid, O_RDWR);
	if (restoration->memory_fd < 0)
		return fail_errno(err, "cannot restore the code of process %d", restoration->pid);
	vector_each(mapping, &restoration->mappings) {
		if (is_stubs_of(mapping, restoration->run_id))
			lower_semaphores(restoration, mapping);
	}
	if (!has_pages(restoration))
		return true;
	vector_each(thread, threads) {
		if (thread->stop)
			restore_pass_jump(thread->tid);
	}

	AUTO(borrow_end) struct borrowed *borrowed = NULL;
	pid_t lent = freeze_lend_thread(threads);

	if (lent && borrow_begin(lent, PTRACE_O_TRACESYSGOOD, &borrowed, err))
		restoration->borrowed = borrowed;
	return restore_files(restoration, err);
}

static bool is_our_tracee(pid_t pid)
{
	return proc_status_number(proc_live_thread(pid), "TracerPid") == gettid();
}

/* Such a thread may be about to map patched pages. */
static bool is_finishing_calls(pid_t tid, const frozen_vector *threads)
{
	struct range routine = borrow_routine_range(tid);
	struct user_regs_struct registers;

	vector_each(thread, threads) {
		if (stop_get_registers(thread->tid, &registers) &&
		    range_has(routine, arch_pc(&registers)))
			return true;
	}
	return false;
}

enum restore_result restore_process(pid_t pid, uint64_t run_id, struct error *err)
{
	struct code_restoration restoration = { .pid = pid, .run_id = run_id, .memory_fd = -1 };
	AUTO(vector_free) frozen_vector threads = { 0 };

	if (!is_our_tracee(pid) && !restore_is_touched(pid, run_id))
		return RESTORE_DONE;
	if (!freeze_process(pid, &threads, err))
		return err->code == EAGAIN ? RESTORE_LATER : RESTORE_FAILED;
	vector_each(thread, &threads) {
		if (thread->stop)
			restoration.tid = thread->tid;
	}
	if (restoration.tid && is_finishing_calls(restoration.tid, &threads)) {
		freeze_undo(&threads);
		error_set(err, EAGAIN, "process %d is finishing the calls of another tracer", pid);
		return RESTORE_LATER;
	}

	bool is_restored = !restoration.tid || restore_frozen(&restoration, &threads, err) ||
			   !stop_current(restoration.tid);

	freeze_let_go(&threads);
	close_by_scope(&restoration.memory_fd);
	maps_free(&restoration.mappings);
	/* It is stopped at its birth, which the caller will now never hear of. */
	vector_each(thread, &threads) {
		if (thread->child)
			is_restored &= restore_process(thread->child, run_id, err) == RESTORE_DONE;
	}
	return is_restored ? RESTORE_DONE : RESTORE_FAILED;
}
