// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/function.h"

#include "base/text.h"
#include "binary/go.h"
#include "code/frame_height.h"
#include "code/stack_height.h"
#include "plan/exits.h"
#include "plan/plan_values.h"
#include "plan/uretprobe_proof.h"

bool function_lacks_goroutine(const struct cfg *cfg)
{
	if (!go_is_go_code(cfg->binary, cfg->entry_vaddr))
		return false;
	if (go_is_assembly(cfg->binary, cfg->entry_vaddr))
		return true;
	/* A wrapper that assembly calls loads the register before its own call. */
	for (const struct instruction *step = cfg_at(cfg, cfg->entry_vaddr);
	     step && step->flow != FLOW_CALL && step->flow != FLOW_RETURN;
	     step = cfg_after(cfg, step)) {
		if (cfg_effects(cfg, step).written & REGISTER_BIT(arch.goroutine_register))
			return true;
	}
	return false;
}

/* Why a uretprobe would not do, whatever the user says; or NULL. */
static const char *uretprobe_obstacle(const struct file_plan *file, const struct cfg *cfg)
{
	if (file->reads_global_at_return)
		return "a global is read at a return";
	if (file->binary->is_go)
		return "Go moves and walks its stacks";
	if (map_get(&file->probed_exits, cfg->entry_vaddr))
		return "its exits are probed already";
	vector_each(exit, &cfg->exits) {
		if (exit->kind != EXIT_RETURN)
			return "it can leave by a jump";
		if (exit->height)
			return "it does not return with the stack as it came";
	}
	return NULL;
}

static bool has_costly_exit(const struct capabilities *capabilities, const struct cfg *cfg,
			    const struct place *exits)
{
	for (size_t i = 0; i < cfg->exits.count; i++) {
		if (capabilities->hit_ns(exits[i].instruction) > capabilities->min_hit_ns)
			return true;
	}
	return false;
}

static bool wants_uretprobe(struct file_plan *file, const char *name, const struct cfg *cfg,
			    const struct place *exits)
{
	struct plan *plan = file->plan;

	if (!plan->options.capabilities->has_uretprobes)
		return false;

	bool is_forced = plan->options.returns == RETURNS_URETPROBE;
	const char *against = plan->options.returns == RETURNS_SITES
				      ? "that was asked for"
				      : uretprobe_obstacle(file, cfg);

	if (!against && !is_forced)
		against = has_costly_exit(plan->options.capabilities, cfg, exits)
				  ? plan->options.hazards.uretprobe
				  : "they are as cheap";

	const char *doubt = against ? NULL : uretprobe_proof_doubt(file, cfg);

	plan->unproven += doubt && is_forced;
	if (against || (doubt && !is_forced)) {
		report(plan->reporter, REPORT_DETAIL, "%s: returns by exit sites: %s%s", name,
		       against ?: "it, or what it calls, ", doubt ?: "");
		return false;
	}
	report(plan->reporter, REPORT_DETAIL, "%s: returns by uretprobe: %s", name,
	       doubt ? "that was asked for" : "nothing can unwind, read or abandon its frame");
	return true;
}

static struct traced *add_function(struct file_plan *file, const struct match *match,
				   const struct cfg *cfg, const struct capture *capture)
{
	struct symbols aliases = symbols_at(match->binary, match->vaddr);
	struct traced *traced = file_plan_add_traced(
		file, match, (struct range){ match->vaddr, cfg->parts.items[0].vaddrs.end },
		capture);

	traced->is_part = aliases.count && aliases.items[0].is_part;
	traced->is_outermost = match->vaddr == match->binary->entry_vaddr ||
			       text_in_list(match->name, "main main.main __libc_start_main");
	return traced;
}

/*
 * An entry that fails the condition still tells that the last call at its place is over. Without
 * it, its return would close a call that an exception had ended, with the wrong result.
 */
static bool may_be_filtered(struct file_plan *file, const struct traced *traced,
			    const struct cfg *cfg)
{
	vector_each(exit, &cfg->exits) {
		if (exit->kind == EXIT_LOOP)
			return false;
	}
	return traced->capture->filter && !traced->function.span_marks.begins &&
	       (!file->plan->options.wants_returns || !uretprobe_proof_doubt(file, cfg));
}

static bool is_leaf(const struct cfg *cfg)
{
	vector_each(step, &cfg->instructions) {
		if (step->flow == FLOW_CALL)
			return false;
	}
	return true;
}

/* On failure nothing is planted, and the error is the reason. */
static bool plan_function(struct file_plan *file, const struct match *match,
			  const struct capture *capture, struct error *err)
{
	AUTO(cfg_free) struct cfg cfg = { 0 };
	AUTO(free) struct place *exits = NULL;
	bool has_returns = file->plan->options.wants_returns &&
			   code_is_call_target(file->binary, match->vaddr);
	enum exit_set set = has_returns ? EXITS_ALL : EXITS_LOOPS;
	struct constraints constraints = file_plan_constraints(file, match->vaddr);
	struct place entry;

	if (match->obstacle)
		return fail(err, "%s", match->obstacle);
	if (!cfg_read(file->binary, match->vaddr, &cfg, err))
		return false;
	if (function_lacks_goroutine(&cfg))
		return fail(err, "it is Go assembly, which does not say what goroutine it is in");
	stack_height_correct_exits(&cfg);
	if (!(exits = exits_place(file, &cfg, set, err)))
		return false;

	bool has_uretprobe = has_returns && wants_uretprobe(file, match->name, &cfg, exits);

	constraints.stack_pointer = has_uretprobe;

	/*
	 * If the probe can only go where the arguments have changed, the call is still worth
	 * seeing.
	 */
	bool has_arguments =
		place_entry(&cfg, plan_values_constrain(capture, constraints), &entry, err);

	if (!has_arguments && (capture->condition || !place_entry(&cfg, constraints, &entry, err)))
		return false;

	struct traced *traced = add_function(file, match, &cfg, capture);
	struct site *site = file_plan_site(file, entry.instruction);
	struct action *action = file_plan_add_action(file, site, &entry, ACTION_ENTER);

	traced->has_returns = has_returns;
	traced->may_restart = file->plan->options.capabilities->hits_again_after_fault &&
			      cfg_effects(&cfg, entry.instruction).may_fault && is_leaf(&cfg);
	traced->has_uretprobe = has_uretprobe;
	traced->may_be_filtered = may_be_filtered(file, traced, &cfg);
	plan_values_attach(file, site, action, traced);
	if (!has_arguments)
		action->entry.fetches = NULL;
	if (traced->has_uretprobe)
		exits_plant_uretprobe(file, &cfg, &entry);
	else
		exits_plant(file, &cfg, set, exits);

	const struct probed_exits *probed = map_get(&file->probed_exits, match->vaddr);

	if (has_returns && probed->needs_return_sites)
		map_put(&file->pending_callees, match->vaddr, traced);
	return true;
}

void function_capture_wanted(struct file_plan *file, uint64_t vaddr)
{
	const struct match *match = map_get(&file->wanted, vaddr);

	if (!match || map_get(&file->captures, vaddr))
		return;

	const struct capture *capture = plan_values_capture(file->plan, match);

	if (!capture) {
		map_take(&file->wanted, vaddr);
		return;
	}
	map_put(&file->captures, vaddr, (void *)capture);
	file->reads_global_at_return |= plan_values_return_reads_global(capture);
}

void function_plan_wanted(struct file_plan *file, uint64_t vaddr)
{
	function_capture_wanted(file, vaddr);

	const struct match *match = map_take(&file->wanted, vaddr);
	const struct capture *capture = map_take(&file->captures, vaddr);
	struct error reason;

	if (match && !plan_function(file, match, capture, &reason))
		plan_skip(file->plan, match->name, reason.text);
}
