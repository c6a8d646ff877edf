// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/byte_strings.h"

#include "base/text.h"
#include "values/builtin.h"

/* Containers that are shown as structs unless their text is asked for. */
static const struct string_layout {
	const char *prefix; /* of the type's name */
	const char *pointer;
	const char *length;
	bool is_length_end;
} layouts[] = {
	/* Rust */
	{ "Vec<u8,", "pointer", "len", false },
	{ "PathBuf", "pointer", "len", false },
	{ "OsString", "pointer", "len", false },
	{ "&std::path::Path", "data_ptr", "length", false },
	{ "&std::ffi::os_str::OsStr", "data_ptr", "length", false },
	{ "alloc::boxed::Box<[u8],", "data_ptr", "length", false },
	{ "alloc::boxed::Box<str,", "data_ptr", "length", false },
	{ "*const [u8]", "data_ptr", "length", false },
	{ "*mut [u8]", "data_ptr", "length", false },
	{ "*const str", "data_ptr", "length", false },
	/* libstdc++, and libc++ */
	{ "", "_M_start", "_M_finish", true },
	{ "", "_M_ptr", "_M_extent_value", false },
	{ "", "__data_", "__size_", false },
	{ "", "__begin_", "__end_", true },
};

static bool is_byte(const struct type *type)
{
	return type->size == 1 &&
	       (type->kind == TYPE_INTEGER || type->kind == TYPE_CHAR || type->kind == TYPE_ENUM);
}

/* The member of a word, however deep in wrappers it is. */
static bool find_word(const struct type *type, const char *name, struct member *out)
{
	for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++) {
		const struct member *member = &type->members[i];

		*out = *member;
		if (member->name && text_equal(member->name, name) && member->type->size == WORD)
			return true;
		if (find_word(member->type, name, out)) {
			out->offset += member->offset;
			return true;
		}
	}
	return false;
}

/* C++ types often go by an alias, so they are told by their members, and may have no others. */
static const struct string_layout *find_layout(const struct type *type, struct sequence *out)
{
	for (const struct string_layout *layout = layouts; layout < layouts + COUNT_OF(layouts);
	     layout++) {
		struct member pointer, length;

		if (!text_starts(type->name ?: "", layout->prefix) || type->size > 3 * WORD ||
		    !find_word(type, layout->pointer, &pointer) ||
		    !find_word(type, layout->length, &length) ||
		    (!*layout->prefix &&
		     (pointer.type->kind != TYPE_POINTER || !is_byte(type_target(pointer.type)))))
			continue;
		out->pointer_offset = pointer.offset;
		out->length_offset = length.offset;
		return layout;
	}
	return NULL;
}

bool byte_strings_retype(struct lvalue *value, struct arena *arena)
{
	struct lvalue run = value->type->kind == TYPE_POINTER
				    ? lvalue_pointee(value, 0, type_target(value->type))
				    : *value;
	struct type text = *run.type;
	const struct string_layout *layout;

	if (text.sequence.element) {
		if (!is_byte(text.sequence.element))
			return false;
	} else if (text.kind == TYPE_ARRAY) {
		/* An array of char is a C string, which may well be longer than is declared. */
		if (!is_byte(text.target) || text.target->kind == TYPE_CHAR || text.count < 2)
			return false;
		text.target = builtin_type("char");
	} else if ((layout = find_layout(&text, &text.sequence))) {
		run.is_length_end = layout->is_length_end;
	} else {
		return false;
	}
	if (text.kind != TYPE_ARRAY) {
		text.sequence.element = builtin_type("char");
		text.sequence.is_text = true;
	}
	text.is_from_file = false;
	run.type = memcpy(arena_alloc(arena, sizeof(text)), &text, sizeof(text));
	*value = run;
	return true;
}
