// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/entry_points.h"

#include <sys/param.h>

#include "arch/skim.h"
#include "base/text.h"
#include "base/unaligned.h"
#include "binary/go_table.h"
#include "binary/lsda.h"
#include "binary/sections.h"
#include "binary/symbols.h"

enum {
	CHUNK = 64 << 10,
	MAX_OVERRUN = 128,
	SECTION_RELR = 19, /* not in <elf.h> before glibc 2.36 */
	SECTION_ANDROID_RELR = 0x6fffff00,
};

/* One that is being read. */
struct offset_table {
	uint64_t vaddr; /* 0 once it has ended */
	uint64_t end;
	struct range targets; /* it ends at an offset that leads elsewhere */
	uint64_t first_target;
};

struct entry_search {
	const struct code_image *image;
	struct entry_points *points;
	const struct code_unit *unit; /* that is being scanned */
	struct range file;	      /* all that is loaded */
	uint8_t *is_named; /* a bit for each four bytes of that: code has their address */
	struct offset_table table, overrun;
	VECTOR(uint64_t) numbers; /* in data, and in the range of the code */
};

static void set_bit(const struct entry_points *points, uint8_t *bits, uint64_t vaddr)
{
	uint64_t bit = vaddr - points->vaddrs.start;

	if (range_has(points->vaddrs, vaddr))
		bits[bit / 8] |= 1 << bit % 8;
}

static void add(struct entry_points *points, uint64_t vaddr)
{
	if (!arch.instruction_size || vaddr % arch.instruction_size == 0)
		set_bit(points, points->bits, vaddr);
}

static void add_taken(struct entry_points *points, uint64_t vaddr)
{
	add(points, vaddr);
	set_bit(points, points->taken_bits, vaddr);
}

/* Functions come in order of address. One that begins inside another joins its unit. */
static void add_function(struct entry_points *points, struct range section, struct range function)
{
	struct code_unit *last = vector_last(&points->units);
	uint64_t end = MIN(MAX(function.start, function.end), section.end);

	add(points, function.start);
	if (function.start < last->body_end || function.start == last->vaddrs.start) {
		last->body_end = MAX(last->body_end, end);
		return;
	}
	last->vaddrs.end = function.start;
	vector_push(&points->units, { { function.start, section.end }, end, false });
}

/* With basic-block sections, each block has a symbol and an FDE of its own. */
static bool is_block_of(const struct symbol *block, const struct symbol *function)
{
	return block->is_cold && function && !function->is_cold &&
	       text_starts(block->raw, function->raw) &&
	       text_starts(block->raw + strlen(function->raw), ".__part.");
}

/* The blocks that follow a function are entered only as its other instructions are. */
static void add_block(struct entry_points *points, struct range section, const struct symbol *block)
{
	struct code_unit *last = vector_last(&points->units);

	last->body_end = MAX(last->body_end, MIN(block->vaddr + block->size, section.end));
}

static void add_units(const struct code_image *image, struct entry_points *points)
{
	struct symbols symbols = symbols_in_file(image->binary);
	struct fde_extents frames = fde_all(image->binary);
	size_t s = 0, f = 0;

	vector_each(section, &image->sections) {
		const struct symbol *function = NULL;
		uint64_t block_vaddr = UINT64_MAX;

		add(points, section->start);
		vector_push(&points->units, { *section, section->start, false });
		for (;;) {
			uint64_t named = s < symbols.count ? symbols.items[s].vaddr : UINT64_MAX;
			uint64_t framed =
				f < frames.count ? frames.items[f].vaddrs.start : UINT64_MAX;

			if (MIN(named, framed) >= section->end)
				break;

			const struct symbol *symbol = framed < named ? NULL : &symbols.items[s++];
			struct range vaddrs = symbol ? (struct range){ named, named + symbol->size }
						     : frames.items[f++].vaddrs;

			if (vaddrs.start < section->start || (!symbol && framed == block_vaddr))
				continue;
			if (symbol && is_block_of(symbol, function)) {
				add_block(points, *section, symbol);
				block_vaddr = named;
				continue;
			}
			if (!function || function->vaddr != vaddrs.start)
				function = symbol;
			add_function(points, *section, vaddrs);
		}
	}
}

static void add_landing_pads(const struct code_image *image, struct entry_points *points)
{
	AUTO(vector_free) lsda_site_vector sites = { 0 };
	struct fde_extents frames = fde_all(image->binary);

	vector_each(frame, &frames) {
		sites.count = 0;
		if (!lsda_read(image->binary, frame, &sites)) {
			struct code_unit *unit = range_find(&points->units, frame->vaddrs.start);

			if (unit)
				unit->has_unknown_pads = true;
		}
		vector_each(site, &sites) {
			struct range from = site->vaddrs;

			add(points, site->landing_pad);
			points->has_non_call_exceptions |=
				range_has(image->vaddrs, from.start) && from.start < from.end &&
				from.end <= image->vaddrs.end &&
				!arch_may_have_call(code_image_at(image, from.start),
						    from.end - from.start);
		}
	}
}

static void add_defer_returns(struct binary *binary, struct entry_points *points)
{
	vector_each(unit, &points->units) {
		const struct go_function *function = go_table_find(binary, unit->vaddrs.start);

		if (function)
			add(points, function->vaddrs.start + function->defer_return);
	}
}

static void note_branch(struct entry_points *points, uint64_t from, uint64_t to)
{
	uint64_t base = points->vaddrs.start;

	if (range_has(points->vaddrs, to) && !entry_points_has(points, to))
		vector_push(&points->branches, { to - base, from - base });
}

int branch_compare(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return ORDER(a->to, b->to) ?: ORDER(a->from, b->from);
}

static void add_branches(struct entry_points *points)
{
	uint64_t base = points->vaddrs.start;
	size_t kept = 0;

	vector_each(branch, &points->branches) {
		if (!entry_points_has(points, base + branch->to))
			points->branches.items[kept++] = *branch;
	}
	points->branches.count = kept;
	vector_sort(&points->branches, branch_compare);
	vector_each(branch, &points->branches)
		add(points, base + branch->to);
}

/* The branches within a function, or within what follows it, are left to whoever decodes those. */
static void note_mention(void *context, uint64_t from, uint64_t to, enum mention_kind kind)
{
	struct entry_search *search = context;
	uint64_t word = (to - search->file.start) / 4;

	while (from >= search->unit->vaddrs.end)
		search->unit++;
	if (kind != MENTION_BRANCH)
		add_taken(search->points, to);
	else if (!range_has(search->unit->vaddrs, to) ||
		 (from >= search->unit->body_end && to < search->unit->body_end))
		note_branch(search->points, from, to);
	if (kind == MENTION_ADDRESS && to % 4 == 0 && range_has(search->file, to))
		search->is_named[word / 8] |= 1 << word % 8;
}

/* Offsets may also have eight bytes, of which the upper four then only repeat the sign. */
static void read_offset(struct entry_points *points, struct offset_table *table, uint64_t at,
			int32_t offset)
{
	uint64_t target = table->vaddr + offset;
	bool is_upper_half = (at - table->vaddr) % 8 && (offset == 0 || offset == -1);

	if (is_upper_half)
		return;
	if (at >= table->end || !range_has(table->targets, target)) {
		table->vaddr = 0;
		return;
	}
	add(points, target);
	set_bit(points, points->case_bits, target);
	if (at == table->vaddr) {
		table->first_target = target;
		vector_push(&points->tables, at);
	}
}

/*
 * The address of an array, less some index, may lie in the table before that array. So a table is
 * read a little further, for as long as it leads to the function that it began with.
 */
static void begin_table(struct entry_search *search, uint64_t vaddr)
{
	const struct entry_points *points = search->points;
	const struct code_unit *unit =
		search->table.vaddr ? range_find(&points->units, search->table.first_target) : NULL;

	if (unit)
		search->overrun = (struct offset_table){ search->table.vaddr, vaddr + MAX_OVERRUN,
							 unit->vaddrs, 0 };
	search->table = (struct offset_table){ vaddr, UINT64_MAX, points->vaddrs, 0 };
}

/*
 * Any address that code computes may be that of a table of offsets from itself. It ends at the
 * first that does not lead to code, or at the next such address.
 */
static void add_tables(struct entry_search *search, const uint8_t *bytes, struct range vaddrs)
{
	for (uint64_t at = vaddrs.start; at + 4 <= vaddrs.end; at += 4) {
		uint64_t word = (at - search->file.start) / 4;
		unsigned named = search->is_named[word / 8] >> word % 8;
		int32_t offset = (int32_t)read_u32(bytes + (at - vaddrs.start));

		if (named & 1)
			begin_table(search, at);
		if (search->overrun.vaddr)
			read_offset(search->points, &search->overrun, at, offset);
		if (search->table.vaddr)
			read_offset(search->points, &search->table, at, offset);
		else if (!named && !search->overrun.vaddr)
			at += 4 * (7 - word % 8);
	}
}

/* Those that may be mere numbers wait until all else is known. */
static void add_words(struct entry_search *search, const uint8_t *bytes, size_t size,
		      bool are_numbers)
{
	uint64_t start = search->points->vaddrs.start, span = search->points->vaddrs.end - start;

	for (size_t at = 0; at + 8 <= size; at += 8) {
		uint64_t word = read_u64(bytes + at);

		if (word - start >= span)
			continue;
		if (are_numbers)
			vector_push(&search->numbers, word);
		else
			add_taken(search->points, word);
	}
}

static void add_numbers(const struct entry_search *search)
{
	struct entry_points *points = search->points;

	vector_each(number, &search->numbers) {
		if (!entry_points_has(points, *number))
			set_bit(points, points->number_bits, *number);
		add_taken(points, *number);
	}
}

/* These keep their addresses in the words that they relocate. */
static bool has_implicit_addends(struct binary *binary)
{
	for (struct section section = { 0 }; section_next(binary->elf, &section);) {
		unsigned type = section.header.sh_type;

		if (type == SHT_REL || type == SECTION_RELR || type == SECTION_ANDROID_RELR)
			return true;
	}
	return false;
}

/* False if it has neither relocations nor exported symbols to be found. */
static bool add_dynamic_words(struct entry_search *search)
{
	struct binary *binary = search->image->binary;
	bool has_found = false;

	for (struct section section = { 0 }; section_next(binary->elf, &section);) {
		unsigned type = section.header.sh_type;

		if ((type != SHT_RELA && type != SHT_DYNSYM) ||
		    !(section.header.sh_flags & SHF_ALLOC))
			continue;

		Elf_Data *data = section_data(&section);

		if (!data)
			return false;
		add_words(search, data->d_buf, data->d_size, false);
		has_found = true;
	}
	return has_found;
}

/* If the file can be loaded anywhere, its addresses are only in words that the loader sees. */
static bool add_data(struct entry_search *search)
{
	AUTO(free) uint8_t *bytes = memory_zeroed(CHUNK);
	struct binary *binary = search->image->binary;
	bool may_be_anywhere = search->points->has_fixed_address || !add_dynamic_words(search);
	bool are_numbers = !may_be_anywhere && !has_implicit_addends(binary);

	vector_each(segment, &binary->segments) {
		uint64_t end = segment->vaddrs.end;

		search->table.vaddr = search->overrun.vaddr = 0;
		for (uint64_t at = roundup(segment->vaddrs.start, 8); at < end; at += CHUNK) {
			size_t size = MIN(end - at, CHUNK);

			if (!binary_read(binary, at, bytes, size))
				return false;
			if (may_be_anywhere || segment->is_writable)
				add_words(search, bytes, size, are_numbers);
			add_tables(search, bytes, (struct range){ at, at + size });
		}
	}
	return true;
}

static bool has_fixed_address(struct binary *binary)
{
	GElf_Ehdr header;

	return !gelf_getehdr(binary->elf, &header) || header.e_type != ET_DYN;
}

static int compare_tables(const void *left, const void *right)
{
	return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static bool build(const struct code_image *image, struct entry_points *points)
{
	struct binary *binary = image->binary;
	struct entry_search search = { image, points, .file = image->vaddrs };
	struct mention_scan scan = { note_mention, &search, has_fixed_address(binary) };

	vector_each(segment, &binary->segments) {
		search.file.start = MIN(search.file.start, segment->vaddrs.start & ~7ull);
		search.file.end = MAX(search.file.end, segment->vaddrs.end);
	}
	if (search.file.end - search.file.start > UINT32_MAX)
		return false;

	AUTO(free)
	uint8_t *is_named = memory_zeroed((search.file.end - search.file.start) / 32 + 1);
	size_t bits_size = (image->vaddrs.end - image->vaddrs.start) / 8 + 1;

	points->has_fixed_address = scan.wants_numbers;
	points->vaddrs = image->vaddrs;
	points->bits = memory_zeroed(bits_size);
	points->taken_bits = memory_zeroed(bits_size);
	points->case_bits = memory_zeroed(bits_size);
	points->number_bits = memory_zeroed(bits_size);
	add_units(image, points);
	add_landing_pads(image, points);
	if (binary->is_go)
		add_defer_returns(binary, points);
	search.unit = points->units.items;
	search.is_named = is_named;
	vector_each(section, &image->sections)
		arch_scan_mentions(&scan, code_image_at(image, section->start),
				   section->end - section->start, section->start);

	bool is_read = add_data(&search);

	add_branches(points);
	add_numbers(&search);
	vector_free(&search.numbers);
	vector_sort(&points->tables, compare_tables);
	return is_read;
}

static void points_free(void *index)
{
	struct entry_points *points = index;

	free(points->bits);
	free(points->taken_bits);
	free(points->case_bits);
	free(points->number_bits);
	vector_free(&points->units);
	vector_free(&points->tables);
	vector_free(&points->branches);
}

const struct entry_points *entry_points_of(const struct code_image *image)
{
	static const struct index_kind kind = { sizeof(struct entry_points), NULL, points_free };
	struct entry_points *points = binary_index(image->binary, &kind);

	if (!points->is_built)
		points->is_complete = build(image, points);
	points->is_built = true;
	return points->is_complete ? points : NULL;
}

bool entry_points_is_table(const struct entry_points *points, uint64_t vaddr)
{
	size_t at = vector_bisect(&points->tables, *it < vaddr);

	return at < points->tables.count && points->tables.items[at] == vaddr;
}
