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

struct action *libcalls_at_stub(struct object *object, const struct import *import,
				enum action_kind kind, struct site **site)
{
	uint8_t code[8];
	struct instruction first;

	if (!import->stub_vaddr ||
	    !binary_read(object->binary, import->stub_vaddr, code, sizeof(code)) ||
	    !arch_decode(code, sizeof(code), import->stub_vaddr, &first) ||
	    place_refusal(&first, object_needs(object, first.vaddr)))
		return NULL;
	*site = object_site(object, &first);
	return object_add_action(object, *site, &(struct place){ 0 }, kind);
}

struct action *libcalls_at_use(struct object *object, const struct call_site *use,
			       enum action_kind kind, struct site **site)
{
	const struct instruction *step = use->instruction;
	bool is_call = step->flow == FLOW_CALL;
	struct place place = { .stack_delta = is_call ? -arch.call_push : 0 };

	if (place_refusal(step, object_needs(object, step->vaddr)))
		return NULL;
	*site = object_site(object, step);
	if (kind == ACTION_ENTER)
		kind = is_call ? ACTION_CALL : ACTION_JUMP_IN;

	struct action *action = object_add_action(object, *site, &place, kind);

	action->target_vaddr = step->vaddr + step->length;
	if (use->via_register != NO_REGISTER) {
		action->is_guarded = true;
		action->guard_slots[0] = site_slot(*site, fetch_register(use->via_register));
		action->guard_slots[1] =
			site_slot(*site, fetch_load(NO_REGISTER, (int64_t)use->target));
	}
	return action;
}

static bool has_call_of(const struct site *site, const struct traced *traced)
{
	if (!site)
		return false;
	vector_each(action, &site->actions) {
		if (action->traced == traced)
			return true;
	}
	return false;
}

static void land_use(void *context, const struct call_site *use)
{
	struct object *object = context;
	const struct instruction *step = use->instruction;
	uint64_t return_vaddr = step->vaddr + step->length;

	object->cause = use->value;
	if (step->flow != FLOW_CALL)
		map_put(&object->leaking, use->cfg->entry_vaddr, use->value);
	else if (cfg_after(use->cfg, step))
		return_sites_add(object, use->cfg, step,
				 use->via_register == NO_REGISTER ? LANDING_ALWAYS
								  : LANDING_SOMETIMES);
	else if (!map_get(&object->landings, return_vaddr))
		map_put(&object->landings, return_vaddr, object_new_period(object));
}

static bool needs_landings(const struct traced *traced)
{
	return traced->has_returns && !traced->callee_exits;
}

static void plan_use(void *context, const struct call_site *use)
{
	struct object *object = context;
	const struct instruction *step = use->instruction;
	struct traced *traced = object->cause = use->value;
	struct site *site = map_get(&object->sites, step->vaddr);
	struct action *action;

	if (step->is_indirect && !has_call_of(site, traced) &&
	    (action = libcalls_at_use(object, use, ACTION_ENTER, &site)))
		captures_attach(object, site, action, traced);
	if (needs_landings(traced))
		land_use(object, use);
}

static void add_import(struct object *object, const struct match *match, struct map *targets)
{
	const struct capture *capture = captures_make(object->plan, match);

	if (!capture)
		return;

	const struct import *import = imports_by_slot(object->binary, match->vaddr);
	uint64_t vaddr = import->stub_vaddr ?: import->slot_vaddr;
	struct traced *traced =
		object_add_traced(object, match->name, (struct range){ vaddr, vaddr + 1 }, capture);
	struct site *site;
	struct action *action = libcalls_at_stub(object, import, ACTION_ENTER, &site);

	traced->is_import = true;
	traced->has_returns = object->plan->options.wants_returns;
	traced->is_outermost = text_equal(match->name, "__libc_start_main");
	if (text_in_list(match->name, never_return))
		traced->callee_exits = object_new_period(object);
	map_put(targets, import->slot_vaddr, traced);
	if (action) {
		captures_attach(object, site, action, traced);
		map_put(targets, import->stub_vaddr, traced);
	}
}

/* A PLT entry sees the calls that go through it, so their places matter only for the returns. */
static void drop_needless_stubs(const struct object *object, struct map *targets)
{
	struct imports imports = imports_all(object->binary);

	vector_each(import, &imports) {
		const struct traced *traced = map_get(targets, import->stub_vaddr);

		if (traced && !needs_landings(traced))
			map_take(targets, import->stub_vaddr);
	}
}

bool libcalls_plan(struct object *object, const match_vector *matches, struct error *err)
{
	AUTO(map_free) struct map targets = { 0 };
	const struct plan *plan = object->plan;
	size_t before = plan->sites.count, spared;

	vector_each(match, matches) {
		if (match->kind == MATCH_IMPORT && map_add(&object->planned, match->vaddr))
			add_import(object, match, &targets);
	}
	if (!library_exits_cover(object, &targets, &spared, err))
		return false;
	drop_needless_stubs(object, &targets);
	call_sites_visit(object->binary, &targets, SIZE_MAX, plan_use, object);

	size_t places = plan->sites.count - before + spared;

	return places <= 2 * plan->options.most_functions ||
	       fail(err,
		    "%s calls libraries from %zu places, more than twice the limit of %zu functions "
		    "(name the calls that you want, or raise --max-functions)",
		    object->binary->path, places, plan->options.most_functions);
}

void libcalls_land(struct object *object, const struct map *targets, const struct xref *references,
		   size_t count)
{
	call_sites_visit_references(object->binary, targets, references, count, land_use, object);
}
