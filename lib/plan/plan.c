// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/plan.h"

#include "base/clock.h"
#include "base/text.h"
#include "binary/go.h"
#include "match/icf_warning.h"
#include "plan/auxiliary.h"
#include "plan/function.h"
#include "plan/libcalls.h"
#include "plan/plan_values.h"
#include "plan/points.h"
#include "plan/runtime_hooks.h"

#define PACE_KNOWN_NS (200 * MILLISECOND)

enum {
	MIN_SLOW = 2000, /* functions; with fewer, a slow start says little about the rest */
	SKIPS_SHOWN = 20,
	REPEATS_SHOWN = 5
};

bool plan_init(struct plan *plan, struct plan_options options, struct reporter *reporter,
	       struct error *err)
{
	*plan = (struct plan){ .options = options, .reporter = reporter };
	return plan_values_init(plan, err);
}

void plan_skip(struct plan *plan, const char *name, const char *reason)
{
	skip_counts_add(&plan->skip_counts, reason);
	report(plan->reporter, plan->skipped++ < SKIPS_SHOWN ? REPORT_WARNING : REPORT_DETAIL,
	       "skipped %s: %s", name, reason);
}

/* `before` is what plan->skipped was. */
static void count_unnamed_skips(struct plan *plan, size_t before)
{
	size_t named = before > SKIPS_SHOWN ? before : SKIPS_SHOWN;

	if (plan->skipped > named)
		report(plan->reporter, REPORT_WARNING,
		       "skipped %zu more function%s (-v names them)", plan->skipped - named,
		       plural(plan->skipped - named));
}

static bool check_limits(const struct file_plan *file, const match_vector *matches,
			 struct error *err)
{
	const struct plan *plan = file->plan;
	size_t total = plan->functions.count - plan->retired;

	vector_each(match, matches)
		total += !map_get(&file->planned, match->vaddr);
	return total <= plan->options.max_functions ||
	       fail(err,
		    "%zu functions match, more than the limit of %zu "
		    "(narrow the patterns, or raise --max-functions)%s",
		    total, plan->options.max_functions,
		    plan->options.could_jump && total >= MIN_SLOW ? "; -j can trace so many" : "");
}

static void warn_of_repeats(struct plan *plan, const match_vector *matches)
{
	size_t count = 0;

	vector_each(match, matches) {
		if (match->point.repeats)
			report(plan->reporter,
			       count++ < REPEATS_SHOWN ? REPORT_WARNING : REPORT_DETAIL,
			       "%s has code in %u places, as in an unrolled loop; only the first is probed",
			       match->name, match->point.repeats + 1);
	}
	if (count > REPEATS_SHOWN)
		report(plan->reporter, REPORT_WARNING, "the same goes for %zu more (-v names them)",
		       count - REPEATS_SHOWN);
}

static void warn_of_split_dwarf(struct file_plan *file, const match_vector *matches)
{
	const struct request *request = &file->plan->request;

	if (file->lacks_split_dwarf || (request->has_no_args && !request->exprs.count))
		return;
	vector_each(match, matches) {
		const char *name = match->kind == MATCH_IMPORT || match->kind == MATCH_USDT
					   ? NULL
					   : scope_missing_file(file->binary, match->vaddr);

		if (name) {
			report(file->plan->reporter, REPORT_WARNING,
			       "cannot find %s, which describes the variables of %s", name,
			       match->name);
			file->lacks_split_dwarf = true;
			return;
		}
	}
}

/* Returns whether it has said, by the pace so far, that the functions will take long to read. */
static bool announce_wait(struct plan *plan, size_t done, size_t total, uint64_t start_ns)
{
	if (total < MIN_SLOW)
		return false;

	uint64_t spent_ns = clock_now_ns() - start_ns, whole_ns = spent_ns / done * total;

	if (spent_ns < PACE_KNOWN_NS || whole_ns < SECOND)
		return false;
	report(plan->reporter, REPORT_STATUS,
	       "reading %zu functions may take about %ju s; to shorten that, name fewer", total,
	       (uintmax_t)((whole_ns + SECOND / 2) / SECOND));
	return true;
}

/*
 * A uretprobe cannot read a global, and it also sees the returns of the functions that jump to its
 * own. So what all of them read has to be known before the first is planned.
 */
static bool capture_functions(struct file_plan *file, const match_vector *matches,
			      struct error *err)
{
	const struct plan *plan = file->plan;

	if (!plan->options.capabilities->has_uretprobes || !plan->request.exprs.count)
		return true;
	for (size_t i = 0; i < matches->count; i++) {
		function_capture_wanted(file, matches->items[i].vaddr);
		if (!report_progress(plan->reporter, "reading values", i, matches->count, err))
			return false;
	}
	return true;
}

/* A function that is jumped to is planned ahead of its turn, when its jumper is. */
static bool plan_functions(struct file_plan *file, const match_vector *matches, struct error *err)
{
	vector_each(match, matches) {
		if (match->kind == MATCH_FUNCTION && map_add(&file->planned, match->vaddr))
			map_put(&file->wanted, match->vaddr, match);
	}

	bool goes_on = capture_functions(file, matches, err), has_announced = false;
	uint64_t start_ns = clock_now_ns();

	for (size_t i = 0; goes_on && i < matches->count; i++) {
		function_plan_wanted(file, matches->items[i].vaddr);
		has_announced =
			has_announced || announce_wait(file->plan, i + 1, matches->count, start_ns);
		goes_on = report_progress(file->plan->reporter, "reading functions", i,
					  matches->count, err);
	}
	map_free(&file->wanted);
	return goes_on;
}

/* Calls into libraries are made by cgo's C, on a thread's own stack. */
static const char *go_refusal(const match_vector *matches)
{
	vector_each(match, matches) {
		if (match->kind != MATCH_IMPORT)
			return go_obstacle(match->binary);
	}
	return NULL;
}

static bool has_returns(const struct file_plan *file)
{
	vector_each(traced, &file->plan->functions) {
		if ((*traced)->binary == file->binary && (*traced)->has_returns)
			return true;
	}
	return false;
}

void plan_survey(struct plan *plan, const match_vector *matches)
{
	vector_each(match, matches)
		plan_values_survey(plan, match);
}

bool plan_add(struct plan *plan, const match_vector *matches, struct error *err)
{
	if (!matches->count)
		return true;
	/* An engine would run the file's copy of a probed instruction, not the relocated one. */
	if (matches->items[0].binary->has_text_relocations) {
		plan_skip(plan, matches->items[0].binary->path,
			  "the loader rewrites its code (text relocations)");
		return true;
	}

	const char *refusal = go_refusal(matches);

	if (refusal && !plan->functions.count)
		return fail(err, "cannot trace %s: %s", matches->items[0].binary->path, refusal);
	if (refusal) {
		plan_skip(plan, matches->items[0].binary->path, refusal);
		return true;
	}

	struct file_plan *file = file_plan_of(plan, matches->items[0].binary);
	size_t skipped = plan->skipped;
	size_t first = plan->functions.count;

	plan->unproven = 0;
	/* Points come first, so that no entry or exit slides across one. */
	if (!check_limits(file, matches, err) || !points_plan(file, matches, err) ||
	    !plan_functions(file, matches, err) || !libcalls_plan(file, matches, err))
		return false;
	return_sites_add_pending(file, MAX_RETURN_SITES);
	for (size_t i = first; i < plan->functions.count; i++)
		plan_values_fetch_result(file, plan->functions.items[i]);
	warn_of_repeats(plan, matches);
	icf_warn(matches, plan->reporter);
	warn_of_split_dwarf(file, matches);
	plan_values_warn(plan);
	if (!file->has_runtime_hooks && has_returns(file)) {
		runtime_hooks_plant(file);
		file->has_runtime_hooks = true;
	}
	count_unnamed_skips(plan, skipped);
	if (plan->unproven)
		report(plan->reporter, REPORT_WARNING,
		       "--returns=uretprobe can crash the target: %zu function%s in %s cannot be proved safe",
		       plan->unproven, plural(plan->unproven), file->binary->path);
	return true;
}

bool plan_has_inode(const struct plan *plan, ino_t inode)
{
	map_each(item, &plan->files) {
		if (((const struct binary *)item->key)->inode == inode)
			return true;
	}
	return false;
}

size_t plan_count_functions(const struct plan *plan)
{
	size_t count = 0;

	vector_each(traced, &plan->functions)
		count += !(*traced)->is_dropped;
	return count;
}

static bool has_whole_spans(const struct plan *plan)
{
	struct span_marks marks = { 0 };

	vector_each(traced, &plan->functions) {
		if ((*traced)->is_dropped)
			continue;
		marks.begins |= (*traced)->function.span_marks.begins;
		marks.ends |= (*traced)->function.span_marks.ends;
	}
	return marks.begins == marks.ends;
}

bool plan_check(const struct plan *plan, struct error *err)
{
	return request_check(&plan->request, err) &&
	       (plan_count_functions(plan) || fail(err, "none of the functions can be probed")) &&
	       (has_whole_spans(plan) || fail(err, "one end of a --span cannot be probed"));
}

/* The functions that the sites were to report, and the starts of those that leave or loop there. */
static void list_dependants(const site_vector *sites, const struct binary *binary,
			    struct map *reported, struct map *owners)
{
	vector_each(site, sites) {
		vector_each(action, &(*site)->actions) {
			map_add(reported, (uintptr_t)action_traced(action));
			if ((*site)->binary == binary && action_leaves(action->kind) &&
			    action->exit.owner_vaddr)
				map_add(owners, action->exit.owner_vaddr);
		}
	}
}

static bool has_lost_exits(const struct file_plan *file, const struct traced *traced)
{
	const struct probed_exits *probed = map_get(&file->probed_exits, traced->vaddrs.start);

	return traced->has_returns && probed && probed->period && probed->period->is_withdrawn;
}

static void refuse_in(struct file_plan *file, const site_vector *sites, uint64_t since_ns,
		      const char *reason)
{
	AUTO(map_free) struct map reported = { 0 };
	AUTO(map_free) struct map owners = { 0 };

	list_dependants(sites, file->binary, &reported, &owners);
	vector_each(each, &file->plan->functions) {
		struct traced *traced = *each;

		if (traced->binary == file->binary && !traced->is_dropped &&
		    (map_get(&reported, (uintptr_t)traced) ||
		     map_get(&owners, traced->vaddrs.start) || has_lost_exits(file, traced))) {
			traced->is_dropped = true;
			traced->dropped_ns = since_ns;
			plan_skip(file->plan, traced->function.name, reason);
		}
	}
}

/* Other folders get the sites as const, and change them only through the plan. */
static struct site *own_site(struct plan *plan, const struct site *site)
{
	return (struct site *)plan->sites.items[site->index];
}

void plan_seal(struct plan *plan, const site_vector *sites)
{
	vector_each(site, sites)
		own_site(plan, *site)->is_sealed = true;
}

void plan_refuse(struct plan *plan, const site_vector *sites, uint64_t since_ns, const char *reason)
{
	AUTO(map_free) struct map files = { 0 };
	size_t skipped = plan->skipped;

	vector_each(site, sites)
		own_site(plan, *site)->is_refused = true;
	auxiliary_refuse(plan, sites);
	vector_each(site, sites) {
		if (map_add(&files, (uintptr_t)(*site)->binary))
			refuse_in(file_plan_of(plan, (*site)->binary), sites, since_ns, reason);
	}
	count_unnamed_skips(plan, skipped);
}

void plan_retire(struct plan *plan, const struct binary *binary)
{
	vector_each(traced, &plan->functions)
		plan->retired += (*traced)->binary == binary;
}

void plan_free(struct plan *plan)
{
	vector_each(site, &plan->sites)
		site_free(own_site(plan, *site));
	vector_each(traced, &plan->functions)
		free(*traced);
	map_each(item, &plan->files)
		file_plan_free(item->value);
	vector_free(&plan->sites);
	vector_free(&plan->functions);
	map_free(&plan->files);
	skip_counts_free(&plan->skip_counts);
	request_free(&plan->request);
	free(plan->first_unresolved);
}
