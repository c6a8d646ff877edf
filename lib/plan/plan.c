// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/plan.h"

#include "base/text.h"
#include "plan/exits.h"

static struct traced *add_traced(struct plan *plan, const struct match *match,
				 const struct body *body)
{
	struct symbols aliases = symbols_at(match->binary, match->vaddr);
	struct traced *traced = NEW(struct traced);

	*traced = (struct traced){
		.function = { match->name, match->binary->path,
			      binary_file_offset(match->binary, match->vaddr) },
		.binary = match->binary,
		.vaddrs = { match->vaddr, body->parts.items[0].vaddrs.end },
		.is_part = aliases.count && aliases.items[0].is_part,
		.is_outermost = match->vaddr == match->binary->entry_vaddr ||
				text_in_list(match->name, "main main.main __libc_start_main"),
	};
	vector_push(&plan->functions, traced);
	return traced;
}

/* On failure nothing is planted, and the error is the reason. */
static bool plan_function(struct object *object, const struct match *match, struct error *err)
{
	AUTO(body_free) struct body body = { 0 };
	bool has_returns = object->plan->options.wants_returns &&
			   symbols_is_call_target(object->binary, match->vaddr);
	struct place entry;

	if (!body_read(object->binary, match->vaddr, &body, err) ||
	    !place_entry(&body, (struct needs){ 0 }, &entry, err) ||
	    !exits_plant(object, &body, has_returns ? EXITS_ALL : EXITS_LOOPS, err))
		return false;

	struct traced *traced = add_traced(object->plan, match, &body);

	traced->has_returns = has_returns;
	object_add_action(object_site(object, entry.instruction), &entry, ACTION_ENTER)->traced =
		traced;
	return true;
}

static void skip(struct plan *plan, const char *name, const char *reason)
{
	report(plan->reporter, REPORT_WARNING, "skipped %s: %s", name, reason);
	plan->skipped++;
}

bool plan_add(struct plan *plan, const match_vector *matches, struct error *err)
{
	if (!matches->count)
		return true;

	struct object *object = object_of(plan, matches->items[0].binary);
	size_t total = plan->functions.count;

	vector_each(match, matches)
		total += !map_get(&object->planned, match->vaddr);
	if (total > plan->options.most_functions)
		return fail(err,
			    "%zu functions match, more than the limit of %zu "
			    "(narrow the patterns, or raise --max-functions)",
			    total, plan->options.most_functions);
	vector_each(match, matches) {
		struct error reason;

		if (!report_progress(plan->reporter, "reading functions", match - matches->items,
				     matches->count, err))
			return false;
		if (map_add(&object->planned, match->vaddr) &&
		    !plan_function(object, match, &reason))
			skip(plan, match->name, reason.text);
	}
	return true;
}

static bool depends_on(const struct traced *traced, const struct site *site)
{
	vector_each(action, &site->actions) {
		if (action->traced == traced || action->owner_vaddr == traced->vaddrs.start)
			return true;
	}
	return range_has(traced->vaddrs, site->vaddr);
}

void plan_refuse(struct plan *plan, struct site *site)
{
	vector_each(each, &plan->functions) {
		struct traced *traced = *each;

		if (traced->binary == site->binary && !traced->is_dropped &&
		    depends_on(traced, site)) {
			traced->is_dropped = true;
			skip(plan, traced->function.name,
			     "the kernel refuses one of its instructions");
		}
	}
}

void plan_free(struct plan *plan)
{
	vector_each(site, &plan->sites)
		site_free(*site);
	vector_each(traced, &plan->functions)
		free(*traced);
	map_each(slot, &plan->objects)
		object_free(slot->value);
	vector_free(&plan->sites);
	vector_free(&plan->functions);
	map_free(&plan->objects);
}
