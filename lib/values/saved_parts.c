// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/saved_parts.h"

#include <ctype.h>

#include "base/text.h"
#include "values/builtin.h"
#include "values/computed.h"
#include "values/errno_value.h"
#include "values/fetched.h"

#define CUT_OFF "it was cut off when it was saved"

static struct saved_value not_held(const char *reason)
{
	return saved_lacking(SAVED_NOT_HELD, reason);
}

static bool is_address(const struct value *value)
{
	return value->kind == VALUE_POINTER || value->kind == VALUE_REGISTER;
}

/* For an operator that does not apply to the value. */
static struct saved_value behind_pointer(const struct value *value, const char *otherwise)
{
	if (value->kind == VALUE_NIL || (is_address(value) && !value->integer))
		return saved_absent(NULL_POINTER);
	return not_held(is_address(value) ? TARGET_NOT_SAVED : otherwise);
}

bool saved_errno_number(const char *name, __int128 *out)
{
	for (size_t i = 0; *name == 'E' && i < errno_type.count; i++) {
		if (text_equal(errno_type.enumerators[i].name, name)) {
			*out = errno_type.enumerators[i].bits;
			return true;
		}
	}
	return false;
}

struct saved_value saved_member(const struct value *value, const char *name)
{
	for (size_t i = 0; value_has_members(value) && i < value->parts.count; i++) {
		if (text_equal(value->parts.items[i].name, name))
			return saved_found(value->parts.items[i]);
	}
	if (value->kind == VALUE_STRUCT)
		return not_held(value->is_cut ? CUT_OFF : "no such member was saved");
	if (isupper((unsigned char)*name) &&
	    (value->kind == VALUE_VARIANT ||
	     (value->kind == VALUE_NAME && isupper((unsigned char)*value->text.bytes))))
		return saved_absent("another variant");
	return behind_pointer(value, "the saved value has no members");
}

/* The zero that ends a string is one of its characters. */
static struct saved_value character_at(const struct value *string, __int128 index)
{
	if (index < 0 || index + string->is_cut > (__int128)string->text.length)
		return not_held(string->is_cut ? CUT_OFF : "it is outside the saved string");
	return saved_found((struct value){
		.kind = VALUE_CHAR,
		.integer = index < (__int128)string->text.length ? string->text.bytes[index] : 0 });
}

struct saved_value saved_element(const struct value *value, __int128 index)
{
	if (value->kind == VALUE_STRING)
		return character_at(value, index);
	if (value->kind != VALUE_ARRAY)
		return behind_pointer(value, TARGET_NOT_SAVED);
	if (index >= 0 && index < (__int128)value->parts.count)
		return saved_found(value->parts.items[index]);
	return value->is_cut ? not_held(CUT_OFF) : saved_absent("past the end");
}

struct saved_value saved_length(const struct value *value)
{
	struct value length = { .kind = VALUE_UNSIGNED,
				.is_cut = value->is_cut && !value->full_length };

	if (value->kind == VALUE_STRING)
		length.integer = value->text.length;
	else if (value->kind == VALUE_ARRAY)
		length.integer = value->full_length ?: value->parts.count;
	else if (value->kind != VALUE_NIL || !text_equal(value->text.bytes, "nil"))
		return not_held("its length was not saved");
	return saved_found(length);
}

static struct saved_value from_bits(uint64_t bits, const struct type *type)
{
	static const enum value_kind kinds[] = { [TYPE_WORD] = VALUE_REGISTER,
						 [TYPE_BOOL] = VALUE_BOOL,
						 [TYPE_CHAR] = VALUE_CHAR,
						 [TYPE_POINTER] = VALUE_POINTER };
	unsigned unused = type->kind == TYPE_BOOL ? 63 : 64 - 8 * type->size;
	struct value value = { .is_hex = builtin_is_hex(type) };

	bits <<= unused;
	value.integer = type->is_signed ? (__int128)((int64_t)bits >> unused) : bits >> unused;
	if (type->kind == TYPE_INTEGER)
		value.kind = type->is_signed ? VALUE_SIGNED : VALUE_UNSIGNED;
	else
		value.kind = kinds[type->kind];
	return saved_found(value);
}

static struct saved_value no_number(const struct value *value)
{
	if (value->kind == VALUE_NAME)
		return not_held(NUMBER_NOT_SAVED);
	return not_held(value->kind == VALUE_STRING ? "only its text was saved, not its address"
						    : "its bits were not saved");
}

struct saved_value saved_retyped(const struct value *value, const char *type_name)
{
	const struct type *type = builtin_type(type_name);

	if (type->target || type == builtin_bytes()) {
		if (value->kind == VALUE_STRING)
			return saved_found(*value);
		if ((is_address(value) || saved_is_integer(value)) && !value->integer)
			return saved_found((struct value){ .kind = VALUE_POINTER });
		return not_held(TARGET_NOT_SAVED);
	}
	/* JSON does not tell a float that is whole from an integer. */
	if (type->kind == TYPE_FLOAT)
		return value->kind == VALUE_FLOAT || value->kind == VALUE_SIGNED ||
				       value->kind == VALUE_UNSIGNED
			       ? saved_found(*value)
			       : not_held("it was not saved as a float");
	if (!saved_is_integer(value) && value->kind != VALUE_POINTER)
		return no_number(value);
	return from_bits((uint64_t)value->integer, type);
}

struct saved_value saved_converted(const struct value *value, const struct type *type)
{
	struct value number = { .kind = VALUE_FLOAT };

	if (!type || !type_is_scalar(type) || !type->size || type->size > WORD ||
	    type->kind == TYPE_ENUM || (type->kind == TYPE_FLOAT && type->size != sizeof(double)) ||
	    (type->kind == TYPE_POINTER && type_target(type)->kind != TYPE_VOID))
		return not_held("such a cast needs the program's types and memory");
	if (!saved_is_integer(value) && value->kind != VALUE_POINTER &&
	    (value->kind != VALUE_FLOAT || type->kind == TYPE_POINTER))
		return no_number(value);
	if (type->kind == TYPE_BOOL)
		return from_bits(computed_real_of(value) != 0, type);
	if (type->kind == TYPE_FLOAT) {
		number.real = computed_real_of(value);
		return saved_found(number);
	}

	const char *reason = computed_to_integer(value, type, &number);

	return reason ? saved_absent(reason) : from_bits((uint64_t)number.integer, type);
}

/* Nothing says what type the elements of a saved array had, so only text takes a count. */
struct saved_value saved_counted(const struct value *value, const char *type_name, __int128 count)
{
	const struct type *type = builtin_type(type_name);
	struct value text = *value;

	if (count < 0)
		return saved_absent("its count is negative");
	if (value->kind != VALUE_STRING || type->kind != TYPE_CHAR)
		return behind_pointer(value, "its bytes were not saved (leave out the type)");
	if (count <= (__int128)text.text.length) {
		text.text.length = count;
		text.is_cut = false;
	} else if (!text.is_cut && type == builtin_bytes()) {
		return not_held("fewer bytes were saved");
	}
	if (type != builtin_bytes())
		text.text.length = strnlen(text.text.bytes, text.text.length);
	return saved_found(text);
}
