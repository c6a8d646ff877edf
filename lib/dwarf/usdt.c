// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/usdt.h"

#include "arch/index_operand.h"
#include "binary/sections.h"
#include "dwarf/globals.h"

enum {
	NOTE_TYPE = 3,
	MAX_ARGUMENTS = 12,
};

typedef VECTOR(struct usdt) usdt_vector;

struct note {
	uint64_t vaddr;
	uint64_t base_vaddr; /* where .stapsdt.base was when the note was written */
	uint64_t semaphore_vaddr;
};

/* `base` is the section .stapsdt.base, or NULL. */
static void add_note(struct binary *binary, const char *bytes, size_t size,
		     const struct section *base, usdt_vector *out)
{
	const char *texts[3], *at = bytes + sizeof(struct note), *end = bytes + size;
	struct note note;

	if (size < sizeof(note))
		return;
	memcpy(&note, bytes, sizeof(note));
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		texts[i] = at;
		if (!(at = memchr(at, '\0', end - at)))
			return;
		at++;
	}

	uint64_t moved = base ? base->header.sh_addr - note.base_vaddr : 0;
	uint64_t semaphore = note.semaphore_vaddr ? note.semaphore_vaddr + moved : 0;
	AUTO(free) char *name = string_format("usdt:%s:%s", texts[0], texts[1]);

	/* The kernel adds to a semaphore, so it must be two aligned bytes of the file's data. */
	if (!binary_is_code(binary, note.vaddr + moved) ||
	    (semaphore && (semaphore % 2 || !binary_segment_at(binary, semaphore) ||
			   binary_is_code(binary, semaphore))))
		return;
	vector_push(out, { arena_copy(&binary->arena, name, strlen(name)), texts[2],
			   note.vaddr + moved, semaphore });
}

static void index_build(struct binary *binary, void *index)
{
	struct section section, base;
	bool has_base = section_find(binary->elf, ".stapsdt.base", &base);
	size_t name_at, contents_at;
	GElf_Nhdr header;
	Elf_Data *data;

	if (!section_find(binary->elf, ".note.stapsdt", &section) ||
	    !(data = section_data(&section)))
		return;
	for (size_t at = 0; (at = gelf_getnote(data, at, &header, &name_at, &contents_at));) {
		if (header.n_type == NOTE_TYPE)
			add_note(binary, (char *)data->d_buf + contents_at, header.n_descsz,
				 has_base ? &base : NULL, index);
	}
}

struct usdts usdt_all(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(usdt_vector), index_build, vector_free };
	const usdt_vector *all = binary_index(binary, &kind);

	return (struct usdts){ all->items, all->count };
}

/* The size is negative if the value is signed. An unsigned word is as often a pointer. */
static const struct type *type_of(long size, bool is_float)
{
	static const struct type types[] = {
		{ .kind = TYPE_INTEGER, .size = 1, .name = "u8" },
		{ .kind = TYPE_INTEGER, .size = 2, .name = "u16" },
		{ .kind = TYPE_INTEGER, .size = 4, .name = "u32" },
		{ .kind = TYPE_INTEGER, .size = 8, .name = "u64" },
		{ .kind = TYPE_INTEGER, .size = 1, .name = "s8", .is_signed = true },
		{ .kind = TYPE_INTEGER, .size = 2, .name = "s16", .is_signed = true },
		{ .kind = TYPE_INTEGER, .size = 4, .name = "s32", .is_signed = true },
		{ .kind = TYPE_INTEGER, .size = 8, .name = "s64", .is_signed = true },
		{ .kind = TYPE_FLOAT, .size = 4, .name = "f32" },
		{ .kind = TYPE_FLOAT, .size = 8, .name = "f64" },
	};
	static const struct type unknown = { .kind = TYPE_UNKNOWN };

	for (const struct type *type = types; type < types + COUNT_OF(types); type++) {
		if ((type->is_signed ? -(long)type->size : (long)type->size) == size &&
		    (type->kind == TYPE_FLOAT) == is_float)
			return type;
	}
	return &unknown;
}

static struct piece piece_of_operand(struct binary *binary, char *text)
{
	struct scaled_index index = index_operand_take(text);
	struct spelled_operand operand = convention_operand(text);
	struct global global;

	operand.piece.path.index = index;
	if (!operand.symbol)
		return operand.piece;

	AUTO(free) char *raw = string_slice(operand.symbol, operand.symbol_length);

	if (!globals_find(binary, raw, &global) || !global.vaddr)
		return piece_missing("its symbol is not in the file");
	path_add(&operand.piece.path, global.vaddr);
	return operand.piece;
}

/* Ends the next argument, and returns it or NULL. On arm64 there are spaces inside brackets. */
static char *next_argument(char **rest)
{
	char *word = *rest + strspn(*rest, " "), *end = word + strcspn(word, " [");

	if (*end == '[')
		end += strcspn(end, "]");
	end += strcspn(end, " ");
	*rest = end + (*end != '\0');
	*end = '\0';
	return *word ? word : NULL;
}

struct scope usdt_scope(struct binary *binary, const struct usdt *usdt)
{
	struct scope scope = { .binary = binary, .vaddr = usdt->vaddr, .is_known = true };
	AUTO(free) char *words = string_copy(usdt->arguments);
	char *rest = words;

	for (char *word; scope.variables.count < MAX_ARGUMENTS && (word = next_argument(&rest));) {
		char *operand = strchr(word, '@');
		const struct type *type =
			operand && operand > word
				? type_of(strtol(word, NULL, 10), operand[-1] == 'f')
				: type_of(WORD, false);
		struct variable *variable = scope_add(&scope, &scope.variables, NULL, type);

		variable->is_parameter = true;
		variable->location =
			location_of(piece_of_operand(binary, operand ? operand + 1 : word));
	}
	return scope;
}
