// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/sectionless.h"

#include <gelf.h>
#include <sys/param.h>

#include "base/file.h"
#include "binary/cfi.h"

enum {
	MAX_NOTES = 16
};

struct restoration {
	const struct binary *binary;
	VECTOR(Elf64_Shdr) sections;
	struct buffer names;
	const struct buffer *image;
	uint64_t dynamic[DT_NUM]; /* the values of the standard tags */
	uint64_t gnu_hash_vaddr, versym_vaddr, verdef_vaddr;
};

/* How many bytes of its segment the file has from `vaddr` on. */
static uint64_t room_at(const struct restoration *work, uint64_t vaddr)
{
	const struct segment *segment = vaddr ? binary_segment_at(work->binary, vaddr) : NULL;

	return segment ? segment->vaddrs.end - vaddr : 0;
}

/* Gives zeros for what the file lacks. */
static bool read_at(const struct restoration *work, uint64_t vaddr, void *out, size_t size)
{
	memset(out, 0, size);
	if (room_at(work, vaddr) < size)
		return false;
	memcpy(out, work->image->bytes + binary_file_offset(work->binary, vaddr), size);
	return true;
}

static uint32_t word_at(const struct restoration *work, uint64_t vaddr)
{
	uint32_t word;

	read_at(work, vaddr, &word, sizeof(word));
	return word;
}

static uint32_t add_header(struct restoration *work, const char *name, Elf64_Shdr header)
{
	header.sh_name = work->names.length;
	buffer_add(&work->names, name, strlen(name) + 1);
	vector_push(&work->sections, header);
	return work->sections.count - 1;
}

/* Returns the section's index, or 0 if the file lacks its contents. */
static uint32_t add_section(struct restoration *work, const char *name, uint32_t type,
			    uint64_t vaddr, uint64_t size, uint32_t link)
{
	if (!size || size > room_at(work, vaddr))
		return 0;
	return add_header(work, name,
			  (Elf64_Shdr){ .sh_type = type,
					.sh_flags = SHF_ALLOC,
					.sh_addr = vaddr,
					.sh_offset = binary_file_offset(work->binary, vaddr),
					.sh_size = size,
					.sh_link = link });
}

/* The chain of the highest bucket ends at the last symbol. */
static uint64_t count_by_gnu_hash(const struct restoration *work)
{
	struct {
		uint32_t buckets, first_symbol, bloom_words, bloom_shift;
	} table;

	if (!read_at(work, work->gnu_hash_vaddr, &table, sizeof(table)))
		return 0;

	uint64_t at = work->gnu_hash_vaddr + sizeof(table) + table.bloom_words * sizeof(uint64_t);
	uint64_t last = 0;

	for (uint32_t i = 0; i < table.buckets && room_at(work, at); i++, at += sizeof(uint32_t))
		last = MAX(last, word_at(work, at));
	if (last < table.first_symbol)
		return table.first_symbol;
	at += (last - table.first_symbol) * sizeof(uint32_t);
	for (; room_at(work, at) && !(word_at(work, at) & 1); at += sizeof(uint32_t))
		last++;
	return last + 1;
}

static uint64_t count_by_relocations(const struct restoration *work, uint64_t vaddr, uint64_t size)
{
	uint64_t count = 0;
	Elf64_Rela entry;

	for (uint64_t at = 0; at < size && read_at(work, vaddr + at, &entry, sizeof(entry));
	     at += sizeof(entry))
		count = MAX(count, ELF64_R_SYM(entry.r_info) + 1);
	return count;
}

/* No tag gives the number, and GNU ld's hash table says nothing if no symbol is exported. */
static uint64_t count_symbols(const struct restoration *work)
{
	const uint64_t *tags = work->dynamic;

	if (tags[DT_HASH])
		return word_at(work, tags[DT_HASH] + sizeof(uint32_t));

	uint64_t hashed = count_by_gnu_hash(work);
	uint64_t in_got = count_by_relocations(work, tags[DT_RELA], tags[DT_RELASZ]);
	uint64_t in_plt = count_by_relocations(work, tags[DT_JMPREL], tags[DT_PLTRELSZ]);

	return MAX(hashed, MAX(in_got, in_plt));
}

static uint64_t verdef_size(const struct restoration *work)
{
	Elf64_Verdef definition;
	uint64_t at = 0;

	while (read_at(work, work->verdef_vaddr + at, &definition, sizeof(definition)) &&
	       definition.vd_next)
		at += definition.vd_next;
	return at + definition.vd_aux + definition.vd_cnt * sizeof(Elf64_Verdaux);
}

static void read_tags(struct restoration *work, const GElf_Phdr *segment)
{
	Elf64_Dyn entry;

	for (uint64_t at = segment->p_vaddr;
	     read_at(work, at, &entry, sizeof(entry)) && entry.d_tag != DT_NULL;
	     at += sizeof(entry)) {
		if (entry.d_tag > 0 && entry.d_tag < DT_NUM)
			work->dynamic[entry.d_tag] = entry.d_un.d_val;
		else if (entry.d_tag == DT_GNU_HASH)
			work->gnu_hash_vaddr = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_VERSYM)
			work->versym_vaddr = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_VERDEF)
			work->verdef_vaddr = entry.d_un.d_ptr;
	}
}

static void add_dynamic(struct restoration *work, const GElf_Phdr *segment)
{
	const uint64_t *tags = work->dynamic;

	read_tags(work, segment);

	uint64_t count = count_symbols(work), rela_size = tags[DT_RELASZ];
	uint32_t strings =
		add_section(work, ".dynstr", SHT_STRTAB, tags[DT_STRTAB], tags[DT_STRSZ], 0);
	uint32_t symbols = add_section(work, ".dynsym", SHT_DYNSYM, tags[DT_SYMTAB],
				       count * sizeof(Elf64_Sym), strings);

	/* Some linkers count the PLT's relocations among the others too. */
	if (tags[DT_JMPREL] - tags[DT_RELA] < rela_size)
		rela_size = tags[DT_JMPREL] - tags[DT_RELA];
	add_section(work, ".dynamic", SHT_DYNAMIC, segment->p_vaddr, segment->p_filesz, strings);
	add_section(work, ".rela.dyn", SHT_RELA, tags[DT_RELA], rela_size, symbols);
	add_section(work, ".rela.plt", SHT_RELA, tags[DT_JMPREL], tags[DT_PLTRELSZ], symbols);
	add_section(work, ".gnu.version", SHT_GNU_versym, work->versym_vaddr,
		    count * sizeof(Elf64_Versym), symbols);
	add_section(work, ".gnu.version_d", SHT_GNU_verdef, work->verdef_vaddr, verdef_size(work),
		    strings);
}

/* The table need not have a terminator, but it ends with the last FDE that its index lists. */
static void add_unwind_table(struct restoration *work, const GElf_Phdr *segment)
{
	struct cfi_index_header header;
	uint64_t vaddr = segment->p_vaddr;
	int32_t row[2];

	if (!read_at(work, vaddr, &header, sizeof(header)) || !cfi_index_is_usual(&header))
		return;

	uint64_t start = vaddr + sizeof(header.form) + header.to_table, end = start;

	for (uint64_t at = vaddr + sizeof(header);
	     header.count-- && read_at(work, at, row, sizeof(row)); at += sizeof(row)) {
		uint64_t fde = vaddr + row[1];

		end = MAX(end, fde + sizeof(uint32_t) + word_at(work, fde));
	}
	if (add_section(work, ".eh_frame", SHT_PROGBITS, start, end - start, 0))
		add_section(work, ".eh_frame_hdr", SHT_PROGBITS, vaddr, segment->p_filesz, 0);
}

static void add_sections(struct restoration *work)
{
	GElf_Phdr segment, dynamic = { 0 }, unwind_index = { 0 };

	add_header(work, "", (Elf64_Shdr){ 0 });
	for (int i = 0; gelf_getphdr(work->binary->elf, i, &segment); i++) {
		if (segment.p_type == PT_DYNAMIC)
			dynamic = segment;
		else if (segment.p_type == PT_GNU_EH_FRAME)
			unwind_index = segment;
		else if (segment.p_type == PT_NOTE && work->sections.count <= MAX_NOTES &&
			 add_section(work, ".note", SHT_NOTE, segment.p_vaddr, segment.p_filesz, 0))
			vector_last(&work->sections)->sh_addralign = segment.p_align;
	}
	add_dynamic(work, &dynamic);
	add_unwind_table(work, &unwind_index);
}

static void append_headers(struct restoration *work, struct buffer *image)
{
	Elf64_Ehdr header;

	memcpy(&header, image->bytes, sizeof(header));
	header.e_shstrndx =
		add_header(work, ".shstrtab",
			   (Elf64_Shdr){ .sh_type = SHT_STRTAB, .sh_offset = image->length });
	vector_last(&work->sections)->sh_size = work->names.length;
	buffer_add(image, work->names.bytes, work->names.length);
	buffer_repeat(image, '\0', -image->length % _Alignof(Elf64_Shdr));
	header.e_shoff = image->length;
	header.e_shnum = work->sections.count;
	header.e_shentsize = sizeof(Elf64_Shdr);
	buffer_add(image, work->sections.items, work->sections.count * sizeof(Elf64_Shdr));
	memcpy(image->bytes, &header, sizeof(header));
}

bool sectionless_restore(const struct binary *binary, struct buffer *image)
{
	struct restoration work = { .binary = binary, .image = image };

	if (!file_read_at(binary->fd, buffer_room(image, binary->size), binary->size, 0))
		return false;
	image->length = binary->size;
	add_sections(&work);
	append_headers(&work, image);
	vector_free(&work.sections);
	buffer_free(&work.names);
	return true;
}
