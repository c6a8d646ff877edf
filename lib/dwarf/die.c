// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/die.h"

const char *die_string(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

const char *die_name(Dwarf_Die *die)
{
	return die_string(die, DW_AT_name);
}

bool die_flag(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	bool flag;

	return dwarf_formflag(dwarf_attr_integrate(die, attribute, &found), &flag) == 0 && flag;
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise)
{
	Dwarf_Attribute found;
	Dwarf_Word number;

	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) != 0)
		return otherwise;
	return number;
}

bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *out)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), out);
}

/*
 * Go writes expressions as DW_FORM_block1, which libdw rejects from DWARF 4 on. Below 128 bytes
 * that form is encoded just as DW_FORM_exprloc is.
 */
bool die_location(Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *out)
{
	Dwarf_Block block;

	if (!dwarf_attr(die, attribute, out))
		return false;
	if (out->form == DW_FORM_block1 && dwarf_formblock(out, &block) == 0 && block.length < 128)
		out->form = DW_FORM_exprloc;
	return true;
}

/* dwarf_decl_file() of elfutils 0.188 rejects file 0, which is valid in DWARF 5. */
const char *die_file(Dwarf_Die *die)
{
	Dwarf_Attribute found;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Die unit;
	size_t count;

	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &found), &index) != 0 ||
	    !dwarf_cu_die(found.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, &count) != 0)
		return "";
	return dwarf_filesrc(files, index, NULL, NULL) ?: "";
}

Dwarf_Die die_origin(Dwarf_Die *die)
{
	Dwarf_Die origin = *die, next;
	Dwarf_Attribute found;

	for (int i = 0;
	     i < MAX_DIE_DEPTH &&
	     dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &found), &next);
	     i++)
		origin = next;
	return origin;
}

enum language die_language(Dwarf_Die *die)
{
	Dwarf_Die unit;

	if (!dwarf_diecu(die, &unit, NULL, NULL))
		return LANGUAGE_OTHER;
	switch (dwarf_srclang(&unit)) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case 0x2c: /* C17, like C++17 and C++20 below, has no name in elfutils 0.188 */
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case 0x2a:
	case 0x2b:
		return LANGUAGE_CXX;
	case DW_LANG_Go:
		return LANGUAGE_GO;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	default:
		return LANGUAGE_OTHER;
	}
}

const char *die_producer(Dwarf_Die *die)
{
	Dwarf_Die unit;

	if (!dwarf_diecu(die, &unit, NULL, NULL))
		return "";
	return die_string(&unit, DW_AT_producer) ?: "";
}

/* BOLT moves the code, and leaves DW_AT_entry_pc as it was. */
static bool is_outside_unit(Dwarf_Die *die, uint64_t vaddr)
{
	Dwarf_Die unit;

	return dwarf_haspc(die, vaddr) != 1 && dwarf_diecu(die, &unit, NULL, NULL) &&
	       dwarf_hasattr(&unit, DW_AT_ranges) && dwarf_haspc(&unit, vaddr) == 0;
}

bool die_entry(Dwarf_Die *die, uint64_t *vaddr)
{
	Dwarf_Addr base, start, end;
	Dwarf_Attribute found;
	Dwarf_Word offset = 0;

	if (dwarf_attr(die, DW_AT_entry_pc, &found)) {
		if (dwarf_formaddr(&found, vaddr) != 0)
			dwarf_formudata(&found, &offset);
		else if (!is_outside_unit(die, *vaddr))
			return true;
	}
	/* Beside ranges, the low address is only their base, which BOLT sets to 0. */
	if (dwarf_ranges(die, 0, &base, &start, &end) <= 0 && dwarf_lowpc(die, &start) != 0)
		return false;
	*vaddr = start + offset;
	return true;
}
