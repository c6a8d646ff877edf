// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/goroutine_id.h"

#include <dwarf.h>

#include "base/text.h"
#include "binary/debug_file.h"
#include "binary/go_table.h"
#include "binary/go_version.h"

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
	} layouts[] = { { 18, 22, 152 }, { 23, 24, 160 }, { 25, NEWEST_KNOWN_GO, 152 } };
	int version = go_version(binary);
	int64_t *offset = index;

	/* A plugin may not name its version, but only Go 1.18 and 1.19 have this table. */
	if (!version && go_table_source(binary)->header.magic == GO_1_18_MAGIC)
		version = 18;
	for (size_t i = 0; i < COUNT_OF(layouts); i++) {
		if (version >= layouts[i].first && version <= layouts[i].last) {
			*offset = layouts[i].offset;
			return;
		}
	}
	*offset = described_id_offset(debug_file_dwarf(binary));
	if (*offset < 0)
		go_version_warn(binary, "a task is its goroutine's address, not its id");
}

int64_t goroutine_id_offset(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(int64_t), id_offset_build, NULL };

	return *(int64_t *)binary_index(binary, &kind);
}
