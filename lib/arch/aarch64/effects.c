// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/aarch64/encoding.h"

enum {
	MOVE_WIDE = 0x25 /* the class of movz */
};

static bool accesses_memory(const struct operation *operation)
{
	return operation->kind == OPERATION_LOAD || operation->kind == OPERATION_STORE;
}

static void note_stack_change(const struct operation *operation, struct effects *out)
{
	if (operation->base != SP || !(operation->written & REGISTER_BIT(SP)))
		return;
	if (operation->kind == OPERATION_MOVE && operation->size == sizeof(uint64_t))
		out->stack_change = operation->offset;
	else if (operation->base_change)
		out->stack_change = operation->base_change;
	else
		return;
	out->written &= ~REGISTER_BIT(SP);
	out->has_address = accesses_memory(operation);
}

static void note_link_use(uint32_t word, const struct operation *operation, struct effects *out)
{
	if (is_signing(word) || is_authenticating(word)) {
		out->link_use = LINK_SIGNED;
		return;
	}
	if (operation->read & REGISTER_BIT(LR))
		out->link_use = LINK_READ;
	for (unsigned i = 0; i < operation->count; i++) {
		if (operation->data[i] != LR || operation->base != SP || operation->is_indexed ||
		    operation->size != sizeof(uint64_t))
			continue;
		out->link_use = operation->kind == OPERATION_LOAD ? LINK_RESTORED : LINK_SAVED;
		out->link_offset = operation->offset + (int64_t)i * operation->size;
	}
}

void arch_effects(const uint8_t *code, const struct instruction *instruction, struct effects *out)
{
	uint32_t word = word_at(code);
	struct operation operation = operation_of(word, instruction->vaddr);
	bool is_unknown = operation.kind == OPERATION_UNKNOWN;
	bool is_memory = accesses_memory(&operation);
	bool has_floats = operation.floats_read || operation.floats_written;

	*out = (struct effects){
		.written = operation.written,
		.may_fault =
			is_unknown ||
			(is_memory && (operation.is_indexed ||
				       (operation.base != SP && operation.base != NO_REGISTER))),
		.writes_memory = is_unknown || operation.kind == OPERATION_STORE,
		.reads_memory = is_unknown || operation.kind == OPERATION_LOAD,
		.memory_size = is_memory ? operation.count * operation.size : 0,
		.writes_floats = operation.floats_written,
		.has_address = is_memory || operation.kind == OPERATION_PAGE ||
			       (operation.kind == OPERATION_MOVE && !has_floats),
		.is_page = operation.kind == OPERATION_PAGE,
		.is_constant = operation.kind == OPERATION_MOVE && bits(word, 28, 23) == MOVE_WIDE,
		.address = { operation.base, operation.offset, is_memory, operation.is_indexed },
	};
	note_stack_change(&operation, out);
	note_link_use(word, &operation, out);
	if (!instruction->is_indirect && instruction->flow != FLOW_RETURN)
		return;
	/* retaa has no register field. */
	out->target.reg = bits(word, 9, 5) == ZERO_OR_SP ? LR : (int)bits(word, 9, 5);
}

/* A switch loads an offset from a table, and jumps to it plus the address of a label. */
bool arch_is_switch(const uint8_t *code, const struct instruction *run, size_t count)
{
	uint64_t target = REGISTER_BIT(bits(word_at(code + (count - 1) * INSTRUCTION_SIZE), 9, 5));
	uint64_t terms = 0;

	for (size_t i = count - 1; i-- > 0;) {
		struct operation step =
			operation_of(word_at(code + i * INSTRUCTION_SIZE), run[i].vaddr);

		if (step.kind == OPERATION_LOAD && step.is_indexed && (step.written & terms))
			return true;
		if (terms || !(step.written & target))
			continue;
		if (step.kind != OPERATION_SUM)
			return false;
		terms = step.read;
	}
	return false;
}

uint64_t arch_stub_slot(const uint8_t *code, size_t size, uint64_t vaddr)
{
	size_t at = size >= INSTRUCTION_SIZE && is_bti(word_at(code)) ? INSTRUCTION_SIZE : 0;

	if (size - at < 2 * INSTRUCTION_SIZE)
		return 0;

	struct operation page = operation_of(word_at(code + at), vaddr + at);
	struct operation load = operation_of(word_at(code + at + INSTRUCTION_SIZE), 0);

	/* Any function may begin by loading a slot, but only a linker uses x16 and x17 for it. */
	if (page.kind != OPERATION_PAGE || page.data[0] != 16 || load.kind != OPERATION_LOAD ||
	    load.base != 16 || load.data[0] != 17)
		return 0;
	return page.offset + load.offset;
}
