// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/replay_symbols.h"

#include "unwind/symbolize.h"

static struct binary *binary_of(struct replay_symbols *symbols, const struct stack_frame *place)
{
	struct interned *entry =
		intern(&symbols->by_build_id, place->build_id, strlen(place->build_id));
	struct binary *binary;
	struct error err;

	if (entry->value)
		return entry->value == entry ? NULL : entry->value;
	if (!symbolize_open(place->build_id, place->object ?: "a file", symbols->reporter, &binary,
			    &err)) {
		report(symbols->reporter, REPORT_WARNING, "%s", err.text);
		entry->value = entry;
		return NULL;
	}
	vector_push(&symbols->binaries, binary);
	return entry->value = binary;
}

static struct backtrace find(struct symbolizer *symbolizer, const struct stack_frame *place)
{
	struct binary *binary = binary_of((struct replay_symbols *)symbolizer, place);

	return binary ? symbolize(binary, place->file_offset) : (struct backtrace){ 0 };
}

void replay_symbols_init(struct replay_symbols *symbols, struct reporter *reporter)
{
	*symbols = (struct replay_symbols){ .symbolizer = { find }, .reporter = reporter };
}

void replay_symbols_free(struct replay_symbols *symbols)
{
	vector_each(binary, &symbols->binaries)
		binary_close(*binary);
	vector_free(&symbols->binaries);
	intern_free(&symbols->by_build_id);
}
