// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Go's DWARF leaves out the parameters that have no name, and the padding between the pieces of a
 * struct. So neither it nor the convention will do alone: DWARF tells where a value begins, and the
 * convention how it goes on.
 */
#include "dwarf/go_locations.h"

#include <sys/param.h>

#include "base/text.h"
#include "binary/go_table.h"
#include "binary/go_version.h"

#define HIDDEN "a parameter without a name hides its place"
#define NOWHERE SIZE_MAX

enum {
	MAX_REGISTERS = 16,
	FIRST_GO_WITH_BLANKS = 22, /* in DWARF */
	ARGUMENTS_FIELD = 8,	   /* of runtime._func */
};

static const struct type word = { .kind = TYPE_WORD, .size = WORD, .alignment = WORD };

/* The room that callers make for the arguments and results, by the runtime's table; or -1. */
static int64_t stated_size(struct binary *binary, uint64_t vaddr)
{
	const struct pclntab *source = go_table_source(binary);
	uint64_t low = 0, high = source->header.function_count,
		 rows = source->header.functions_offset;
	uint32_t row[2], size;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (!pclntab_read(source, rows + middle * sizeof(row), row, sizeof(row)))
			break;
		if (source->header.text_vaddr + row[0] == vaddr)
			return pclntab_read(source, rows + row[1] + ARGUMENTS_FIELD, &size,
					    sizeof(size))
				       ? (int64_t)size
				       : -1;
		if (source->header.text_vaddr + row[0] < vaddr)
			low = middle + 1;
		else
			high = middle;
	}
	return -1;
}

static bool is_on_stack(const struct variable *variable)
{
	return variable->location.count && variable->location.pieces[0].kind == PIECE_MEMORY;
}

static uint64_t add_sizes(uint64_t size, const variable_vector *variables, bool on_stack)
{
	vector_each(variable, variables) {
		if (is_on_stack(variable) == on_stack)
			size = roundup(size, variable->type->alignment ?: 1) + variable->type->size;
	}
	return roundup(size, WORD);
}

/* The stack's arguments, its results, and room to spill the arguments that are in registers. */
static int64_t placed_size(const struct scope *scope)
{
	uint64_t size = add_sizes(add_sizes(0, &scope->variables, true), &scope->results, true);

	return (int64_t)add_sizes(size, &scope->variables, false);
}

static int first_register(const struct location *location)
{
	const struct piece *first = &location->pieces[0];

	return location->count && first->kind == PIECE_VALUE && !first->offset &&
			       !first->path.loads && !piece_is_float(first)
		       ? first->path.reg
		       : NO_REGISTER;
}

/* The first of its SIMD registers, or NO_REGISTER. */
static int first_float(const struct location *location)
{
	for (size_t i = 0; i < location->count; i++) {
		if (location->pieces[i].kind == PIECE_VALUE && piece_is_float(&location->pieces[i]))
			return location->pieces[i].path.reg;
	}
	return NO_REGISTER;
}

/* Places it after as many words as it takes to begin in that register. */
static struct location place_from(const struct variable *parameter, int reg)
{
	AUTO(scope_free) struct scope trial = { 0 };

	vector_push(&trial.variables, *parameter);
	while (reg != NO_REGISTER && trial.variables.count <= MAX_REGISTERS) {
		if (scope_place(&trial, CONVENTION_GO) == trial.variables.count &&
		    first_register(&vector_last(&trial.variables)->location) == reg)
			return vector_last(&trial.variables)->location;
		vector_insert(&trial.variables, 0, { .type = &word });
	}
	return location_of(piece_missing(HIDDEN));
}

static bool is_same_slot(const struct location *stated, const struct location *placed)
{
	return stated->count && !stated->pieces[0].offset && piece_is_on_stack(stated->pieces) &&
	       stated->pieces[0].path.addend == placed->pieces[0].path.addend;
}

/*
 * A small parameter without a name may fit in padding, and leave the size as it is. It can still
 * move small neighbours on the stack, or take the last register, so DWARF must confirm those.
 */
static bool confirm(const struct location *stated, struct variable *parameter, bool may_hide)
{
	int stated_register = first_register(stated), placed = first_register(&parameter->location);

	if (may_hide && is_on_stack(parameter) && parameter->type->size &&
	    parameter->type->alignment < WORD && !is_same_slot(stated, &parameter->location))
		parameter->location = location_of(piece_missing(HIDDEN));
	if (first_float(stated) != first_float(&parameter->location) &&
	    (may_hide || first_float(stated) != NO_REGISTER))
		location_drop_floats(&parameter->location, HIDDEN);
	return placed == NO_REGISTER || stated_register == placed ||
	       (stated_register == NO_REGISTER && !may_hide);
}

/* Places all by the convention. Returns whether that agrees with the runtime's table and DWARF. */
static bool place_all(struct scope *scope)
{
	variable_vector *parameters = &scope->variables;
	AUTO(free)
	struct location *stated = memory_resize(NULL, parameters->count, sizeof(*stated));
	size_t count = parameters->count;
	bool may_hide = go_version(scope->binary) < FIRST_GO_WITH_BLANKS;

	for (size_t i = 0; i < count; i++)
		stated[i] = parameters->items[i].location;

	bool agrees = scope_place(scope, CONVENTION_GO) == count &&
		      placed_size(scope) == stated_size(scope->binary, scope->vaddr);

	for (size_t i = 0; i < count; i++)
		agrees &= confirm(&stated[i], &parameters->items[i],
				  may_hide && parameters->items[i].type != &word);
	return agrees;
}

/* Leaves the scope as it was, unless the convention fits with a hidden word at `hidden`. */
static bool try_places(struct scope *scope, size_t hidden)
{
	AUTO(scope_free) struct scope trial = { .binary = scope->binary, .vaddr = scope->vaddr };

	vector_each(parameter, &scope->variables)
		vector_push(&trial.variables, *parameter);
	vector_each(result, &scope->results)
		vector_push(&trial.results, *result);
	if (hidden != NOWHERE)
		vector_insert(&trial.variables, hidden, { .type = &word });
	if (!place_all(&trial))
		return false;
	if (hidden != NOWHERE)
		vector_remove(&trial.variables, hidden);
	for (size_t i = 0; i < scope->variables.count; i++)
		scope->variables.items[i] = trial.variables.items[i];
	for (size_t i = 0; i < scope->results.count; i++)
		scope->results.items[i] = trial.results.items[i];
	return true;
}

/*
 * A generic function takes a dictionary first, which older versions do not describe. In a method,
 * whose name goes on after the brackets, its place depends on the version.
 */
static bool takes_dictionary_first(const struct scope *scope)
{
	struct symbols names = symbols_at(scope->binary, scope->vaddr);

	return names.count && strstr(names.items->raw, "[go.shape.") &&
	       text_ends(names.items->raw, "]");
}

static size_t count_floats(const struct location *location)
{
	size_t count = 0;

	for (size_t i = 0; i < location->count; i++)
		count += location->pieces[i].kind == PIECE_VALUE &&
			 piece_is_float(&location->pieces[i]);
	return count;
}

/* Unnamed parameters may have taken SIMD registers too. DWARF tells, unless it leaves one out. */
static void place_as_stated(struct variable *parameter, const struct location *stated)
{
	struct location *location = &parameter->location;
	int first = first_float(stated);

	if (parameter->type->kind == TYPE_FLOAT && first != NO_REGISTER) {
		*location = location_of(piece_of(PIECE_VALUE, first, 0));
		return;
	}
	*location = place_from(parameter, first_register(stated));
	if (first == NO_REGISTER || count_floats(stated) != count_floats(location) ||
	    location->count == MAX_PIECES ||
	    first + count_floats(stated) > FLOAT_LOW + arch.float_count)
		return location_drop_floats(location, HIDDEN);
	for (struct piece *piece = location->pieces; piece < location->pieces + location->count;
	     piece++) {
		if (piece->kind == PIECE_VALUE && piece_is_float(piece))
			piece->path.reg = first++;
	}
}

void go_locations_apply(struct scope *scope)
{
	AUTO(vector_free) VECTOR(struct location) stated = { 0 };

	if (try_places(scope, NOWHERE) || (takes_dictionary_first(scope) && try_places(scope, 0)))
		return;
	vector_each(parameter, &scope->variables)
		vector_push(&stated, parameter->location);
	scope_place(scope, CONVENTION_GO);
	for (size_t i = 0; i < stated.count; i++)
		place_as_stated(&scope->variables.items[i], &stated.items[i]);
	vector_each(result, &scope->results) {
		if (is_on_stack(result))
			result->location = location_of(piece_missing(HIDDEN));
	}
}
