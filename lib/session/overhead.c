// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/overhead.h"

#include "base/buffer.h"
#include "base/clock.h"

enum {
	NOTICEABLE_PERCENT = 10,
	MAX_NAMED = 3
};

#define WINDOW_NS (500 * MILLISECOND)

struct blame {
	const struct traced *traced;
	uint64_t cost_ns;
};

typedef VECTOR(struct blame) blame_vector;

void overhead_count_first(struct overhead *overhead, const struct record *hit)
{
	while (overhead->hits.count <= hit->hit.site->index)
		vector_push(&overhead->hits, 0);
	overhead->hits.items[hit->hit.site->index]++;
	overhead->window_ns = overhead->window_ns ?: hit->time_ns;
}

static int compare_costs(const void *left, const void *right)
{
	return ORDER(((const struct blame *)right)->cost_ns, ((const struct blame *)left)->cost_ns);
}

static uint64_t share_blame(const struct overhead *overhead, const struct plan *plan,
			    blame_vector *blames)
{
	AUTO(map_free) struct map positions = { 0 }; /* traced -> index + 1 */
	uint64_t total_ns = 0;

	for (size_t i = 0; i < overhead->hits.count; i++) {
		const struct site *site = plan->sites.items[i];
		uint64_t cost_ns = overhead->hits.items[i] * site->hit_ns;

		if (!cost_ns || !site->cause)
			continue;
		if (!map_get(&positions, (uintptr_t)site->cause)) {
			vector_push(blames, { site->cause, 0 });
			map_put(&positions, (uintptr_t)site->cause, (void *)blames->count);
		}
		blames->items[(size_t)map_get(&positions, (uintptr_t)site->cause) - 1].cost_ns +=
			cost_ns;
		total_ns += cost_ns;
	}
	vector_sort(blames, compare_costs);
	return total_ns;
}

static void add_shell_word(struct buffer *out, const char *word)
{
	buffer_char(out, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			buffer_text(out, "'\\''");
		else
			buffer_char(out, *word);
	}
	buffer_char(out, '\'');
}

static void warn(const struct overhead *overhead, const blame_vector *blames, uint64_t total_ns,
		 const struct plan_options *planning, struct reporter *reporter)
{
	AUTO(buffer_free) struct buffer shares = { 0 };
	AUTO(buffer_free) struct buffer options = { 0 };

	for (size_t i = 0; i < blames->count && i < MAX_NAMED; i++) {
		const char *name = blames->items[i].traced->function.name;
		unsigned percent = blames->items[i].cost_ns * 100 / total_ns;

		if (i && !percent)
			break;
		buffer_format(&shares, "%s%s (%u%%)", i ? ", " : "", name, percent);
		buffer_text(&options, " -N ");
		add_shell_word(&options, name);
	}

	if (overhead->needs_all)
		return report(reporter, REPORT_WARNING,
			      "tracing is slowing the target, most of all in %s",
			      buffer_string(&shares));

	bool could_limit =
		planning->capabilities->removes_sites && planning->returns != RETURNS_URETPROBE;

	report(reporter, REPORT_WARNING,
	       "tracing is slowing the target, most of all in %s; %s%sto leave that out, add%s",
	       buffer_string(&shares), planning->could_jump ? "-j would cost far less; " : "",
	       could_limit ? "--max-overhead would limit the cost; " : "", buffer_string(&options));
}

void overhead_check(struct overhead *overhead, const struct plan *plan, uint64_t now_ns,
		    struct reporter *reporter)
{
	if (overhead->is_off || !overhead->window_ns || now_ns < overhead->window_ns + WINDOW_NS)
		return;

	AUTO(vector_free) blame_vector blames = { 0 };
	uint64_t total_ns = share_blame(overhead, plan, &blames);

	overhead->is_off = total_ns * 100 >= (now_ns - overhead->window_ns) * NOTICEABLE_PERCENT;
	if (overhead->is_off)
		warn(overhead, &blames, total_ns, &plan->options, reporter);
	overhead->hits.count = 0;
	overhead->window_ns = 0;
}

void overhead_free(struct overhead *overhead)
{
	vector_free(&overhead->hits);
}
