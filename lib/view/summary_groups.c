// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/summary_groups.h"

#include <math.h>

#include "base/text.h"
#include "trace/backtrace.h"
#include "trace/copy.h"

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
	return hash ^ hash >> 29;
}

static uint64_t mix_bytes(uint64_t hash, const char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		hash = mix(hash, (uint8_t)bytes[i]);
	return hash;
}

/* All NaNs are shown alike, and so are one value. */
static uint64_t bits_of(double real)
{
	uint64_t bits;

	memcpy(&bits, &real, sizeof(bits));
	return isnan(real) ? UINT64_MAX : bits;
}

static bool is_integer(const struct value *value)
{
	return value->kind >= VALUE_REGISTER && value->kind <= VALUE_POINTER;
}

static uint64_t mix_compound(uint64_t hash, const struct value *value);

static inline uint64_t mix_values(uint64_t hash, struct values values)
{
	for (const struct value *value = values.items; values.count--; value++)
		hash = is_integer(value) ? mix(hash, (uint64_t)value->integer)
					 : mix_compound(hash, value);
	return hash;
}

static uint64_t mix_compound(uint64_t hash, const struct value *value)
{
	if (value_has_parts(value))
		return mix_values(hash, value->parts);
	if (value_has_text(value))
		return mix_bytes(hash, value->text.bytes, value->text.length);
	return mix(hash, bits_of(value->real));
}

static bool is_same_compound(const struct value *a, const struct value *b);

static inline bool are_same_values(struct values a, struct values b)
{
	if (a.count != b.count)
		return false;
	for (const struct value *x = a.items, *y = b.items; a.count--; x++, y++) {
		if (is_integer(x) ? !is_integer(y) || x->integer != y->integer
				  : !is_same_compound(x, y))
			return false;
	}
	return true;
}

static bool is_same_compound(const struct value *a, const struct value *b)
{
	if (a->kind != b->kind || a->is_cut != b->is_cut || a->full_length != b->full_length)
		return false;
	if (value_has_text(a))
		return a->text.length == b->text.length &&
		       (!a->text.length || !memcmp(a->text.bytes, b->text.bytes, a->text.length));
	if (!value_has_parts(a))
		return bits_of(a->real) == bits_of(b->real);
	if (!are_same_values(a->parts, b->parts))
		return false;
	for (size_t i = 0; value_has_members(a) && i < a->parts.count; i++) {
		if (!text_equal(a->parts.items[i].name, b->parts.items[i].name))
			return false;
	}
	return true;
}

static bool is_same_stack(const struct backtrace *a, const struct backtrace *b)
{
	return a && b ? backtrace_equal(a, b) : a == b;
}

static struct call_group *group_new(struct summary_groups *groups, const struct event *event)
{
	struct call_group *group = arena_alloc(
		&groups->arena, sizeof(*group) + groups->total_count * sizeof(*group->totals));

	group->function = event->call->function;
	group->by = values_copy(&groups->arena, event->by);
	group->serial = groups->count;
	for (size_t i = 0; i < group->by.count; i++)
		groups->has_cut_value |= group->by.items[i].is_cut;
	return group;
}

static struct call_group *other_of(struct summary_groups *groups, const struct event *event)
{
	struct call_group *group = map_get(&groups->others, (uintptr_t)event->call->function);

	if (group)
		return group;
	group = group_new(groups, event);
	group->is_other = true;
	for (size_t i = 0; i < group->by.count; i++) {
		struct value *value = (struct value *)&group->by.items[i];
		const char *name = value->name;

		*value = value_of_text(VALUE_NAME, "[other]");
		value->name = name;
	}
	map_put(&groups->others, (uintptr_t)group->function, group);
	return group;
}

static uint64_t hash_of(const struct event *event, const struct backtrace *stack)
{
	uint64_t hash = mix_values(mix(0, (uintptr_t)event->call->function), event->by);

	return stack ? mix(hash, backtrace_hash(stack)) : hash;
}

static struct call_group *group_of(struct summary_groups *groups, const struct event *event,
				   const struct backtrace *stack)
{
	uint64_t hash = hash_of(event, stack);
	uint64_t *word = &groups->filter[hash / 64 % COUNT_OF(groups->filter)],
		 bit = (uint64_t)1 << hash % 64;
	struct call_group *first = *word & bit ? map_get(&groups->by_hash, hash) : NULL, *group;

	for (group = first; group; group = group->next) {
		if (group->function == event->call->function &&
		    are_same_values(group->by, event->by) && is_same_stack(group->stack, stack))
			return group;
	}
	/* A row for each function alone needs no limit. */
	if (groups->count >= MAX_GROUPS && (event->by.count || stack)) {
		if (!groups->last_other || groups->last_other->function != event->call->function)
			groups->last_other = other_of(groups, event);
		return groups->last_other;
	}
	group = group_new(groups, event);
	group->stack = stack ? backtrace_copy(&groups->arena, stack) : NULL;
	group->next = first;
	groups->count++;
	*word |= bit;
	map_put(&groups->by_hash, hash, group);
	return group;
}

static void add_totals(struct summary_groups *groups, struct call_group *group,
		       struct values values)
{
	for (size_t i = 0; i < groups->total_count; i++) {
		const struct value *value = i < values.count ? &values.items[i] : NULL;

		if (i == groups->columns.count)
			vector_push(&groups->columns, { 0 });

		struct total_column *column = &groups->columns.items[i];

		if (value && !column->name)
			column->name = string_copy(value->name);
		if (!running_total_add(&group->totals[i], value) && !column->left_out++)
			column->first_refusal = running_total_refusal(value);
		column->is_time |= value && value->is_time;
		column->has_overflowed |= group->totals[i].has_overflowed;
	}
}

const struct call_group *summary_groups_add(struct summary_groups *groups,
					    const struct event *event,
					    const struct backtrace *stack)
{
	struct call_group *group = group_of(groups, event, stack);

	if (groups->total_count)
		add_totals(groups, group, event->totals);
	return group;
}

void summary_groups_warn(const struct summary_groups *groups, const struct tally *tally)
{
	if (groups->has_cut_value)
		tally_warn(
			tally,
			"--by: some values were cut, and those that begin alike share a row (for strings, raise -s)");
	vector_each(column, &groups->columns) {
		if (column->left_out)
			tally_warn(tally, "--total %.200s leaves out %ju call%s (first: %.200s)",
				   total_column_name(column), (uintmax_t)column->left_out,
				   plural(column->left_out), column->first_refusal);
		if (column->has_overflowed)
			tally_warn(tally, "--total %.200s overflowed, so some row has no sum",
				   total_column_name(column));
	}
}

void summary_groups_clear(struct summary_groups *groups)
{
	map_clear(&groups->by_hash);
	memset(groups->filter, 0, sizeof(groups->filter));
	map_clear(&groups->others);
	groups->last_other = NULL;
	arena_reset(&groups->arena);
	groups->count = 0;
}

void summary_groups_free(struct summary_groups *groups)
{
	vector_each(column, &groups->columns) {
		free(column->name);
		free(column->first_refusal);
	}
	vector_free(&groups->columns);
	map_free(&groups->by_hash);
	map_free(&groups->others);
	arena_free(&groups->arena);
}
