// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/rust_objects.h"

#include "base/text.h"
#include "binary/symbols.h"
#include "dwarf/rust_vtables.h"
#include "values/decode.h"
#include "values/rust_enums.h"
#include "values/rust_layouts.h"

enum {
	FIRST_METHOD = 3 * WORD /* after the destructor, the size and the alignment */
};

/* The parts of the decoder. Only an error has the last two. */
enum {
	VTABLE,
	ADDRESSES,
	METHOD,
	MESSAGE,
	PARTS
};

/*
 * The vtable may be the standard library's, which is not described. But whatever has this type's
 * fmt() is formatted as the String that it begins with.
 */
static bool is_string_error(const struct fetched *fetched, const struct decoder *method)
{
	unsigned __int128 address;

	if (method->kind == DECODER_MISSING || decode_bits(fetched, method->bytes, &address))
		return false;

	struct symbols aliases = symbols_at(fetched->binary, (uint64_t)address - fetched->bias);

	vector_each(alias, &aliases) {
		const char *name = symbol_name(fetched->binary, alias);

		if (strstr(name, "alloc::boxed::Box<dyn ") &&
		    text_ends(name, ">::from::StringError as core::fmt::Debug>::fmt"))
			return true;
	}
	return false;
}

static const char *decode_object(const struct fetched *fetched, const struct decoder *decoder,
				 struct arena *arena, struct value *out)
{
	const struct decoder *parts = decoder->parts.items;
	unsigned __int128 vtable;
	const char *name = NULL;

	if (decoder->parts.count == PARTS && is_string_error(fetched, &parts[METHOD]))
		return decode_value(fetched, &parts[MESSAGE], arena, out);
	if (!decode_bits(fetched, parts[VTABLE].bytes, &vtable))
		name = rust_vtables_type_name(decoder->custom.data, vtable - fetched->bias);
	if (!name)
		return decode_value(fetched, &parts[ADDRESSES], arena, out);
	*out = value_of_text(VALUE_NAME, name);
	return NULL;
}

static void add_message(struct value_walk *walk, const struct rust_object *object,
			decoder_vector *parts)
{
	if (!object->pointer.type || !rust_enums_have_room(walk) ||
	    (!text_starts(object->trait, "core::error::Error") &&
	     !text_starts(object->trait, "std::error::Error")))
		return;

	const struct type *string = rust_vtables_string(object->vtable.type);

	if (!string)
		return;

	struct lvalue method = lvalue_pointee(&object->vtable, 0, object->pointer.type);
	struct lvalue message = lvalue_pointee(&object->pointer, 0, string);

	method.offset = FIRST_METHOD;
	vector_push(parts, compile_scalar(walk, &method));
	vector_push(parts, compile_plain(walk, &message));
}

bool rust_objects_compile(struct value_walk *walk, const struct lvalue *value, struct decoder *out)
{
	int scalars_left = walk->scalars_left;
	struct rust_object object;

	if (!rust_layouts_object(value, &object))
		return false;

	struct decoder vtable = compile_scalar(walk, &object.vtable);
	decoder_vector parts = { 0 };

	/* As in a union, the parts are shown plainly and no pointer is followed. */
	walk->is_in_union = true;
	*out = compile_plain(walk, value);
	walk->is_in_union = false;
	if (vtable.kind != DECODER_MISSING) {
		vector_push(&parts, vtable);
		vector_push(&parts, *out);
		add_message(walk, &object, &parts);
		*out = (struct decoder){
			DECODER_CUSTOM, .parts = compile_keep(walk->compiler, &parts),
			.custom = { decode_object, rust_vtables_of(object.vtable.type) }
		};
	}
	walk->scalars_left = scalars_left - 1;
	return true;
}
