// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Searches the code for the instruction's bytes, and decodes only the functions that have them. A
 * call's number is followed backwards, through copies between registers.
 */
#include "code/system_calls.h"

#include <sys/param.h>

#include "arch/skim.h"
#include "arch/system_call.h"
#include "base/map.h"
#include "binary/fde.h"
#include "binary/go_table.h"
#include "binary/sections.h"
#include "binary/symbols.h"
#include "code/side_entries.h"
#include "code/unnamed_code.h"

enum {
	CHUNK_SIZE = 256 << 10,
	MAX_STEPS = 4096, /* back from one call */
	LOOK_BEHIND = 48, /* to tell a call from part of another instruction */
	MAX_CALL_NUMBER = 1023,
	LARGE_FILE_SIZE = 16 << 20,
};

struct branch_edge {
	uint64_t target;
	size_t from; /* an index of the instructions */
};

struct swept_step {
	uint64_t vaddr;
	uint8_t length;
	uint8_t flow; /* enum flow */
	bool is_padding;
};

/* A function, decoded from its first byte on. */
struct swept_function {
	struct range vaddrs;
	struct buffer code;
	VECTOR(struct swept_step) instructions;
	VECTOR(struct branch_edge) edges; /* in order of target */
	bool has_unseen_edges;		  /* from a jump table, or from a part that is split off */
	bool is_unnamed;		  /* it is a stretch of code/unnamed_code.h instead */
	const struct map *entered; /* if known: where the unseen edges lead, short ones aside */
	bool is_finished;	   /* all of it is swept, and the edges are in order */
};

struct call_search {
	struct binary *binary;
	const long *numbers;
	size_t count;
	vaddr_vector *found;
	struct range section; /* that is being searched */
	struct swept_function function;
	size_t bounded, unbounded; /* likely calls inside known functions, and outside them */
	bool may_miss_calls;
};

static int compare_edges(const void *left, const void *right)
{
	const struct branch_edge *a = left, *b = right;

	return ORDER(a->target, b->target);
}

static const uint8_t *code_of(const struct swept_function *function, uint64_t vaddr)
{
	return (const uint8_t *)function->code.bytes + (vaddr - function->vaddrs.start);
}

static uint64_t swept_end(const struct swept_function *function)
{
	if (!function->instructions.count)
		return function->vaddrs.start;
	return vector_last(&function->instructions)->vaddr +
	       vector_last(&function->instructions)->length;
}

static void load_function(struct binary *binary, struct range vaddrs, bool is_unnamed,
			  struct swept_function *out)
{
	size_t size = vaddrs.end - vaddrs.start;

	out->vaddrs = vaddrs;
	out->instructions.count = out->edges.count = out->code.length = 0;
	out->is_finished = false;
	out->has_unseen_edges = out->is_unnamed = is_unnamed;
	if (binary_read(binary, vaddrs.start, buffer_room(&out->code, size), size) &&
	    (!is_unnamed || unnamed_code_is_sound(binary, vaddrs, code_of(out, vaddrs.start))))
		out->code.length = size;
}

static void note_edge(struct swept_function *function, const struct skimmed *step)
{
	if (step->flow != FLOW_JUMP && step->flow != FLOW_BRANCH)
		return;
	if (!step->is_indirect && range_has(function->vaddrs, step->target))
		vector_push(&function->edges, { step->target, function->instructions.count });
	else
		function->has_unseen_edges = true;
}

/* Decodes on, up to `end`. False if something before that is no instruction. */
static bool sweep(struct swept_function *function, uint64_t end)
{
	struct skimmed step;

	for (uint64_t vaddr = swept_end(function); vaddr < end; vaddr += step.length) {
		if (!function->code.length ||
		    !arch_skim(code_of(function, vaddr), function->vaddrs.end - vaddr, vaddr,
			       &step))
			return false;
		note_edge(function, &step);
		vector_push(&function->instructions,
			    { vaddr, step.length, step.flow, step.is_padding });
	}
	return true;
}

static bool is_wanted(const struct call_search *search, int64_t number)
{
	for (size_t i = 0; i < search->count; i++) {
		if (search->numbers[i] == number)
			return true;
	}
	return false;
}

static bool runs_on(const struct swept_step *step)
{
	return step->flow != FLOW_JUMP && step->flow != FLOW_RETURN && step->flow != FLOW_STOP;
}

static bool changes(const uint8_t *code, const struct swept_step *step, int reg)
{
	struct instruction instruction;
	struct effects effects;

	if (step->flow == FLOW_CALL)
		return !(arch_system_call.kept_by_calls & REGISTER_BIT(reg));
	if (step->flow == FLOW_SYSTEM)
		return arch_system_call.changed & REGISTER_BIT(reg);
	if (!arch_decode(code, step->length, step->vaddr, &instruction))
		return true;
	arch_effects(code, &instruction, &effects);
	return effects.written & REGISTER_BIT(reg);
}

/* What `reg` holds after an instruction. */
struct number_question {
	size_t index;
	int reg;
};

typedef VECTOR(struct number_question) question_vector;

/* By a way that `entered` does not list. */
static bool may_be_entered(const struct swept_function *function, uint64_t vaddr)
{
	if (!function->entered)
		return function->has_unseen_edges;
	return vaddr - function->vaddrs.start < SHORT_REACH ||
	       function->vaddrs.end - vaddr < SHORT_REACH;
}

/* Asks each instruction that leads to this one. False if those are not all known. */
static bool ask_predecessors(const struct swept_function *function, size_t index, int reg,
			     question_vector *out)
{
	const struct swept_step *step = &function->instructions.items[index];
	size_t before = out->count;

	if (index == 0 || (function->entered && map_get(function->entered, step->vaddr)))
		return false;
	for (size_t i = vector_bisect(&function->edges, it->target < step->vaddr);
	     i < function->edges.count && function->edges.items[i].target == step->vaddr; i++)
		vector_push(out, { function->edges.items[i].from, reg });
	if (function->has_unseen_edges && out->count > before &&
	    may_be_entered(function, step->vaddr))
		return false;
	if (runs_on(step - 1))
		vector_push(out, { index - 1, reg });
	/* Nothing leads to the padding before a label. */
	return out->count > before || (step->is_padding && !function->has_unseen_edges);
}

enum call_number {
	NUMBER_UNWANTED,
	NUMBER_WANTED,
	NUMBER_UNKNOWN,
};

static enum call_number trace_number(const struct call_search *search, size_t call_index)
{
	const struct swept_function *function = &search->function;
	AUTO(vector_free) question_vector open = { 0 };
	AUTO(map_free) struct map asked = { 0 };

	if (!ask_predecessors(function, call_index, arch_system_call.number_register, &open))
		return NUMBER_UNKNOWN;
	while (open.count) {
		struct number_question question = open.items[--open.count];
		const struct swept_step *step = &function->instructions.items[question.index];
		const uint8_t *code = code_of(function, step->vaddr);
		struct operand source = { .reg = question.reg }, copied;

		if (!map_add(&asked, question.index << 8 | question.reg))
			continue;
		if (arch_copy_source(code, step->length, question.reg, &copied))
			source = copied;
		else if (asked.count > MAX_STEPS || changes(code, step, question.reg))
			return NUMBER_UNKNOWN;
		if (source.reg == NO_REGISTER && is_wanted(search, source.offset))
			return NUMBER_WANTED;
		if (source.reg != NO_REGISTER &&
		    !ask_predecessors(function, question.index, source.reg, &open))
			return NUMBER_UNKNOWN;
	}
	return NUMBER_UNWANTED;
}

/* The bytes that end with what may be a system call. */
struct call_context {
	const uint8_t *code;
	size_t call_at;
	uint64_t vaddr; /* of the call */
};

/* The length of the instruction at each offset if it leads on to the call, and otherwise 0. */
static void find_leads(struct call_context context, uint8_t lengths[LOOK_BEHIND])
{
	uint8_t code[LOOK_BEHIND + MAX_INSTRUCTION_SIZE] = { 0 };
	struct skimmed step;

	memcpy(code, context.code, context.call_at);
	memset(lengths, 0, LOOK_BEHIND);
	for (size_t at = context.call_at; at-- > 0;) {
		if ((context.call_at - at) % (arch.instruction_size ?: 1) != 0 ||
		    !arch_skim(code + at, sizeof(code) - at, 0, &step))
			continue;

		size_t next = at + step.length;

		if (next == context.call_at || (next < context.call_at && lengths[next]))
			lengths[at] = step.length;
	}
}

/* By the nearest instruction that may give the call its number. */
static bool find_number(struct call_context context, const uint8_t *lengths, struct operand *out)
{
	for (size_t at = context.call_at; at-- > 0;) {
		if (lengths[at] &&
		    arch_copy_source(context.code + at, lengths[at],
				     arch_system_call.number_register, out) &&
		    out->offset <= MAX_CALL_NUMBER)
			return true;
	}
	return false;
}

/* Some instruction begins among any MAX_INSTRUCTION_SIZE bytes of code. */
static bool may_be_instruction(struct call_context context, const uint8_t *lengths)
{
	for (size_t at = 0; at < MAX_INSTRUCTION_SIZE; at++) {
		if (lengths[at])
			return true;
	}
	return context.call_at < LOOK_BEHIND;
}

/* A stripped file's other symbols would be looked for elsewhere. */
static bool find_by_symbol(struct binary *binary, uint64_t vaddr, struct range *out)
{
	if (!binary->is_stripped)
		return symbols_extent(binary, vaddr, out);

	struct symbols exported = symbols_in_file(binary);
	size_t after = vector_bisect(&exported, it->vaddr <= vaddr);
	const struct symbol *symbol = after ? &exported.items[after - 1] : NULL;

	if (symbol)
		*out = (struct range){ symbol->vaddr, symbol->vaddr + symbol->size };
	return symbol && range_has(*out, vaddr) && symbol->size <= (uint64_t)binary->size;
}

static bool load_around(struct call_search *search, uint64_t vaddr, bool is_likely)
{
	struct binary *binary = search->binary;
	const struct go_function *go = binary->is_go ? go_table_find(binary, vaddr) : NULL;
	const struct fde_extent *frame = go ? NULL : fde_extent(binary, vaddr);
	struct range bounds;

	if (go || frame) {
		load_function(binary, go ? go->vaddrs : frame->vaddrs, false, &search->function);
		return true;
	}
	/* A large file's symbols take long. */
	if (!is_likely && binary->size >= LARGE_FILE_SIZE)
		return false;

	bool is_named = find_by_symbol(binary, vaddr, &bounds);

	if (!is_named && !unnamed_code_around(binary, search->section, vaddr, &bounds))
		return false;
	load_function(binary, bounds, !is_named, &search->function);
	return true;
}

/* False if the bounds of the function are not known, or it cannot be decoded that far. */
static bool sweep_up_to(struct call_search *search, uint64_t vaddr, bool is_likely)
{
	return (range_has(search->function.vaddrs, vaddr) ||
		load_around(search, vaddr, is_likely)) &&
	       sweep(&search->function, vaddr + 1);
}

/* False if no instruction begins there. */
static bool find_instruction(struct swept_function *function, uint64_t vaddr, size_t *index)
{
	*index = vector_bisect(&function->instructions, it->vaddr < vaddr);
	if (*index == function->instructions.count ||
	    function->instructions.items[*index].vaddr != vaddr)
		return false;
	if (!function->is_finished) {
		function->has_unseen_edges |= !sweep(function, function->vaddrs.end);
		vector_sort(&function->edges, compare_edges);
	}
	function->is_finished = true;
	return true;
}

static void examine(struct call_search *search, struct call_context context)
{
	struct swept_function *function = &search->function;
	uint64_t vaddr = context.vaddr;
	size_t size = context.call_at + arch_system_call.size;
	uint8_t lengths[LOOK_BEHIND];
	struct operand number;

	/* Its FDE begins a byte early, and would mislead. */
	if (arch_sigreturn_size(context.code + size, size))
		return;
	/* It serves only calls that block, and a hook in it could lose a thread's cancellation. */
	if (arch_cancellation_size(context.code + size, size))
		return;
	find_leads(context, lengths);

	bool has_number = find_number(context, lengths, &number);
	bool is_constant = has_number && number.reg == NO_REGISTER;

	if (!has_number && !may_be_instruction(context, lengths))
		return;
	if (!sweep_up_to(search, vaddr, has_number)) {
		search->unbounded += has_number;
		search->may_miss_calls |=
			has_number && (!is_constant || is_wanted(search, number.offset));
		return;
	}
	search->bounded++;

	size_t index;

	if (!find_instruction(function, vaddr, &index))
		return;

	enum call_number traced = trace_number(search, index);

	/* Where no function is known, it takes a number to show that this is no data. */
	if (traced == NUMBER_WANTED ||
	    (traced == NUMBER_UNKNOWN && (has_number || !function->is_unnamed)))
		vector_push(search->found, vaddr);
}

static bool search_range(struct call_search *search, struct range vaddrs)
{
	const struct system_call_form *form = &arch_system_call;
	AUTO(free) uint8_t *chunk = memory_resize(NULL, LOOK_BEHIND + CHUNK_SIZE + form->size, 1);

	search->section = vaddrs;
	for (uint64_t start = vaddrs.start; start < vaddrs.end; start += CHUNK_SIZE) {
		size_t before = start == vaddrs.start ? 0 : LOOK_BEHIND;
		size_t size = before + MIN(CHUNK_SIZE + form->size - 1, vaddrs.end - start);
		const uint8_t *end = chunk + size, last = form->bytes[form->size - 1];

		if (!binary_read(search->binary, start - before, chunk, size))
			return false;
		/* The last byte is the rarest. */
		for (const uint8_t *at = chunk + before + form->size - 1;
		     at < end && (at = memchr(at, last, end - at)); at++) {
			const uint8_t *first = at + 1 - form->size;
			uint64_t vaddr = start - before + (first - chunk);
			size_t behind = MIN(first - chunk, LOOK_BEHIND);

			if (*first == form->bytes[0] &&
			    memcmp(first, form->bytes, form->size) == 0 &&
			    vaddr % (arch.instruction_size ?: 1) == 0)
				examine(search,
					(struct call_context){ first - behind, behind, vaddr });
		}
	}
	return true;
}

/* An executable segment may hold read-only data too, which the sections tell apart. */
static bool search_segment(struct call_search *search, const struct segment *segment)
{
	bool has_sections = false;

	for (struct section section = { 0 }; section_next(search->binary->elf, &section);) {
		const GElf_Shdr *header = &section.header;

		if (!(header->sh_flags & SHF_EXECINSTR) ||
		    !range_has(segment->vaddrs, header->sh_addr))
			continue;
		has_sections = true;

		uint64_t end = header->sh_addr +
			       MIN(header->sh_size, segment->vaddrs.end - header->sh_addr);

		if (!search_range(search, (struct range){ header->sh_addr, end }))
			return false;
	}
	return has_sections || search_range(search, segment->vaddrs);
}

static int compare_vaddrs(const void *left, const void *right)
{
	return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void function_free(struct swept_function *function)
{
	buffer_free(&function->code);
	vector_free(&function->instructions);
	vector_free(&function->edges);
}

bool system_calls_find(struct binary *binary, const long *numbers, size_t count, vaddr_vector *out)
{
	struct call_search search = { binary, numbers, count, .found = out };

	vector_each(segment, &binary->segments) {
		if (segment->is_code && !search_segment(&search, segment))
			search.may_miss_calls = true;
	}
	vector_sort(out, compare_vaddrs);
	function_free(&search.function);
	return !search.may_miss_calls && search.unbounded <= search.bounded;
}

static bool is_ruled_out(struct call_search *search, const struct code_image *image, uint64_t vaddr)
{
	struct swept_function *function = &search->function;
	AUTO(vector_free) side_entry_vector entries = { 0 };
	AUTO(map_free) struct map entered = { 0 };
	size_t call, from;

	vector_each(section, &image->sections) {
		if (range_has(*section, vaddr))
			search->section = *section;
	}
	if (!sweep_up_to(search, vaddr, true) || !find_instruction(function, vaddr, &call) ||
	    swept_end(function) < function->vaddrs.end ||
	    !side_entries_find(image, function->vaddrs, &entries))
		return false;
	vector_each(entry, &entries) {
		if (!find_instruction(function, entry->from, &from) ||
		    function->instructions.items[from].flow == FLOW_CALL)
			map_add(&entered, entry->to);
	}
	function->entered = &entered;

	enum call_number traced = trace_number(search, call);

	function->entered = NULL;
	return traced == NUMBER_UNWANTED;
}

bool system_calls_rule_out(struct binary *binary, const long *numbers, size_t count, uint64_t vaddr)
{
	struct call_search search = { binary, numbers, .count = count };
	struct code_image image;
	bool is_other = code_image_read(binary, &image) && is_ruled_out(&search, &image, vaddr);

	code_image_free(&image);
	function_free(&search.function);
	return is_other;
}
