// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/thread_pointer.h"

#include "arch/aarch64/encoding.h"

enum {
	CONTROL_BLOCK_SIZE = 16,
	MAX_STEPS = 10,
};

#define RET 0xd65f03c0

const struct thread_pointer_facts thread_pointer_facts = {
	.glibc_vector_offset = 0,
	.musl_vector_offset = -8,
	.static_resolver = (uint64_t)RET << 32 | 0xf9400400, /* ldr x0, [x0, #8] */
	.static_resolver_mask = UINT64_MAX,
};

int64_t thread_pointer_to_program_block(uint64_t vaddr, uint64_t size, uint64_t alignment)
{
	(void)size;
	return (int64_t)(CONTROL_BLOCK_SIZE + ((vaddr - CONTROL_BLOCK_SIZE) & (alignment - 1)));
}

/* What a register holds: the sum of a place and perhaps the thread pointer. */
struct address_sum {
	bool is_known;
	bool has_thread_pointer;
	bool is_negation; /* instead */
	struct errno_place place;
};

/* A few instructions that run straight to a return. */
struct leaf_run {
	struct address_sum registers[SP + 1];
	struct address_sum stored_at; /* where a negated number went */
};

static struct address_sum constant(int64_t number)
{
	return (struct address_sum){ true, .place.offset = number };
}

static struct address_sum added(struct address_sum a, struct address_sum b)
{
	return (struct address_sum){
		.is_known = a.is_known && b.is_known &&
			    !(a.has_thread_pointer && b.has_thread_pointer) &&
			    !(a.place.slot_vaddr && b.place.slot_vaddr),
		.has_thread_pointer = a.has_thread_pointer || b.has_thread_pointer,
		.place = { a.place.slot_vaddr | b.place.slot_vaddr,
			   (int64_t)((uint64_t)a.place.offset + b.place.offset) },
	};
}

/* False for an instruction that has no place in such code. */
static bool step(struct leaf_run *run, uint32_t word, uint64_t vaddr)
{
	struct operation operation = operation_of(word, vaddr);
	struct address_sum *to = &run->registers[bits(word, 4, 0)];
	struct address_sum first = run->registers[bits(word, 9, 5)],
			   second = run->registers[bits(word, 20, 16)];

	if (is_bti(word) || word == 0xd503201f) /* nop */
		return true;
	if (matches(word, 0xffffffe0, 0xd53bd040)) /* mrs from tpidr_el0 */
		*to = (struct address_sum){ true, .has_thread_pointer = true };
	else if (matches(word, 0xffe0ffe0, 0x4b0003e0)) /* neg */
		*to = (struct address_sum){ .is_negation = true };
	else if (matches(word, 0xffffffe0, 0x92800000)) /* mov of -1 */
		*to = constant(-1);
	else if (matches(word, 0xffe00000, 0xd2a00000)) /* movz, shifted by 16 */
		*to = constant((int64_t)bits(word, 20, 5) << 16);
	else if (matches(word, 0xffe00000, 0xf2800000) && !(to->place.offset & 0xffff)) /* movk */
		*to = added(*to, constant(bits(word, 20, 5)));
	else if (matches(word, 0xffe0fc00, 0x8b000000)) /* add */
		*to = added(first, second);
	else if (matches(word, 0xffe0fc00, 0xb8206800) && to->is_negation) /* str */
		run->stored_at = added(first, second);
	else if (matches(word, 0xffc00000, 0xb9000000) && to->is_negation)
		run->stored_at = added(first, constant(operation.offset));
	else if (matches(word, 0xffc00000, 0xf9400000) && first.is_known &&
		 !first.has_thread_pointer && !first.place.slot_vaddr) /* ldr */
		*to = (struct address_sum){ true, .place.slot_vaddr =
							  first.place.offset + operation.offset };
	else if ((operation.kind == OPERATION_MOVE || operation.kind == OPERATION_PAGE) &&
		 operation.size == sizeof(uint64_t) && !operation.floats_read &&
		 !operation.floats_written)
		*to = added(operation.base == NO_REGISTER ? constant(0)
							  : run->registers[operation.base],
			    constant(operation.offset));
	else
		return false;
	return true;
}

static bool run_leaf(const uint8_t *code, size_t size, uint64_t vaddr, struct leaf_run *out)
{
	*out = (struct leaf_run){ 0 };
	for (size_t at = 0; at + INSTRUCTION_SIZE <= size && at < MAX_STEPS * INSTRUCTION_SIZE;
	     at += INSTRUCTION_SIZE) {
		if (word_at(code + at) == RET)
			return true;
		if (!step(out, word_at(code + at), vaddr + at))
			break;
	}
	return false;
}

bool thread_pointer_read_errno_location(const uint8_t *code, size_t size, uint64_t vaddr,
					struct errno_place *out)
{
	struct leaf_run run;
	bool returns = run_leaf(code, size, vaddr, &run);

	*out = run.registers[X0].place;
	return returns && run.registers[X0].is_known && run.registers[X0].has_thread_pointer;
}

/* glibc's __syscall_error, which every static program has. musl has nothing as telling. */
bool thread_pointer_search_errno(const uint8_t *code, size_t size, uint64_t vaddr, bool is_glibc,
				 struct errno_place *out)
{
	bool is_found = false;

	for (size_t neg = 0; is_glibc && neg + INSTRUCTION_SIZE <= size; neg += INSTRUCTION_SIZE) {
		if (!matches(word_at(code + neg), 0xffe0ffe0, 0x4b0003e0))
			continue;
		for (size_t back = 0; back <= neg && back < MAX_STEPS * INSTRUCTION_SIZE;
		     back += INSTRUCTION_SIZE) {
			size_t at = neg - back;
			struct leaf_run run;
			const struct address_sum *target = &run.stored_at,
						 *result = &run.registers[X0];

			if (!run_leaf(code + at, size - at, vaddr + at, &run) ||
			    !target->is_known || !target->has_thread_pointer || !result->is_known ||
			    result->place.offset != -1)
				continue;
			if (is_found && (out->slot_vaddr != target->place.slot_vaddr ||
					 out->offset != target->place.offset))
				return false;
			*out = target->place;
			is_found = true;
			break;
		}
	}
	return is_found;
}
