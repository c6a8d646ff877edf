// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/binary.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "arch/arch.h"
#include "base/file.h"
#include "binary/elf_file.h"
#include "binary/fingerprint.h"
#include "binary/go_version.h"
#include "binary/sectionless.h"
#include "binary/sections.h"

enum {
	MAX_PROPERTIES_SIZE = 1024
};

struct built_index {
	const struct index_kind *kind;
	void *index;
};

static const char *machine_name(unsigned machine)
{
	static const struct {
		unsigned machine;
		const char *name;
	} names[] = {
		{ EM_386, "32-bit x86" }, { EM_X86_64, "x86-64" }, { EM_ARM, "32-bit ARM" },
		{ EM_AARCH64, "arm64" },  { EM_RISCV, "RISC-V" },  { EM_PPC64, "PowerPC" },
		{ EM_S390, "s390" },	  { EM_MIPS, "MIPS" },
	};

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (names[i].machine == machine)
			return names[i].name;
	}
	return "an unknown processor";
}

static bool fits(uint64_t offset, uint64_t size, uint64_t file_size)
{
	return offset <= file_size && size <= file_size - offset;
}

/* libelf quietly drops the tables that a truncated file lacks, so look first. */
static bool check_header(struct binary *binary, uint64_t file_size, struct error *err)
{
	const char *path = binary->path;
	Elf64_Ehdr header = { 0 };
	ssize_t got = pread(binary->fd, &header, sizeof(header), 0);

	if (got < 0)
		return fail_errno(err, "cannot read %s", path);
	if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return fail(err, "%s is not an ELF file", path);
	if (got < (ssize_t)sizeof(header))
		return fail(err, "%s is truncated: its ELF header is incomplete", path);
	if (header.e_machine != arch.elf_machine)
		return fail(err, "%s is for another architecture: %s, not %s", path,
			    machine_name(header.e_machine), arch.name);
	if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
		return fail(err, "%s is for another architecture: not 64-bit little-endian", path);
	if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
		return fail(err, "%s is not a program or a shared library", path);
	if (!fits(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr), file_size) ||
	    !fits(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), file_size))
		return fail(err, "%s is truncated: its headers lie past its end", path);
	binary->entry_vaddr = header.e_entry;
	binary->is_program = header.e_type == ET_EXEC;
	return true;
}

/* The segment is one note, which holds a list of properties. */
static bool asks_for_bti(const struct binary *binary, const GElf_Phdr *segment)
{
	struct {
		uint32_t type, size, flags;
	} property;

	for (uint64_t at = sizeof(Elf64_Nhdr) + sizeof("GNU");
	     at < MIN(segment->p_filesz, MAX_PROPERTIES_SIZE) &&
	     pread(binary->fd, &property, sizeof(property), (off_t)(segment->p_offset + at)) ==
		     sizeof(property);
	     at += roundup(offsetof(typeof(property), flags) + property.size, sizeof(uint64_t))) {
		if (property.type == GNU_PROPERTY_AARCH64_FEATURE_1_AND)
			return property.flags & GNU_PROPERTY_AARCH64_FEATURE_1_BTI;
	}
	return false;
}

static bool load_segments(struct binary *binary, uint64_t file_size, struct error *err)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(binary->elf, i, &header); i++) {
		binary->has_interpreter |= header.p_type == PT_INTERP;
		if (header.p_type == PT_GNU_PROPERTY && arch.elf_machine == EM_AARCH64)
			binary->has_landing_pads = asks_for_bti(binary, &header);
		if (header.p_type == PT_GNU_RELRO)
			binary->relro =
				(struct range){ header.p_vaddr, header.p_vaddr + header.p_memsz };
		if (header.p_type != PT_LOAD || header.p_filesz == 0)
			continue;
		if (!fits(header.p_offset, header.p_filesz, file_size) ||
		    !fits(header.p_vaddr, header.p_filesz, INT64_MAX))
			return fail(err, "%s is truncated: a segment lies past its end",
				    binary->path);
		vector_push(&binary->segments,
			    {
				    .vaddrs = { header.p_vaddr, header.p_vaddr + header.p_filesz },
				    .file_offset = header.p_offset,
				    .is_code = header.p_flags & PF_X,
				    .is_writable = header.p_flags & PF_W,
			    });
	}
	return binary->segments.count || fail(err, "%s has nothing to load", binary->path);
}

/* GNU ld may give a segment a smaller alignment than the section that it starts with. */
static uint64_t alignment_of(Elf *elf, const GElf_Phdr *segment)
{
	uint64_t alignment = segment->p_align ?: 1;

	for (struct section section = { 0 }; section_next(elf, &section);) {
		if ((section.header.sh_flags & SHF_ALLOC) &&
		    section.header.sh_addr == segment->p_vaddr)
			alignment = MAX(alignment, section.header.sh_addralign);
	}
	return alignment;
}

/*
 * objcopy leaves a debug file's segments their addresses, but not their offsets. Linkers put each
 * at the first free offset that agrees with its address modulo its alignment.
 */
static bool infer_segments(struct binary *binary, struct error *err)
{
	uint64_t free_offset = 0;
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(binary->elf, i, &header); i++) {
		if (header.p_type != PT_LOAD || !fits(header.p_vaddr, header.p_memsz, INT64_MAX))
			continue;

		bool is_code = header.p_flags & PF_X;
		uint64_t offset = free_offset + (header.p_vaddr - free_offset) %
							alignment_of(binary->elf, &header);

		/* eu-strip keeps the headers as they were. */
		if (is_code && header.p_filesz == header.p_memsz)
			offset = header.p_offset;
		if (is_code)
			vector_push(&binary->segments,
				    { { header.p_vaddr, header.p_vaddr + header.p_memsz },
				      offset,
				      .is_code = true });
		free_offset = offset + header.p_memsz;
	}
	return binary->segments.count || fail(err, "%s has no code", binary->path);
}

static void load_dependencies(struct binary *binary)
{
	struct section dynamic;
	GElf_Dyn entry;

	if (!section_find_type(binary->elf, SHT_DYNAMIC, &dynamic))
		return;
	for (int i = 0; gelf_getdyn(section_data(&dynamic), i, &entry); i++) {
		const char *name =
			section_string(binary->elf, dynamic.header.sh_link, entry.d_un.d_val);

		binary->has_text_relocations |=
			entry.d_tag == DT_TEXTREL ||
			(entry.d_tag == DT_FLAGS && (entry.d_un.d_val & DF_TEXTREL));
		binary->is_program |= entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE);
		if (name && entry.d_tag == DT_SONAME)
			binary->soname = name;
		if (name && entry.d_tag == DT_NEEDED)
			vector_push(&binary->needed, name);
	}
}

static bool restore_sections(struct binary *binary, struct error *err)
{
	if (section_next(binary->elf, &(struct section){ 0 }))
		return true;
	if (!sectionless_restore(binary, &binary->image))
		return fail_errno(err, "cannot read %s", binary->path);
	elf_end(binary->elf);
	binary->elf = elf_memory(binary->image.bytes, binary->image.length);
	return binary->elf || fail(err, "cannot read %s: %s", binary->path, elf_errmsg(-1));
}

static bool open_file(int fd, const char *path, bool is_debug_only, struct binary **out,
		      struct error *err)
{
	AUTO(binary_close) struct binary *binary = NEW(struct binary);
	struct section table;
	struct stat info;

	binary->fd = fd;
	binary->root_fd = -1;
	binary->is_debug_only = is_debug_only;
	binary->path = string_copy(path);
	if (fstat(fd, &info) != 0)
		return fail_errno(err, "cannot read %s", path);
	if (!S_ISREG(info.st_mode))
		return fail(err, "%s is not an ELF file", path);
	if (!check_header(binary, info.st_size, err))
		return false;

	elf_version(EV_CURRENT);
	binary->elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!binary->elf)
		return fail(err, "cannot read %s: %s", path, elf_errmsg(-1));
	if (!sections_fit(binary->elf, info.st_size))
		return fail(err, "%s is damaged: its sections overlap", path);
	if (is_debug_only ? !infer_segments(binary, err)
			  : !load_segments(binary, info.st_size, err))
		return false;
	binary->device = info.st_dev;
	binary->inode = info.st_ino;
	binary->size = info.st_size;
	binary->fingerprint = fingerprint_take(binary, &info);
	if (!is_debug_only && !restore_sections(binary, err))
		return false;
	load_dependencies(binary);
	binary->is_program |= binary->has_interpreter && !binary->soname;
	binary->is_stripped = !section_find_type(binary->elf, SHT_SYMTAB, &table);
	binary->is_go = go_version_is_go(binary->elf);
	*out = TAKE(binary);
	return true;
}

bool binary_open(int fd, const char *path, struct binary **out, struct error *err)
{
	return open_file(fd, path, false, out, err);
}

bool binary_open_debug(int fd, const char *path, struct binary **out, struct error *err)
{
	return open_file(fd, path, true, out, err);
}

/* Every 64-bit process has the same one, so utrace's own serves. Its section headers end it. */
bool binary_open_vdso(struct binary **out, struct error *err)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return fail(err, "this kernel has no vdso");

	size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
	AUTO(close) int fd = memfd_create("vdso", MFD_CLOEXEC);

	if (fd < 0 || write(fd, header, size) != (ssize_t)size)
		return fail_errno(err, "cannot copy the vdso");
	return binary_open(take_fd(&fd), VDSO_PATH, out, err);
}

void binary_release(struct binary *binary)
{
	vector_each(file, &binary->companions) {
		if (*file)
			elf_file_release(*file);
	}
	elf_cntl(binary->elf, ELF_C_FDDONE);
	close_by_scope(&binary->fd);
	close_by_scope(&binary->root_fd);
}

void binary_close(struct binary *binary)
{
	while (binary->indexes.count) {
		struct built_index built = binary->indexes.items[--binary->indexes.count];

		if (built.kind->free)
			built.kind->free(built.index);
		free(built.index);
	}
	vector_free(&binary->indexes);
	vector_free(&binary->companions);
	vector_free(&binary->needed);
	close_by_scope(&binary->root_fd);
	arena_free(&binary->arena);
	elf_end(binary->elf);
	buffer_free(&binary->image);
	vector_free(&binary->segments);
	close_by_scope(&binary->fd);
	free(binary->fingerprint);
	free(binary->path);
	free(binary);
}

void *binary_index(struct binary *binary, const struct index_kind *kind)
{
	vector_each(built, &binary->indexes) {
		if (built->kind == kind)
			return built->index;
	}

	void *index = memory_zeroed(kind->size);

	/* Listed after the indexes that it is built from, and so freed before them. */
	if (kind->build)
		kind->build(binary, index);
	vector_push(&binary->indexes, { kind, index });
	return index;
}

static void build_id_build(struct binary *binary, void *index)
{
	*(char **)index = build_id_read(binary->elf);
}

const char *binary_build_id(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(char *), build_id_build, free_by_scope };

	return *(char **)binary_index(binary, &kind);
}

bool binary_has_changed(const struct binary *binary)
{
	return !fingerprint_matches(binary->fingerprint, binary);
}

const struct segment *binary_segment_at(const struct binary *binary, uint64_t vaddr)
{
	vector_each(segment, &binary->segments) {
		if (range_has(segment->vaddrs, vaddr))
			return segment;
	}
	return NULL;
}

bool binary_is_code(const struct binary *binary, uint64_t vaddr)
{
	const struct segment *segment = binary_segment_at(binary, vaddr);

	return segment && segment->is_code;
}

uint64_t binary_file_offset(const struct binary *binary, uint64_t vaddr)
{
	const struct segment *segment = binary_segment_at(binary, vaddr);

	return vaddr - segment->vaddrs.start + segment->file_offset;
}

bool binary_vaddr(const struct binary *binary, uint64_t file_offset, uint64_t *vaddr)
{
	vector_each(segment, &binary->segments) {
		*vaddr = file_offset - segment->file_offset + segment->vaddrs.start;
		if (range_has(segment->vaddrs, *vaddr))
			return true;
	}
	return false;
}

bool binary_read(const struct binary *binary, uint64_t vaddr, void *bytes, size_t size)
{
	const struct segment *segment = binary_segment_at(binary, vaddr);

	return segment && !binary->is_debug_only && size <= segment->vaddrs.end - vaddr &&
	       file_read_at(binary->fd, bytes, size, (off_t)binary_file_offset(binary, vaddr));
}
