// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A byte chooses the options. Then come C declarations, and after a zero byte the words that the
 * probes fetch. The function `f` is planned and hit, and the text is tried as a cast too.
 */
#include "base/text.h"
#include "engine/uprobe/uprobe_capabilities.h"
#include "rig.h"
#include "values/c_declarations.h"
#include "values/c_function.h"

enum {
	PRETTY = 0x80,
	REMEMBERS = 0x40, /* it is only planned, with what -j can read at a return */
};

static void check_error(const struct error *err)
{
	REQUIRE(strstr(err->text, " column "));
}

static void check_layout(const struct type *type)
{
	REQUIRE(!type->alignment || !(type->alignment & (type->alignment - 1)));
	for (size_t i = 0; type_has_members(type) && i < type->count; i++) {
		const struct member *member = &type->members[i];
		uint64_t bits = member->bit_size ?: 8 * member->type->size;

		REQUIRE(8 * member->offset + member->bit_offset + bits <= 8 * type->size);
	}
}

/* Whether it declares f. */
static bool check_text(const char *text)
{
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO(c_declarations_free) struct c_declarations *declarations = c_declarations_new(&arena);
	const struct type *type;
	struct error err;

	if (!c_type_parse(text, 1, &(struct c_names){ 0 }, &arena, &type, &err))
		check_error(&err);
	if (!c_declarations_parse(declarations, text, &err)) {
		check_error(&err);
		return false;
	}

	const struct c_function *function = c_declarations_function(declarations, "f");

	for (size_t i = 0; function && i < function->parameter_count; i++) {
		type = function->parameters[i].type;
		check_layout(type->kind == TYPE_POINTER ? type_target(type) : type);
	}
	return function;
}

static void plan_for_jumps(struct rig *rig, unsigned choices)
{
	static struct capabilities capabilities;

	capabilities = uprobe_capabilities;
	capabilities.fetches.remembers = true;
	capabilities.fetches.reads_thread_locals = true;
	rig_plan_sites(rig, &capabilities, choices);
}

int fuzz_proto(const uint8_t *bytes, size_t size)
{
	struct input input = { bytes, size };
	unsigned choices = input_byte(&input);
	AUTO(free) char *text = memory_zeroed(input.size + 1);

	for (char *at = text; (*at = (char)input_byte(&input));)
		at++;
	if (!check_text(text))
		return 0;

	/* With a newline it is the name of no file. */
	AUTO(free) char *value = string_format("%s\n", text);
	struct rig rig = { .binary = fuzz_stripped_subject(),
			   .values.is_pretty = choices & PRETTY };

	vector_push(&rig.values.declarations, value);
	rig_select(&rig, "f");
	REQUIRE(rig.matches.count == 1);
	if (choices & REMEMBERS) {
		plan_for_jumps(&rig, choices);
	} else {
		rig_plan(&rig, choices);
		rig_hit_all(&rig, input);
	}
	rig_free(&rig);
	return 0;
}
