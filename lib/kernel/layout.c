// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/layout.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
	MOST_EVENTS = 6,
	CHEAP_PADDING = 6, /* in words: less than an event's removal is worth */
	LOAD_COST = 3, /* a word of a block is loaded; a single word is padded with a constant */
	/* The kernel's limits, less the id. */
	MOST_FIELDS = 127,
	MOST_WORDS = 383,
};

static struct shape shape_of(const struct site *site)
{
	struct shape shape = { .is_uretprobe = site->is_uretprobe, .has_stack = site->has_stack };

	vector_each(slot, &site->slots) {
		shape.words += !slot->fetch.block_words;
		shape.blocks += !!slot->fetch.block_words;
		shape.block_words = MAX(shape.block_words, slot->fetch.block_words);
	}
	return shape;
}

static struct shape shape_union(struct shape a, struct shape b)
{
	a.words = MAX(a.words, b.words);
	a.blocks = MAX(a.blocks, b.blocks);
	a.block_words = MAX(a.block_words, b.block_words);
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

	if (a->shape.is_uretprobe != b->shape.is_uretprobe ||
	    a->shape.has_stack != b->shape.has_stack || both.words + both.blocks > MOST_FIELDS ||
	    both.words + both.blocks * both.block_words > MOST_WORDS ||
	    (!is_needed && MAX(pad_a, pad_b) > CHEAP_PADDING))
		return UINT64_MAX;
	return pad_a * a->sites.count + pad_b * b->sites.count;
}

static bool merge_cheapest(group_vector *groups)
{
	struct group *into = NULL, *from = NULL;
	uint64_t cheapest = UINT64_MAX;

	vector_each(a, groups) {
		for (struct group *b = groups->items; b < a; b++) {
			uint64_t cost = merge_cost(a, b, groups->count > MOST_EVENTS);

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

static struct group *group_for(group_vector *groups, const struct site *site)
{
	struct shape shape = shape_of(site);

	vector_each(group, groups) {
		if (memcmp(&group->shape, &shape, sizeof(shape)) == 0)
			return group;
	}
	vector_push(groups, { .shape = shape });
	return vector_last(groups);
}

void layout_group(struct site *const *sites, size_t count, group_vector *out)
{
	for (size_t i = 0; i < count; i++) {
		struct group *group = group_for(out, sites[i]);

		vector_push(&group->sites, sites[i]);
	}
	while (merge_cheapest(out))
		;
}

void layout_free(group_vector *groups)
{
	vector_each(group, groups)
		vector_free(&group->sites);
	vector_free(groups);
}

static void add_fetch(struct buffer *out, const struct site *site, const struct fetch *fetch)
{
	int innermost = fetch->reg == NO_REGISTER;

	for (int i = fetch->loads - 1; i >= innermost; i--)
		buffer_format(out, "%+" PRId64 "(", fetch->offsets[i]);
	/* The kernel adds this to the probe's address less its file offset. */
	if (fetch->reg == NO_REGISTER)
		buffer_format(out, "@+%" PRId64,
			      (int64_t)(fetch->offsets[0] - site->vaddr +
					binary_file_offset(site->binary, site->vaddr)));
	else
		buffer_format(out, "%%%s", arch_register_name(fetch->reg));
	buffer_repeat(out, ')', fetch->loads - innermost);
}

static void add_fields(struct buffer *out, const struct site *site, unsigned count,
		       unsigned block_words)
{
	const struct fetch stack_top = fetch_load(arch.stack_register, 0);
	size_t next = 0;

	for (unsigned field = 0; field < count; field++, next++) {
		while (next < site->slots.count &&
		       !site->slots.items[next].fetch.block_words != !block_words)
			next++;
		buffer_format(out, " %c%u=", block_words ? 'b' : 'w', field);
		if (next < site->slots.count)
			add_fetch(out, site, &site->slots.items[next].fetch);
		else if (block_words)
			add_fetch(out, site, &stack_top);
		else
			buffer_text(out, "\\0");
		if (block_words)
			buffer_format(out, ":x64[%u]", block_words);
	}
}

void layout_define(struct buffer *out, const char *event, const char *path, const struct site *site,
		   struct shape shape, uint32_t id)
{
	buffer_format(out, "%c:%s %s:%#" PRIx64 " id=\\%u:u32", site->is_uretprobe ? 'r' : 'p',
		      event, path, binary_file_offset(site->binary, site->vaddr), id);
	add_fields(out, site, shape.words, 0);
	add_fields(out, site, shape.blocks, shape.block_words);
	buffer_char(out, '\n');
}

size_t layout_place_slots(struct site *site, struct shape shape, size_t id_offset)
{
	size_t word = id_offset + sizeof(uint32_t), block = word + shape.words * sizeof(uint64_t);
	size_t block_size = shape.block_words * sizeof(uint64_t);
	size_t size = block + shape.blocks * block_size;

	vector_each(slot, &site->slots) {
		size_t *next = slot->fetch.block_words ? &block : &word;

		slot->record_offset = *next;
		*next += slot->fetch.block_words ? block_size : sizeof(uint64_t);
	}
	return size;
}
