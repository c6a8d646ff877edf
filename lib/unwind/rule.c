// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/rule.h"

#include <dwarf.h>
#include <sys/param.h>

#include "arch/location.h"
#include "arch/skim.h"
#include "base/map.h"
#include "base/text.h"
#include "binary/cfi.h"
#include "binary/go_table.h"
#include "binary/symbols.h"
#include "code/frame_height.h"
#include "code/frame_scan.h"
#include "code/stack_height.h"
#include "unwind/symbolize.h"

enum {
	MAX_START_CODE_SIZE = 128,
	MAX_CALL_SIZE = 7, /* without its prefixes */
};

/* A rule while it is being worked out. */
struct draft {
	struct unwind_rule rule;
	struct saved_register saved[UNWIND_REGISTERS];
};

static struct unwind_rule rule_of_shape(struct frame_shape shape, struct saved_register *saved)
{
	int pc = stack_facts.register_count - 1;
	struct unwind_rule rule = {
		.kind = RULE_CALLED,
		.loses_stack = shape.is_cfa_too_low,
		.return_register = shape.return_offset ? pc : arch.link_register,
		.cfa = { .base = shape.cfa_register, .offset = shape.cfa_offset },
		.saved = saved,
	};

	if (shape.return_offset)
		saved[rule.saved_count++] = (struct saved_register){
			.reg = pc, .formula = { .base = NO_REGISTER, .offset = shape.return_offset }
		};
	else
		rule.unchanged = REGISTER_BIT(arch.link_register);
	if (shape.frame_pointer_offset)
		saved[rule.saved_count++] = (struct saved_register){
			.reg = arch.frame_register,
			.formula = { .base = NO_REGISTER, .offset = shape.frame_pointer_offset }
		};
	return rule;
}

struct unwind_rule unwind_rule_guess(struct saved_register saved[2])
{
	struct unwind_rule rule = rule_of_shape(arch_shape_with_frame_pointer(), saved);

	rule.is_guess = true;
	return rule;
}

struct unwind_rule unwind_rule_at_entry(struct saved_register saved[2])
{
	struct unwind_rule rule = rule_of_shape(arch_shape_at_entry(), saved);

	rule.unchanged |= stack_facts.preserved;
	return rule;
}

static bool is_register(Dwarf_Word number)
{
	return number < (Dwarf_Word)stack_facts.register_count;
}

/* libdw spells the simple rules as expressions in `room`, and keeps the real ones itself. */
static bool draft_register(Dwarf_Frame *frame, int reg, struct draft *draft)
{
	struct saved_register saved = { .reg = reg, .formula.base = NO_REGISTER };
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, reg, room, &ops, &count) != 0)
		return false;
	if (!count) {
		/* elfutils 0.188 takes x86-64's rax to be preserved, and rbx not. */
		if (reg != draft->rule.return_register)
			draft->rule.unchanged |= REGISTER_BIT(reg) & stack_facts.preserved;
		else if (!ops)
			draft->rule.unchanged |= REGISTER_BIT(reg);
		else
			draft->rule.kind = RULE_OUTERMOST;
		return true;
	}
	saved.is_value = ops[count - 1].atom == DW_OP_stack_value;
	if (ops != room) {
		saved.formula = (struct formula){ .ops = ops, .op_count = count - saved.is_value };
	} else if (ops[0].atom == DW_OP_regx) {
		if (!is_register(ops[0].number))
			return true;
		saved.formula.base = (int)ops[0].number;
		saved.is_value = true;
	} else if (count > 1 && ops[1].atom == DW_OP_plus_uconst) {
		saved.formula.offset = (int64_t)ops[1].number;
	}
	/* The stack pointer becomes the CFA without being told. */
	if (reg != arch.stack_register || ops != room || count != 2 || !saved.is_value)
		draft->saved[draft->rule.saved_count++] = saved;
	return true;
}

static bool draft_from_table(Dwarf_CFI *table, uint64_t vaddr, struct draft *draft)
{
	AUTO(free) Dwarf_Frame *frame = NULL;
	Dwarf_Op *ops;
	size_t count;
	bool is_signal;

	if (dwarf_cfi_addrframe(table, vaddr, &frame) != 0)
		return false;

	int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	bool is_sound =
		is_register(return_register) && dwarf_frame_cfa(frame, &ops, &count) == 0 && count;

	draft->rule = (struct unwind_rule){ .kind = is_signal ? RULE_SIGNAL : RULE_CALLED,
					    .return_register = return_register };
	if (is_sound && count == 1 && ops->atom == DW_OP_bregx) {
		is_sound = is_register(ops->number);
		draft->rule.cfa = (struct formula){ .base = (int)ops->number,
						    .offset = (int64_t)ops->number2 };
	} else if (is_sound) {
		draft->rule.cfa = (struct formula){ .ops = ops, .op_count = count };
	}
	for (int reg = 0; is_sound && reg < stack_facts.register_count; reg++)
		is_sound = draft_register(frame, reg, draft);
	if (!is_sound)
		draft->rule = (struct unwind_rule){ .kind = RULE_UNKNOWN };
	return true;
}

/* Go's .debug_frame is made from this table, which survives stripping and also marks the ends. */
static bool draft_from_go(struct binary *binary, uint64_t vaddr, struct draft *draft)
{
	const struct go_function *function = go_table_find(binary, vaddr);
	int64_t size = go_table_frame_size(binary, vaddr);

	if (!function)
		return false;
	if (function->flags & GO_TOP_FRAME)
		draft->rule.kind = RULE_OUTERMOST;
	else if (size >= 0 &&
		 (!(function->flags & GO_WRITES_SP) || vaddr == function->vaddrs.start))
		draft->rule = rule_of_shape(arch_shape_in_go(size), draft->saved);
	return true;
}

/* The loader's own start, from which it runs constructors, has neither a table nor a symbol. */
static bool is_start_code(struct binary *binary, uint64_t vaddr)
{
	struct range function;

	if (!binary->entry_vaddr || vaddr < binary->entry_vaddr)
		return false;
	if (symbols_extent(binary, vaddr, &function))
		return function.start == binary->entry_vaddr;
	return vaddr - binary->entry_vaddr < MAX_START_CODE_SIZE;
}

static bool is_return(struct binary *binary, uint64_t vaddr, struct range function)
{
	uint8_t code[MAX_INSTRUCTION_SIZE];
	size_t size = MIN(function.end - vaddr, sizeof(code));
	struct instruction instruction;

	return binary_read(binary, vaddr, code, size) &&
	       arch_decode(code, size, vaddr, &instruction) && instruction.flow == FLOW_RETURN;
}

/* These set up a frame pointer in ways of their own, or run in the frame of a JavaScript function.
 */
static bool is_v8_builtin(struct binary *binary, uint64_t vaddr)
{
	const struct symbol *symbol = symbols_covering(binary, vaddr);

	return symbol && text_starts(symbol->raw, "Builtins_");
}

/*
 * In a function that keeps no frame pointer, following the register would skip callers without a
 * sign. So where the function's start is known, it must be seen to set one up.
 */
static void draft_from_code(struct binary *binary, uint64_t vaddr, bool is_exact,
			    struct draft *draft)
{
	uint8_t code[MAX_FRAME_SETUP_SIZE];
	struct range function;
	struct frame_shape shape;
	size_t prologue = 0;

	if (!symbols_extent(binary, vaddr, &function) || is_v8_builtin(binary, vaddr)) {
		draft->rule = unwind_rule_guess(draft->saved);
		return;
	}

	size_t size = MIN(function.end - function.start, sizeof(code));

	if (binary_read(binary, function.start, code, size))
		prologue = arch_prologue_length(code, size, &shape);
	if (is_exact && (vaddr == function.start || is_return(binary, vaddr, function))) {
		draft->rule = unwind_rule_at_entry(draft->saved);
	} else if (prologue && vaddr >= function.start + prologue) {
		draft->rule = rule_of_shape(shape, draft->saved);
		draft->rule.is_guess = true;
	}
}

static bool draft_from_signal(struct binary *binary, uint64_t vaddr, struct draft *draft)
{
	uint8_t code[WORD];
	int offset = binary_read(binary, vaddr, code, sizeof(code))
			     ? arch_signal_registers(code, sizeof(code))
			     : 0;

	if (!offset)
		return false;
	draft->rule = (struct unwind_rule){ .kind = RULE_SIGNAL,
					    .return_register = stack_facts.register_count - 1,
					    .cfa.base = arch.stack_register,
					    .saved_count = stack_facts.register_count };
	for (int reg = 0; reg < stack_facts.register_count; reg++)
		draft->saved[reg] =
			(struct saved_register){ .reg = reg,
						 .formula = { .base = NO_REGISTER,
							      .offset = offset + reg * WORD } };
	return true;
}

static void correct_by_code(struct binary *binary, uint64_t vaddr, struct draft *draft)
{
	struct frame_shape shape;
	struct range function;

	if (draft->rule.kind != RULE_CALLED || !symbols_extent(binary, vaddr, &function) ||
	    !(frame_in_epilogue(binary, vaddr, &shape) ||
	      (frame_in_prologue(binary, function.start, vaddr, &shape) &&
	       code_is_call_target(binary, function.start))))
		return;
	/* A loop back into the prologue's run may have grown the stack. */
	if (draft->rule.cfa.base == arch.frame_register && shape.frame_pointer_offset)
		return;
	draft->rule = rule_of_shape(shape, draft->saved);
	if (!shape.frame_pointer_offset)
		draft->rule.unchanged |= REGISTER_BIT(arch.frame_register);
}

static void draft_rule(struct binary *binary, uint64_t vaddr, bool is_exact, struct draft *draft)
{
	if (draft_from_table(cfi_loaded(binary), vaddr, draft)) {
		if (is_exact && arch.link_register != NO_REGISTER)
			correct_by_code(binary, vaddr, draft);
		return;
	}
	if (draft_from_go(binary, vaddr, draft) ||
	    draft_from_table(cfi_debug(binary), vaddr, draft))
		return;
	if (is_start_code(binary, vaddr))
		draft->rule.kind = RULE_OUTERMOST;
	else
		draft_from_code(binary, vaddr, is_exact, draft);
}

static bool follows_call(const struct binary *binary, uint64_t vaddr)
{
	uint8_t code[MAX_CALL_SIZE];
	struct skimmed call;

	if (!binary_read(binary, vaddr - sizeof(code), code, sizeof(code)))
		return false;
	for (size_t size = 1; size <= sizeof(code); size++) {
		if (arch_skim(code + sizeof(code) - size, size, vaddr - size, &call) &&
		    call.flow == FLOW_CALL && call.length == size)
			return true;
	}
	return false;
}

static struct unwind_rule *compile(struct binary *binary, uint64_t vaddr, bool is_exact)
{
	/* A call may be the last instruction of its function, so look at the call itself. */
	uint64_t inside = vaddr - !is_exact;
	struct draft draft = { 0 };

	if (!binary_is_code(binary, inside))
		return NULL;
	if (!draft_from_signal(binary, vaddr, &draft))
		draft_rule(binary, inside, is_exact, &draft);
	/* No call precedes the code that a signal handler returns to. */
	if (draft.rule.kind == RULE_SIGNAL && binary_is_code(binary, vaddr))
		inside = vaddr;
	draft.rule.follows_call = !is_exact && follows_call(binary, vaddr);
	draft.rule.place = symbolize(binary, binary_file_offset(binary, inside));

	size_t size = draft.rule.saved_count * sizeof(*draft.saved);
	struct unwind_rule *rule = arena_alloc(&binary->arena, sizeof(*rule) + size);

	*rule = draft.rule;
	rule->saved = memcpy(rule + 1, draft.saved, size);
	return rule;
}

static void rules_free(void *index)
{
	map_free(index);
}

const struct unwind_rule *unwind_rule_at(struct binary *binary, uint64_t vaddr, bool is_exact)
{
	static const struct index_kind kind = { sizeof(struct map), NULL, rules_free };
	struct map *rules = binary_index(binary, &kind);
	uint64_t key = vaddr << 1 | is_exact;
	struct unwind_rule *rule = map_get(rules, key);

	if (!rule && (rule = compile(binary, vaddr, is_exact)))
		map_put(rules, key, rule);
	return rule;
}

static int64_t measure_frame(struct binary *binary, uint64_t vaddr)
{
	AUTO(cfg_free) struct cfg cfg = { 0 };
	struct range function;
	struct error unused;
	int64_t height;

	if (!symbols_extent(binary, vaddr, &function) ||
	    !code_is_call_target(binary, function.start) ||
	    !cfg_read(binary, function.start, &cfg, &unused) ||
	    !stack_height_at(&cfg, vaddr, &height) || height >= 0)
		return 0;
	return arch.call_push - height;
}

int64_t unwind_rule_frame_size(struct binary *binary, uint64_t vaddr)
{
	static const struct index_kind kind = { sizeof(struct map), NULL, rules_free };
	struct map *sizes = binary_index(binary, &kind);
	int64_t *size = map_get(sizes, vaddr);

	if (!size) {
		size = arena_alloc(&binary->arena, sizeof(*size));
		*size = measure_frame(binary, vaddr);
		map_put(sizes, vaddr, size);
	}
	return *size;
}
