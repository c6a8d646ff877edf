// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/runtime_hooks.h"

#include <fnmatch.h>
#include <signal.h>
#include <ucontext.h>

#include "base/text.h"
#include "binary/demangle.h"
#include "plan/libcalls.h"

enum {
	NO_STACK = -1,
	MOST_USES = 2000
};

enum where {
	AT_ENTRY,
	AFTER_CALLS,  /* it returns a second time */
	AT_LAST_CALL, /* of Go's own way out, once the deferred calls have run */
	AT_GUARDS,    /* the branches that decide not to call it */
};

static const struct mark_spec {
	const char *name; /* for Rust, a glob of the demangled name */
	enum mark mark;
	int stack_at; /* where a stack_t is in the first argument */
	enum where where;
} specs[] = {
	{ "makecontext", MARK_FIBER, offsetof(ucontext_t, uc_stack), AT_ENTRY },
	{ "sigaltstack", MARK_SIGNAL_STACK, 0, AT_ENTRY },
	{ "swapcontext", MARK_SWITCH, NO_STACK, AT_ENTRY },
	{ "jump_fcontext", MARK_SWITCH, NO_STACK, AT_ENTRY },
	{ "pthread_exit", MARK_THREAD_EXIT, NO_STACK, AT_ENTRY },
	{ "thrd_exit", MARK_THREAD_EXIT, NO_STACK, AT_ENTRY },
	{ "pthread_cancel", MARK_CANCEL, NO_STACK, AT_ENTRY },
	{ "__cxa_begin_catch", MARK_CATCH, NO_STACK, AT_ENTRY },
	{ "std::panicking::*::cleanup", MARK_CATCH, NO_STACK, AT_ENTRY },
	{ "std::panicking::*::do_catch", MARK_CATCH, NO_STACK, AT_ENTRY },
	/* LTO inlines those two. What is left of a catch is its test of whose exception it is. */
	{ "__rust_foreign_exception", MARK_CATCH, NO_STACK, AT_GUARDS },
	{ "__rustc::__rust_foreign_exception", MARK_CATCH, NO_STACK, AT_GUARDS },
	{ "runtime.deferreturn", MARK_CATCH, NO_STACK, AT_ENTRY },
	{ "runtime.Goexit", MARK_LAST_CATCH, NO_STACK, AT_LAST_CALL },
	{ "setjmp", MARK_CATCH, NO_STACK, AFTER_CALLS },
	{ "_setjmp", MARK_CATCH, NO_STACK, AFTER_CALLS },
	{ "sigsetjmp", MARK_CATCH, NO_STACK, AFTER_CALLS },
	{ "__sigsetjmp", MARK_CATCH, NO_STACK, AFTER_CALLS },
};

static const struct mark_spec *spec_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(specs); i++) {
		const char *wanted = specs[i].name;

		if (name[0] == wanted[0] && strncmp(name, wanted, 6) == 0 &&
		    fnmatch(wanted, name, 0) == 0)
			return &specs[i];
	}
	return NULL;
}

static const struct mark_spec *spec_of(const char *raw)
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

static enum action_kind kind_of(const struct mark_spec *spec)
{
	return spec->mark == MARK_CATCH || spec->mark == MARK_LAST_CATCH ? ACTION_CATCH
									 : ACTION_MARK;
}

static void describe(struct site *site, struct action *action, const struct mark_spec *spec)
{
	int first = arch.argument_registers[0];

	action->mark = spec->mark;
	if (spec->stack_at == NO_STACK)
		return;
	action->value_slot =
		site_slot(site, fetch_load(first, spec->stack_at + (int)offsetof(stack_t, ss_sp)));
	action->second_slot = site_slot(
		site, fetch_load(first, spec->stack_at + (int)offsetof(stack_t, ss_size)));
}

/* Its probes are in its callers, not in itself. */
static bool is_marked_at_uses(const struct mark_spec *spec)
{
	return spec->where == AFTER_CALLS || spec->where == AT_GUARDS;
}

static void mark_place(struct object *object, const struct place *place,
		       const struct mark_spec *spec)
{
	struct site *site = object_site(object, place->instruction);
	struct action *action = object_add_action(object, site, place, kind_of(spec));

	/* After a longjmp, what is below the stack is the dead frame's own return address. */
	if (is_marked_at_uses(spec))
		action->target_vaddr = site->vaddr;
	describe(site, action, spec);
}

static void mark_definition(struct object *object, uint64_t vaddr, const struct mark_spec *spec)
{
	AUTO(cfg_free) struct cfg cfg = { 0 };
	struct needs needs = object_needs(object, vaddr);
	struct error unused;
	struct place place;

	needs.registers |= REGISTER_BIT(arch.argument_registers[0]);
	if (!cfg_read(object->binary, vaddr, &cfg, &unused))
		return;
	if (spec->where == AT_ENTRY && place_entry(&cfg, needs, &place, &unused))
		mark_place(object, &place, spec);
	vector_each(step, &cfg.instructions) {
		struct symbols callee = symbols_at(object->binary, step->target);

		if (spec->where == AT_LAST_CALL && callee.count &&
		    text_equal(callee.items[0].raw, "runtime.goexit1"))
			mark_place(object, &(struct place){ .instruction = step }, spec);
	}
}

static void mark_guards(struct object *object, const struct call_site *use,
			const struct mark_spec *spec)
{
	const struct cfg *cfg = use->cfg;
	const struct instruction *head = use->instruction, *before;

	while (!cfg_is_target(cfg, head) && (before = cfg_before(cfg, head)) &&
	       (before->flow == FLOW_NEXT || before->flow == FLOW_CALL))
		head = before;
	vector_each(step, &cfg->instructions) {
		if (step->flow == FLOW_BRANCH &&
		    (step->target == head->vaddr || step->vaddr + step->length == head->vaddr) &&
		    !place_refusal(step, object_needs(object, step->vaddr)))
			mark_place(object, &(struct place){ .instruction = step }, spec);
	}
}

static void mark_use(void *context, const struct call_site *use)
{
	struct object *object = context;
	const struct mark_spec *spec = use->value;
	struct action *action;
	struct place place;
	struct site *site;

	if (spec->where == AT_GUARDS)
		mark_guards(object, use, spec);
	if (spec->where == AT_ENTRY &&
	    (action = libcalls_at_use(object, use, kind_of(spec), &site)))
		describe(site, action, spec);
	if (spec->where == AFTER_CALLS && use->instruction->flow == FLOW_CALL &&
	    place_return_site(use->cfg, use->instruction,
			      object_needs(object, use->instruction->vaddr), &place))
		mark_place(object, &place, spec);
}

static void mark_import(struct object *object, const struct import *import, struct map *used)
{
	const struct mark_spec *spec = spec_of(import->raw);
	struct action *action;
	struct site *site;

	if (!spec)
		return;
	if (spec->where == AT_ENTRY &&
	    (action = libcalls_at_stub(object, import, kind_of(spec), &site))) {
		describe(site, action, spec);
		return;
	}
	map_put(used, import->slot_vaddr, (void *)spec);
	if (import->stub_vaddr)
		map_put(used, import->stub_vaddr, (void *)spec);
}

void runtime_hooks_plant(struct object *object)
{
	struct symbols symbols = symbols_all(object->binary);
	struct imports imports = imports_all(object->binary);
	AUTO(map_free) struct map defined = { 0 };
	AUTO(map_free) struct map used = { 0 };

	object->cause = NULL;
	vector_each(symbol, &symbols) {
		const struct mark_spec *spec = spec_of(symbol->raw);

		if (spec && is_marked_at_uses(spec))
			map_put(&used, symbol->vaddr, (void *)spec);
		else if (spec && map_add(&defined, symbol->vaddr))
			mark_definition(object, symbol->vaddr, spec);
	}
	vector_each(import, &imports)
		mark_import(object, import, &used);
	call_sites_visit(object->binary, &used, MOST_USES, mark_use, object);
}
