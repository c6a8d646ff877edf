// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A descriptor (internal/abi.Type) names its type by offsets from runtime.types, so it needs no
 * relocation. The compiler, the linker and reflect share its layout, which is that of Go 1.17.
 */
#include "dwarf/go_descriptors.h"

#include "base/map.h"
#include "base/text.h"
#include "base/unaligned.h"
#include "binary/sections.h"
#include "dwarf/globals.h"

enum {
	DESCRIPTOR_SIZE = 48,
	FLAGS_AT = 20,
	KIND_AT = 23,
	NAME_AT = 40,
	KIND_MASK = 31,
	HAS_UNCOMMON = 1, /* the package and the methods follow */
	HAS_EXTRA_STAR = 2,
	STRING_SIZE = 2 * WORD,
	MAX_NAME_LENGTH = 1 << 14,
	MAX_STRINGS = 256,
};

struct descriptor_index {
	struct range vaddrs;
	struct map by_vaddr;
};

static void index_build(struct binary *binary, void *memory)
{
	struct descriptor_index *index = memory;
	struct global start, end;

	if (globals_find(binary, "runtime.types", &start) && start.vaddr &&
	    globals_find(binary, "runtime.etypes", &end))
		index->vaddrs = (struct range){ start.vaddr, end.vaddr };
}

static void index_free(void *memory)
{
	map_free(&((struct descriptor_index *)memory)->by_vaddr);
}

static struct descriptor_index *index_of(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(struct descriptor_index), index_build,
						index_free };

	return binary_index(binary, &kind);
}

bool go_descriptors_are_known(struct binary *binary)
{
	return index_of(binary)->vaddrs.end;
}

static const char *read_text(struct binary *binary, uint64_t vaddr, uint64_t length)
{
	AUTO(free) char *text = length < MAX_NAME_LENGTH ? memory_zeroed(length + 1) : NULL;

	if (!text || (length && !binary_read(binary, vaddr, text, length)) || strlen(text) < length)
		return NULL;
	return arena_copy(&binary->arena, text, length);
}

/* A byte of flags, the length as a varint, and the text. */
static const char *read_name(struct binary *binary, uint32_t offset)
{
	struct range vaddrs = index_of(binary)->vaddrs;
	uint64_t vaddr = vaddrs.start + offset;
	uint8_t head[3];

	if (!offset || !range_has(vaddrs, vaddr) || !binary_read(binary, vaddr, head, sizeof(head)))
		return NULL;
	if (head[1] < 0x80)
		return head[1] ? read_text(binary, vaddr + 2, head[1]) : NULL;
	return read_text(binary, vaddr + 3, (head[1] & 0x7f) | head[2] << 7);
}

/* What lies between the descriptor and its uncommon part depends on the kind. */
static const char *read_package(struct binary *binary, uint64_t vaddr, enum go_kind kind)
{
	static const uint8_t extra_words[GO_KIND_COUNT] = { [GO_POINTER] = 1, [GO_STRUCT] = 4 };
	uint32_t offset;

	if ((kind > GO_COMPLEX128 && kind != GO_STRING && !extra_words[kind]) ||
	    !binary_read(binary, vaddr + DESCRIPTOR_SIZE + (uint64_t)extra_words[kind] * WORD,
			 &offset, sizeof(offset)))
		return NULL;
	return read_name(binary, offset);
}

static const char *qualify(struct binary *binary, const char *name, const char *package)
{
	if (!package || !strchr(name, '.'))
		return name;

	AUTO(free)
	char *full = string_format("%s%s%s", *name == '*' ? "*" : "", package, strchr(name, '.'));

	return arena_copy(&binary->arena, full, strlen(full));
}

static bool read_descriptor(struct binary *binary, uint64_t vaddr, struct go_descriptor *out)
{
	uint8_t bytes[DESCRIPTOR_SIZE];

	if (!binary_read(binary, vaddr, bytes, sizeof(bytes)))
		return false;

	unsigned kind = bytes[KIND_AT] & KIND_MASK, flags = bytes[FLAGS_AT];

	if (kind == NOT_GO || kind >= GO_KIND_COUNT)
		return false;

	const char *name = read_name(binary, read_u32(bytes + NAME_AT));

	/* T and *T share the text of their names. */
	if (!name || (flags & HAS_EXTRA_STAR && *name++ != '*'))
		return false;

	const char *package = flags & HAS_UNCOMMON ? read_package(binary, vaddr, kind) : NULL;

	*out = (struct go_descriptor){ name, qualify(binary, name, package), kind };
	return true;
}

const struct go_descriptor *go_descriptor_at(struct binary *binary, uint64_t vaddr)
{
	struct descriptor_index *index = index_of(binary);
	struct go_descriptor *descriptor = map_get(&index->by_vaddr, vaddr);

	if (!range_has(index->vaddrs, vaddr) || vaddr % WORD)
		return NULL;
	if (!descriptor) {
		descriptor = arena_alloc(&binary->arena, sizeof(*descriptor));
		map_put(&index->by_vaddr, vaddr, descriptor);
		if (!read_descriptor(binary, vaddr, descriptor))
			return NULL;
	}
	return descriptor->name ? descriptor : NULL;
}

/* In a position-independent file, a pointer may be only in the addend of its relocation. */
static void relocate(struct binary *binary, struct range vaddrs, uint64_t *words)
{
	GElf_Rela entry;

	for (struct section section = { 0 }; section_next(binary->elf, &section);) {
		bool is_dynamic =
			section.header.sh_type == SHT_RELA && (section.header.sh_flags & SHF_ALLOC);
		Elf_Data *data = is_dynamic ? section_data(&section) : NULL;

		for (int i = 0; data && gelf_getrela(data, i, &entry); i++) {
			if (range_has(vaddrs, entry.r_offset))
				words[(entry.r_offset - vaddrs.start) / WORD] =
					GELF_R_SYM(entry.r_info) ? UINT64_MAX
								 : (uint64_t)entry.r_addend;
		}
	}
}

struct go_strings go_strings_read(struct binary *binary, const char *symbol)
{
	uint64_t words[2 * MAX_STRINGS];
	struct global array;

	if (!globals_find(binary, symbol, &array) || !array.size || array.size > sizeof(words) ||
	    !binary_read(binary, array.vaddr, words, array.size))
		return (struct go_strings){ 0 };
	relocate(binary, (struct range){ array.vaddr, array.vaddr + array.size }, words);

	size_t count = array.size / STRING_SIZE;
	const char **items = arena_alloc(&binary->arena, count * sizeof(*items));

	for (size_t i = 0; i < count; i++)
		items[i] = read_text(binary, words[2 * i], words[2 * i + 1]);
	return (struct go_strings){ items, count };
}
