// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/profile_table.h"

struct profile_row {
	const char *name;
	uint64_t self;
	uint64_t total;
	const struct flame *last_stack; /* a recursion is counted once in each */
};

typedef VECTOR(struct profile_row) profile_row_vector;

static int compare_rows(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;

	return ORDER(b->self, a->self) ?: ORDER(b->total, a->total) ?: strcmp(a->name, b->name);
}

/* Returns the number of samples. */
static uint64_t collect(const struct flame *samples, profile_row_vector *rows)
{
	AUTO(map_free) struct map positions = { 0 }; /* name -> index + 1 */
	AUTO(vector_free) flame_path path = { 0 };
	uint64_t count = 0;

	while (flame_next(samples, &path)) {
		const struct flame *end = *vector_last(&path);

		vector_each(node, &path) {
			uintptr_t name = (uintptr_t)(*node)->name;

			if (!map_get(&positions, name)) {
				vector_push(rows, { .name = (*node)->name });
				map_put(&positions, name, (void *)rows->count);
			}

			struct profile_row *row =
				&rows->items[(size_t)map_get(&positions, name) - 1];

			row->self += *node == end ? end->weight : 0;
			row->total += row->last_stack == end ? 0 : end->weight;
			row->last_stack = end;
		}
		count += end->weight;
	}
	return count;
}

void profile_table_write(struct buffer *out, const struct flame *samples)
{
	AUTO(vector_free) profile_row_vector rows = { 0 };
	double count = (double)collect(samples, &rows);

	vector_sort(&rows, compare_rows);
	buffer_text(out, "  samples    self   total  function\n");
	vector_each(row, &rows)
		buffer_format(out, "%9ju %6.1f%% %6.1f%%  %s\n", (uintmax_t)row->self,
			      100 * (double)row->self / count, 100 * (double)row->total / count,
			      row->name);
}
