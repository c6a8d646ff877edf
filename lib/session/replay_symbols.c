// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/replay_symbols.h"

#include "unwind/symbolize.h"

static struct binary *binary_of(struct naming *naming, const struct stack_frame *place)
{
	struct interned *entry =
		intern(&naming->by_build_id, place->build_id, strlen(place->build_id));
	struct binary *binary;
	struct error err;

	if (entry->value)
		return entry->value == entry ? NULL : entry->value;
	if (!symbolize_open(place->build_id, place->object ?: "a file", naming->reporter, &binary,
			    &err)) {
		report(naming->reporter, REPORT_WARNING, "%s", err.text);
		entry->value = entry;
		return NULL;
	}
	vector_push(&naming->binaries, binary);
	return entry->value = binary;
}

static struct backtrace find(struct namer *namer, const struct stack_frame *place)
{
	struct binary *binary = binary_of((struct naming *)namer, place);

	return binary ? symbolize(binary, place->file_offset) : (struct backtrace){ 0 };
}

void naming_init(struct naming *naming, struct reporter *reporter)
{
	*naming = (struct naming){ .namer = { find }, .reporter = reporter };
}

void naming_free(struct naming *naming)
{
	vector_each(binary, &naming->binaries)
		binary_close(*binary);
	vector_free(&naming->binaries);
	intern_free(&naming->by_build_id);
}
