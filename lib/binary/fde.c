// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/fde.h"

#include <dwarf.h>

#include "base/map.h"
#include "binary/cfi.h"
#include "binary/sections.h"

typedef VECTOR(struct fde_extent) extent_vector;

static uint64_t read_encoded(const uint8_t *bytes, uint8_t encoding)
{
	uint64_t number = 0;

	memcpy(&number, bytes, cfi_encoded_size(encoding));
	return (encoding & 0x0f) == DW_EH_PE_sdata4 ? (uint64_t)(int32_t)number : number;
}

/* Its address follows the bounds, and the size of the augmentation data. */
static uint64_t read_lsda(const Dwarf_FDE *fde, const struct cfi_common *common,
			  uint64_t field_vaddr)
{
	size_t at = 2 * cfi_encoded_size(common->encoding) + 1;
	uint8_t encoding = common->lsda_encoding;
	size_t size = cfi_encoded_size(encoding);

	if (encoding == DW_EH_PE_omit)
		return 0;
	if (!size || (encoding & 0xf0) > DW_EH_PE_pcrel ||
	    (size_t)(fde->end - fde->start) < at + size)
		return UNKNOWN_LSDA;

	uint64_t number = read_encoded(fde->start + at, encoding);

	return number && (encoding & DW_EH_PE_pcrel) ? number + field_vaddr + at : number;
}

static void add_extent(struct binary *binary, const Dwarf_FDE *fde, const struct cfi_common *common,
		       uint64_t field_vaddr, extent_vector *extents)
{
	size_t size = cfi_encoded_size(common->encoding);

	if (!size || (size_t)(fde->end - fde->start) < 2 * size)
		return;

	uint64_t start = read_encoded(fde->start, common->encoding);
	uint64_t length = read_encoded(fde->start + size, common->encoding);

	if ((common->encoding & 0x70) == DW_EH_PE_pcrel)
		start += field_vaddr;

	const struct segment *segment = binary_segment_at(binary, start);

	if (segment && segment->is_code && length && length <= segment->vaddrs.end - start)
		vector_push(extents, { { start, start + length },
				       common->has_handlers,
				       read_lsda(fde, common, field_vaddr) });
}

static int compare_extents(const void *left, const void *right)
{
	const struct fde_extent *a = left, *b = right;

	return ORDER(a->vaddrs.start, b->vaddrs.start);
}

/* libdw splits the section into entries, but leaves their addresses encoded. */
static void extents_build(struct binary *binary, void *index)
{
	extent_vector *extents = index;
	const unsigned char *ident = (unsigned char *)elf_getident(binary->elf, NULL);
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO(map_free) struct map commons = { 0 };
	struct section section;
	Dwarf_CFI_Entry entry;
	Elf_Data *data;

	if (!section_find(binary->elf, ".eh_frame", &section) || !(data = section_data(&section)))
		return;
	for (Dwarf_Off at = 0, next; dwarf_next_cfi(ident, data, true, at, &next, &entry) == 0;
	     at = next) {
		struct cfi_common *common;

		if (dwarf_cfi_cie_p(&entry)) {
			common = arena_alloc(&arena, sizeof(*common));
			*common = cfi_read_common(&entry.cie);
			map_put(&commons, at, common);
		} else if ((common = map_get(&commons, entry.fde.CIE_pointer))) {
			add_extent(binary, &entry.fde, common,
				   section.header.sh_addr +
					   (entry.fde.start - (uint8_t *)data->d_buf),
				   extents);
		}
	}
	vector_sort(extents, compare_extents);
}

struct fde_extents fde_all(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(extent_vector), extents_build, vector_free };
	const extent_vector *extents = binary_index(binary, &kind);

	return (struct fde_extents){ extents->items, extents->count };
}

const struct fde_extent *fde_extent(struct binary *binary, uint64_t vaddr)
{
	struct fde_extents all = fde_all(binary);

	return range_find(&all, vaddr);
}
