// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/lsda.h"

#include <dwarf.h>

#include "base/leb128.h"
#include "binary/cfi.h"
#include "binary/sections.h"

struct lsda_cursor {
	const uint8_t *at, *end;
	bool has_failed;
};

/* Nearly every LSDA is in one section, which libelf then reads once. */
struct lsda_section {
	struct range vaddrs;
	const uint8_t *bytes;
};

static bool find_section(struct binary *binary, uint64_t vaddr, struct lsda_section *out)
{
	for (struct section section = { 0 }; section_next(binary->elf, &section);) {
		uint64_t start = section.header.sh_addr;
		Elf_Data *data;

		if (section.header.sh_type != SHT_PROGBITS ||
		    !(section.header.sh_flags & SHF_ALLOC) ||
		    vaddr - start >= section.header.sh_size || !(data = section_data(&section)))
			continue;
		*out = (struct lsda_section){ { start, start + data->d_size }, data->d_buf };
		return range_has(out->vaddrs, vaddr);
	}
	return false;
}

static uint64_t take(struct lsda_cursor *cursor, size_t size)
{
	uint64_t number = 0;

	if (!size || (size_t)(cursor->end - cursor->at) < size) {
		cursor->has_failed = true;
		return 0;
	}
	memcpy(&number, cursor->at, size);
	cursor->at += size;
	return number;
}

static uint64_t take_encoded(struct lsda_cursor *cursor, uint8_t encoding)
{
	uint64_t number;

	if ((encoding & 0x0f) == DW_EH_PE_uleb128) {
		cursor->has_failed |= !leb128_read(&cursor->at, cursor->end, &number);
		return number;
	}
	number = take(cursor, cfi_encoded_size(encoding));
	return (encoding & 0x0f) == DW_EH_PE_sdata4 ? (uint64_t)(int32_t)number : number;
}

bool lsda_read(struct binary *binary, const struct fde_extent *function, lsda_site_vector *out)
{
	static const struct index_kind kind = { sizeof(struct lsda_section), NULL, NULL };
	struct lsda_section *section = binary_index(binary, &kind);
	uint64_t vaddr = function->lsda_vaddr, start = function->vaddrs.start, base = start;

	if (!vaddr)
		return true;
	if (!range_has(section->vaddrs, vaddr) && !find_section(binary, vaddr, section))
		return false;

	struct lsda_cursor cursor = {
		.at = section->bytes + (vaddr - section->vaddrs.start),
		.end = section->bytes + (section->vaddrs.end - section->vaddrs.start),
	};
	uint8_t encoding = take(&cursor, 1);
	bool is_split = encoding != DW_EH_PE_omit;

	if (is_split) {
		if ((encoding & 0xf0) > DW_EH_PE_pcrel)
			return false;
		base = take_encoded(&cursor, encoding) +
		       (encoding & DW_EH_PE_pcrel ? vaddr + 1 : 0);
	}
	if (take(&cursor, 1) != DW_EH_PE_omit)
		take_encoded(&cursor, DW_EH_PE_uleb128); /* where the types are */
	encoding = take(&cursor, 1);

	uint64_t size = take_encoded(&cursor, DW_EH_PE_uleb128);

	if (encoding & 0xf0 || size > (size_t)(cursor.end - cursor.at))
		return false;
	cursor.end = cursor.at + size;
	while (cursor.at < cursor.end && !cursor.has_failed) {
		uint64_t first = start + take_encoded(&cursor, encoding);
		uint64_t length = take_encoded(&cursor, encoding);
		uint64_t pad = take_encoded(&cursor, encoding);

		take_encoded(&cursor, DW_EH_PE_uleb128); /* the action */
		/* With basic-block sections, the tables of the later parts follow within the size.
		 */
		if (is_split &&
		    (!range_has(function->vaddrs, first) || length > function->vaddrs.end - first ||
		     (pad && !binary_is_code(binary, base + pad))))
			break;
		if (pad)
			vector_push(out, { { first, first + length }, base + pad });
	}
	return !cursor.has_failed || is_split;
}
