// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/parameters.h"

#include "base/text.h"

/* Up to version 1.26, Go lists some results twice. Only blanks can really share a name. */
static bool is_repeated_result(Dwarf_Die *parameter, const parameter_vector *earlier)
{
	const char *name = die_name(parameter);

	if (!name || text_equal(name, "_") || !die_flag(parameter, DW_AT_variable_parameter))
		return false;
	vector_each(other, earlier) {
		if (text_equal(die_name(other) ?: "", name))
			return true;
	}
	return false;
}

static void collect(Dwarf_Die *parent, parameter_vector *out)
{
	die_each(child, parent)
	{
		if (dwarf_tag(&child) == DW_TAG_formal_parameter &&
		    !is_repeated_result(&child, out))
			vector_push(out, child);
		if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack &&
		    dwarf_tag(parent) != DW_TAG_GNU_formal_parameter_pack)
			collect(&child, out);
	}
}

static Dwarf_Die *copy_of(const Dwarf_Die *abstract, const parameter_vector *copies)
{
	vector_each(copy, copies) {
		if (die_origin(copy).addr == abstract->addr)
			return copy;
	}
	return NULL;
}

parameter_vector parameters_of(Dwarf_Die *function)
{
	AUTO(vector_free) parameter_vector abstracts = { 0 };
	parameter_vector copies = { 0 }, all = { 0 };
	Dwarf_Die origin = die_origin(function);

	collect(function, &copies);
	if (origin.addr == function->addr)
		return copies;
	vector_each(copy, &copies) {
		if (!dwarf_hasattr(copy, DW_AT_abstract_origin))
			return copies;
	}
	collect(&origin, &abstracts);
	vector_each(abstract, &abstracts) {
		Dwarf_Die *copy = copy_of(abstract, &copies);

		/* Only some variants of a constructor or destructor take these. */
		if (copy || !text_in_list(die_name(abstract) ?: "this", "__in_chrg __vtt_parm"))
			vector_push(&all, copy ? *copy : *abstract);
	}
	vector_free(&copies);
	return all;
}

bool parameters_are_variadic(Dwarf_Die *function)
{
	Dwarf_Die origin = die_origin(function);

	die_each(child, &origin)
	{
		if (dwarf_tag(&child) == DW_TAG_unspecified_parameters)
			return true;
	}
	return false;
}

/* clang 14 gives the definition the deduced type unless that is void, and so leaves `auto`. */
bool parameters_deduce_void(Dwarf_Die *function)
{
	Dwarf_Die origin = die_origin(function), type;

	return strstr(die_producer(function), "clang") &&
	       dwarf_hasattr(&origin, DW_AT_specification) && !dwarf_hasattr(&origin, DW_AT_type) &&
	       die_follow(&origin, DW_AT_type, &type) &&
	       dwarf_tag(&type) == DW_TAG_unspecified_type &&
	       text_equal(die_name(&type) ?: "", "auto");
}
