// SPDX-License-Identifier: GPL-2.0-or-later
/* Stubs are near enough for `b`, so no jump needs a register. */
#include "arch/relocate.h"

#include "arch/aarch64/encoding.h"

const struct jump_facts jump_facts = {
	.jump_size = INSTRUCTION_SIZE,
	.max_call_size = INSTRUCTION_SIZE,
	.max_moved_size = 5 * INSTRUCTION_SIZE,
};

enum {
	SCRATCH = 16,
	PAGE_BITS = 12,
};

static void add(struct buffer *code, uint32_t word)
{
	buffer_add(code, &word, sizeof(word));
}

static bool fits(int64_t number, int width)
{
	return number >= -((int64_t)1 << (width - 1)) && number < (int64_t)1 << (width - 1);
}

bool arch_aim(struct assembly out, size_t end, uint64_t target)
{
	size_t at = end - INSTRUCTION_SIZE;
	int64_t words = (int64_t)(target - (out.address + at)) / INSTRUCTION_SIZE;
	uint32_t word =
		(word_at((uint8_t *)out.code->bytes + at) & 0xfc000000) | (words & 0x3ffffff);

	memcpy(out.code->bytes + at, &word, sizeof(word));
	return fits(words, 26) && (out.address + at) % INSTRUCTION_SIZE == 0;
}

void arch_add_jump(struct buffer *code)
{
	add(code, 0x14000000);
}

void arch_add_call(struct buffer *code, size_t size)
{
	(void)size;
	add(code, 0x94000000);
}

/* Every jump is as short as can be. */
void arch_add_hop(struct buffer *code, uint64_t from, uint64_t to)
{
	add(code, 0x14000000 | ((to - from) / INSTRUCTION_SIZE & 0x3ffffff));
}

static bool add_page(struct assembly out, uint32_t reg, uint64_t address)
{
	int64_t pages =
		(int64_t)((address >> PAGE_BITS) - ((out.address + out.code->length) >> PAGE_BITS));

	add(out.code, 0x90000000 | (pages & 3) << 29 | ((uint64_t)pages >> 2 & 0x7ffff) << 5 | reg);
	return fits(pages, 21);
}

static bool add_address(struct assembly out, uint32_t reg, uint64_t address)
{
	bool is_near = add_page(out, reg, address);

	add(out.code, 0x91000000 | (address & 0xfff) << 10 | reg << 5 | reg);
	return is_near;
}

/* A floating-point register cannot hold its own address. Go keeps a word just below the stack. */
static bool add_literal_load(struct assembly out, uint32_t word, uint64_t address)
{
	static const uint32_t integer_loads[] = { 0xb9400000, 0xf9400000, 0xb9800000 };
	static const uint32_t float_loads[] = { 0xbd400000, 0xfd400000, 0x3dc00000 };
	uint32_t form = bits(word, 31, 30), reg = bits(word, 4, 0);
	bool is_near;

	/* A prefetch, or a load whose result is dropped. */
	if (form == 3 || (!bit(word, 26) && reg == ZERO_OR_SP))
		return true;
	if (!bit(word, 26)) {
		is_near = add_address(out, reg, address);
		add(out.code, integer_loads[form] | reg << 5 | reg);
		return is_near;
	}
	add(out.code, 0xf81e0fe0 | SCRATCH); /* str x16, [sp, #-32]! */
	is_near = add_address(out, SCRATCH, address);
	add(out.code, float_loads[form] | SCRATCH << 5 | reg);
	add(out.code, 0xf84207e0 | SCRATCH); /* ldr x16, [sp], #32 */
	return is_near;
}

/* The opposite branch, over one instruction. */
static uint32_t skip_unless(uint32_t word)
{
	uint32_t distance_mask = matches(word, 0x7e000000, 0x36000000) ? 0x7ffe0 : 0xffffe0;
	uint32_t opposite = matches(word, 0xff000000, 0x54000000) ? 1 : 1 << 24;

	return ((word & ~distance_mask) ^ opposite) | 2 << 5;
}

bool arch_relocate(struct assembly out, const uint8_t *code, uint64_t from,
		   const struct skimmed *instruction)
{
	uint32_t word = word_at(code), reg = bits(word, 4, 0);

	if (instruction->target) {
		if (instruction->flow == FLOW_BRANCH)
			add(out.code, skip_unless(word));
		arch_add_jump(out.code);
		return true;
	}
	if (matches(word, 0x3b000000, 0x18000000))
		return add_literal_load(out, word, instruction->address);
	if (matches(word, 0x9f000000, 0x90000000))
		return reg == ZERO_OR_SP || add_page(out, reg, operation_of(word, from).offset);
	if (matches(word, 0x9f000000, 0x10000000))
		return reg == ZERO_OR_SP || add_address(out, reg, instruction->address);
	add(out.code, word);
	return true;
}

/* The call to the stub overwrites x30, which so cannot be the target or its modifier. */
bool arch_can_finish_call(const uint8_t *code, const struct skimmed *call)
{
	uint32_t word = word_at(code);

	return !call->is_indirect ||
	       (bits(word, 9, 5) != LR && !(bit(word, 24) && bits(word, 4, 0) == LR));
}

void arch_begin_called_stub(struct buffer *code)
{
	(void)code;
}

/* Stubs are not guarded pages, so BTI lets a jump from one go wherever a call may. */
bool arch_finish_call(struct assembly out, const uint8_t *code, uint64_t from,
		      const struct skimmed *call)
{
	(void)from;
	if (call->is_indirect)
		add(out.code, word_at(code) & ~(1u << 21));
	else
		arch_add_jump(out.code);
	return true;
}

void arch_format(struct buffer *out, const uint8_t *code, size_t size, uint64_t vaddr)
{
	(void)size;
	(void)vaddr;
	buffer_format(out, ".inst 0x%08x", word_at(code));
}
