// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/go_resumption.h"

#include <sys/param.h>

#include "arch/diverted_return.h"
#include "arch/relocate.h"
#include "binary/go.h"
#include "binary/go_table.h"

enum {
	MAX_TAIL_SIZE = 64
};

/* The end of runtime.asyncPreempt, from its last instruction that has room for a jump. */
struct preemption_tail {
	struct range vaddrs; /* up to the return; empty if it is not understood */
	uint8_t code[MAX_TAIL_SIZE + MAX_INSTRUCTION_SIZE];
};

/* It must run straight on to the function's only return, and work at any address. */
static struct range find_tail(const uint8_t *code, struct range vaddrs)
{
	struct range tail = { 0 };
	uint64_t start = 0, last_target = 0;
	struct skimmed step;

	for (uint64_t at = vaddrs.start; at < vaddrs.end; at += step.length) {
		if (!arch_skim(code + (at - vaddrs.start), vaddrs.end - at, at, &step) ||
		    (tail.end && !step.is_padding))
			return (struct range){ 0 };
		if (step.flow == FLOW_RETURN)
			tail = (struct range){ start, at };
		else if (step.flow != FLOW_NEXT || step.address || step.is_pinned)
			start = 0;
		else if (step.length >= jump_facts.jump_size)
			start = at;
		if (range_has(vaddrs, step.target))
			last_target = MAX(last_target, step.target);
	}
	return tail.start && last_target <= tail.start && tail.end - tail.start <= MAX_TAIL_SIZE
		       ? tail
		       : (struct range){ 0 };
}

static void tail_build(struct binary *binary, void *index)
{
	const struct go_function *function = go_table_find_assembly(binary, "runtime.asyncPreempt");
	struct preemption_tail *tail = index;

	if (!function)
		return;

	struct range vaddrs = function->vaddrs;
	AUTO(free) uint8_t *code = memory_zeroed(vaddrs.end - vaddrs.start + MAX_INSTRUCTION_SIZE);

	if (binary_read(binary, vaddrs.start, code, vaddrs.end - vaddrs.start))
		tail->vaddrs = find_tail(code, vaddrs);
	if (tail->vaddrs.end)
		memcpy(tail->code, code + (tail->vaddrs.start - vaddrs.start),
		       tail->vaddrs.end - tail->vaddrs.start);
}

static const struct preemption_tail *tail_of(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(struct preemption_tail), tail_build, NULL };

	return binary_index(binary, &kind);
}

static bool may_be_needed(const struct installation *installation)
{
	return arch_diverted_return_size && installation->is_live && installation->binary->is_go;
}

/* Each displaced instruction counts for max_moved_size bytes of those. */
size_t go_resumption_size(const struct installation *installation, size_t stubs_size)
{
	if (!may_be_needed(installation))
		return 0;
	return MAX_TAIL_SIZE + arch_diverted_return_size +
	       stubs_size / jump_facts.max_moved_size * sizeof(struct return_diversion);
}

/* The runtime preempts no assembly. */
bool go_resumption_is_needed(const struct installation *installation)
{
	if (!may_be_needed(installation))
		return false;
	vector_each(displaced, &installation->displaced) {
		uint64_t vaddr = displaced->address - installation->bias;

		if (go_is_go_code(installation->binary, vaddr) &&
		    !go_is_assembly(installation->binary, vaddr))
			return true;
	}
	return false;
}

/* False if that code has a patch already. */
static bool add_patch(struct installation *installation, struct range tail, uint64_t stub_address)
{
	patch_vector *patches = &installation->patches;
	size_t at = vector_bisect(patches, it->vaddr + it->size <= tail.start);
	AUTO(buffer_free) struct buffer jump = { 0 };
	struct patch patch = { tail.start, .size = jump_facts.jump_size };

	arch_add_jump(&jump);
	if ((at < patches->count && patches->items[at].vaddr <= tail.end) ||
	    !arch_aim((struct assembly){ &jump, installation->bias + tail.start }, jump.length,
		      stub_address))
		return false;
	memcpy(patch.bytes, jump.bytes, jump.length);
	vector_insert(patches, at, patch);
	return true;
}

/* A thread that is past the patch has to finish in the stub too. */
static void displace_tail(struct installation *installation, const struct preemption_tail *tail,
			  uint64_t stub_address)
{
	uint64_t address = installation->bias + tail->vaddrs.start;
	size_t size = tail->vaddrs.end - tail->vaddrs.start;
	size_t index = vector_bisect(&installation->displaced, it->address < address);
	struct skimmed step;

	for (size_t at = 0;
	     at < size && arch_skim(tail->code + at, sizeof(tail->code) - at, 0, &step);) {
		at += step.length;
		vector_insert(&installation->displaced, index++,
			      { address + at, .stub_address = stub_address + at });
	}
}

bool go_resumption_add(struct installation *installation, struct error *err)
{
	if (!go_resumption_is_needed(installation))
		return true;

	const struct preemption_tail *tail = tail_of(installation->binary);
	struct buffer *stubs = &installation->stubs;
	uint64_t stub_address = installation->stubs_address + stubs->length;

	if (!tail->vaddrs.end || !add_patch(installation, tail->vaddrs, stub_address))
		return fail(err, "the way in which its Go runtime resumes a preempted goroutine is "
				 "not understood");
	buffer_add(stubs, tail->code, tail->vaddrs.end - tail->vaddrs.start);
	arch_add_diverted_return(installation->displaced.count, stubs);
	vector_each(displaced, &installation->displaced) {
		struct return_diversion diversion = { displaced->address, displaced->stub_address };

		buffer_add(stubs, &diversion, sizeof(diversion));
	}
	displace_tail(installation, tail, stub_address);
	return true;
}

void go_resumption_put_first(struct installation *installation)
{
	replaced_run_vector *runs = &installation->runs;

	if (!go_resumption_is_needed(installation))
		return;

	uint64_t address = installation->bias + tail_of(installation->binary)->vaddrs.start;
	size_t at = vector_bisect(runs, it->place.end <= address);
	struct replaced_run run = runs->items[at];

	vector_remove(runs, at);
	vector_insert(runs, 0, run);
}
