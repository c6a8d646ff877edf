// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/libcalls.h"

#include "base/text.h"
#include "plan/library_exits.h"
#include "plan/plan_values.h"

/* What follows a call of one of these belongs to another path. */
static const char never_return[] =
	"abort exit _exit _Exit quick_exit err errx verr verrx longjmp _longjmp siglongjmp __longjmp_chk "
	"pthread_exit thrd_exit __assert_fail __stack_chk_fail __libc_start_main __cxa_throw "
	"__cxa_rethrow _Unwind_Resume";

struct action *libcalls_at_stub(struct file_plan *file, const struct import *import,
				enum action_kind kind, struct site **site)
{
	uint8_t code[8];
	struct instruction first;

	if (!import->stub_vaddr ||
	    !binary_read(file->binary, import->stub_vaddr, code, sizeof(code)) ||
	    !arch_decode(code, sizeof(code), import->stub_vaddr, &first) ||
	    place_refusal(&first, file_plan_constraints(file, first.vaddr)))
		return NULL;
	*site = file_plan_site(file, &first);
	return file_plan_add_action(file, *site, &(struct place){ 0 }, kind);
}

struct action *libcalls_at_call_site(struct file_plan *file, const struct call_site *call_site,
				     enum action_kind kind, struct site **site)
{
	const struct instruction *step = call_site->instruction;
	bool is_call = step->flow == FLOW_CALL;
	struct place place = { .stack_delta = is_call ? -arch.call_push : 0 };

	if (place_refusal(step, file_plan_constraints(file, step->vaddr)))
		return NULL;
	*site = file_plan_site(file, step);
	if (kind == ACTION_ENTER)
		kind = is_call ? ACTION_CALL : ACTION_JUMP_IN;

	struct action *action = file_plan_add_action(file, *site, &place, kind);

	if (action_reports(kind))
		action->entry.return_vaddr = step->vaddr + step->length;
	else
		action->hook.return_vaddr = step->vaddr + step->length;
	if (call_site->via_register != NO_REGISTER) {
		action->is_guarded = true;
		action->guard_fetches[0] =
			site_add_fetch(*site, fetch_register(call_site->via_register));
		action->guard_fetches[1] =
			site_add_fetch(*site, fetch_load(NO_REGISTER, (int64_t)call_site->target));
	}
	return action;
}

static bool has_call_of(const struct site *site, const struct traced *traced)
{
	if (!site)
		return false;
	vector_each(action, &site->actions) {
		if (action_traced(action) == traced)
			return true;
	}
	return false;
}

static void watch_return(void *context, const struct call_site *call_site)
{
	struct file_plan *file = context;
	const struct instruction *step = call_site->instruction;
	uint64_t return_vaddr = step->vaddr + step->length;

	file->cause = call_site->value;
	if (step->flow != FLOW_CALL)
		map_put(&file->pending_callees, call_site->cfg->entry_vaddr, call_site->value);
	else if (cfg_after(call_site->cfg, step))
		return_sites_add(file, call_site->cfg, step,
				 call_site->via_register == NO_REGISTER ? CALLS_TRACED
									: MAY_REACH_TRACED);
	else if (!map_get(&file->return_sites, return_vaddr))
		map_put(&file->return_sites, return_vaddr, file_plan_new_period(file));
}

static bool needs_return_sites(const struct traced *traced)
{
	return traced->has_returns && !traced->library_exits;
}

static void plan_call_site(void *context, const struct call_site *call_site)
{
	struct file_plan *file = context;
	const struct instruction *step = call_site->instruction;
	struct traced *traced = file->cause = call_site->value;
	struct site *site = map_get(&file->sites, step->vaddr);
	struct action *action;

	if (step->is_indirect && !has_call_of(site, traced) &&
	    (action = libcalls_at_call_site(file, call_site, ACTION_ENTER, &site)))
		plan_values_attach(file, site, action, traced);
	if (needs_return_sites(traced))
		watch_return(file, call_site);
}

static void add_import(struct file_plan *file, const struct match *match, struct map *targets)
{
	const struct capture *capture = plan_values_capture(file->plan, match);

	if (!capture)
		return;

	const struct import *import = imports_by_slot(file->binary, match->vaddr);
	uint64_t vaddr = import->stub_vaddr ?: import->slot_vaddr;
	struct traced *traced =
		file_plan_add_traced(file, match, (struct range){ vaddr, vaddr + 1 }, capture);
	struct site *site;
	struct action *action = libcalls_at_stub(file, import, ACTION_ENTER, &site);

	traced->is_import = true;
	traced->has_returns = file->plan->options.wants_returns;
	traced->is_outermost = text_equal(match->name, "__libc_start_main");
	if (text_in_list(match->name, never_return))
		traced->library_exits = file_plan_new_period(file);
	map_put(targets, import->slot_vaddr, traced);
	if (action) {
		plan_values_attach(file, site, action, traced);
		map_put(targets, import->stub_vaddr, traced);
	}
}

/* A PLT entry sees the calls that go through it, so their places matter only for the returns. */
static void drop_needless_stubs(const struct file_plan *file, struct map *targets)
{
	struct imports imports = imports_all(file->binary);

	vector_each(import, &imports) {
		const struct traced *traced = map_get(targets, import->stub_vaddr);

		if (traced && !needs_return_sites(traced))
			map_take(targets, import->stub_vaddr);
	}
}

bool libcalls_plan(struct file_plan *file, const match_vector *matches, struct error *err)
{
	AUTO(map_free) struct map targets = { 0 };
	const struct plan *plan = file->plan;
	size_t before = plan->sites.count, spared;

	vector_each(match, matches) {
		if (match->kind == MATCH_IMPORT && map_add(&file->planned, match->vaddr))
			add_import(file, match, &targets);
	}
	if (!library_exits_probe(file, &targets, &spared, err))
		return false;
	drop_needless_stubs(file, &targets);
	call_sites_visit(file->binary, &targets, SIZE_MAX, plan_call_site, file);

	size_t places = plan->sites.count - before + spared;

	return places <= 2 * plan->options.max_functions ||
	       fail(err,
		    "%s calls libraries from %zu places, more than twice the limit of %zu functions "
		    "(name the calls that you want, or raise --max-functions)",
		    file->binary->path, places, plan->options.max_functions);
}

void libcalls_add_return_sites(struct file_plan *file, const struct map *targets,
			       const struct xref *references, size_t count)
{
	call_sites_visit_references(file->binary, targets, references, count, watch_return, file);
}
