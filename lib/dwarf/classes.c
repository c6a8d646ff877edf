// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/classes.h"

#include <fnmatch.h>

#include "arch/location.h"
#include "base/text.h"
#include "dwarf/go_kinds.h"

static const struct type text_byte = { .kind = TYPE_CHAR, .size = 1, .alignment = 1 };

/* Whether a method takes just a reference to its own class, besides `this`. */
static bool takes_own_class(Dwarf_Die *method, const char *class_name)
{
	bool takes_it = false;
	int count = 0;

	die_each(child, method)
	{
		Dwarf_Die type;

		if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
		    die_flag(&child, DW_AT_artificial) || count++)
			continue;
		takes_it = die_follow(&child, DW_AT_type, &type) &&
			   dwarf_peel_type(&type, &type) == 0 &&
			   (dwarf_tag(&type) == DW_TAG_reference_type ||
			    dwarf_tag(&type) == DW_TAG_rvalue_reference_type) &&
			   die_follow(&type, DW_AT_type, &type) &&
			   dwarf_peel_type(&type, &type) == 0 &&
			   text_equal(die_name(&type) ?: "", class_name);
	}
	return takes_it && count == 1;
}

static bool is_copy_constructor(Dwarf_Die *method, const char *class_name)
{
	const char *name = die_name(method) ?: "";
	size_t length = strcspn(class_name, "<");

	return strlen(name) == length && strncmp(name, class_name, length) == 0 &&
	       takes_own_class(method, class_name);
}

static bool is_destructor(Dwarf_Die *method)
{
	return text_starts(die_name(method) ?: "", "~");
}

/*
 * Where constraints choose among special members, gcc lists some that lost too. The destructor that
 * won comes last. A constructor that won has the loser's mangled name and then its constraint.
 */
static bool is_superseded(Dwarf_Die *class, Dwarf_Die *method)
{
	const char *raw = die_string(method, DW_AT_linkage_name) ?: "?";
	bool is_past = false;

	die_each(other, class)
	{
		const char *other_raw = die_string(&other, DW_AT_linkage_name) ?: "";

		if (is_destructor(method)
			    ? is_past && is_destructor(&other) &&
				      !die_flag(&other, DW_AT_artificial) &&
				      !dwarf_hasattr(&other, DW_AT_abstract_origin)
			    : text_starts(other_raw, raw) && other_raw[strlen(raw)] == 'Q')
			return true;
		is_past |= other.addr == method->addr;
	}
	return false;
}

/* The Itanium ABI's "non-trivial for the purposes of calls". Only clang says so outright. */
bool class_is_nontrivial(Dwarf_Die *die, const struct type *type)
{
	uint64_t stated = die_number(die, DW_AT_calling_convention, 0);
	size_t copiers = 0, deleted = 0;

	if (stated)
		return stated == DW_CC_pass_by_reference;
	for (size_t i = 0; i < type->count; i++) {
		if (type->members[i].type->is_nontrivial)
			return true;
	}
	die_each(child, die)
	{
		if (die_number(&child, DW_AT_virtuality, DW_VIRTUALITY_none) != DW_VIRTUALITY_none)
			return true;
		if (dwarf_tag(&child) != DW_TAG_subprogram || die_flag(&child, DW_AT_artificial))
			continue;

		bool is_copier = is_copy_constructor(&child, die_name(die) ?: "");
		bool is_deleted = die_flag(&child, DW_AT_deleted);

		if ((!is_copier && !is_destructor(&child)) || is_superseded(die, &child))
			continue;
		copiers += is_copier;
		deleted += is_copier && is_deleted;
		if (!is_deleted &&
		    die_number(&child, DW_AT_defaulted, DW_DEFAULTED_no) != DW_DEFAULTED_in_class)
			return true;
	}
	return copiers && copiers == deleted;
}

/* The first pointer, however deep in wrappers it is. */
static bool find_pointer(const struct type *type, uint64_t *offset, const struct type **pointer)
{
	*pointer = type;
	for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++) {
		if (find_pointer(type->members[i].type, offset, pointer)) {
			*offset += type->members[i].offset;
			return true;
		}
	}
	return type->kind == TYPE_POINTER;
}

static const struct {
	const char *name; /* a glob */
	const char *pointer;
	const char *length;
	bool is_text;
	enum go_kind go_kind;
} sequences[] = {
	{ "basic_string<char,*", "_M_dataplus._M_p", "_M_string_length", true, NOT_GO },
	{ "basic_string_view<char,*", "_M_str", "_M_len", true, NOT_GO },
	{ "basic_string_view<char,*", "__data_", "__size_", true, NOT_GO },
	{ "&str", "data_ptr", "length", true, NOT_GO },
	{ "&mut str", "data_ptr", "length", true, NOT_GO },
	{ "String", "vec.buf", "vec.len", true, NOT_GO },
	{ "&\\[*", "data_ptr", "length", false, NOT_GO },
	{ "&mut \\[*", "data_ptr", "length", false, NOT_GO },
	{ "*", "str", "len", true, GO_STRING },
	{ "*", "array", "len", false, GO_SLICE },
};

static bool is_in_namespace(Dwarf_Die *die, const char *name)
{
	AUTO(free) Dwarf_Die *scopes = NULL;

	return dwarf_getscopes_die(die, &scopes) > 1 &&
	       text_equal(die_name(&scopes[1]) ?: "", name);
}

void class_recognise(Dwarf_Die *die, struct type *type)
{
	const char *name = die_name(die) ?: "";

	type->is_cxx_string =
		text_starts(name, "basic_string<") || text_equal(name, "basic_string");
	/*
	 * clang leaves its definition, or that of its members, to libstdc++, whose ABI fixes the
	 * layout.
	 */
	if (text_equal(name, "basic_string<char, std::char_traits<char>, std::allocator<char> >") &&
	    is_in_namespace(die, "__cxx11")) {
		type->sequence = (struct sequence){ &text_byte, 0, WORD, true };
		type->size = 4 * WORD;
		type->alignment = WORD;
		type->is_nontrivial = true;
		type->is_incomplete = false;
	}
	for (size_t i = 0; i < COUNT_OF(sequences) && !type->sequence.element; i++) {
		const struct type *pointer_type;
		struct member pointer, length;

		if (fnmatch(sequences[i].name, name, 0) != 0 ||
		    die_number(die, DW_AT_GO_KIND, 0) != sequences[i].go_kind ||
		    !type_member_at(type, sequences[i].pointer, &pointer) ||
		    !type_member_at(type, sequences[i].length, &length) ||
		    length.type->size != WORD ||
		    !find_pointer(pointer.type, &pointer.offset, &pointer_type))
			continue;
		type->sequence = (struct sequence){
			sequences[i].is_text ? &text_byte : type_target_later(pointer_type),
			pointer.offset,
			length.offset,
			sequences[i].is_text,
		};
	}
}
