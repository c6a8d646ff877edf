// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A program's block is at a fixed distance from the thread pointer. Only the loader knows where a
 * library's is, and it tells the library through GOT entries, so those are read as its code would.
 */
#include "dwarf/tls.h"

#include <sys/param.h>

#include "arch/thread_pointer.h"
#include "binary/sections.h"

struct tls_entry {
	size_t symbol; /* 0 for the file's own block */
	int base;
	uint64_t vaddr;
	int64_t addend; /* what it stands for is this far past the symbol or the block's start */
};

typedef VECTOR(struct tls_entry) tls_entry_vector;

static int base_of(const GElf_Rela *relocation)
{
	unsigned type = GELF_R_TYPE(relocation->r_info);

	if (type == arch.tls_module)
		return GELF_R_SYM(relocation->r_info) ? TLS_BY_INDEX : TLS_BY_MODULE;
	return type == arch.tls_offset	     ? TLS_BY_OFFSET
	       : type == arch.tls_descriptor ? TLS_BY_DESCRIPTOR
					     : NO_REGISTER;
}

static void index_build(struct binary *binary, void *index)
{
	tls_entry_vector *entries = index;
	struct section section = { 0 };
	GElf_Rela relocation;

	while (section_next(binary->elf, &section)) {
		bool is_dynamic =
			section.header.sh_type == SHT_RELA && (section.header.sh_flags & SHF_ALLOC);
		Elf_Data *data = is_dynamic ? section_data(&section) : NULL;

		for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
			if (base_of(&relocation) != NO_REGISTER)
				vector_push(entries,
					    { GELF_R_SYM(relocation.r_info), base_of(&relocation),
					      relocation.r_offset, relocation.r_addend });
		}
	}
}

/* An offset from the thread pointer is the cheapest to follow, and holds in every thread. */
static const struct tls_entry *find_entry(struct binary *binary, size_t symbol)
{
	static const struct index_kind kind = { sizeof(tls_entry_vector), index_build,
						vector_free };
	const tls_entry_vector *entries = binary_index(binary, &kind);
	const struct tls_entry *best = NULL;

	vector_each(entry, entries) {
		if (entry->symbol == symbol && (!best || entry->base < best->base))
			best = entry;
	}
	return best;
}

static struct piece address_by(const struct tls_entry *entry, uint64_t offset)
{
	struct piece address = piece_of(PIECE_VALUE, entry->base, (int64_t)entry->vaddr);

	path_load(&address.path);
	path_add(&address.path, offset - entry->addend);
	return address;
}

static bool find_segment(struct binary *binary, GElf_Phdr *out)
{
	for (int i = 0; gelf_getphdr(binary->elf, i, out); i++) {
		if (out->p_type == PT_TLS)
			return true;
	}
	return false;
}

struct piece tls_own_address(struct binary *binary, uint64_t offset)
{
	GElf_Phdr segment;

	if (!find_segment(binary, &segment) || offset >= segment.p_memsz)
		return piece_missing(THREAD_LOCAL);
	if (binary->is_program) {
		struct piece address =
			piece_of(PIECE_VALUE, THREAD_POINTER,
				 thread_pointer_to_program_block(segment.p_vaddr, segment.p_memsz,
								 MAX(segment.p_align, 1)));

		path_add(&address.path, offset);
		return address;
	}

	const struct tls_entry *entry = find_entry(binary, 0);

	return entry ? address_by(entry, offset) : piece_missing(THREAD_LOCAL);
}

bool tls_symbol_address(struct binary *binary, size_t index, struct piece *out)
{
	const struct tls_entry *entry = find_entry(binary, index);

	if (entry)
		*out = address_by(entry, 0);
	return entry;
}
