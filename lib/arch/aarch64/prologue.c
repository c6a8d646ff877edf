// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/param.h>

#include "arch/aarch64/encoding.h"
#include "arch/emulator.h"
#include "arch/register_use.h"

/* Of the SIMD registers, through which unoptimised code stores a 128-bit integer. */
struct upper_halves {
	uint32_t known; /* a bit for each register */
	struct piece values[MAX_FLOAT_REGISTERS];
};

static struct piece narrowed(struct piece value, unsigned size)
{
	value.size = MIN(value.size, size);
	return value;
}

static struct piece value_of(const struct emulator *emulator, int reg)
{
	return reg == NO_REGISTER ? piece_missing(NOT_IN_PLACE) : emulator->registers[reg];
}

/* A sum is followed only if it is an address in the frame: an argument plus one is no argument. */
static struct piece moved(const struct emulator *emulator, const struct operation *move)
{
	struct piece value = narrowed(value_of(emulator, move->base), move->size);

	if (move->offset && (!emulator_is_on_stack(&value) || value.size != WORD))
		return piece_missing(NOT_IN_PLACE);
	path_add(&value.path, move->offset);
	return value;
}

/* Follows `mov vN.d[half], xM`. False if it is another instruction. */
static bool insert_half(struct emulator *emulator, uint32_t word, struct upper_halves *uppers)
{
	if (!matches(word, 0xffeffc00, 0x4e081c00))
		return false;

	int to = (int)bits(word, 4, 0), from = (int)bits(word, 9, 5);
	struct piece value =
		narrowed(value_of(emulator, from == ZERO_OR_SP ? NO_REGISTER : from), WORD);

	if (bit(word, 20)) {
		uppers->values[to] = value;
		uppers->known |= 1u << to;
	} else {
		emulator_set(emulator, FLOAT_LOW + to, value);
	}
	return true;
}

static void store(struct emulator *emulator, struct piece address, int reg, unsigned size,
		  const struct upper_halves *uppers)
{
	bool has_upper = size == 2 * WORD && register_is_float(reg) &&
			 (uppers->known >> (reg - FLOAT_LOW) & 1);

	size = has_upper ? WORD : size;
	emulator_store(emulator, address, narrowed(value_of(emulator, reg), size), size);
	if (!has_upper)
		return;
	path_add(&address.path, WORD);
	emulator_store(emulator, address, uppers->values[reg - FLOAT_LOW], WORD);
}

/* Returns the REGISTER_BITs of the general registers that it has set. */
static uint64_t transfer(struct emulator *emulator, const struct operation *step,
			 const struct upper_halves *uppers)
{
	struct piece base =
		emulator_address(emulator, step->is_indexed ? NO_REGISTER : step->base, 0);
	uint64_t set = 0;

	for (unsigned i = 0; i < step->count; i++) {
		struct piece address = base;
		int reg = step->data[i];

		path_add(&address.path, step->offset + (uint64_t)i * step->size);
		if (step->kind == OPERATION_STORE) {
			store(emulator, address, reg, step->size, uppers);
		} else if (reg != NO_REGISTER) {
			emulator_set(emulator, reg,
				     narrowed(emulator_load(emulator, address), step->size));
			set |= register_is_float(reg) ? 0 : REGISTER_BIT(reg);
		}
	}
	if (!step->base_change || !emulator_is_on_stack(&base))
		return set;
	path_add(&base.path, step->base_change);
	emulator_set(emulator, step->base, base);
	return set | REGISTER_BIT(step->base);
}

/* `ones` has the registers that hold 1, with which unoptimised code masks a bool. */
static void execute(struct emulator *emulator, const struct operation *step, uint64_t *ones,
		    struct upper_halves *uppers)
{
	uint64_t unknown = step->written;
	bool sets_data =
		step->kind == OPERATION_MOVE || (step->kind == OPERATION_LOAD && step->count);

	for (int i = 0; !sets_data && i < MAX_FLOAT_REGISTERS; i++) {
		if (step->floats_written >> i & 1)
			emulator_set(emulator, FLOAT_LOW + i, piece_missing(NOT_IN_PLACE));
	}
	if (step->kind == OPERATION_MOVE) {
		emulator_set(emulator, step->data[0], moved(emulator, step));
		unknown = 0;
	} else if (step->kind == OPERATION_MASK && step->data[1] != NO_REGISTER &&
		   (*ones & REGISTER_BIT(step->data[1]))) {
		emulator_set(emulator, step->data[0], narrowed(value_of(emulator, step->base), 1));
		unknown = 0;
	} else if (step->kind == OPERATION_LOAD || step->kind == OPERATION_STORE) {
		unknown &= ~transfer(emulator, step, uppers);
	}
	for (int reg = 0; reg <= SP; reg++) {
		if (unknown & REGISTER_BIT(reg))
			emulator_set(emulator, reg, piece_missing(NOT_IN_PLACE));
	}
	uppers->known &= ~step->floats_written;
	*ones &= ~step->written;
	if (step->kind == OPERATION_MOVE && step->base == NO_REGISTER && step->offset == 1)
		*ones |= step->written;
}

/* The frame is built in several steps, and is whole where the stack pointer is lowest. */
static void note_frame(const struct emulator *emulator)
{
	const struct piece *now = &emulator->registers[SP];
	struct piece *lowest = &emulator->out->registers[SP];

	if (!emulator_is_on_stack(now))
		*lowest = piece_missing(NOT_IN_PLACE);
	else if (lowest->kind == PIECE_VALUE && now->path.addend < lowest->path.addend)
		*lowest = *now;
	emulator->out->may_build_later &= !emulator->is_written[SP];
}

void prologue_read(const uint8_t *code, size_t size, struct prologue *out)
{
	struct emulator emulator = emulator_at_entry(SP + 1, out);
	struct instruction instruction;
	struct upper_halves uppers = { 0 };
	uint64_t ones = 0;

	for (; arch_decode(code + out->length, size - out->length, 0, &instruction) &&
	       instruction.flow == FLOW_NEXT;
	     out->length += INSTRUCTION_SIZE) {
		uint32_t word = word_at(code + out->length);
		struct operation step = operation_of(word, 0);

		if (!insert_half(&emulator, word, &uppers))
			execute(&emulator, &step, &ones, &uppers);
		note_frame(&emulator);
	}
	memcpy(out->final, emulator.registers, sizeof(emulator.registers));
}

bool arch_touches_register(const uint8_t *code, size_t size, int reg, enum result_use *use)
{
	struct operation step = operation_of(word_at(code), 0);
	bool is_float = register_is_float(reg);
	uint64_t mask = REGISTER_BIT(is_float ? (reg - FLOAT_LOW) % MAX_FLOAT_REGISTERS : reg);
	bool is_read = step.kind != OPERATION_UNKNOWN &&
		       ((is_float ? step.floats_read : step.read) & mask);

	(void)size;
	*use = is_read ? RESULT_READ : RESULT_IGNORED;
	return is_read || ((is_float ? step.floats_written : step.written) & mask);
}

/* Only moves and loads of a general register: of the rest, too little is decoded. */
bool arch_assignment(const uint8_t *code, size_t size, struct assignment *out)
{
	struct operation step = operation_of(word_at(code), 0);
	bool is_load = step.kind == OPERATION_LOAD && step.count == 1;
	bool is_comparison = matches(word_at(code), 0x3f800000, 0x31000000) || /* adds, subs */
			     matches(word_at(code), 0x7f800000, 0x72000000);   /* ands */

	(void)size;
	if ((step.kind != OPERATION_MOVE && !is_load) || is_comparison || step.base_change ||
	    step.data[0] == NO_REGISTER || register_is_float(step.data[0]))
		return false;
	*out = (struct assignment){ .to.reg = step.data[0],
				    .from.reg = NO_REGISTER,
				    .is_load = is_load };
	if (step.size == WORD && !step.is_indexed)
		out->from = (struct operand){ step.base, step.offset, is_load, false };
	return true;
}
