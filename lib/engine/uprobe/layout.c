// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/layout.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/text.h"
#include "engine/uprobe/filter.h"
#include "engine/uprobe/uprobe_capabilities.h"

enum {
	MAX_EVENTS = 6,
	MAX_AUXILIARY_EVENTS = 2,
	/* To withdraw one site, all the others of its event are defined again. */
	MAX_AUXILIARY_SITES = 1024,
	MAX_FILTERED_KINDS = 2, /* each takes an event; the other conditions are tested later */
	CHEAP_PADDING = 6,	/* in words: less than an event's removal is worth */
	LOAD_COST = 3, /* a word of a block is loaded; a single word is padded with a constant */
	MAX_PADDED_WORDS = MAX_RECORD_WORDS - MAX_FILTER_FIELDS,
	MAX_PADDED_FIELDS = 48, /* with more, a line of deep fetches could grow too long */
};

/* Whether it takes one of the blocks, or with 0 one of the words. */
static bool is_field_of(const struct fetch *fetch, unsigned block_words)
{
	return !base_is_comm(fetch->reg) && !fetch->block_words == !block_words;
}

static struct shape shape_of(const struct site *site)
{
	struct shape shape = { .is_uretprobe = site->is_uretprobe,
			       .has_stack = site->has_stack,
			       .is_auxiliary = site_is_auxiliary(site) };

	vector_each(fetch, &site->fetches) {
		shape.has_comm |= base_is_comm(fetch->reg);
		shape.words += is_field_of(fetch, 0);
		shape.blocks += !!fetch->block_words;
		shape.block_words = MAX(shape.block_words, fetch->block_words);
	}
	return shape;
}

/* Whether padding can make the two the same. */
static bool is_same_kind(struct shape a, struct shape b)
{
	return a.is_uretprobe == b.is_uretprobe && a.has_stack == b.has_stack && a.side == b.side &&
	       a.is_auxiliary == b.is_auxiliary && filter_equal(a.filter, b.filter);
}

static struct shape shape_union(struct shape a, struct shape b)
{
	a.words = MAX(a.words, b.words);
	a.blocks = MAX(a.blocks, b.blocks);
	a.block_words = MAX(a.block_words, b.block_words);
	a.has_comm |= b.has_comm;
	return a;
}

static unsigned shape_cost(struct shape shape)
{
	return shape.words + LOAD_COST * shape.blocks * shape.block_words;
}

/* What one event for both would add to all their hits, or UINT64_MAX if it is not worth it. */
static uint64_t merge_cost(const struct group *a, const struct group *b, bool is_needed)
{
	struct shape both = shape_union(a->shape, b->shape);
	uint64_t pad_a = shape_cost(both) - shape_cost(a->shape);
	uint64_t pad_b = shape_cost(both) - shape_cost(b->shape);

	if (!is_same_kind(a->shape, b->shape) || both.words + both.blocks > MAX_PADDED_FIELDS ||
	    both.words + both.blocks * both.block_words > MAX_PADDED_WORDS ||
	    (!is_needed && MAX(pad_a, pad_b) > CHEAP_PADDING))
		return UINT64_MAX;
	return pad_a * a->sites.count + pad_b * b->sites.count;
}

static bool merge_cheapest(group_vector *groups, size_t most_events)
{
	struct group *into = NULL, *from = NULL;
	uint64_t cheapest = UINT64_MAX;

	vector_each(a, groups) {
		for (struct group *b = groups->items; b < a; b++) {
			uint64_t cost = merge_cost(a, b, groups->count > most_events);

			if (cost < cheapest) {
				cheapest = cost;
				into = b;
				from = a;
			}
		}
	}
	if (!into)
		return false;
	into->shape = shape_union(into->shape, from->shape);
	vector_each(site, &from->sites)
		vector_push(&into->sites, *site);
	vector_free(&from->sites);
	vector_remove(groups, from - groups->items);
	return true;
}

typedef VECTOR(const struct filter *) filter_vector;

static const struct filter *admit_filter(filter_vector *admitted, const struct filter *filter)
{
	vector_each(known, admitted) {
		if (filter_equal(*known, filter))
			return filter;
	}
	if (!filter || admitted->count == MAX_FILTERED_KINDS)
		return NULL;
	vector_push(admitted, filter);
	return filter;
}

bool layout_is_same_shape(struct shape a, struct shape b)
{
	return is_same_kind(a, b) && a.words == b.words && a.blocks == b.blocks &&
	       a.block_words == b.block_words && a.has_comm == b.has_comm;
}

static struct group *group_for(group_vector *groups, struct shape shape)
{
	vector_each(group, groups) {
		if (layout_is_same_shape(group->shape, shape))
			return group;
	}
	vector_push(groups, { .shape = shape });
	return vector_last(groups);
}

struct shape layout_complement(struct shape passing)
{
	passing.side = SIDE_FAILING;
	passing.has_stack = false;
	return passing;
}

static void add_complements(group_vector *groups)
{
	for (size_t i = 0; i < groups->count; i++) {
		struct group complement = { .shape = layout_complement(groups->items[i].shape) };

		if (groups->items[i].shape.side != SIDE_PASSING)
			continue;
		vector_each(site, &groups->items[i].sites)
			vector_push(&complement.sites, *site);
		vector_insert(groups, i + 1, complement);
	}
}

static const struct filter *filter_of(const struct site *site)
{
	return site_filter(site) ?: site_stack_filter(site);
}

static void group_some(const struct site *const *sites, size_t count, bool is_auxiliary,
		       group_vector *out)
{
	AUTO(vector_free) filter_vector filters = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct shape shape = shape_of(sites[i]);

		if (shape.is_auxiliary != is_auxiliary)
			continue;
		shape.filter = admit_filter(&filters, filter_of(sites[i]));
		if (shape.filter && !site_filter(sites[i]))
			shape.side = SIDE_PASSING;

		struct group *group = group_for(out, shape);

		vector_push(&group->sites, sites[i]);
	}
	while (merge_cheapest(out, is_auxiliary ? MAX_AUXILIARY_EVENTS : MAX_EVENTS))
		;
}

void layout_group(const struct site *const *sites, size_t count, group_vector *out)
{
	AUTO(layout_free) group_vector auxiliaries = { 0 };

	group_some(sites, count, false, out);
	add_complements(out);
	group_some(sites, count, true, &auxiliaries);
	vector_each(group, &auxiliaries) {
		for (size_t i = 0; i < group->sites.count; i++) {
			if (i % MAX_AUXILIARY_SITES == 0)
				vector_push(out, { .shape = group->shape });
			vector_push(&vector_last(out)->sites, group->sites.items[i]);
		}
	}
}

char *layout_filter(struct shape shape)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	if (!shape.filter)
		return NULL;
	filter_add_text(&text, shape.filter);
	return string_format(shape.side == SIDE_FAILING ? "!(%s)" : "%s", buffer_string(&text));
}

void layout_free(group_vector *groups)
{
	vector_each(group, groups)
		vector_free(&group->sites);
	vector_free(groups);
}

/* A global is found from the pc, and not by @+OFFSET, which older kernels add twice. */
static void add_fetch(struct buffer *out, const struct site *site, const struct fetch *wanted)
{
	struct fetch fetch = *wanted;

	if (fetch.reg == NO_REGISTER) {
		fetch.reg = arch.pc_register;
		fetch.offsets[0] -= (int64_t)site->vaddr;
	}
	for (int i = fetch.loads - 1; i >= 0; i--)
		buffer_format(out, "%+" PRId64 "(", fetch.offsets[i]);
	buffer_format(out, "%%%s", arch_register_name(fetch.reg));
	buffer_repeat(out, ')', fetch.loads);
}

static void add_fields(struct buffer *out, const struct site *site, unsigned count,
		       unsigned block_words)
{
	const struct fetch stack_top = fetch_load(arch.stack_register, 0);
	size_t next = 0;

	for (unsigned field = 0; field < count; field++, next++) {
		while (next < site->fetches.count &&
		       !is_field_of(&site->fetches.items[next], block_words))
			next++;
		buffer_format(out, " %c%u=", block_words ? 'b' : 'w', field);
		if (next < site->fetches.count)
			add_fetch(out, site, &site->fetches.items[next]);
		else if (block_words)
			add_fetch(out, site, &stack_top);
		else
			buffer_text(out, "\\0");
		if (block_words)
			buffer_format(out, ":x64[%u]", block_words);
	}
}

/* The filter compares whole fields, so these have the width and sign of their values. */
static void add_filter_fields(struct buffer *out, const struct site *site)
{
	struct filter_fields fields = filter_fields(filter_of(site));

	for (size_t i = 0; i < fields.count; i++) {
		const struct filter *field = fields.items[i];
		struct fetch fetch = fetch_rebased(field->fetch, site->actions.items->stack_delta);

		buffer_format(out, " c%zu=", i);
		add_fetch(out, site, &fetch);
		buffer_format(out, ":%c%d", field->is_signed ? 's' : 'u', 8 * field->size);
	}
}

void layout_define(struct buffer *out, const char *event, const char *path, const struct site *site,
		   struct shape shape, uint32_t id)
{
	buffer_format(out, "%c:%s %s:%#" PRIx64, site->is_uretprobe ? 'r' : 'p', event, path,
		      binary_file_offset(site->binary, site->vaddr));
	if (site->semaphore_vaddr)
		buffer_format(out, "(%#" PRIx64 ")",
			      binary_file_offset(site->binary, site->semaphore_vaddr));
	buffer_format(out, " id=\\%u:u32", id);
	add_fields(out, site, shape.words, 0);
	add_fields(out, site, shape.blocks, shape.block_words);
	if (shape.filter)
		add_filter_fields(out, site);
	if (shape.has_comm)
		buffer_text(out, " name=$comm");
	buffer_char(out, '\n');
}

uint16_t *layout_place_slots(const struct site *site, struct shape shape, size_t id_offset)
{
	size_t word = id_offset + sizeof(uint32_t), block = word + shape.words * sizeof(uint64_t);
	uint16_t *offsets = memory_resize(NULL, site->fetches.count, sizeof(*offsets));

	for (size_t i = 0; i < site->fetches.count; i++) {
		bool is_block = site->fetches.items[i].block_words;
		size_t *next = is_block ? &block : &word;

		if (base_is_comm(site->fetches.items[i].reg)) {
			offsets[i] = layout_record_size(shape, id_offset) +
				     (site->fetches.items[i].reg - COMM_LOW) * WORD;
			continue;
		}
		offsets[i] = *next;
		*next += (is_block ? shape.block_words : 1) * sizeof(uint64_t);
	}
	return offsets;
}

size_t layout_record_size(struct shape shape, size_t id_offset)
{
	return id_offset + sizeof(uint32_t) +
	       (shape.words + shape.blocks * shape.block_words) * sizeof(uint64_t);
}
