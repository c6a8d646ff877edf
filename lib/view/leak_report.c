// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/leak_report.h"

#include "base/text.h"
#include "view/text_value.h"
#include "json/write.h"

static int compare_stacks(const void *left, const void *right)
{
	const struct heap_stack *a = *(struct heap_stack *const *)left,
				*b = *(struct heap_stack *const *)right;

	return ORDER(b->total.bytes, a->total.bytes) ?:
	       ORDER(b->total.count, a->total.count) ?:
						       ORDER(a->index, b->index);
}

static void add_total(struct buffer *out, struct heap_total total)
{
	buffer_format(out, "%ju byte%s in %ju block%s", (uintmax_t)total.bytes, plural(total.bytes),
		      (uintmax_t)total.count, plural(total.count));
}

static void add_text(struct buffer *out, const struct heap_stack *stack, bool is_other)
{
	add_total(out, stack->total);
	buffer_char(out, '\n');
	for (size_t i = 0; i < stack->backtrace.count; i++) {
		buffer_text(out, "    ");
		text_add_frame(out, stack->frames[i]);
		buffer_char(out, '\n');
	}
	buffer_text(out, is_other ? "    [other]\n" : stack->backtrace.is_cut ? "    <cut>\n" : "");
	buffer_char(out, '\n');
}

static void begin_record(struct buffer *out, const char *type, struct heap_total total)
{
	buffer_format(out, "{\"type\":\"%s\",\"bytes\":%ju,\"count\":%ju", type,
		      (uintmax_t)total.bytes, (uintmax_t)total.count);
}

static void end_record(struct buffer *out, bool is_interim)
{
	buffer_text(out, is_interim ? ",\"interim\":true}\n" : "}\n");
}

static void add_record(struct buffer *out, const struct heap_stack *stack, bool is_other,
		       bool is_doubtful, bool is_interim)
{
	begin_record(out, "leak", stack->total);
	json_add_stack(out, &stack->backtrace);
	buffer_text(out, is_other ? ",\"other\":true" : "");
	buffer_text(out, is_doubtful ? ",\"doubtful\":true" : "");
	end_record(out, is_interim);
}

/* Returns whether the totals may be wrong. */
static bool warn(const struct heap_blocks *heap, struct leak_doubts doubts,
		 const struct tally *tally)
{
	uintmax_t untracked = heap->untracked.count, unreturned = doubts.unreturned,
		  replaced = doubts.has_lost ? 0 : heap->replaced;

	if (doubts.has_lost)
		tally_warn(tally, "the leaks may be wrong: events were lost, so blocks may be "
				  "missing, and freed ones may be listed");
	if (replaced)
		tally_warn(tally,
			   "the leaks may be wrong: %ju block%s had been freed unseen, by a "
			   "function that --leaks does not know",
			   replaced, plural(replaced));
	if (unreturned)
		tally_warn(tally, "the leaks may be wrong: %ju allocation%s returned unseen",
			   unreturned, plural(unreturned));
	if (untracked)
		tally_warn(tally,
			   "the leaks may be wrong: --leaks tracks %d blocks at a time, and "
			   "left out %ju allocation%s of %ju bytes in all",
			   MAX_HEAP_BLOCKS, untracked, plural(untracked),
			   (uintmax_t)heap->untracked.bytes);
	if (heap->other->total.count)
		tally_warn(tally,
			   "--leaks keeps %d stacks with %d frames in all, "
			   "and counts the rest as [other]",
			   MAX_HEAP_STACKS, MAX_HEAP_FRAMES);
	return doubts.has_lost || replaced || unreturned || untracked;
}

void leak_report_write(struct buffer *out, bool is_json, bool is_interim,
		       const struct heap_blocks *heap, struct leak_doubts doubts,
		       const struct tally *tally)
{
	AUTO(vector_free) VECTOR(const struct heap_stack *) stacks = { 0 };
	bool is_doubtful = warn(heap, doubts, tally);
	struct heap_total all = { 0 };

	vector_each(stack, &heap->stacks) {
		if (*stack && (*stack)->total.count)
			vector_push(&stacks, *stack);
	}
	vector_sort(&stacks, compare_stacks);
	vector_each(stack, &stacks) {
		if (is_json)
			add_record(out, *stack, *stack == heap->other, is_doubtful, is_interim);
		else
			add_text(out, *stack, *stack == heap->other);
		all.bytes += (*stack)->total.bytes;
		all.count += (*stack)->total.count;
	}
	if (!is_json) {
		add_total(out, all);
		buffer_text(out, is_interim ? " not freed so far" : " not freed");
		buffer_text(out, is_doubtful ? " <may be wrong>\n" : "\n");
		buffer_text(out, is_interim ? "\n" : "");
	} else if (heap->untracked.count) {
		begin_record(out, "untracked", heap->untracked);
		end_record(out, is_interim);
	}
}
