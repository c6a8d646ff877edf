// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/location_expr.h"

#include <sys/param.h>

#include "base/text.h"
#include "dwarf/frame_rule.h"
#include "dwarf/tls.h"
#include "dwarf/units.h"

#define TOO_INVOLVED "computed in a way that the kernel cannot follow"

static bool is_in_own_frame(const struct path *path)
{
	return path->reg == arch.stack_register && !path->loads && path->addend < 0;
}

/* NO_REGISTER for those that no engine reads, such as the x87's. */
static int register_of(uint64_t number)
{
	if (number - arch.first_float_number < arch.float_count)
		return FLOAT_LOW + (int)(number - arch.first_float_number);
	return number < GENERAL_REGISTERS && arch_register_name((int)number) ? (int)number
									     : NO_REGISTER;
}

/* The register that an operation names as a whole, or NO_REGISTER. */
static int register_named(const Dwarf_Op *op)
{
	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		return register_of(op->atom - DW_OP_reg0);
	if (op->atom == DW_OP_regx || op->atom == DW_OP_regval_type ||
	    op->atom == DW_OP_GNU_regval_type)
		return register_of(op->number);
	return NO_REGISTER;
}

/* The rule for the canonical frame address, and where the next rule begins. */
static struct piece frame_address(const struct moment *moment, uint64_t vaddr, uint64_t *next)
{
	struct operand rule;

	if (!frame_rule_at(moment->binary, vaddr, &rule, next))
		return piece_missing("its frame cannot be found");
	return piece_of(PIECE_VALUE, rule.reg, rule.offset);
}

static bool is_frameless_at(const struct moment *moment, uint64_t vaddr, uint64_t *next)
{
	struct piece address = frame_address(moment, vaddr, next);

	return address.kind == PIECE_VALUE && address.path.reg == arch.stack_register &&
	       address.path.addend == arch.call_push;
}

static bool never_has_frame(const struct moment *moment)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die function;
	uint64_t next;

	if (!units_function(moment->binary, moment->vaddr, &function))
		return false;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(&function, at, &base, &start, &end)) > 0;) {
		for (; start < end; start = next) {
			if (!is_frameless_at(moment, start, &next) || next <= start)
				return false;
		}
	}
	return true;
}

/* Without variable tracking, gcc names a register that the variable has at some time or other. */
static bool may_be_shared(const struct moment *moment, int reg)
{
	Dwarf_Die function = moment->function;
	const char *producer = die_producer(&function),
		   *option = strstr(producer, "-fno-var-tracking");

	if (!text_starts(producer, "GNU") || reg == arch.stack_register ||
	    reg == arch.frame_register)
		return false;
	return !register_is_argument(reg) || (option && option[strlen("-fno-var-tracking")] != '-');
}

static struct piece after_prologue(const struct moment *moment, int reg)
{
	const struct prologue *prologue = moment->prologue;

	if (may_be_shared(moment, reg))
		return piece_missing(NOT_IN_PLACE);
	/* If another register is copied into it, either could be the one that is meant. */
	if (register_is_argument(reg))
		return prologue->registers[reg].kind == PIECE_MISSING ||
				       prologue->registers[reg].path.reg == reg
			       ? piece_of(PIECE_VALUE, reg, 0)
			       : piece_missing(NOT_IN_PLACE);
	if (reg == arch.stack_register && prologue->may_build_later && !never_has_frame(moment))
		return piece_missing(NOT_IN_PLACE);
	return prologue->registers[reg];
}

static struct piece register_value(const struct evaluation *evaluation, int reg)
{
	if (reg == NO_REGISTER)
		return piece_missing(IN_FLOAT_REGISTER);
	if (evaluation->registers)
		return evaluation->registers[reg];
	if (evaluation->is_after_prologue)
		return after_prologue(evaluation->moment, reg);
	return piece_of(PIECE_VALUE, reg, 0);
}

/* Before its prologue, which need not come first, or after its epilogue. */
static bool lacks_frame_at(const struct moment *moment, uint64_t vaddr)
{
	uint64_t next;

	return is_frameless_at(moment, vaddr, &next) && !never_has_frame(moment);
}

/* Even in a list, LLVM gives offsets into the stack as they are while the frame stands. */
static struct piece base_register(const struct evaluation *evaluation, int reg)
{
	const struct moment *moment = evaluation->moment;
	Dwarf_Die function = moment->function;

	if ((reg == arch.stack_register || reg == arch.frame_register) &&
	    !evaluation->is_after_prologue && function.addr &&
	    strstr(die_producer(&function), "clang") &&
	    lacks_frame_at(moment, evaluation->later_vaddr ?: moment->vaddr))
		return piece_missing(NOT_IN_PLACE);
	return register_value(evaluation, reg);
}

static struct piece call_frame(const struct moment *moment)
{
	uint64_t next;

	if (moment->prologue)
		return piece_of(PIECE_VALUE, arch.stack_register, arch.call_push);
	return frame_address(moment, moment->vaddr, &next);
}

/* LLVM names a register, and means it only where the frame has been built. */
static struct piece frame_base(const struct moment *moment)
{
	Dwarf_Die function = moment->function;
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (!function.addr || !die_location(&function, DW_AT_frame_base, &attribute) ||
	    dwarf_getlocation_addr(&attribute, moment->vaddr, &ops, &count, 1) != 1 || count != 1)
		return piece_missing(TOO_INVOLVED);
	if (ops->atom == DW_OP_call_frame_cfa)
		return call_frame(moment);

	int reg = ops->atom - DW_OP_reg0;

	if (reg != arch.stack_register && reg != arch.frame_register)
		return piece_missing(TOO_INVOLVED);
	if (moment->prologue)
		return after_prologue(moment, reg);
	if (lacks_frame_at(moment, moment->vaddr))
		return piece_missing(NOT_IN_PLACE);
	return piece_of(PIECE_VALUE, reg, 0);
}

static struct piece plus(struct piece piece, uint64_t amount)
{
	path_add(&piece.path, amount);
	return piece;
}

static struct piece load(const struct moment *moment, struct piece address)
{
	if (address.kind == PIECE_MISSING)
		return address;
	if (moment->prologue && is_in_own_frame(&address.path)) {
		for (size_t i = 0; i < moment->prologue->spill_count; i++) {
			const struct piece *spill = &moment->prologue->spills[i];

			if (spill->offset == (uint64_t)address.path.addend && spill->size == WORD)
				return *spill;
		}
		return piece_missing(NOT_IN_PLACE);
	}
	if (address.kind != PIECE_VALUE || !path_load(&address.path))
		return piece_missing(TOO_INVOLVED);
	return address;
}

static struct piece indexed_address(const struct evaluation *evaluation, Dwarf_Op *op)
{
	Dwarf_Attribute entry;
	Dwarf_Addr vaddr;

	if (dwarf_getlocation_attr(evaluation->attribute, op, &entry) != 0 ||
	    dwarf_formaddr(&entry, &vaddr) != 0 || !vaddr)
		return piece_missing(OPTIMISED_OUT);
	return piece_of(PIECE_VALUE, NO_REGISTER, (int64_t)vaddr);
}

static struct piece entry_value(const struct evaluation *evaluation, Dwarf_Op *op)
{
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	if (!evaluation->moment->prologue ||
	    dwarf_getlocation_attr(evaluation->attribute, op, &inner) != 0 ||
	    dwarf_getlocation(&inner, &ops, &count) != 0 || count != 1 ||
	    !register_is_argument(register_named(ops)))
		return piece_missing(OPTIMISED_OUT);
	return piece_of(PIECE_VALUE, register_named(ops), 0);
}

static struct piece implicit_value(const struct evaluation *evaluation, Dwarf_Op *op)
{
	Dwarf_Block block;
	uint64_t number = 0;

	if (dwarf_getlocation_implicit_value(evaluation->attribute, op, &block) != 0 ||
	    block.length > WORD)
		return piece_missing(TOO_INVOLVED);
	memcpy(&number, block.data, block.length);
	return piece_constant(number);
}

static struct piece pop(struct evaluation *evaluation)
{
	return evaluation->depth ? evaluation->stack[--evaluation->depth]
				 : piece_missing(TOO_INVOLVED);
}

static struct piece thread_local_address(struct evaluation *evaluation)
{
	struct piece offset = pop(evaluation);

	if (offset.kind != PIECE_CONSTANT)
		return piece_missing(THREAD_LOCAL);
	return tls_own_address(evaluation->moment->binary, offset.path.addend);
}

static struct piece indexed_constant(const struct evaluation *evaluation, Dwarf_Op *op)
{
	Dwarf_Attribute entry;
	Dwarf_Word number;

	if (dwarf_getlocation_attr(evaluation->attribute, op, &entry) != 0 ||
	    dwarf_formudata(&entry, &number) != 0)
		return piece_missing(TOO_INVOLVED);
	return piece_constant(number);
}

static struct piece sum(struct evaluation *evaluation, bool is_difference)
{
	struct piece right = pop(evaluation), left = pop(evaluation);
	uint64_t amount = right.path.addend;

	if (right.kind == PIECE_CONSTANT)
		return plus(left, is_difference ? -amount : amount);
	if (left.kind == PIECE_CONSTANT && !is_difference)
		return plus(right, left.path.addend);
	return piece_missing(TOO_INVOLVED);
}

/* What one operation leaves on top of the stack. */
static struct piece operate(struct evaluation *evaluation, Dwarf_Op *op)
{
	uint8_t atom = op->atom;

	evaluation->is_value = (atom >= DW_OP_reg0 && atom <= DW_OP_reg31) || atom == DW_OP_regx ||
			       atom == DW_OP_stack_value || atom == DW_OP_implicit_value;
	switch (atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return piece_constant(atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return piece_constant(op->number);
	case DW_OP_reg0 ... DW_OP_reg31:
	case DW_OP_regx:
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		return register_value(evaluation, register_named(op));
	case DW_OP_breg0 ... DW_OP_breg31:
		return plus(base_register(evaluation, register_of(atom - DW_OP_breg0)), op->number);
	case DW_OP_fbreg:
		return plus(frame_base(evaluation->moment), op->number);
	case DW_OP_call_frame_cfa:
		return call_frame(evaluation->moment);
	case DW_OP_addr:
		return op->number ? piece_of(PIECE_VALUE, NO_REGISTER, (int64_t)op->number)
				  : piece_missing(OPTIMISED_OUT);
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return indexed_address(evaluation, op);
	case DW_OP_constx:
	case DW_OP_GNU_const_index:
		return indexed_constant(evaluation, op);
	case DW_OP_plus_uconst:
		return plus(pop(evaluation), op->number);
	case DW_OP_plus:
	case DW_OP_minus:
		return sum(evaluation, atom == DW_OP_minus);
	case DW_OP_deref:
		return load(evaluation->moment, pop(evaluation));
	case DW_OP_stack_value:
		return pop(evaluation);
	case DW_OP_implicit_value:
		return implicit_value(evaluation, op);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return entry_value(evaluation, op);
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		return thread_local_address(evaluation);
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
	case DW_OP_GNU_parameter_ref:
		return piece_missing(OPTIMISED_OUT);
	default:
		return piece_missing(TOO_INVOLVED);
	}
}

/* At the entry, what will be in the frame is still where the prologue takes it from. */
static void add_spilled(const struct prologue *prologue, int64_t position, uint64_t offset,
			uint64_t size, struct location *out)
{
	size = MIN(size, -(uint64_t)position);
	for (size_t i = 0; i < prologue->spill_count; i++) {
		const struct piece *spill = &prologue->spills[i];
		uint64_t at = spill->offset - position;

		if (at < size)
			location_add(out, *spill, offset + at, MIN(spill->size, size - at));
	}
	location_add(out, piece_missing(NOT_IN_PLACE), offset, size);
}

/* What has been followed through a prologue has a size, and is only the low half. */
static bool is_whole_float(const struct piece *piece)
{
	return piece->kind == PIECE_VALUE && piece_is_float(piece) && !piece->size &&
	       !piece->path.loads && !piece->path.addend;
}

static void finish_piece(struct evaluation *evaluation, uint64_t offset, uint64_t size,
			 struct location *out)
{
	const struct prologue *prologue = evaluation->moment->prologue;
	struct piece piece = evaluation->depth ? pop(evaluation) : piece_missing(OPTIMISED_OUT);

	if (!evaluation->is_value && piece.kind == PIECE_CONSTANT)
		piece = piece_missing(TOO_INVOLVED);
	if (!evaluation->is_value && piece.kind == PIECE_VALUE)
		piece.kind = PIECE_MEMORY;
	if (piece.kind == PIECE_MEMORY && prologue && is_in_own_frame(&piece.path))
		add_spilled(prologue, piece.path.addend, offset,
			    MIN(size, evaluation->size ?: size), out);
	else if (is_whole_float(&piece))
		location_add_float(out, piece.path.reg - FLOAT_LOW, offset, size);
	else if (piece.kind == PIECE_VALUE)
		location_add(out, piece, offset, MIN(size, piece.size ?: WORD));
	else
		location_add(out, piece, offset,
			     piece.kind == PIECE_CONSTANT ? MIN(size, WORD) : size);
	evaluation->depth = 0;
}

static bool is_constant(const Dwarf_Op *op, uint64_t *number)
{
	bool is_literal = op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31;

	*number = is_literal ? (uint64_t)op->atom - DW_OP_lit0 : op->number;
	return is_literal || op->atom == DW_OP_constu;
}

/* Some bits of a general register. */
struct extraction {
	uint64_t shift, mask; /* in this order */
	Dwarf_Op *next;	      /* after the DW_OP_stack_value */
};

/* Whether the top of the stack is a register, and is only shifted and masked from `op` on. */
static bool read_extraction(const struct evaluation *evaluation, Dwarf_Op *op, const Dwarf_Op *end,
			    struct extraction *out)
{
	const struct piece *whole = evaluation->stack;
	uint64_t number;

	if (evaluation->depth != 1 || whole->kind != PIECE_VALUE || whole->size ||
	    whole->path.loads || whole->path.addend || whole->path.reg == NO_REGISTER ||
	    piece_is_float(whole))
		return false;
	*out = (struct extraction){ .mask = UINT64_MAX };
	for (; end - op > 2 && is_constant(op, &number); op += 2) {
		if (op[1].atom == DW_OP_and) {
			out->mask &= number;
		} else if (op[1].atom == DW_OP_shr && number < 8 * WORD) {
			out->shift += number;
			out->mask >>= number;
		} else {
			return false;
		}
	}
	out->next = op + 1;
	return op->atom == DW_OP_stack_value;
}

/*
 * LLVM describes with shifts and masks a bool, and each member of a struct that is packed in a
 * register. If the operations from `op` on are such, this adds the piece and returns the last.
 */
static Dwarf_Op *add_packed(struct evaluation *evaluation, Dwarf_Op *op, const Dwarf_Op *end,
			    uint64_t *offset, struct location *out)
{
	struct piece whole = evaluation->stack[0];
	struct extraction bits;

	if (!read_extraction(evaluation, op, end, &bits) ||
	    (bits.next < end && bits.next->atom != DW_OP_piece))
		return NULL;

	bool is_whole = bits.next == end;
	uint64_t size = is_whole ? 1 : bits.next->number;

	whole.is_bit = is_whole && !*offset && bits.mask == 1;
	if (size - 1 >= WORD || bits.shift != *offset % WORD * 8 ||
	    (is_whole ? !whole.is_bit : ~bits.mask << 8 * (WORD - size)))
		return NULL;
	/* The bytes before it have pieces of their own, which come first. */
	location_add(out, whole, *offset - bits.shift / 8, bits.shift / 8 + size);
	*offset += size;
	evaluation->depth = 0;
	return bits.next - is_whole;
}

void location_expr_evaluate(struct evaluation *evaluation, Dwarf_Op *ops, size_t count,
			    struct location *out)
{
	uint64_t offset = 0;

	for (Dwarf_Op *op = ops; op < ops + count; op++) {
		if (op->atom == DW_OP_bit_piece) {
			location_add(out, piece_missing(TOO_INVOLVED), offset, WHOLE_VALUE);
			return;
		}

		Dwarf_Op *last = add_packed(evaluation, op, ops + count, &offset, out);

		if (last) {
			op = last;
		} else if (op->atom == DW_OP_piece) {
			finish_piece(evaluation, offset, op->number, out);
			offset += op->number;
		} else if (!evaluation->depth ||
			   evaluation->stack[evaluation->depth - 1].kind != PIECE_MISSING) {
			struct piece top = operate(evaluation, op);

			if (evaluation->depth == MAX_STACK_DEPTH - 1)
				top = piece_missing(TOO_INVOLVED);
			evaluation->stack[evaluation->depth++] = top;
		}
	}
	if (!offset)
		finish_piece(evaluation, 0, WHOLE_VALUE, out);
}
