// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Two bytes choose the subject and the options. Then come a line each for a pattern, -a and --if,
 * and the words that the probes fetch.
 */
#include "rig.h"

enum {
	AFTER = 0x80 /* the value is one of -A */
};

int fuzz_expr(const uint8_t *bytes, size_t size)
{
	struct input input = { bytes, size };
	struct rig rig = { .binary = fuzz_subject(input_byte(&input)) };
	unsigned choices = input_byte(&input);
	AUTO(free) char *name = input_line(&input);
	AUTO(free) char *value = input_line(&input);
	AUTO(free) char *condition = input_line(&input);

	/* Searching is another target's business, and would take most of the time. */
	if (strpbrk(name, "*?[/"))
		return 0;
	if (*value && choices & AFTER)
		vector_push(&rig.values.after_expressions, value);
	else if (*value)
		vector_push(&rig.values.expressions, value);
	if (*condition)
		vector_push(&rig.values.conditions, condition);
	rig_select(&rig, name);
	rig_plan(&rig, choices);
	rig_hit_all(&rig, input);
	rig_free(&rig);
	return 0;
}
