// SPDX-License-Identifier: GPL-2.0-or-later
#include "trace/copy.h"

#include <string.h>

static const char *copy_text(struct arena *arena, const char *text)
{
	return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

struct values values_copy(struct arena *arena, struct values values)
{
	if (!values.count)
		return (struct values){ 0 };

	struct value *items = arena_alloc(arena, values.count * sizeof(*items));

	for (size_t i = 0; i < values.count; i++) {
		struct value *value = &items[i];

		*value = values.items[i];
		value->name = copy_text(arena, value->name);
		if (value_has_parts(value))
			value->parts = values_copy(arena, value->parts);
		else if (value_has_text(value) && value->text.bytes)
			value->text.bytes =
				arena_copy(arena, value->text.bytes, value->text.length);
	}
	return (struct values){ items, values.count };
}

static const struct value *copy_optional(struct arena *arena, const struct value *value)
{
	return values_copy(arena, (struct values){ value, value != NULL }).items;
}

struct call *call_copy(struct arena *arena, const struct call *call)
{
	struct call *copy = arena_alloc(arena, sizeof(*copy));

	*copy = *call;
	copy->args = values_copy(arena, call->args);
	return copy;
}

const struct backtrace *backtrace_copy(struct arena *arena, const struct backtrace *stack)
{
	struct backtrace *copy = arena_alloc(arena, sizeof(*copy));
	size_t size = stack->count * sizeof(*stack->frames);

	*copy = *stack;
	if (size)
		copy->frames = memcpy(arena_alloc(arena, size), stack->frames, size);
	return copy;
}

struct event event_copy(struct arena *arena, const struct event *event)
{
	struct event copy = *event;

	copy.call = event->call ? call_copy(arena, event->call) : NULL;
	copy.stack = event->stack ? backtrace_copy(arena, event->stack) : NULL;
	copy.detail = copy_text(arena, event->detail);
	copy.signal = copy_text(arena, event->signal);
	copy.ret = copy_optional(arena, event->ret);
	copy.exception = copy_optional(arena, event->exception);
	copy.after = values_copy(arena, event->after);
	copy.by = values_copy(arena, event->by);
	copy.totals = values_copy(arena, event->totals);
	return copy;
}
