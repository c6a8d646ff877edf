// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/skim.h"

#include "arch/aarch64/encoding.h"

enum {
	NOP = 0xd503201f,
	SVC = 0xd4000001,
	WIDEST_LITERAL = 16,
	STACK_GUARD_OFFSET = 16, /* in a goroutine */
};

static const struct {
	uint32_t mask, value;
} pinned[] = {
	{ 0x3b200c00, 0x19000400 }, /* the three parts of a memory copy must run in a row */
	{ 0xff000000, 0x55000000 }, /* a return whose signature depends on an address */
	{ 0xffc0001f, 0xf380001f }, /* the same for a check */
	{ 0xffff83ff, 0xdac183fe }, /* and for signing */
	{ 0xffffffff, 0xd50324ff }, /* pacm, which makes the next instruction such a one */
	{ 0x7e000000, 0x74000000 }, /* compare and branch */
};

static void note_memory(uint32_t word, uint64_t vaddr, struct skimmed *out)
{
	struct operation operation = operation_of(word, vaddr);
	bool is_access = operation.kind == OPERATION_LOAD || operation.kind == OPERATION_STORE;

	out->may_fault = operation.kind == OPERATION_UNKNOWN ||
			 (is_access && (operation.is_indexed ||
					(operation.base != SP && operation.base != NO_REGISTER)));
	out->is_in_goroutine =
		operation.kind == OPERATION_LOAD && operation.base == X28 && !operation.is_indexed;
	out->is_go_stack_check = out->is_in_goroutine && operation.offset == STACK_GUARD_OFFSET;
	if (matches(word, 0x3b000000, 0x18000000)) {
		out->address = vaddr + signed_bits(word, 23, 5) * INSTRUCTION_SIZE;
		out->data_size = bits(word, 31, 30) == 3 ? 1 : operation.size ?: WIDEST_LITERAL;
		out->may_fault = false;
	} else if (matches(word, 0x9f000000, 0x10000000)) {
		out->address = vaddr + signed_bits(word, 23, 5) * 4 + bits(word, 30, 29);
	}
}

bool arch_skim(const uint8_t *code, size_t size, uint64_t vaddr, struct skimmed *out)
{
	struct instruction step;

	if (size < INSTRUCTION_SIZE || !arch_decode(code, INSTRUCTION_SIZE, vaddr, &step))
		return false;

	uint32_t word = word_at(code);

	*out = (struct skimmed){
		.target = step.target,
		.length = INSTRUCTION_SIZE,
		.flow = step.flow,
		.exclusive = step.exclusive,
		.is_indirect = step.is_indirect,
		.is_padding = word == NOP,
		/* Of the instructions that sign, only those that use the stack pointer. */
		.is_branch_marker = is_bti(word) || (is_signing(word) && bit(word, 5)),
	};
	if (step.flow == FLOW_NEXT)
		note_memory(word, vaddr, out);
	out->is_pinned = out->is_branch_marker || step.exclusive || step.flow == FLOW_SYSTEM ||
			 step.flow == FLOW_STOP;
	for (size_t i = 0; i < sizeof(pinned) / sizeof(*pinned); i++)
		out->is_pinned |= matches(word, pinned[i].mask, pinned[i].value);
	return true;
}

/* Anything counts as a sum but a pointer that is seen to be loaded, or left as it was. */
bool arch_jumps_to_sum(const uint8_t *code, size_t jump, const size_t *starts, size_t count)
{
	int reg = (int)bits(word_at(code + jump), 9, 5);

	for (size_t i = 0; i < count; i++) {
		struct operation step = operation_of(word_at(code + starts[i]), 0);

		if (!(step.written & REGISTER_BIT(reg)))
			continue;
		if (step.kind != OPERATION_MOVE || step.base == NO_REGISTER || step.offset)
			return step.kind != OPERATION_LOAD || step.size != sizeof(uint64_t);
		reg = step.base;
	}
	return false;
}

static bool ends_with(const uint8_t *end, size_t size, const uint32_t *words, size_t words_size)
{
	return size >= words_size && memcmp(end - words_size, words, words_size) == 0;
}

size_t arch_sigreturn_size(const uint8_t *end, size_t size)
{
	static const uint32_t words[] = { 0xd2801168, SVC }; /* mov x8, #139 */

	return ends_with(end, size, words, sizeof(words)) ? sizeof(words) : 0;
}

size_t arch_cancellation_size(const uint8_t *end, size_t size)
{
	/* mov x8, x1; mov x0, x2; and so on to mov x5, x7 */
	static const uint32_t words[] = { 0xaa0103e8, 0xaa0203e0, 0xaa0303e1, 0xaa0403e2,
					  0xaa0503e3, 0xaa0603e4, 0xaa0703e5, SVC };

	/* Before those, the flag is loaded and tested. */
	return ends_with(end, size, words, sizeof(words)) ? sizeof(words) + 2 * sizeof(*words) : 0;
}
