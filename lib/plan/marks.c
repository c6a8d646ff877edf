// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/marks.h"

#include <signal.h>
#include <ucontext.h>

#include "base/text.h"
#include "plan/libcalls.h"

static const struct mark_spec {
	const char *name;
	enum mark mark;
	int64_t stack_at; /* where a stack_t is in the first argument, or -1 */
} specs[] = {
	{ "makecontext", MARK_FIBER, offsetof(ucontext_t, uc_stack) },
	{ "sigaltstack", MARK_SIGNAL_STACK, 0 },
	{ "swapcontext", MARK_SWITCH, -1 },
	{ "jump_fcontext", MARK_SWITCH, -1 },
	{ "pthread_exit", MARK_THREAD_EXIT, -1 },
	{ "thrd_exit", MARK_THREAD_EXIT, -1 },
	{ "pthread_cancel", MARK_CANCEL, -1 },
};

static const struct mark_spec *spec_of(const char *name)
{
	for (size_t i = 0; name && i < COUNT_OF(specs); i++) {
		if (name[0] == specs[i].name[0] && text_equal(name, specs[i].name))
			return &specs[i];
	}
	return NULL;
}

static void describe(struct site *site, struct action *action, const struct mark_spec *spec)
{
	int first = arch.argument_registers[0];

	action->mark = spec->mark;
	if (spec->stack_at < 0)
		return;
	action->value_slot =
		site_slot(site, fetch_load(first, spec->stack_at + offsetof(stack_t, ss_sp)));
	action->second_slot =
		site_slot(site, fetch_load(first, spec->stack_at + offsetof(stack_t, ss_size)));
}

static void mark_definition(struct object *object, uint64_t vaddr, const struct mark_spec *spec)
{
	AUTO(body_free) struct body body = { 0 };
	struct needs needs = object_needs(object, vaddr);
	struct error unused;
	struct place place;

	needs.registers |= REGISTER_BIT(arch.argument_registers[0]);
	if (body_read(object->binary, vaddr, &body, &unused) &&
	    place_entry(&body, needs, &place, &unused)) {
		struct site *site = object_site(object, place.instruction);

		describe(site, object_add_action(object, site, &place, ACTION_MARK), spec);
	}
}

static void mark_use(struct object *object, const struct use *use, void *context)
{
	struct site *site;
	struct action *action = libcalls_at_use(object, use, ACTION_MARK, &site);

	(void)context;
	if (action)
		describe(site, action, use->value);
}

void marks_plant(struct object *object)
{
	struct symbols symbols = symbols_all(object->binary);
	struct imports imports = imports_all(object->binary);
	AUTO(map_free) struct map defined = { 0 };
	AUTO(map_free) struct map slots = { 0 };

	object->cause = NULL;
	vector_each(symbol, &symbols) {
		const struct mark_spec *spec = spec_of(symbol->raw);

		if (spec && map_add(&defined, symbol->vaddr))
			mark_definition(object, symbol->vaddr, spec);
	}
	vector_each(import, &imports) {
		const struct mark_spec *spec = spec_of(import->raw);
		struct site *site;
		struct action *action =
			spec ? libcalls_at_stub(object, import, ACTION_MARK, &site) : NULL;

		if (action)
			describe(site, action, spec);
		else if (spec)
			map_put(&slots, import->slot_vaddr, (void *)spec);
	}
	callers_visit(object, &slots, SIZE_MAX, mark_use, NULL);
}
