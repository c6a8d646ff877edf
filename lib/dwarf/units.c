// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/units.h"

#include "binary/debug_file.h"
#include "binary/sections.h"
#include "dwarf/scope.h"

enum {
	MIN_TELLING_PARAMETERS = 4
};

/* As range_find(), which of several with one start takes the last. */
#define range_find_first(vector, vaddr)                                                            \
	({                                                                                         \
		size_t end_ = vector_bisect(vector, it->vaddrs.start <= (vaddr));                  \
		uint64_t start_ = end_ ? (vector)->items[end_ - 1].vaddrs.start : 0;               \
		size_t first_ = vector_bisect(vector, it->vaddrs.start < start_);                  \
		end_ &&range_has((vector)->items[first_].vaddrs, vaddr) ? &(vector)->items[first_] \
									: NULL;                    \
	})

struct unit_range {
	struct range vaddrs;
	size_t unit;
};

/* libdw's own look-up needs .debug_aranges, which clang omits, and searches a unit each time. */
struct unit_index {
	VECTOR(struct unit) units;
	VECTOR(struct unit_range) ranges;
	bool is_from_bolt;
};

/* Those with one start, which the linker has merged, stay in the order of the file. */
static int compare_ranges(const void *left, const void *right)
{
	const struct unit_range *a = left, *b = right;

	return ORDER(a->vaddrs.start, b->vaddrs.start) ?: ORDER(a->unit, b->unit);
}

static int compare_functions(const void *left, const void *right)
{
	const struct code_entry *a = left, *b = right;

	return ORDER(a->vaddrs.start, b->vaddrs.start)
		       ?: ORDER((uintptr_t)a->die.addr, (uintptr_t)b->die.addr);
}

bool units_is_linked(const struct binary *binary, struct range range)
{
	return range.start > 1 && range.end > range.start && binary_is_code(binary, range.start);
}

static void add_unit(struct binary *binary, struct unit_index *index, Dwarf_Die *outer)
{
	struct unit unit = { .outer = *outer, .die = *outer };
	struct range range;
	Dwarf_Addr base;

	for (ptrdiff_t at = 0;
	     (at = dwarf_ranges(outer, at, &base, &range.start, &range.end)) > 0;) {
		if (units_is_linked(binary, range))
			vector_push(&index->ranges, { range, index->units.count });
		else
			unit.may_be_folded = true;
	}
	vector_push(&index->units, unit);
}

/* Unlike lld and mold, gold gives the address of folded code to each function that had it. */
static void mark_overlaps(struct unit_index *index)
{
	for (size_t i = 1; i < index->ranges.count; i++) {
		const struct unit_range *before = &index->ranges.items[i - 1], *after = before + 1;

		if (after->vaddrs.start < before->vaddrs.end) {
			index->units.items[before->unit].may_be_folded = true;
			index->units.items[after->unit].may_be_folded = true;
		}
	}
}

static void index_build(struct binary *binary, void *memory)
{
	struct unit_index *index = memory;
	Dwarf *dwarf = debug_file_dwarf(binary);
	Dwarf_CU *cu = NULL;
	struct section note;
	Dwarf_Die outer;
	uint8_t type;

	if (!dwarf)
		return;
	while (dwarf_get_units(dwarf, cu, &cu, NULL, &type, &outer, NULL) == 0) {
		if (type == DW_UT_compile || type == DW_UT_skeleton || type == DW_UT_partial)
			add_unit(binary, index, &outer);
	}
	vector_sort(&index->ranges, compare_ranges);
	mark_overlaps(index);
	index->is_from_bolt = section_find(binary->elf, ".note.bolt_info", &note);
}

static void index_free(void *memory)
{
	struct unit_index *index = memory;

	vector_each(unit, &index->units) {
		vector_free(&unit->functions);
		vector_free(&unit->inlined);
		vector_free(&unit->discarded);
	}
	vector_free(&index->units);
	vector_free(&index->ranges);
}

static struct unit_index *index_of(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(struct unit_index), index_build,
						index_free };

	return binary_index(binary, &kind);
}

struct units units_all(struct binary *binary)
{
	struct unit_index *index = index_of(binary);

	return (struct units){ index->units.items, index->units.count };
}

bool units_are_from_bolt(struct binary *binary)
{
	return index_of(binary)->is_from_bolt;
}

/* In DWARF 5, BOLT 16 ends a unit's ranges before the code that it moved. */
static struct unit *unit_by_aranges(struct binary *binary, uint64_t vaddr)
{
	struct units all = units_all(binary);
	Dwarf_Die outer;

	if (!dwarf_addrdie(debug_file_dwarf(binary), vaddr, &outer))
		return NULL;
	vector_each(unit, &all) {
		if (unit->outer.cu == outer.cu)
			return unit;
	}
	return NULL;
}

struct unit *units_at(struct binary *binary, uint64_t vaddr)
{
	struct unit_index *index = index_of(binary);
	const struct unit_range *range = range_find(&index->ranges, vaddr);

	if (!range)
		return index->is_from_bolt ? unit_by_aranges(binary, vaddr) : NULL;
	return &index->units.items[range->unit];
}

struct unit *units_first_at(struct binary *binary, uint64_t vaddr)
{
	struct unit_index *index = index_of(binary);
	const struct unit_range *range = range_find_first(&index->ranges, vaddr);

	return range ? &index->units.items[range->unit] : NULL;
}

bool units_overlap_at(struct binary *binary, uint64_t vaddr)
{
	struct unit_index *index = index_of(binary);
	size_t after = vector_bisect(&index->ranges, it->vaddrs.start <= vaddr);

	return after > 1 && range_has(index->ranges.items[after - 2].vaddrs, vaddr);
}

static void add_function(struct binary *binary, struct unit *unit, Dwarf_Die *die)
{
	size_t before = unit->functions.count;
	struct range range;
	Dwarf_Addr base;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;) {
		if (units_is_linked(binary, range))
			vector_push(&unit->functions, { range, *die });
	}
	if (unit->functions.count == before && !dwarf_hasattr(die, DW_AT_declaration))
		vector_push(&unit->discarded, *die);
}

static bool is_in_frame(Dwarf_Die *parameter)
{
	Dwarf_Attribute attribute;
	Dwarf_Block block;

	return dwarf_attr(parameter, DW_AT_location, &attribute) &&
	       dwarf_formblock(&attribute, &block) == 0 && block.length &&
	       *block.data == DW_OP_fbreg;
}

static void count_parameter(struct unit *unit, Dwarf_Die *function, Dwarf_Die *parameter)
{
	if (dwarf_hasattr(function, DW_AT_low_pc) || dwarf_hasattr(function, DW_AT_ranges)) {
		unit->parameters++;
		unit->parameters_in_frame += is_in_frame(parameter);
	}
}

static bool may_hold_code(int tag)
{
	switch (tag) {
	case DW_TAG_subprogram:
	case DW_TAG_inlined_subroutine:
	case DW_TAG_lexical_block:
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type: /* Rust's have methods */
		return true;
	default:
		return false;
	}
}

/*
 * Returns the last DIE seen: a corrupt link to a sibling could lead back before it, and take
 * exponential time.
 */
static void *walk(struct binary *binary, struct unit *unit, Dwarf_Die *parent, int depth)
{
	void *last = parent->addr;

	die_each(child, parent)
	{
		if (child.addr <= last)
			break;

		int tag = dwarf_tag(&child);

		unit->has_types |= tag == DW_TAG_base_type || tag == DW_TAG_formal_parameter;
		if (tag == DW_TAG_formal_parameter)
			count_parameter(unit, parent, &child);
		else if (tag == DW_TAG_subprogram)
			add_function(binary, unit, &child);
		else if (tag == DW_TAG_inlined_subroutine)
			vector_push(&unit->inlined, child);
		last = may_hold_code(tag) && depth < MAX_DIE_DEPTH
			       ? walk(binary, unit, &child, depth + 1)
			       : child.addr;
	}
	return last;
}

void unit_read(struct binary *binary, struct unit *unit)
{
	Dwarf_Die split;

	if (unit->is_read)
		return;
	unit->is_read = true;
	if (debug_file_split_unit(binary, &unit->outer, &split))
		unit->die = split;
	walk(binary, unit, &unit->die, 0);
	vector_sort(&unit->functions, compare_functions);
}

const char *scope_missing_file(struct binary *binary, uint64_t vaddr)
{
	struct unit *unit = units_at(binary, vaddr);
	Dwarf_Die split;

	if (!unit || debug_file_split_unit(binary, &unit->outer, &split))
		return NULL;
	return debug_file_split_name(&unit->outer);
}

bool units_function(struct binary *binary, uint64_t vaddr, Dwarf_Die *out)
{
	struct unit *unit = units_at(binary, vaddr);

	if (!unit)
		return false;
	unit_read(binary, unit);

	const struct code_entry *function = range_find(&unit->functions, vaddr);

	if (function)
		*out = function->die;
	return function;
}

bool units_instance(struct binary *binary, uint64_t vaddr, const void *instance, Dwarf_Die *out)
{
	struct unit *unit = units_at(binary, vaddr);

	if (!unit)
		return false;
	unit_read(binary, unit);

	size_t at = vector_bisect(&unit->inlined, (uintptr_t)it->addr < (uintptr_t)instance);

	if (at == unit->inlined.count || unit->inlined.items[at].addr != instance)
		return false;
	*out = unit->inlined.items[at];
	return true;
}

bool unit_first_function(struct binary *binary, struct unit *unit, uint64_t vaddr, Dwarf_Die *out)
{
	unit_read(binary, unit);

	const struct code_entry *function = range_find_first(&unit->functions, vaddr);

	if (function)
		*out = function->die;
	return function;
}

/* The parts of a split function have its name with a suffix, such as .cold or .__part.1. */
bool units_entry(struct binary *binary, Dwarf_Die *function, uint64_t *vaddr)
{
	size_t shortest = SIZE_MAX;
	bool is_found = false;
	struct range range;
	Dwarf_Addr base;

	for (ptrdiff_t at = 0;
	     (at = dwarf_ranges(function, at, &base, &range.start, &range.end)) > 0;) {
		struct symbols names = symbols_at(binary, range.start);
		size_t length =
			names.count && !names.items->is_cold ? strlen(names.items->raw) : SIZE_MAX;

		if (!units_is_linked(binary, range) || (is_found && length >= shortest))
			continue;
		is_found = true;
		shortest = length;
		*vaddr = range.start;
	}
	return is_found;
}

static Dwarf_Off abbreviations_of(const struct unit *unit)
{
	Dwarf_Off offset = 0;
	Dwarf_Die unused;

	dwarf_cu_die(unit->outer.cu, &unused, NULL, &offset, NULL, NULL, NULL, NULL);
	return offset;
}

/* The units of one object file lie together, and share its table of abbreviations. */
bool unit_is_merged(struct binary *binary, const struct unit *unit)
{
	struct units all = units_all(binary);
	Dwarf_Off own = abbreviations_of(unit);

	return (unit > all.items && abbreviations_of(unit - 1) == own) ||
	       (unit + 1 < all.items + all.count && abbreviations_of(unit + 1) == own);
}

bool unit_has_types(const struct unit *unit, Dwarf_Die *function)
{
	return die_language(function) != LANGUAGE_OTHER &&
	       (unit->has_types || die_flag(function, DW_AT_prototyped) ||
		dwarf_hasattr_integrate(function, DW_AT_type));
}

static bool may_be_passed_by_address(const struct type *type)
{
	return type_is_aggregate(type) && type->size > WORD;
}

bool unit_is_unoptimised(struct binary *binary, const struct unit *unit, Dwarf_Die *function)
{
	die_each(child, function)
	{
		if (dwarf_tag(&child) == DW_TAG_formal_parameter && !is_in_frame(&child) &&
		    !may_be_passed_by_address(die_type(binary, &child)))
			return false;
	}
	return unit->parameters_in_frame >= MIN_TELLING_PARAMETERS &&
	       4 * unit->parameters_in_frame >= 3 * unit->parameters;
}
