// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/resume_points.h"

#include <sys/param.h>

#include "arch/hit.h"
#include "arch/injection.h"
#include "arch/signal_frame.h"
#include "base/map.h"
#include "base/text.h"
#include "binary/binary.h"
#include "process/borrow.h"
#include "process/proc.h"
#include "process/stop.h"

enum {
	/* Nothing says where a stack ends that lies in the heap, so this much of it is searched. */
	CHUNK_SIZE = 64 << 10,
	/* Far below a control block, in a mapping that holds more, may be a fiber's stack. */
	MAX_HANDLER_DEPTH = 64 << 20,
	MAX_STACKS = 16, /* of one thread */
};

struct frame_search {
	const mapping_vector *mappings; /* NULL if what is searched is no thread's stack */
	resume_point_vector *out;
	uint8_t *chunk;
	struct map frames; /* by address */
	pid_t tid;
	VECTOR(uint64_t) stack_pointers; /* of that thread, and of its frames */
	range_vector searched;
};

/*
 * The C libraries put a thread's control block at the top of its stack. That need not be the top of
 * the mapping: from glibc 2.42 and Linux 6.13 a guard page splits none, so stacks run together.
 */
static uint64_t stack_end(const struct frame_search *search, uint64_t stack_pointer)
{
	const struct mapping *mapping = maps_find(search->mappings, stack_pointer);
	uint64_t thread_pointer;

	if (!mapping)
		return 0;
	if (text_equal(mapping->path, "[stack]"))
		return mapping->end;
	if (!arch_thread_pointer(search->tid, &thread_pointer) ||
	    !range_has((struct range){ stack_pointer, mapping->end }, thread_pointer))
		return MIN(mapping->end, stack_pointer + CHUNK_SIZE);
	if (mapping->end - thread_pointer <= CHUNK_SIZE)
		return mapping->end;
	return MIN(thread_pointer, stack_pointer + MAX_HANDLER_DEPTH);
}

/* Shortens the stack, if the frame shows it to be a sigaltstack. */
static void add_frame(struct frame_search *search, const struct signal_frame *frame,
		      struct range *stack)
{
	struct range alternate = { frame->alternate_start, frame->alternate_end };

	if (range_has(alternate, frame->pc_address)) {
		/* The thread has left that stack, or it is another's. */
		if (!search->mappings || !range_has(alternate, stack->start))
			return;
		stack->end = MIN(stack->end, alternate.end);
	}
	if (!map_add(&search->frames, frame->pc_address))
		return;
	vector_push(search->out, { search->tid, frame->pc, .saved_at = frame->pc_address });
	vector_push(&search->stack_pointers, frame->stack_pointer);
}

static void search_stack(struct frame_search *search, struct range stack)
{
	uint64_t address = roundup(stack.start, SIGNAL_FRAME_ALIGNMENT);
	struct signal_frame frame;

	while (address + SIGNAL_FRAME_PREFIX <= stack.end) {
		size_t size = proc_read_some(search->tid, address, search->chunk,
					     MIN(CHUNK_SIZE, stack.end - address));

		if (size < SIGNAL_FRAME_PREFIX && search->mappings)
			break;
		/* A guard page, with more stacks above it. */
		if (size < SIGNAL_FRAME_PREFIX)
			address = roundup(address + 1, getpagesize());
		for (size_t at = 0; at + SIGNAL_FRAME_PREFIX <= size && address < stack.end;
		     at += SIGNAL_FRAME_ALIGNMENT, address += SIGNAL_FRAME_ALIGNMENT) {
			if (arch_read_signal_frame(search->chunk + at, address, &frame))
				add_frame(search, &frame, &stack);
		}
	}
	vector_push(&search->searched, stack);
}

static bool is_searched(const struct frame_search *search, uint64_t address)
{
	vector_each(stack, &search->searched) {
		if (range_has(*stack, address))
			return true;
	}
	return false;
}

static void search_thread(struct frame_search *search, pid_t tid)
{
	struct user_regs_struct registers;

	if (!stop_get_registers(tid, &registers))
		return;
	vector_push(search->out,
		    { tid, arch_pc(&registers), .is_in_call = arch_is_in_call(&registers) });
	search->tid = tid;
	search->stack_pointers.count = search->searched.count = 0;
	vector_push(&search->stack_pointers, arch_stack_pointer(&registers));
	for (size_t i = 0; i < search->stack_pointers.count && search->searched.count < MAX_STACKS;
	     i++) {
		uint64_t start = search->stack_pointers.items[i];

		if (!is_searched(search, start))
			search_stack(search, (struct range){ start, stack_end(search, start) });
	}
}

static void frame_search_free(struct frame_search *search)
{
	map_free(&search->frames);
	vector_free(&search->stack_pointers);
	vector_free(&search->searched);
}

void resume_points_list(const frozen_vector *threads, const mapping_vector *mappings,
			resume_point_vector *out)
{
	AUTO(free) uint8_t *chunk = memory_resize(NULL, CHUNK_SIZE, 1);
	struct frame_search search = { mappings, out, .chunk = chunk };

	vector_each(thread, threads) {
		if (thread->stop)
			search_thread(&search, thread->tid);
	}
	frame_search_free(&search);
}

void resume_points_search(pid_t tid, uint64_t start, uint64_t end, resume_point_vector *out)
{
	AUTO(free) uint8_t *chunk = memory_resize(NULL, CHUNK_SIZE, 1);
	struct frame_search search = { .out = out, .chunk = chunk, .tid = tid };

	search_stack(&search, (struct range){ start, end });
	frame_search_free(&search);
}

bool resume_points_has_borrowed(const resume_point_vector *points, const mapping_vector *mappings)
{
	struct range routine = { 0 };

	vector_each(point, points) {
		const struct mapping *mapping = maps_find(mappings, point->pc);

		if (point->saved_at || !mapping || !text_equal(mapping->path, VDSO_PATH))
			continue;
		if (!routine.end)
			routine = borrow_routine_range(point->tid);
		if (range_has(routine, point->pc))
			return true;
	}
	return false;
}

bool resume_point_move(struct resume_point *point, int memory_fd, uint64_t pc)
{
	struct user_regs_struct registers;

	point->pc = pc;
	if (point->saved_at)
		return pwrite(memory_fd, &pc, sizeof(pc), (off_t)point->saved_at) == sizeof(pc);
	if (!stop_get_registers(point->tid, &registers))
		return false;
	arch_set_pc(&registers, pc);
	return stop_set_registers(point->tid, &registers);
}
