// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/scope.h"

#include "base/text.h"
#include "dwarf/frame_rule.h"
#include "dwarf/globals.h"
#include "dwarf/icf.h"
#include "dwarf/lines.h"
#include "dwarf/locate.h"
#include "dwarf/name_index.h"
#include "dwarf/parameters.h"

static bool is_taken(const variable_vector *variables, const char *name)
{
	vector_each(variable, variables) {
		if (text_equal(variable->name, name))
			return true;
	}
	return false;
}

/* Go calls what has no name ~r0, ~p0 or _. */
static bool is_blank(const char *name)
{
	return !name || *name == '~' || text_equal(name, "_");
}

struct variable *scope_add(struct scope *scope, variable_vector *to, const char *name,
			   const struct type *type)
{
	bool is_unnamed = is_blank(name);

	if (is_unnamed || is_taken(to, name)) {
		const char *stem = !is_unnamed ? name : to == &scope->results ? "r" : "arg";
		AUTO(free) char *made = string_format("%s%zu", stem, to->count);

		name = arena_copy(&scope->binary->arena, made, strlen(made));
	}
	vector_push(to, { .name = name, .type = type });
	return vector_last(to);
}

static void add_leaf(struct passed *passed, enum leaf_class class, uint64_t offset, uint64_t size)
{
	if (passed->leaf_count == MAX_LEAVES)
		passed->has_more_leaves = true;
	else
		passed->leaves[passed->leaf_count++] = (struct leaf){ class, offset, size };
}

static bool flatten(const struct type *type, uint64_t offset, struct passed *out);

/* Rust passes an enum to C as a union of its tag and its variants. */
static bool flatten_variants(const struct variants *variants, uint64_t offset, struct passed *out)
{
	if (variants->tag.type)
		add_leaf(out, LEAF_INTEGER, offset + variants->tag.offset,
			 variants->tag.type->size);
	for (size_t i = 0; i < variants->count && !out->has_more_leaves; i++) {
		if (!flatten(variants->items[i].type, offset, out))
			return false;
	}
	return true;
}

/* False for a type of which too little is known. */
static bool flatten(const struct type *type, uint64_t offset, struct passed *out)
{
	if (type->kind == TYPE_UNKNOWN || type->is_incomplete)
		return false;
	if (type->alignment && offset % type->alignment)
		*(type_has_members(type) ? &out->has_unaligned_struct : &out->is_packed) = true;
	if (type->kind == TYPE_TAGGED_UNION)
		return flatten_variants(&type->variants, offset, out);
	if (type->is_vector) {
		add_leaf(out, LEAF_VECTOR, offset, type->size);
	} else if (type->kind == TYPE_ARRAY) {
		out->has_array |= type->count > 1;
		for (size_t i = 0; i < type->count && i <= MAX_LEAVES && !out->has_more_leaves;
		     i++) {
			if (!flatten(type->target, offset + i * type->target->size, out))
				return false;
		}
	} else if (type_has_members(type)) {
		for (size_t i = 0; i < type->count && !out->has_more_leaves; i++) {
			const struct member *member = &type->members[i];

			if (member->bit_size)
				add_leaf(out, LEAF_INTEGER, offset + member->offset,
					 (member->bit_offset + member->bit_size + 7) / 8);
			else if (!flatten(member->type, offset + member->offset, out))
				return false;
		}
	} else if (type->kind == TYPE_FLOAT) {
		add_leaf(out, type->is_long_double ? LEAF_LONG_DOUBLE : LEAF_FLOAT, offset,
			 type->size);
	} else if (type->size) {
		add_leaf(out, LEAF_INTEGER, offset, type->size);
	}
	return true;
}

/* Stops at the first variable that it cannot describe. The caller frees the items. */
static struct passing describe(const variable_vector *variables)
{
	struct passing out = { memory_resize(NULL, variables->count, sizeof(struct passed)), 0 };

	vector_each(variable, variables) {
		const struct type *type = variable->type;
		struct passed *passed = &out.items[out.count];

		*passed = (struct passed){ .size = type->size,
					   .alignment = type->alignment,
					   .is_nontrivial = type->is_nontrivial,
					   .is_aggregate = type_has_members(type) ||
							   type->kind == TYPE_TAGGED_UNION,
					   .is_complex = type->is_complex };
		if (!type->is_nontrivial && !flatten(type, 0, passed))
			break;
		out.count++;
	}
	return out;
}

bool scope_uses_register(const struct scope *scope, int reg)
{
	vector_each(variable, &scope->variables) {
		if (variable->type->size && location_uses(&variable->location, reg))
			return true;
	}
	return false;
}

size_t scope_place(struct scope *scope, enum convention convention)
{
	struct passing arguments = describe(&scope->variables), results = describe(&scope->results);
	bool has_all_results = results.count == scope->results.count;
	size_t placed = convention_place(convention, arguments, results);

	/* C may pass the address of a result first; Go puts results after the arguments. */
	if (convention == CONVENTION_C && !has_all_results)
		placed = 0;
	if (convention == CONVENTION_GO && placed < scope->variables.count)
		results.count = 0;
	for (size_t i = 0; i < placed; i++)
		scope->variables.items[i].location = arguments.items[i].location;
	for (size_t i = 0; i < scope->results.count; i++)
		scope->results.items[i].location =
			i < results.count ? results.items[i].location
					  : location_of(piece_missing(PLACE_NOT_KNOWN));
	free(arguments.items);
	free(results.items);
	return placed;
}

static bool is_by_reference_in_c(const struct type *type)
{
	AUTO(scope_free) struct scope trial = { 0 };

	vector_push(&trial.variables, { .type = type });

	const struct piece *piece = trial.variables.items->location.pieces;

	return scope_place(&trial, CONVENTION_C) && piece->kind == PIECE_MEMORY &&
	       piece->path.reg != arch.stack_register;
}

void variable_doubt_reference(struct variable *parameter, struct operand caller_stack,
			      bool may_be_rust_abi)
{
	const struct piece *piece = parameter->location.pieces;
	const struct type *type = parameter->type;

	if (parameter->location.count != 1 || piece->kind != PIECE_MEMORY || piece->path.loads ||
	    piece->path.reg != caller_stack.reg || piece->path.addend < caller_stack.offset)
		return;
	if (is_by_reference_in_c(type) || (may_be_rust_abi && type_is_aggregate(type) &&
					   type->size > WORD && piece->size == WHOLE_VALUE))
		parameter->location = location_of(piece_missing(PLACE_NOT_KNOWN));
}

static bool has_several_parts(const struct type *type)
{
	if (type->kind == TYPE_TAGGED_UNION)
		return true;
	if (!type_is_aggregate(type) || !type->count)
		return false;
	return type->count > 1 ||
	       has_several_parts(type->kind == TYPE_ARRAY ? type->target : type->members[0].type);
}

void variable_doubt_constant(struct variable *variable, const char *producer)
{
	if (strstr(producer, "clang") && has_several_parts(variable->type))
		variable->location = location_of(piece_missing(OPTIMISED_OUT));
}

static bool is_block(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_lexical_block ||
	       dwarf_tag(die) == DW_TAG_inlined_subroutine;
}

static bool find_instance(Dwarf_Die *parent, const void *instance, int depth, Dwarf_Die *out)
{
	die_each(child, parent)
	{
		*out = child;
		if (child.addr == instance || (is_block(&child) && depth < MAX_DIE_DEPTH &&
					       find_instance(&child, instance, depth + 1, out)))
			return true;
	}
	return false;
}

/* Adds the blocks around an address. With `enters_calls`, an inlined call begins the chain anew. */
static void descend(die_vector *chain, uint64_t vaddr, bool enters_calls, int depth)
{
	die_each(child, vector_last(chain))
	{
		bool is_call = dwarf_tag(&child) == DW_TAG_inlined_subroutine;

		if (!is_block(&child) || (is_call && !enters_calls) || depth == MAX_DIE_DEPTH ||
		    dwarf_haspc(&child, vaddr) != 1)
			continue;
		chain->count = is_call ? 0 : chain->count;
		vector_push(chain, child);
		return descend(chain, vaddr, enters_calls, depth + 1);
	}
}

/* Go's name for a variable that lives on the heap begins with &, and it holds the address. */
static void follow_escaped(struct variable *variable)
{
	struct piece *piece = &variable->location.pieces[0];

	variable->name++;
	variable->type = type_target(variable->type);
	if (variable->location.count == 1 && piece->kind == PIECE_MEMORY && path_load(&piece->path))
		piece->kind = PIECE_VALUE;
	if (variable->location.count == 1 && piece->kind == PIECE_VALUE)
		variable->location =
			location_of((struct piece){ PIECE_MEMORY, .path = piece->path });
	else
		variable->location.count = 0;
}

/* Go places a parameter that the source cannot name in its spill slot, but never stores it. */
static bool is_never_spilled(Dwarf_Die *variable)
{
	return die_language(variable) == LANGUAGE_GO &&
	       (is_blank(die_name(variable)) || text_equal(die_name(variable), ".dict"));
}

static void add_located(struct scope *scope, const struct moment *moment, Dwarf_Die *die,
			unsigned line)
{
	bool is_parameter = dwarf_tag(die) == DW_TAG_formal_parameter &&
			    !die_flag(die, DW_AT_variable_parameter);
	const char *name = die_name(die);
	bool is_unset = !is_parameter && line && die_number(die, DW_AT_decl_line, 0) >= line;

	if (!is_parameter && (!name || *name == '~' || die_flag(die, DW_AT_artificial) ||
			      dwarf_hasattr(die, DW_AT_declaration)))
		return;
	/* A local hides what has its name further out, once it is declared. */
	for (size_t i = 0; !is_parameter && i < scope->variables.count; i++) {
		if (!text_equal(scope->variables.items[i].name, name))
			continue;
		if (is_unset)
			return;
		vector_remove(&scope->variables, i);
	}

	struct variable *variable =
		scope_add(scope, &scope->variables, name, die_type(scope->binary, die));
	struct operand caller_stack;
	enum described how = locate(moment, die, &variable->location);
	uint64_t end;

	variable->is_parameter = is_parameter;
	variable->is_unset = is_unset;
	if (how == DESCRIBED_CONSTANT)
		variable_doubt_constant(variable, die_producer(die));
	if (how == DESCRIBED_ONCE && is_never_spilled(die))
		variable->location.count = 0;
	if (is_parameter && !scope->binary->is_go &&
	    frame_rule_at(scope->binary, moment->vaddr, &caller_stack, &end))
		variable_doubt_reference(variable, caller_stack,
					 die_language(die) == LANGUAGE_RUST);
	if (*variable->name == '&' && variable->type->kind == TYPE_POINTER)
		follow_escaped(variable);
}

struct scope scope_at_point(struct binary *binary, struct statement point)
{
	struct moment moment = { .binary = binary, .vaddr = point.vaddr, .view = point.view };
	struct scope scope = { .binary = binary, .vaddr = point.vaddr };
	AUTO(vector_free) die_vector chain = { 0 };
	Dwarf_Die function;
	uint64_t entry;
	bool is_instruction = !point.line && !point.instance;

	if (!units_function(binary, point.vaddr, &function) ||
	    !units_entry(binary, &function, &entry) ||
	    !icf_by_name(binary, entry, point.twin, &function))
		return scope;
	moment_set_function(&moment, &function, entry);
	if (entry == point.vaddr && !point.instance && (!point.view || point.view == LAST_VIEW)) {
		scope = scope_of_function(binary, entry, point.twin);
		scope.has_no_exit = true;
		return scope;
	}
	scope.is_known = true;
	moment.is_in_prologue = is_instruction && lines_is_in_prologue(binary, entry, point.vaddr);
	vector_push(&chain, moment.function);
	if (point.instance && !find_instance(&moment.function, point.instance, 0, chain.items))
		return scope;
	descend(&chain, point.vaddr, is_instruction, 0);

	AUTO(vector_free) parameter_vector parameters = parameters_of(chain.items);

	vector_each(parameter, &parameters)
		add_located(&scope, &moment, parameter, point.line);
	for (size_t i = 0; (point.line || is_instruction) && i < chain.count; i++) {
		die_each(child, &chain.items[i])
		{
			if (dwarf_tag(&child) == DW_TAG_variable)
				add_located(&scope, &moment, &child, point.line);
		}
	}
	return scope;
}

struct scope scope_at_instruction(struct binary *binary, uint64_t vaddr)
{
	struct scope scope = scope_at_point(binary, (struct statement){ vaddr, .view = LAST_VIEW });

	vector_each(variable, &scope.variables)
		variable->is_unset = true;
	return scope;
}

static const char *symbol_of(Dwarf_Die *variable, const char *name)
{
	Dwarf_Attribute raw;

	return dwarf_formstring(dwarf_attr_integrate(variable, DW_AT_linkage_name, &raw)) ?: name;
}

/* Compilers for arm64 give a thread-local variable no location, and a declaration never has one. */
static bool find_unplaced(const struct scope *scope, const char *name, struct variable *out)
{
	struct global global;
	Dwarf_Die die;

	if (!name_index_find_unplaced(scope->binary, name, units_at(scope->binary, scope->vaddr),
				      &die) ||
	    !globals_find(scope->binary, symbol_of(&die, name), &global) || !global.is_thread_local)
		return false;
	out->type = die_type(scope->binary, &die);
	out->location = location_of(global.piece);
	return !global.size || global.size == out->type->size;
}

bool scope_find_global(const struct scope *scope, const char *name, struct variable *out)
{
	static const struct type untyped[] = {
		[1] = { .kind = TYPE_INTEGER, .size = 1 },
		[2] = { .kind = TYPE_INTEGER, .size = 2, .is_signed = true },
		[4] = { .kind = TYPE_INTEGER, .size = 4, .is_signed = true },
		[8] = { .kind = TYPE_WORD, .size = 8 },
	};
	struct moment moment = { .binary = scope->binary, .vaddr = scope->vaddr };
	struct global global;
	Dwarf_Die die;

	*out = (struct variable){ .name = name };
	if (name_index_find_variable(scope->binary, name, units_at(scope->binary, scope->vaddr),
				     &die)) {
		out->type = die_type(scope->binary, &die);
		locate(&moment, &die, &out->location);
		name = symbol_of(&die, name);
		if (die_flag(&die, DW_AT_external) && globals_find(scope->binary, name, &global))
			out->location = location_of(global.piece);
		return true;
	}
	if (find_unplaced(scope, name, out))
		return true;
	if (!globals_find(scope->binary, name, &global))
		return false;
	out->type = &untyped[global.size < COUNT_OF(untyped) ? global.size : 0];
	out->location = location_of(global.piece);
	return true;
}
