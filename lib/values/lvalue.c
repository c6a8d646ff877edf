// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/lvalue.h"

#include <sys/param.h>

#include "base/buffer.h"
#include "base/text.h"
#include "values/builtin.h"
#include "values/byte_strings.h"
#include "values/cxx_types.h"
#include "values/errno_value.h"

enum {
	MAX_NAMES_LISTED = 24,
	MAX_NUMBERED_ARGUMENTS = 64,
};

struct resolver {
	const struct scope *scope;
	struct arena *arena;
	struct error *err;
};

struct lvalue lvalue_of(const struct variable *variable)
{
	return (struct lvalue){ variable->type, variable->location,
				.sure_loads = variable->is_by_entry ? 0 : UINT8_MAX,
				.is_of_parameter = variable->is_by_entry };
}

static struct lvalue lvalue_at(const struct type *type, struct piece piece, uint8_t sure_loads)
{
	return (struct lvalue){ type, location_of(piece), .sure_loads = sure_loads };
}

struct lvalue lvalue_member(const struct lvalue *whole, const struct member *member)
{
	struct lvalue part = *whole;

	part.type = member->type;
	part.offset += member->offset;
	part.bit_offset = member->bit_offset;
	part.bit_size = member->bit_size;
	return part;
}

struct piece lvalue_piece(const struct lvalue *lvalue, uint64_t offset)
{
	for (size_t i = 0; i < lvalue->location.count; i++) {
		const struct piece *piece = &lvalue->location.pieces[i];

		/* An index may be negative, and memory goes on before the start. */
		if (lvalue->offset + offset - piece->offset < piece->size ||
		    (piece->size == WHOLE_VALUE && !piece->offset))
			return *piece;
	}
	return piece_missing(OPTIMISED_OUT);
}

struct lvalue lvalue_pointee(const struct lvalue *holder, uint64_t offset, const struct type *type)
{
	struct piece piece = lvalue_piece(holder, offset);
	uint64_t inside = holder->offset + offset - piece.offset;

	if (piece.kind == PIECE_MEMORY) {
		path_add(&piece.path, inside);
		if (!path_load(&piece.path))
			piece = piece_missing("behind too many pointers");
	} else if (piece.kind == PIECE_CONSTANT) {
		piece = piece_missing(piece.path.addend ? OPTIMISED_OUT : "NULL pointer");
	} else if (piece.kind == PIECE_VALUE && (inside || piece.size < WORD)) {
		piece = piece_missing(OPTIMISED_OUT);
	}
	if (piece.kind != PIECE_MISSING)
		piece.kind = PIECE_MEMORY;

	struct lvalue pointee = lvalue_at(type, piece, MIN(holder->sure_loads, piece.path.loads));

	pointee.subscript = holder->subscript;
	pointee.is_of_parameter = holder->is_of_parameter;
	return pointee;
}

bool lvalue_is_result(const struct scope *scope, const struct expr *expr)
{
	return scope->is_entry && expr_mentions(expr, "ret");
}

static const struct variable *find_variable(const struct scope *scope, const char *name)
{
	vector_each(variable, &scope->variables) {
		if (text_equal(variable->name, name))
			return variable;
	}
	return NULL;
}

bool lvalue_is_tested_at_exit(const struct scope *scope, const struct expr *expr)
{
	return lvalue_is_result(scope, expr) ||
	       (scope->is_entry && !scope->has_no_exit && expr_mentions(expr, "errno") &&
		!find_variable(scope, "errno") && errno_is_of_libc(scope->binary));
}

bool lvalue_is_untyped(const struct lvalue *lvalue)
{
	const struct type *type = lvalue->type;

	return type->kind == TYPE_WORD && !type->is_from_file && !builtin_is_hex(type);
}

static void list_name(struct buffer *list, size_t *count, const char *name)
{
	if (++*count <= MAX_NAMES_LISTED)
		buffer_format(list, "%s%.40s", list->length ? ", " : "", name);
	else if (*count == MAX_NAMES_LISTED + 1)
		buffer_text(list, ", ...");
}

bool lvalue_fail_enumerator(const struct type *type, const char *name, struct error *err)
{
	AUTO(buffer_free) struct buffer known = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < type->count; i++)
		list_name(&known, &count, type->enumerators[i].name);
	return fail(err, "there is no variable or enumerator '%s' (enumerators: %s)", name,
		    count ? buffer_string(&known) : "none");
}

static void list_members(struct buffer *list, size_t *count, const struct type *type)
{
	for (size_t i = 0; type_has_members(type) && i < type->count; i++) {
		if (type->members[i].name)
			list_name(list, count, type->members[i].name);
		else
			list_members(list, count, type->members[i].type);
	}
}

static bool fail_unknown(const struct resolver *resolver, const char *name)
{
	const struct scope *scope = resolver->scope;
	AUTO(buffer_free) struct buffer known = { 0 };
	size_t count = 0;

	if (!scope->is_known)
		return fail(resolver->err, "there is no '%s', and no debug information%s", name,
			    scope->is_entry ? " (use arg0, arg1, ... or ret)" : "");
	vector_each(variable, &scope->variables)
		list_name(&known, &count, variable->name);
	if (scope->results.count && !scope->has_no_exit)
		list_name(&known, &count, "ret");
	return fail(resolver->err, "there is no '%s' (known: %s)", name,
		    count ? buffer_string(&known) : "none");
}

static bool resolve_result(const struct resolver *resolver, struct lvalue *out)
{
	const struct scope *scope = resolver->scope;

	if (scope->has_no_exit)
		return fail(resolver->err, "no return is traced, so there is no 'ret'");
	if (!scope->is_known && !scope->results.count)
		*out = lvalue_at(builtin_untyped(), piece_of(PIECE_VALUE, arch.result_register, 0),
				 UINT8_MAX);
	else if (scope->results.count == 1 && scope->results.items->type->kind != TYPE_VOID)
		*out = lvalue_of(scope->results.items);
	else if (scope->results.count > 1)
		return fail(resolver->err, "there are several results (use ret.%s or ret[0])",
			    scope->results.items[0].name);
	else
		return fail(resolver->err, "it returns nothing");
	return true;
}

/* Past the declared parameters, it is the word that would be there if all were words. */
static bool resolve_numbered(const struct scope *scope, const char *name, struct lvalue *out)
{
	if (!text_starts(name, "arg") || !text_is_decimal(name + 3))
		return false;

	unsigned long index = strtoul(name + 3, NULL, 10);
	enum convention convention = scope->binary->is_go ? CONVENTION_GO : CONVENTION_C;

	if (index < scope->variables.count && scope->variables.items[index].is_parameter)
		*out = lvalue_of(&scope->variables.items[index]);
	else if (scope->is_entry && index < MAX_NUMBERED_ARGUMENTS)
		*out = lvalue_at(builtin_untyped(), convention_word(convention, index), UINT8_MAX);
	else
		return false;
	out->is_of_parameter = true;
	return true;
}

static bool resolve_name(const struct resolver *resolver, const struct expr *expr,
			 struct lvalue *out)
{
	const struct scope *scope = resolver->scope;
	AUTO(free) char *in_main = string_format("main.%s", expr->text);
	const struct variable *variable = find_variable(scope, expr->text);
	struct variable global;

	if (lvalue_is_result(scope, expr))
		return resolve_result(resolver, out);
	if (variable) {
		*out = lvalue_of(variable);
		out->is_of_parameter = true;
		return true;
	}
	if (text_equal(expr->text, "errno") && errno_is_of_libc(scope->binary)) {
		*out = lvalue_at(&errno_type, piece_of(PIECE_MEMORY, ERRNO_ADDRESS, 0), UINT8_MAX);
		return true;
	}
	if (resolve_numbered(scope, expr->text, out))
		return true;
	if (!scope_find_global(scope, scope->binary->is_go ? in_main : expr->text, &global))
		return fail_unknown(resolver, expr->text);
	*out = lvalue_of(&global);
	out->is_raw = !global.type->is_from_file;
	return true;
}

static bool resolve_register(const struct resolver *resolver, const char *name, struct lvalue *out)
{
	static const char *const types[] = { [1] = "u8", [2] = "u16", [4] = "u32" };
	unsigned size;
	int reg;

	if (!convention_register(name, strlen(name), &reg, &size))
		return fail(resolver->err, "there is no register %%%s", name);
	if (!register_is_float(reg) && text_equal(name, arch_register_name(reg)))
		size = WORD;
	*out = lvalue_at(size == WORD ? builtin_untyped() : builtin_type(types[size]),
			 piece_of(PIECE_VALUE, reg, 0), UINT8_MAX);
	return true;
}

static const char *name_of(const struct type *type)
{
	return type->name ?: type_has_members(type) ? "the struct" : "the value";
}

static bool is_address(const struct type *type)
{
	return type->size == WORD && (type->kind == TYPE_POINTER || type->kind == TYPE_WORD ||
				      type->kind == TYPE_INTEGER);
}

static struct lvalue raw_memory(const struct lvalue *address, int64_t offset)
{
	struct lvalue memory = lvalue_pointee(address, 0, builtin_untyped());

	path_add(&memory.location.pieces[0].path, offset);
	memory.is_raw = true;
	return memory;
}

/* It remembers the index that is about to be added, to be held against the length. */
static struct lvalue first_element(const struct resolver *resolver, const struct lvalue *whole,
				   uint64_t index)
{
	const struct sequence *sequence = &whole->type->sequence;
	struct lvalue first = lvalue_pointee(whole, sequence->pointer_offset, sequence->element);
	struct subscript *subscript = arena_alloc(resolver->arena, sizeof(*subscript));

	*subscript = (struct subscript){ *whole, index };
	first.subscript = subscript;
	return first;
}

static bool select_element(const struct resolver *resolver, int64_t index, struct lvalue *value)
{
	const struct type *type = value->type;

	if (type->kind == TYPE_ARRAY) {
		/* An array of one element at the end of a struct is longer than it says. */
		if (index < 0 || (type->count > 1 && (uint64_t)index >= type->count))
			return fail(resolver->err, "the array has no element %jd", (intmax_t)index);
		value->type = type->target;
		value->offset += index * type->target->size;
		return true;
	}
	if (type->sequence.element && index < 0)
		return fail(resolver->err, "%s has no element %jd", name_of(type), (intmax_t)index);
	if (type->sequence.element)
		*value = first_element(resolver, value, index);
	else if (type->kind == TYPE_POINTER && type_target(type)->kind != TYPE_VOID)
		*value = lvalue_pointee(value, 0, type_complete(type_target(type)));
	else if (is_address(type))
		*value = raw_memory(value, 0);
	else
		return fail(resolver->err, "%s is not a pointer or an array", name_of(type));
	path_add(&value->location.pieces[0].path, index * value->type->size);
	return true;
}

static bool select_member(const struct resolver *resolver, const char *name, struct lvalue *value)
{
	AUTO(buffer_free) struct buffer known = { 0 };
	struct member member;
	size_t count = 0;

	if (value->type->kind == TYPE_POINTER)
		*value = lvalue_pointee(value, 0, type_target(value->type));

	const struct type *type = type_complete(value->type);

	if (type_member(type, name, &member)) {
		*value = lvalue_member(value, &member);
		return true;
	}
	list_members(&known, &count, type);
	if (!count)
		return fail(resolver->err, "no members of %s are known", name_of(type));
	return fail(resolver->err, "%s has no member '%s' (known: %s)", name_of(type), name,
		    buffer_string(&known));
}

static bool take_address(const struct resolver *resolver, const struct type *type,
			 struct lvalue *value)
{
	struct piece piece = lvalue_piece(value, 0);

	if (piece.kind != PIECE_MISSING && (piece.kind != PIECE_MEMORY || value->bit_size ||
					    (piece.path.index.scale && !piece.path.loads)))
		return fail(resolver->err, "the value has no address here");
	path_add(&piece.path, value->offset - piece.offset);
	if (piece.kind == PIECE_MEMORY)
		piece.kind = PIECE_VALUE;
	*value = (struct lvalue){ type, location_of(piece), .sure_loads = value->sure_loads,
				  .is_of_parameter = value->is_of_parameter,
				  .subscript = value->subscript };
	return true;
}

static bool resolve(const struct resolver *resolver, const struct expr *expr, struct lvalue *out);

static bool resolve_count(const struct resolver *resolver, const struct expr *expr,
			  const struct lvalue **out)
{
	struct lvalue *count = arena_alloc(resolver->arena, sizeof(*count));

	*out = count;
	if (!resolve(resolver, expr, count))
		return false;
	if (count->type->is_reference)
		*count = lvalue_pointee(count, 0, type_target(count->type));
	return count->type->kind == TYPE_INTEGER || count->type->kind == TYPE_WORD ||
	       count->type->kind == TYPE_CHAR || fail(resolver->err, "the count is not an integer");
}

/* TYPE[COUNT]: the elements that a pointer, a slice or a counted string leads to. */
static bool cast_to_array(const struct resolver *resolver, const struct expr *expr,
			  bool is_in_place, struct lvalue *value)
{
	const struct type *element = builtin_type(expr->text);
	struct type *array = arena_alloc(resolver->arena, sizeof(*array));

	*array = (struct type){ TYPE_ARRAY, .size = element->size * (size_t)expr->integer,
				.target = element, .count = (size_t)expr->integer };
	if (!is_in_place && type_has_members(value->type))
		byte_strings_retype(value, resolver->arena);
	if (!is_in_place && !is_address(value->type) && !value->type->sequence.element)
		return fail(resolver->err, "%s is not a pointer", name_of(value->type));
	if (!is_in_place)
		*value = lvalue_pointee(value, value->type->sequence.pointer_offset, array);
	value->type = array;
	return !expr->right || resolve_count(resolver, expr->right, &value->count);
}

/* Without a count, only what knows its own length will do. */
static bool cast_to_bytes(const struct resolver *resolver, struct lvalue *value)
{
	struct type *array = arena_alloc(resolver->arena, sizeof(*array));

	if (value->type->kind == TYPE_ARRAY && value->type->size) {
		*array = (struct type){ TYPE_ARRAY, .size = value->type->size,
					.target = builtin_bytes(), .count = value->type->size };
		value->type = array;
		return true;
	}
	return (byte_strings_retype(value, resolver->arena) && value->type->sequence.element) ||
	       cxx_types_as_text(value, resolver->arena) ||
	       fail(resolver->err, "its length is not known (give one, as in bytes[16])");
}

static bool cast(const struct resolver *resolver, const struct expr *expr, struct lvalue *value)
{
	const struct type *type = builtin_type(expr->text);
	/* As in a uprobe definition, +0(%di):string is the text at that address. */
	bool is_in_place = expr->left->kind == EXPR_LOAD || value->type->kind == TYPE_ARRAY ||
			   (value->is_raw && !is_address(value->type));

	if (!type)
		return fail(resolver->err, "there is no type '%s'", expr->text);
	if (expr->integer || expr->right)
		return cast_to_array(resolver, expr, is_in_place, value);
	if (type == builtin_bytes())
		return cast_to_bytes(resolver, value);
	if (type->target && (byte_strings_retype(value, resolver->arena) ||
			     cxx_types_as_text(value, resolver->arena)))
		return true;
	if (type->target && value->type->sequence.element)
		return fail(resolver->err, "%s is not made of bytes", name_of(value->type));
	if (type->target && !cxx_types_check_c_string(value->type, resolver->err))
		return false;
	if (type->target && is_in_place)
		return take_address(resolver, type, value);
	if (type->size > value->type->size && !value->is_raw)
		return fail(resolver->err, "%s is narrower than %s", name_of(value->type),
			    type->name);
	/* A result that is a float is not in the register that was assumed for it. */
	if (type->kind == TYPE_FLOAT &&
	    (lvalue_is_untyped(value) || value->type == builtin_some_float()) &&
	    expr->left->kind == EXPR_NAME && lvalue_is_result(resolver->scope, expr->left))
		value->location = location_of(piece_of(PIECE_VALUE, FLOAT_LOW, 0));
	value->type = type;
	return true;
}

/* One of Go's several results, by name or by number. */
static const struct variable *one_result(const struct scope *scope, const struct expr *expr)
{
	if (scope->results.count < 2 || scope->has_no_exit || expr->left->kind != EXPR_NAME ||
	    !lvalue_is_result(scope, expr->left))
		return NULL;
	vector_each(result, &scope->results) {
		if (expr->kind == EXPR_MEMBER
			    ? text_equal(result->name, expr->text)
			    : expr->kind == EXPR_INDEX &&
				      expr->integer == result - scope->results.items)
			return result;
	}
	return NULL;
}

static bool resolve(const struct resolver *resolver, const struct expr *expr, struct lvalue *out)
{
	if (expr->kind == EXPR_NAME)
		return resolve_name(resolver, expr, out);
	if (expr->kind == EXPR_REGISTER)
		return resolve_register(resolver, expr->text, out);

	const struct variable *result = one_result(resolver->scope, expr);

	if (result) {
		*out = lvalue_of(result);
		return true;
	}
	if (!resolve(resolver, expr->left, out))
		return false;
	if (out->type->is_reference && expr->kind != EXPR_DEREFERENCE)
		*out = lvalue_pointee(out, 0, type_target(out->type));
	switch (expr->kind) {
	case EXPR_MEMBER:
		return select_member(resolver, expr->text, out);
	case EXPR_ADDRESS:
		return take_address(resolver, builtin_type("ptr"), out);
	case EXPR_CAST:
		return cast(resolver, expr, out);
	case EXPR_LOAD:
		if (!is_address(out->type))
			return fail(resolver->err, "%s is not a pointer", name_of(out->type));
		*out = raw_memory(out, (int64_t)expr->integer);
		return true;
	default:
		return select_element(resolver, (int64_t)expr->integer, out);
	}
}

bool lvalue_resolve(const struct scope *scope, const struct expr *expr, struct arena *arena,
		    struct lvalue *out, struct error *err)
{
	return resolve(&(struct resolver){ scope, arena, err }, expr, out);
}
