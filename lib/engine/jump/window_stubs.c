// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the stubs of the chosen windows, and the patches that lead to them. */
#include <inttypes.h>
#include <sys/param.h>

#include "arch/relocate.h"
#include "engine/jump/window_list.h"

/* A jump in the stubs, which ends at the offset `end`. */
struct stub_jump {
	size_t end;
	uint64_t vaddr;
};

struct stub_label {
	uint64_t vaddr;
	size_t offset;
};

struct pad_jump {
	uint64_t vaddr;
	uint64_t stub_address;
};

struct written_stub {
	const struct code_window *window;
	uint64_t address;
};

struct stub_writer {
	const struct windows *windows;
	struct stub_layout layout;
	struct assembly out;
	VECTOR(struct stub_jump) jumps;
	VECTOR(struct stub_label) labels; /* in order */
	VECTOR(struct pad_jump) pads;
	VECTOR(struct written_stub) stubs;
	struct buffer scratch;
	size_t first_stub;
	bool is_out_of_reach;
};

size_t windows_stub_size(const struct windows *windows, size_t hit_size)
{
	return (windows->steps.count + windows->windows.count) * jump_facts.max_moved_size +
	       windows->hits.count * hit_size;
}

static void mark(struct stub_writer *writer, uint64_t vaddr, enum stub_mark_kind kind)
{
	if (writer->layout.marks)
		vector_push(&writer->layout.marks->in_stubs,
			    { vaddr, writer->out.code->length - writer->first_stub, .kind = kind });
}

static void add_hits(struct stub_writer *writer, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++)
		writer->layout.add_hit(writer->layout.context, writer->windows->hits.items[i],
				       writer->out.code);
}

static void add_instruction(struct stub_writer *writer, const struct window_step *step,
			    struct range unit)
{
	uint64_t bias = writer->layout.bias, from = bias + step->vaddr;
	uint8_t code[MAX_INSTRUCTION_SIZE + 1] = { 0 };
	struct skimmed instruction;

	mark(writer, step->vaddr, MARK_INSTRUCTION);
	memcpy(code, step->code, step->length);
	writer->is_out_of_reach |=
		!arch_skim(code, sizeof(code), from, &instruction) ||
		!(instruction.flow == FLOW_CALL ? arch_finish_call : arch_relocate)(
			writer->out, code, from, &instruction);
	if (instruction.target &&
	    (instruction.flow == FLOW_CALL || !range_has(unit, instruction.target - bias)))
		writer->is_out_of_reach |=
			!arch_aim(writer->out, writer->out.code->length, instruction.target);
	else if (instruction.target)
		vector_push(&writer->jumps,
			    { writer->out.code->length, instruction.target - bias });
}

static void add_stub(struct stub_writer *writer, const struct code_window *window)
{
	const struct window_step *steps = writer->windows->steps.items + window->first_step;
	struct buffer *code = writer->out.code;
	uint64_t address = writer->out.address + code->length;

	vector_push(&writer->stubs, { window, address });
	if (window->kind == WINDOW_HOP)
		vector_push(&writer->pads, { window->pad_vaddr, address });
	if (window->kind == WINDOW_CALL) {
		mark(writer, window->vaddrs.start, MARK_CALLED);
		arch_begin_called_stub(code);
	}
	for (const struct window_step *step = steps; step < steps + window->step_count; step++) {
		size_t late_hit = step->first_hit + step->early_hit_count;

		add_hits(writer, step->first_hit, late_hit);
		if (step->is_label)
			vector_push(&writer->labels, { step->vaddr, code->length });
		if (writer->layout.displaced && step->vaddr != window->vaddrs.start)
			vector_push(writer->layout.displaced, { writer->layout.bias + step->vaddr,
								writer->out.address + code->length,
								window->kind == WINDOW_CALL });
		add_hits(writer, late_hit, step->first_hit + step->hit_count);
		if (step->length)
			add_instruction(writer, step, window->unit);
	}

	/* Where the next stub is for the same place, it follows at once. */
	const struct code_window *next = window + 1;

	if (!window->runs_on || (window < vector_last(&writer->windows->windows) &&
				 next->vaddrs.start == window->vaddrs.end &&
				 steps[window->step_count].is_label && next->kind != WINDOW_CALL))
		return;
	mark(writer, window->vaddrs.end, MARK_INSTRUCTION);
	arch_add_jump(code);
	writer->is_out_of_reach |=
		!arch_aim(writer->out, code->length, writer->layout.bias + window->vaddrs.end);
}

static void aim_jumps(struct stub_writer *writer)
{
	vector_each(jump, &writer->jumps) {
		size_t at = vector_bisect(&writer->labels, it->vaddr < jump->vaddr);
		bool is_label =
			at < writer->labels.count && writer->labels.items[at].vaddr == jump->vaddr;
		uint64_t target = is_label ? writer->out.address + writer->labels.items[at].offset
					   : writer->layout.bias + jump->vaddr;

		writer->is_out_of_reach |= !arch_aim(writer->out, jump->end, target);
	}
}

/* Appends to `scratch` what leads from `vaddr` to a stub: a call of that size, or else a jump. */
static void add_entry(struct stub_writer *writer, uint64_t vaddr, size_t call_size,
		      uint64_t stub_address)
{
	struct buffer *code = &writer->scratch;
	struct assembly out = { code, writer->layout.bias + vaddr - code->length };

	if (call_size)
		arch_add_call(code, call_size);
	else
		arch_add_jump(code);
	writer->is_out_of_reach |= !arch_aim(out, code->length, stub_address);
}

void patches_add(patch_vector *patches, uint64_t vaddr, const char *bytes, size_t size)
{
	for (size_t at = 0; at < size; at += MAX_PATCH_SIZE) {
		struct patch patch = { .vaddr = vaddr + at,
				       .size = MIN(size - at, MAX_PATCH_SIZE) };

		memcpy(patch.bytes, bytes + at, patch.size);
		vector_push(patches, patch);
	}
}

static void flush_patch(struct stub_writer *writer, uint64_t vaddr, patch_vector *patches)
{
	patches_add(patches, vaddr, writer->scratch.bytes, writer->scratch.length);
	writer->scratch.length = 0;
}

static int compare_pads(const void *left, const void *right)
{
	const struct pad_jump *a = left, *b = right;

	return ORDER(a->vaddr, b->vaddr);
}

/* Those before `end` that lie in padding, from the index `pad` on. Returns the next index. */
static size_t patch_lone_pads(struct stub_writer *writer, size_t pad, uint64_t end,
			      patch_vector *patches)
{
	for (; pad < writer->pads.count && writer->pads.items[pad].vaddr < end; pad++) {
		const struct pad_jump *jump = &writer->pads.items[pad];

		add_entry(writer, jump->vaddr, 0, jump->stub_address);
		flush_patch(writer, jump->vaddr, patches);
	}
	return pad;
}

static void add_patches(struct stub_writer *writer, patch_vector *patches)
{
	struct buffer *code = &writer->scratch;
	size_t pad = 0;

	vector_sort(&writer->pads, compare_pads);
	vector_each(stub, &writer->stubs) {
		const struct code_window *window = stub->window;
		struct range vaddrs = window->vaddrs;
		size_t size = vaddrs.end - vaddrs.start;

		pad = patch_lone_pads(writer, pad, vaddrs.start, patches);
		if (window->kind == WINDOW_HOP)
			arch_add_hop(code, vaddrs.start, window->pad_vaddr);
		else if (window->kind != WINDOW_EMPTY)
			add_entry(writer, vaddrs.start, window->kind == WINDOW_CALL ? size : 0,
				  stub->address);
		/* The last pad in a window may go on into the padding after it. */
		for (; pad < writer->pads.count && writer->pads.items[pad].vaddr < vaddrs.end;
		     pad++) {
			const struct pad_jump *jump = &writer->pads.items[pad];

			buffer_repeat(code, (char)jump_facts.trap,
				      jump->vaddr - vaddrs.start - code->length);
			add_entry(writer, jump->vaddr, 0, jump->stub_address);
		}
		buffer_repeat(code, (char)jump_facts.trap, size - MIN(size, code->length));
		flush_patch(writer, vaddrs.start, patches);
	}
	patch_lone_pads(writer, pad, UINT64_MAX, patches);
}

bool windows_write(const struct windows *windows, struct stub_layout layout, struct buffer *stubs,
		   patch_vector *patches)
{
	struct stub_writer writer = { windows, layout, .out = { stubs, layout.stubs_address },
				      .first_stub = stubs->length };

	vector_each(window, &windows->windows)
		add_stub(&writer, window);
	aim_jumps(&writer);
	add_patches(&writer, patches);
	vector_each(pad, &writer.pads) {
		if (layout.marks)
			vector_push(&layout.marks->pads,
				    { pad->vaddr, .offset = pad->stub_address -
							    layout.stubs_address -
							    writer.first_stub });
	}
	vector_free(&writer.jumps);
	vector_free(&writer.labels);
	vector_free(&writer.pads);
	vector_free(&writer.stubs);
	buffer_free(&writer.scratch);
	return !writer.is_out_of_reach;
}

static void describe_step(const struct window_step *step, struct buffer *out)
{
	buffer_format(out, "    %#" PRIx64 "  ", step->vaddr);
	for (size_t i = 0; i < step->hit_count; i++)
		buffer_text(out, "hit; ");
	if (step->length)
		arch_format(out, step->code, step->length, step->vaddr);
	else
		buffer_text(out, "(stays in place)");
	buffer_char(out, '\n');
}

void windows_describe(const struct windows *windows, struct buffer *out)
{
	vector_each(window, &windows->windows) {
		struct range vaddrs = window->vaddrs;

		buffer_format(out, "window %#" PRIx64 ", %" PRIu64 " bytes: ", vaddrs.start,
			      vaddrs.end - vaddrs.start);
		if (window->kind == WINDOW_HOP)
			buffer_format(out, "a hop to a jump at %#" PRIx64 "\n", window->pad_vaddr);
		else if (window->kind == WINDOW_EMPTY)
			buffer_text(out, "reached from other stubs\n");
		else
			buffer_text(out, window->kind == WINDOW_CALL ? "a call\n" : "a jump\n");
		for (size_t i = 0; i < window->step_count; i++)
			describe_step(&windows->steps.items[window->first_step + i], out);
	}
}
