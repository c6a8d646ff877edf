// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/runtime_hooks.h"

#include <fnmatch.h>
#include <signal.h>
#include <ucontext.h>

#include "arch/convention.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "binary/go.h"
#include "plan/libcalls.h"
#include "values/cxx_exceptions.h"
#include "values/go_panics.h"

enum {
	NO_STACK = -1,
	MAX_CALL_SITES = 2000
};

enum hook_position {
	AT_ENTRY,
	AFTER_CALLS,  /* it returns a second time */
	AT_LAST_CALL, /* of Go's own exit, once the deferred calls have run */
	AT_GUARDS,    /* the branches that decide not to call it */
};

static const struct hook_spec {
	const char *name; /* for Rust, a glob of the demangled name */
	enum runtime_hook hook;
	int stack_at; /* where a stack_t is in the first argument */
	enum hook_position where;
	/* May be NULL. */
	struct fetch_plan (*plan_exception)(struct request *request, struct binary *binary);
} specs[] = {
	{ "makecontext", HOOK_FIBER, offsetof(ucontext_t, uc_stack), AT_ENTRY, NULL },
	{ "sigaltstack", HOOK_SIGNAL_STACK, 0, AT_ENTRY, NULL },
	{ "swapcontext", HOOK_SWITCH, NO_STACK, AT_ENTRY, NULL },
	{ "jump_fcontext", HOOK_SWITCH, NO_STACK, AT_ENTRY, NULL },
	{ "pthread_exit", HOOK_THREAD_EXIT, NO_STACK, AT_ENTRY, NULL },
	{ "thrd_exit", HOOK_THREAD_EXIT, NO_STACK, AT_ENTRY, NULL },
	{ "pthread_cancel", HOOK_CANCEL, NO_STACK, AT_ENTRY, NULL },
	{ "__cxa_throw", HOOK_THROW, NO_STACK, AT_ENTRY, cxx_exception_at_throw },
	{ "__cxa_begin_catch", HOOK_CATCH, NO_STACK, AT_ENTRY, cxx_exception_at_catch },
	{ "std::panicking::*::cleanup", HOOK_CATCH, NO_STACK, AT_ENTRY, NULL },
	{ "std::panicking::*::do_catch", HOOK_CATCH, NO_STACK, AT_ENTRY, NULL },
	/* LTO inlines those two. What is left of a catch is its test of whose exception it is. */
	{ "__rust_foreign_exception", HOOK_CATCH, NO_STACK, AT_GUARDS, NULL },
	{ "__rustc::__rust_foreign_exception", HOOK_CATCH, NO_STACK, AT_GUARDS, NULL },
	{ "runtime.gopanic", HOOK_THROW, NO_STACK, AT_ENTRY, go_panic_at_start },
	{ "runtime.fatalpanic", HOOK_UNCAUGHT, NO_STACK, AT_ENTRY, NULL },
	{ "runtime.deferreturn", HOOK_CATCH, NO_STACK, AT_ENTRY, NULL },
	{ "runtime.Goexit", HOOK_LAST_CATCH, NO_STACK, AT_LAST_CALL, NULL },
	{ "setjmp", HOOK_CATCH, NO_STACK, AFTER_CALLS, NULL },
	{ "_setjmp", HOOK_CATCH, NO_STACK, AFTER_CALLS, NULL },
	{ "sigsetjmp", HOOK_CATCH, NO_STACK, AFTER_CALLS, NULL },
	{ "__sigsetjmp", HOOK_CATCH, NO_STACK, AFTER_CALLS, NULL },
};

static const struct hook_spec *spec_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(specs); i++) {
		const char *wanted = specs[i].name;

		if (name[0] == wanted[0] && strncmp(name, wanted, 6) == 0 &&
		    fnmatch(wanted, name, 0) == 0)
			return &specs[i];
	}
	return NULL;
}

static bool shows_exceptions(const struct file_plan *file)
{
	const struct request *request = &file->plan->request;

	return request->is_pretty && !request->has_no_args && !request->shows_nothing;
}

static const struct hook_spec *spec_of(const char *raw)
{
	AUTO(buffer_free) struct buffer name = { 0 };

	if (!raw)
		return NULL;
	/* Both of Rust's manglings spell these alike, which spares demangling every name. */
	if (!demangle_is_mangled(raw) || !(strstr(raw, "3std9panicking") || strstr(raw, "__rust_")))
		return spec_named(raw);
	demangle(&name, raw, demangle_stem_length(raw));

	const char *generics = strstr(buffer_string(&name), "::<");

	if (generics)
		name.length = generics - name.bytes;
	return spec_named(buffer_string(&name));
}

/* These are hooked only to tell what is thrown. */
static bool is_for_exceptions(const struct hook_spec *spec)
{
	return spec->hook == HOOK_THROW || spec->hook == HOOK_UNCAUGHT;
}

static const struct hook_spec *wanted_spec(const struct file_plan *file, const char *raw)
{
	const struct hook_spec *spec = spec_of(raw);

	return spec && (!is_for_exceptions(spec) || shows_exceptions(file)) ? spec : NULL;
}

static enum action_kind kind_of(const struct hook_spec *spec)
{
	return is_for_exceptions(spec) || spec->hook == HOOK_CATCH || spec->hook == HOOK_LAST_CATCH
		       ? ACTION_CATCH
		       : ACTION_HOOK;
}

static void fetch_exception(struct file_plan *file, struct site *site, struct action *action,
			    const struct hook_spec *spec)
{
	struct fetch_plan *fetch_plan = arena_alloc(&file->arena, sizeof(*fetch_plan));

	*fetch_plan = spec->plan_exception(&file->plan->request, file->binary);
	for (size_t i = 0; i < fetch_plan->fetch_count; i++)
		site_try_fetch(site,
			       fetch_rebased(fetch_plan->fetches[i].fetch, action->stack_delta),
			       file->plan->options.capabilities);
	action->hook.exception = fetch_plan;
}

static void describe(struct file_plan *file, struct site *site, struct action *action,
		     const struct hook_spec *spec)
{
	int first = arch.argument_registers[0];

	action->hook.kind = spec->hook;
	action->hook.start_fetch = action->hook.size_fetch = NO_FETCH;
	if (spec->plan_exception && shows_exceptions(file))
		fetch_exception(file, site, action, spec);
	if (spec->stack_at == NO_STACK)
		return;
	action->hook.start_fetch = site_add_fetch(
		site, fetch_load(first, spec->stack_at + (int)offsetof(stack_t, ss_sp)));
	action->hook.size_fetch = site_add_fetch(
		site, fetch_load(first, spec->stack_at + (int)offsetof(stack_t, ss_size)));
}

/* Its probes are in its callers, not in itself. */
static bool is_hooked_in_callers(const struct hook_spec *spec)
{
	return spec->where == AFTER_CALLS || spec->where == AT_GUARDS;
}

static void hook_place(struct file_plan *file, const struct place *place,
		       const struct hook_spec *spec)
{
	struct site *site = file_plan_site(file, place->instruction);
	struct action *action = file_plan_add_action(file, site, place, kind_of(spec));

	/* After a longjmp, what is below the stack is the dead frame's own return address. */
	if (is_hooked_in_callers(spec))
		action->hook.return_vaddr = site->vaddr;
	describe(file, site, action, spec);
}

static void hook_definition(struct file_plan *file, uint64_t vaddr, const struct hook_spec *spec)
{
	AUTO(cfg_free) struct cfg cfg = { 0 };
	struct constraints constraints = file_plan_constraints(file, vaddr);
	struct error unused;
	struct place place;

	constraints.registers |= REGISTER_BIT(arch.argument_registers[0]);
	if (spec->plan_exception && shows_exceptions(file)) {
		enum convention convention =
			go_is_go_code(file->binary, vaddr) ? CONVENTION_GO : CONVENTION_C;

		constraints.registers |= REGISTER_BIT(convention_word(convention, 0).path.reg) |
					 REGISTER_BIT(convention_word(convention, 1).path.reg);
		constraints.memory = true;
	}
	if (!cfg_read(file->binary, vaddr, &cfg, &unused))
		return;
	if (spec->where == AT_ENTRY && place_entry(&cfg, constraints, &place, &unused))
		hook_place(file, &place, spec);
	vector_each(step, &cfg.instructions) {
		struct symbols callee = symbols_at(file->binary, step->target);

		if (spec->where == AT_LAST_CALL && callee.count &&
		    text_equal(callee.items[0].raw, "runtime.goexit1"))
			hook_place(file, &(struct place){ .instruction = step }, spec);
	}
}

static void hook_guards(struct file_plan *file, const struct call_site *call_site,
			const struct hook_spec *spec)
{
	const struct cfg *cfg = call_site->cfg;
	const struct instruction *head = call_site->instruction, *before;

	while (!cfg_is_target(cfg, head) && (before = cfg_before(cfg, head)) &&
	       (before->flow == FLOW_NEXT || before->flow == FLOW_CALL))
		head = before;
	vector_each(step, &cfg->instructions) {
		if (step->flow == FLOW_BRANCH &&
		    (step->target == head->vaddr || step->vaddr + step->length == head->vaddr) &&
		    !place_refusal(step, file_plan_constraints(file, step->vaddr)))
			hook_place(file, &(struct place){ .instruction = step }, spec);
	}
}

static void hook_call_site(void *context, const struct call_site *call_site)
{
	struct file_plan *file = context;
	const struct hook_spec *spec = call_site->value;
	struct action *action;
	struct place place;
	struct site *site;

	if (spec->where == AT_GUARDS)
		hook_guards(file, call_site, spec);
	if (spec->where == AT_ENTRY &&
	    (action = libcalls_at_call_site(file, call_site, kind_of(spec), &site)))
		describe(file, site, action, spec);
	if (spec->where == AFTER_CALLS && call_site->instruction->flow == FLOW_CALL &&
	    place_return_site(call_site->cfg, call_site->instruction,
			      file_plan_constraints(file, call_site->instruction->vaddr), &place))
		hook_place(file, &place, spec);
}

static void hook_import(struct file_plan *file, const struct import *import, struct map *used)
{
	const struct hook_spec *spec = wanted_spec(file, import->raw);
	struct action *action;
	struct site *site;

	if (!spec)
		return;
	if (spec->where == AT_ENTRY &&
	    (action = libcalls_at_stub(file, import, kind_of(spec), &site))) {
		describe(file, site, action, spec);
		return;
	}
	/* Without a PLT some catches may have no room for a probe, and a throw would outlast them.
	 */
	if (spec->hook == HOOK_THROW)
		return;
	map_put(used, import->slot_vaddr, (void *)spec);
	if (import->stub_vaddr)
		map_put(used, import->stub_vaddr, (void *)spec);
}

void runtime_hooks_plant(struct file_plan *file)
{
	struct symbols symbols = symbols_all(file->binary);
	struct imports imports = imports_all(file->binary);
	AUTO(map_free) struct map defined = { 0 };
	AUTO(map_free) struct map used = { 0 };

	file->cause = NULL;
	vector_each(symbol, &symbols) {
		const struct hook_spec *spec = wanted_spec(file, symbol->raw);

		if (spec && is_hooked_in_callers(spec))
			map_put(&used, symbol->vaddr, (void *)spec);
		else if (spec && map_add(&defined, symbol->vaddr))
			hook_definition(file, symbol->vaddr, spec);
	}
	vector_each(import, &imports)
		hook_import(file, import, &used);
	call_sites_visit(file->binary, &used, MAX_CALL_SITES, hook_call_site, file);
}
