// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/go.h"

#include <dwarf.h>
#include <sys/param.h>

#include "base/text.h"
#include "binary/go_table.h"
#include "binary/sections.h"
#include "binary/separate.h"

bool go_is_go_code(struct binary *binary, uint64_t vaddr)
{
	return go_table_find(binary, vaddr);
}

bool go_is_assembly(struct binary *binary, uint64_t vaddr)
{
	const struct go_function *function = go_table_find(binary, vaddr);

	return function && (function->flags & (GO_TOP_FRAME | GO_WRITES_SP | GO_ASSEMBLY));
}

/* Since Go 1.18 the version follows the header of .go.buildinfo, after a byte for its length. */
int go_minor_version(struct binary *binary)
{
	enum {
		FLAGS_AT = 15,
		HAS_STRINGS = 2,
		LENGTH_AT = 32
	};
	struct section section;
	Elf_Data *data;

	if (!section_find(binary->elf, ".go.buildinfo", &section) ||
	    !(data = section_data(&section)) || data->d_size <= LENGTH_AT)
		return 0;

	const uint8_t *bytes = data->d_buf;
	size_t length = MIN(bytes[LENGTH_AT], data->d_size - LENGTH_AT - 1);
	AUTO(free) char *version = string_slice((const char *)bytes + LENGTH_AT + 1, length);
	const char *number = strstr(version, "go1.");
	unsigned long minor = number ? strtoul(number + strlen("go1."), NULL, 10) : 0;

	return (bytes[FLAGS_AT] & HAS_STRINGS) && minor < 1000 ? (int)minor : 0;
}

static bool find_child(Dwarf_Die *parent, int tag, const char *name, Dwarf_Die *child)
{
	for (int end = dwarf_child(parent, child); !end; end = dwarf_siblingof(child, child)) {
		if (dwarf_tag(child) == tag && text_equal(dwarf_diename(child) ?: "", name))
			return true;
	}
	return false;
}

static int64_t described_id_offset(Dwarf *dwarf)
{
	Dwarf_Die root, type, member;
	Dwarf_Attribute location;
	Dwarf_Word offset;

	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL);) {
		if (find_child(&root, DW_TAG_structure_type, "runtime.g", &type) &&
		    find_child(&type, DW_TAG_member, "goid", &member) &&
		    !dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &location),
				     &offset))
			return offset <= INT32_MAX ? (int64_t)offset : -1;
	}
	return -1;
}

static void id_offset_build(struct binary *binary, void *index)
{
	/* Go 1.23 added g.syscallbp, and 1.25 removed gobuf.ret. */
	static const struct {
		int first, last, offset;
	} layouts[] = { { 18, 22, 152 }, { 23, 24, 160 }, { 25, 26, 152 } };
	int version = go_minor_version(binary);
	int64_t *offset = index;

	for (size_t i = 0; i < COUNT_OF(layouts); i++) {
		if (version >= layouts[i].first && version <= layouts[i].last) {
			*offset = layouts[i].offset;
			return;
		}
	}
	*offset = binary->is_go ? described_id_offset(separate_dwarf(binary)) : -1;
}

int64_t go_goroutine_id_offset(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(int64_t), id_offset_build, NULL };

	return *(int64_t *)binary_index(binary, &kind);
}
