// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/location_views.h"

#include <string.h>

#include "base/leb128.h"
#include "binary/sections.h"
#include "dwarf/units.h"

enum {
	LOCLISTS_HEADER = 12
};

struct location_views location_views_of(struct binary *binary, Dwarf_Die *variable)
{
	static const char *const names[2][2] = { { ".debug_loc", ".debug_loc.dwo" },
						 { ".debug_loclists", ".debug_loclists.dwo" } };
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(variable->cu));
	Dwarf_Attribute attribute;
	struct section section;
	Dwarf_Half version;
	uint32_t offset;
	uint8_t type;
	Elf_Data *data;

	if (!dwarf_attr(variable, DW_AT_GNU_locviews, &attribute) ||
	    attribute.form != DW_FORM_sec_offset ||
	    dwarf_cu_info(variable->cu, &version, &type, NULL, NULL, NULL, NULL, NULL) != 0 ||
	    (!section_find(elf, names[version >= 5][0], &section) &&
	     !section_find(elf, names[version >= 5][1], &section)) ||
	    !(data = section_data(&section)))
		return (struct location_views){ 0 };
	/* BOLT writes the lists anew, without their views. */
	if (units_are_from_bolt(binary))
		return (struct location_views){ 0 };
	memcpy(&offset, attribute.valp, sizeof(offset));
	/* In a split unit, gcc counts from the end of the section's header. */
	if (version >= 5 && type == DW_UT_split_compile)
		offset += LOCLISTS_HEADER;
	if (offset >= data->d_size)
		return (struct location_views){ 0 };
	return (struct location_views){ (uint8_t *)data->d_buf + offset,
					(uint8_t *)data->d_buf + data->d_size };
}

uint32_t location_views_next(struct location_views *views)
{
	uint32_t view;

	leb128_read32(&views->at, views->end, &view);
	return view;
}
