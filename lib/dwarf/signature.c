// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A function's parameters at its entry. There are two sources, and each is wrong at times. The
 * calling convention does not hold for a function that the compiler has cloned or has had all to
 * itself. DWARF often describes a parameter only as the prologue will leave it. So the convention
 * is used where it must hold and nothing speaks against it, and otherwise DWARF, traced back
 * through the prologue.
 */
#include <sys/param.h>

#include "base/text.h"
#include "binary/symbols.h"
#include "dwarf/callers.h"
#include "dwarf/coroutine_parts.h"
#include "dwarf/dead_arguments.h"
#include "dwarf/go_locations.h"
#include "dwarf/hidden_references.h"
#include "dwarf/icf.h"
#include "dwarf/locate.h"
#include "dwarf/memory_result.h"
#include "dwarf/ms_abi.h"
#include "dwarf/parameters.h"
#include "dwarf/reassigned.h"
#include "dwarf/rust_arguments.h"
#include "dwarf/scope.h"
#include "dwarf/units.h"
#include "dwarf/unread_memory.h"

enum {
	HOME_SLOTS = 4
};

struct signature {
	struct scope scope;
	struct moment moment;
	const struct symbol *symbol; /* the function's most public one, or NULL */
	enum language language;
	bool is_llvm_optimised;
};

/* Of the suffixes that compilers add, these change nothing but the name. */
static bool is_clone(const char *raw)
{
	for (const char *dot = raw; (dot = strchr(dot, '.')); dot++) {
		if ((dot[1] < '0' || dot[1] > '9') && !text_starts(dot, ".lto_priv") &&
		    !text_starts(dot, ".localalias") && !text_starts(dot, ".llvm"))
			return true;
	}
	return false;
}

static bool is_llvm_optimised(Dwarf_Die *function)
{
	return strstr(die_producer(function), "clang") &&
	       (die_flag(function, DW_AT_call_all_calls) ||
		die_flag(function, DW_AT_GNU_all_call_sites));
}

static bool is_unoptimised(struct signature *signature)
{
	struct binary *binary = signature->scope.binary;
	const struct unit *unit = units_at(binary, signature->scope.vaddr);

	return unit && unit_is_unoptimised(binary, unit, &signature->moment.function);
}

static bool is_unoptimised_rust(struct signature *signature)
{
	return signature->language == LANGUAGE_RUST && is_unoptimised(signature);
}

/* Whether the compiler knew every caller, and so was free to drop arguments and the result. */
static bool may_be_changed(struct signature *signature)
{
	const struct symbol *symbol = signature->symbol;

	if (!symbol || is_clone(symbol->raw))
		return true;
	/* ThinLTO exports, under a new name, a function that it has already optimised as local. */
	if (signature->language == LANGUAGE_RUST)
		return symbol->is_local || strstr(symbol->raw, ".llvm.");
	return symbol->is_local && signature->is_llvm_optimised;
}

static bool is_c_convention(struct signature *signature)
{
	Dwarf_Die *function = &signature->moment.function;

	if (die_number(function, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal)
		return false;
	if (signature->language != LANGUAGE_C)
		return signature->language == LANGUAGE_CXX;
	/* Without a prototype, a float is passed as a double. */
	vector_each(parameter, &signature->scope.variables) {
		if (parameter->type->kind == TYPE_FLOAT && !die_flag(function, DW_AT_prototyped))
			return false;
	}
	return true;
}

/* The register or the place on the stack that a piece, or its address, was passed in. */
static bool passed_in(const struct piece *piece, struct operand *out)
{
	const struct path *path = &piece->path;

	*out = (struct operand){ .reg = path->reg };
	if ((piece->kind != PIECE_VALUE && piece->kind != PIECE_MEMORY) ||
	    path->reg == NO_REGISTER || piece_is_float(piece))
		return false;
	if (path->reg != arch.stack_register)
		return !path->loads && !path->addend;
	out->offset = path->loads ? path->offsets[0] : path->addend;
	return piece_is_on_stack(piece) || (path->loads == 1 && !path->addend);
}

/*
 * gcc does not record attributes such as ms_abi, and for arm64 unoptimised LLVM leaves out a large
 * parameter that is not used. Both show in the locations.
 */
static bool contradicts(const struct location *described, const struct location *placed)
{
	const struct piece *said = described->pieces, *end = said + described->count;
	struct operand here, there;

	while (placed->count && said < end && said->offset != placed->pieces[0].offset)
		said++;
	return placed->count && said < end && passed_in(said, &here) &&
	       passed_in(placed->pieces, &there) &&
	       (here.reg != there.reg || here.offset != there.offset);
}

/* Another convention may differ from C's in the floats alone. */
static void drop_contradicted_floats(const struct location *described, struct location *placed)
{
	for (size_t i = 0; i < described->count; i++) {
		const struct piece *said = &described->pieces[i];

		for (size_t j = 0;
		     said->kind == PIECE_VALUE && piece_is_float(said) && j < placed->count; j++) {
			const struct piece *piece = &placed->pieces[j];

			if (piece->offset == said->offset && piece->path.reg != said->path.reg)
				location_drop_floats(placed, PLACE_NOT_KNOWN);
		}
	}
}

/* Every other convention has a register for a scalar that follows only a few words. */
static bool may_have_home_slot(const variable_vector *parameters, size_t index)
{
	if (index >= HOME_SLOTS || type_has_members(parameters->items[index].type))
		return false;
	for (size_t i = 0; i <= index; i++) {
		if (parameters->items[i].type->size > WORD)
			return false;
	}
	return true;
}

/* Under ms_abi, the prologue stores the registers in room that the caller has made for them. */
static void trace_unstored(const struct prologue *prologue, variable_vector *parameters,
			   size_t index)
{
	struct variable *parameter = &parameters->items[index];
	struct location *location = &parameter->location;

	if (!location->count || !piece_is_on_stack(location->pieces))
		return;
	for (size_t i = 0; i < prologue->spill_count; i++) {
		const struct piece *spill = &prologue->spills[i];

		if (spill->offset != (uint64_t)location->pieces[0].path.addend)
			continue;
		if (may_have_home_slot(parameters, index) && spill->size >= parameter->type->size)
			*location = location_of(*spill);
		else
			*location = location_of(piece_missing(NOT_IN_PLACE));
		return;
	}
}

/* The linker may put another body in a weak function's place, so callers cannot rely on this one.
 */
static bool callers_pass_all(struct signature *signature)
{
	struct scope *scope = &signature->scope;
	struct symbols aliases = symbols_at(scope->binary, scope->vaddr);
	bool is_weak = true;

	vector_each(alias, &aliases)
		is_weak &= alias->is_weak;
	return is_weak ||
	       callers_are_compiled_apart(scope->binary, &signature->moment.function, scope->vaddr);
}

/* The first `placed` parameters have the places of the convention, and the rest those of DWARF. */
static void drop_dead_arguments(struct signature *signature, const struct location *described,
				size_t placed)
{
	struct scope *scope = &signature->scope;

	for (size_t i = 0; i < scope->variables.count; i++) {
		struct variable *parameter = &scope->variables.items[i], live = *parameter;
		bool has_dead =
			i < placed && dead_arguments_drop_unused(&signature->moment, &described[i],
								 &live.location);

		has_dead |= dead_arguments_drop_unread(scope, &live);
		if (has_dead && (i >= placed || !callers_pass_all(signature)))
			*parameter = live;
	}
}

static void drop_unfilled_temporaries(struct signature *signature)
{
	vector_each(parameter, &signature->scope.variables) {
		/* Unoptimised code stores each register, but leaves the stack's words alone. */
		bool is_on_stack = parameter->location.pieces->path.reg == arch.stack_register;

		if (hidden_reference_is_unread(&signature->scope, parameter) &&
		    !callers_pass_all(signature) && !(is_on_stack && is_unoptimised(signature)))
			parameter->location.count = 0;
	}
}

/* Returns whether the convention holds. If not, the parameters stay as DWARF has them. */
static bool apply_convention(struct signature *signature, bool is_expected)
{
	variable_vector *parameters = &signature->scope.variables;
	AUTO(vector_free) VECTOR(struct location) described = { 0 };
	uint64_t stated = die_number(&signature->moment.function, DW_AT_calling_convention, 0);
	bool is_llvm = signature->is_llvm_optimised ||
		       (signature->language == LANGUAGE_RUST && !is_unoptimised_rust(signature));
	bool holds = is_expected;

	vector_each(parameter, parameters)
		vector_push(&described, parameter->location);

	size_t placed = MIN(scope_place(&signature->scope, CONVENTION_C), described.count);

	for (size_t i = 0; i < placed && !signature->is_llvm_optimised; i++)
		holds = holds && !contradicts(&described.items[i], &parameters->items[i].location);
	for (size_t i = 0; i < placed && !signature->is_llvm_optimised; i++)
		drop_contradicted_floats(&described.items[i], &parameters->items[i].location);
	for (size_t i = 0; i < placed && !holds; i++)
		parameters->items[i].location = described.items[i];

	size_t by_convention = holds ? placed : 0;

	for (size_t i = by_convention; i < parameters->count; i++)
		trace_unstored(signature->moment.prologue, parameters, i);
	if (is_llvm)
		drop_dead_arguments(signature, described.items, by_convention);
	reassigned_drop_copies(parameters, by_convention, is_llvm && stated < DW_CC_lo_user);
	return holds;
}

/* For an argument that is passed by its address, gcc names a register that has it only later. */
static void drop_late_address(struct location *location)
{
	const struct piece *piece = location->pieces;

	if (!arch.call_push && location->count == 1 && piece->kind == PIECE_MEMORY &&
	    !piece->path.loads && piece->path.reg != arch.stack_register)
		*location = location_of(piece_missing(NOT_IN_PLACE));
}

/* The last parameter so far. Any aggregate before it is taken to need four registers. */
static bool may_be_past_registers(const variable_vector *parameters)
{
	int taken = 1; /* for the address of a result */

	for (size_t i = 0; i + 1 < parameters->count; i++) {
		const struct type *type = parameters->items[i].type;

		taken += type_is_aggregate(type) || type->kind == TYPE_UNKNOWN ||
					 type->is_reference || type->size > WORD
				 ? 4
				 : 1;
	}
	return taken >= arch.argument_count;
}

static enum described locate_parameter(struct signature *signature, Dwarf_Die *die,
				       struct variable *parameter)
{
	struct operand caller_stack = { .reg = arch.stack_register, .offset = arch.call_push };
	enum described how = locate(&signature->moment, die, &parameter->location);
	bool is_rust = signature->language == LANGUAGE_RUST;

	if (signature->language != LANGUAGE_GO)
		variable_doubt_reference(
			parameter, caller_stack,
			is_rust && may_be_past_registers(&signature->scope.variables));
	reassigned_drop_masked(parameter);
	if (how == DESCRIBED_CONSTANT)
		variable_doubt_constant(parameter, die_producer(die));
	if (how == DESCRIBED_ONCE && text_starts(die_producer(&signature->moment.function), "GNU"))
		drop_late_address(&parameter->location);
	return how;
}

/* As it is if no prototype came before an old-style definition. gcc describes it as a float. */
static bool may_be_widened(struct signature *signature, const struct type *type)
{
	return signature->language == LANGUAGE_C && type->kind == TYPE_FLOAT &&
	       type->size == sizeof(float) &&
	       !die_flag(&signature->moment.function, DW_AT_prototyped);
}

static void read_variables(struct signature *signature)
{
	struct scope *scope = &signature->scope;
	Dwarf_Die *function = &signature->moment.function;
	AUTO(vector_free) parameter_vector dies = parameters_of(function);
	AUTO(vector_free) VECTOR(enum described) how = { 0 };
	const struct type *result = die_type(scope->binary, function);
	bool is_llvm = signature->is_llvm_optimised || signature->language == LANGUAGE_RUST;

	vector_each(die, &dies) {
		bool is_result = signature->language == LANGUAGE_GO &&
				 die_flag(die, DW_AT_variable_parameter);
		struct variable *variable =
			scope_add(scope, is_result ? &scope->results : &scope->variables,
				  die_name(die), die_type(scope->binary, die));

		variable->is_parameter = !is_result;
		if (!is_result)
			vector_push(&how, locate_parameter(signature, die, variable));
		if (may_be_widened(signature, variable->type))
			variable->location =
				location_of(piece_missing("it may have been passed as a double"));
	}
	reassigned_drop_same_constants(&scope->variables);
	for (size_t i = 0; is_llvm && i < how.count; i++) {
		if (how.items[i] == DESCRIBED_HERE)
			reassigned_drop_computed(&scope->variables.items[i].location);
	}
	if (result->kind != TYPE_VOID && !parameters_deduce_void(function))
		scope_add(scope, &scope->results, "ret", result);
}

static bool has_integers(const struct location *location)
{
	for (size_t i = 0; i < location->count; i++) {
		if (!piece_is_float(&location->pieces[i]))
			return true;
	}
	return false;
}

static void drop_unused_result(const struct scope *scope, struct variable *result)
{
	static const char reason[] = "no caller uses it";

	if (result->type->kind != TYPE_FLOAT && has_integers(&result->location)) {
		if (!callers_use_result(scope->binary, scope->vaddr, arch.result_register))
			result->location = location_of(piece_missing(reason));
	} else if (!callers_use_result(scope->binary, scope->vaddr, FLOAT_LOW)) {
		location_drop_floats(&result->location, reason);
	}
}

static bool is_one_scalar(const struct type *type)
{
	return !type_is_aggregate(type) && type->size <= WORD;
}

/* DW_CC_nocall says only that LLVM has dropped some argument. */
static bool is_local_result_in_memory(struct signature *signature, const struct variable *result)
{
	uint64_t stated =
		die_number(&signature->moment.function, DW_AT_calling_convention, DW_CC_normal);

	return signature->is_llvm_optimised && (stated == DW_CC_normal || stated == DW_CC_nocall) &&
	       (signature->language == LANGUAGE_C || signature->language == LANGUAGE_CXX) &&
	       result->location.count && result->location.pieces[0].kind == PIECE_MEMORY;
}

/* A scalar comes back in the result register under any convention, if it comes back at all. */
static void doubt_result(struct signature *signature, bool may_be_dropped)
{
	struct variable *result = signature->scope.results.items;

	if (!result || (may_be_dropped && is_local_result_in_memory(signature, result) &&
			memory_result_place_local(&signature->scope)))
		return;

	bool is_gcc_clone =
		may_be_dropped && text_starts(die_producer(&signature->moment.function), "GNU");

	if (!is_one_scalar(result->type) &&
	    !(is_gcc_clone && signature->language != LANGUAGE_OTHER))
		result->location = location_of(piece_missing(PLACE_NOT_KNOWN));
	else if (may_be_dropped)
		drop_unused_result(&signature->scope, result);
}

static void place_rust(struct signature *signature)
{
	struct scope *scope = &signature->scope;
	enum hidden_address address = ADDRESS_IS_NOT_PASSED;
	bool is_optimised = !is_unoptimised_rust(signature);
	bool is_free = is_optimised && may_be_changed(signature);

	if (is_free) {
		AUTO(vector_free) xref_vector calls = callers_find(scope->binary, scope->vaddr, 1);

		/* What is only called through pointers keeps its convention. */
		is_free = calls.count > 0;
	}
	apply_convention(signature, false);

	bool may_be_ms_abi = ms_abi_is_possible(scope);

	if (scope->results.count && !is_one_scalar(scope->results.items->type) &&
	    !(may_be_ms_abi && scope->results.items->type->size > WORD))
		address = rust_result_place(scope, &signature->moment.function, is_free);
	else
		doubt_result(signature, is_free);
	if (!may_be_ms_abi)
		rust_arguments_complete(scope, &signature->moment, address, is_free);
	if (is_optimised)
		unread_memory_mark(scope, &signature->moment.function);
}

/* Go's assembly functions, and their wrappers, still take everything on the stack. */
static bool has_go_registers(struct signature *signature)
{
	return strstr(die_producer(&signature->moment.function), "regabi") &&
	       !(signature->symbol && text_ends(signature->symbol->raw, ".abi0"));
}

static bool find_function(struct signature *signature, const char *name)
{
	struct binary *binary = signature->scope.binary;
	uint64_t vaddr = signature->scope.vaddr, entry;
	Dwarf_Die function, other;

	if (!binary_is_code(binary, vaddr) || !units_function(binary, vaddr, &function) ||
	    !units_entry(binary, &function, &entry) || entry != vaddr ||
	    !icf_by_name(binary, vaddr, name, &function))
		return false;
	moment_set_function(&signature->moment, &function, vaddr);

	struct symbols aliases = symbols_at(binary, vaddr);

	vector_each(alias, &aliases) {
		if (!signature->symbol && icf_by_symbol(binary, alias, &other) &&
		    other.addr == function.addr)
			signature->symbol = alias;
	}
	return true;
}

struct scope scope_of_function(struct binary *binary, uint64_t vaddr, const char *name)
{
	struct prologue prologue;
	struct signature signature = {
		.scope = { .binary = binary, .vaddr = vaddr, .is_entry = true },
		.moment = { .binary = binary, .vaddr = vaddr, .prologue = &prologue },
	};
	Dwarf_Die *function = &signature.moment.function;

	if (!find_function(&signature, name))
		return signature.scope;

	/* With link-time optimisation, the unit that has the code is not the one of the source. */
	Dwarf_Die origin = die_origin(function);

	signature.language = die_language(&origin) ?: die_language(function);
	if (!unit_has_types(units_at(binary, vaddr), function) ||
	    (signature.language == LANGUAGE_GO && !has_go_registers(&signature)))
		return signature.scope;
	signature.scope.is_known = true;
	signature.scope.is_variadic = parameters_are_variadic(function);
	signature.is_llvm_optimised = is_llvm_optimised(function);
	locate_read_prologue(binary, vaddr, PROLOGUE_BYTES, &prologue);
	read_variables(&signature);
	if (signature.language == LANGUAGE_GO) {
		go_locations_apply(&signature.scope);
	} else if (signature.language == LANGUAGE_RUST) {
		place_rust(&signature);
	} else if (signature.language == LANGUAGE_CXX && signature.symbol &&
		   coroutine_parts_include(signature.symbol->raw)) {
		coroutine_parts_keep_to_frame(&signature.scope, signature.is_llvm_optimised);
	} else {
		bool is_free = may_be_changed(&signature);

		if (!apply_convention(&signature, !is_free && is_c_convention(&signature)))
			doubt_result(&signature, is_free);
		drop_unfilled_temporaries(&signature);
	}
	return signature.scope;
}
