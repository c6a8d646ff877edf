// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A block is known from the return of the call that allocates it to the entry of the one that frees
 * or resizes it. Only outside that time can another thread be given its address.
 */
#include "view/leaks.h"

#include "base/text.h"
#include "match/allocators.h"
#include "view/leak_report.h"
#include "json/write.h"

enum {
	MAX_INNER_BLOCKS = 4
};

/* An open call. */
struct allocation {
	struct heap_block block; /* its address is 0 until it is known */
	struct heap_block old;	 /* the one that it resizes */
	uint64_t out;		 /* where it is to store the address, or 0 */
	uint64_t frame;		 /* the stack pointer at its entry */
	bool has_size, has_stored, is_settled;
	struct range inner[MAX_INNER_BLOCKS]; /* the latest that calls inside it have returned */
	size_t inner_count;
};

struct heap_thread {
	VECTOR(struct allocation) open; /* the outermost first */
	/* Of a call that has left by a jump, which may have been to another allocator. */
	const struct stack_frame *jumper, *jumpers_caller;
};

struct leaks {
	struct sink sink;
	struct buffer *out;
	struct sink *json; /* for the records around the leaks, or NULL */
	const struct tally *tally;
	struct heap_blocks heap;
	struct leak_doubts doubts;
	struct map threads;
	bool is_given_up;
};

static bool read_number(const struct value *value, uint64_t *out)
{
	if (!value || value->kind != VALUE_UNSIGNED)
		return false;
	*out = value->integer;
	return true;
}

static const struct value *find_value(const struct call *call, const char *name)
{
	for (size_t i = 0; i < call->args.count; i++) {
		if (text_equal(call->args.items[i].name, name))
			return &call->args.items[i];
	}
	return NULL;
}

static bool read_size(const struct call *call, uint64_t *out)
{
	const struct value *value = find_value(call, HEAP_COUNT);
	uint64_t count = 1;

	if (!read_number(find_value(call, HEAP_SIZE), out) ||
	    (value && !read_number(value, &count)))
		return false;
	if (__builtin_mul_overflow(*out, count, out))
		*out = UINT64_MAX;
	return true;
}

static struct heap_block take_block(struct leaks *leaks, const struct call *call)
{
	uint64_t address;

	return read_number(find_value(call, HEAP_BLOCK), &address)
		       ? heap_blocks_take(&leaks->heap, call->pid, address)
		       : (struct heap_block){ 0 };
}

static void on_enter(struct leaks *leaks, const struct event *event)
{
	const struct backtrace *stack = event->stack ?: &(struct backtrace){ .is_cut = true };
	const struct call *call = event->call;
	struct heap_thread *thread = map_get(&leaks->threads, call->tid) ?: NEW(struct heap_thread);
	struct allocation allocation = { .block.stack = heap_blocks_hold(&leaks->heap, stack),
					 .old = take_block(leaks, call) };

	if (thread->jumper && stack->count > 1 && stack->frames[0] != thread->jumper &&
	    stack->frames[1] == thread->jumpers_caller)
		leaks->doubts.unreturned--;
	thread->jumper = NULL;
	allocation.has_size = read_size(call, &allocation.block.size);
	read_number(find_value(call, HEAP_OUT), &allocation.out);
	read_number(find_value(call, HEAP_FRAME), &allocation.frame);
	vector_push(&thread->open, allocation);
	map_put(&leaks->threads, call->tid, thread);
}

/* Leaves the address 0 if the call has failed. False if its outcome is not known. */
static bool read_outcome(const struct event *event, struct allocation *allocation)
{
	uint64_t result;

	if (event->end != END_RETURN || !allocation->has_size || !read_number(event->ret, &result))
		return false;
	if (!allocation->out)
		allocation->block.address = result;
	else if (result)
		allocation->block.address = 0;
	return !allocation->out || result || allocation->has_stored;
}

/* new calls malloc, for instance. What the outer call returns is the block, not what holds it. */
static void add_block(struct leaks *leaks, pid_t pid, const struct allocation *allocation)
{
	for (size_t i = 0; i < MIN(allocation->inner_count, MAX_INNER_BLOCKS); i++) {
		struct range inner = allocation->inner[i];

		if (range_has(inner, allocation->block.address))
			heap_blocks_release(&leaks->heap,
					    heap_blocks_take(&leaks->heap, pid, inner.start).stack);
	}
	heap_blocks_add(&leaks->heap, pid, allocation->block);
}

static void note_inner(struct allocation *outer, struct heap_block block)
{
	outer->inner[outer->inner_count++ % MAX_INNER_BLOCKS] =
		(struct range){ block.address, block.address + MAX(block.size, 1) };
}

static void note_unreturned(struct leaks *leaks, struct heap_thread *thread,
			    const struct allocation *allocation, enum call_end end)
{
	const struct backtrace *stack = &allocation->block.stack->backtrace;

	/* The end of the trace and lost events are no further doubt, nor is a realloc that frees.
	 */
	if (end == END_UNWOUND || end == END_UNSEEN || allocation->inner_count ||
	    (allocation->has_size && !allocation->block.size))
		return;
	leaks->doubts.unreturned++;
	if (end == END_TAIL && stack->count > 1) {
		thread->jumper = stack->frames[0];
		thread->jumpers_caller = stack->frames[1];
	}
}

/* The innermost call has its outcome, if that is known at all. */
static void settle(struct leaks *leaks, struct heap_thread *thread, pid_t pid, bool is_known)
{
	struct allocation *allocation = vector_last(&thread->open);

	allocation->is_settled = true;
	if (is_known && allocation->block.address) {
		add_block(leaks, pid, allocation);
		if (thread->open.count > 1)
			note_inner(allocation - 1, allocation->block);
	} else {
		heap_blocks_release(&leaks->heap, allocation->block.stack);
	}
	/* A realloc that fails keeps the block, and one to no size that gives NULL has freed it. */
	if (allocation->old.stack && is_known && !allocation->block.address &&
	    allocation->block.size)
		heap_blocks_add(&leaks->heap, pid, allocation->old);
	else
		heap_blocks_release(&leaks->heap, allocation->old.stack);
}

static void on_exit_event(struct leaks *leaks, const struct event *event)
{
	struct heap_thread *thread = map_get(&leaks->threads, event->call->tid);

	if (!thread || !thread->open.count)
		return;

	struct allocation *allocation = vector_last(&thread->open);

	if (!allocation->is_settled) {
		bool is_known = read_outcome(event, allocation);

		if (!is_known)
			note_unreturned(leaks, thread, allocation, event->end);
		settle(leaks, thread, event->call->pid, is_known);
	}
	thread->open.count--;
}

static void on_point(struct leaks *leaks, const struct call *call)
{
	struct heap_thread *thread = map_get(&leaks->threads, call->tid);
	uint64_t out, frame;

	heap_blocks_release(&leaks->heap, take_block(leaks, call).stack);
	if (!thread || !thread->open.count)
		return;

	struct allocation *innermost = vector_last(&thread->open);

	/* Its exit may be reported late, when another thread has freed the block already. */
	if (!innermost->is_settled && read_number(find_value(call, HEAP_FRAME), &frame) &&
	    frame == innermost->frame &&
	    read_number(find_value(call, HEAP_RESULT), &innermost->block.address))
		settle(leaks, thread, call->pid, innermost->has_size);
	if (!read_number(find_value(call, HEAP_OUT), &out) || !out)
		return;
	vector_each(allocation, &thread->open) {
		if (allocation->out == out)
			allocation->has_stored = read_number(find_value(call, HEAP_STORED),
							     &allocation->block.address);
	}
}

static void on_call(struct leaks *leaks, const struct event *event)
{
	if (event->call->tid == event->call->pid)
		heap_blocks_see_leader(&leaks->heap, event->call->pid);
	/* The probe on free may have been the last to come on. */
	if (event->call->start_ns < leaks->tally->armed_ns)
		return;
	if (event->type == EVENT_ENTER)
		on_enter(leaks, event);
	else if (event->type == EVENT_EXIT)
		on_exit_event(leaks, event);
	else
		on_point(leaks, event->call);
}

static void heap_thread_free(struct heap_thread *thread)
{
	if (thread)
		vector_free(&thread->open);
	free(thread);
}

/* Without one of the functions, all that follows would be wrong. */
static void give_up(struct leaks *leaks, const struct event *event)
{
	if (!leaks->is_given_up)
		tally_warn(leaks->tally, "the leaks are those of the time when %.200s was given up",
			   event->function->name);
	leaks->is_given_up = true;
}

static void leaks_emit(struct sink *sink, const struct event *event)
{
	struct leaks *leaks = (struct leaks *)sink;

	switch (event->type) {
	case EVENT_ENTER:
	case EVENT_EXIT:
	case EVENT_POINT:
		if (!leaks->is_given_up)
			on_call(leaks, event);
		return;
	case EVENT_THREAD_END:
		heap_thread_free(map_take(&leaks->threads, event->tid));
		if (event->tid == event->pid)
			heap_blocks_end_leader(&leaks->heap, event->pid);
		return;
	case EVENT_EXEC:
		return heap_blocks_exec(&leaks->heap, event->pid);
	case EVENT_LOST:
		leaks->doubts.has_lost = true;
		break;
	case EVENT_GIVEN_UP:
		give_up(leaks, event);
		break;
	case EVENT_REPORT:
	case EVENT_END:
		leak_report_write(leaks->out, leaks->json, event->type == EVENT_REPORT,
				  &leaks->heap, leaks->doubts, leaks->tally);
		break;
	default:
		break;
	}
	if (leaks->json)
		sink_emit(leaks->json, event);
}

static void leaks_free(struct sink *sink)
{
	struct leaks *leaks = (struct leaks *)sink;

	map_each(slot, &leaks->threads)
		heap_thread_free(slot->value);
	map_free(&leaks->threads);
	heap_blocks_free(&leaks->heap);
	sink_free(leaks->json);
	free(leaks);
}

struct sink *leaks_new(struct buffer *out, bool is_json, const struct tally *tally)
{
	struct leaks *leaks = NEW(struct leaks);

	*leaks = (struct leaks){
		.sink = { leaks_emit, leaks_free },
		.out = out,
		.json = is_json ? json_writer_new(out) : NULL,
		.tally = tally,
	};
	heap_blocks_init(&leaks->heap);
	return &leaks->sink;
}
