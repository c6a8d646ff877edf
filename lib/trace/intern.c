// SPDX-License-Identifier: GPL-2.0-or-later
#include "trace/intern.h"

#include <string.h>

static uint64_t hash_of(const char *bytes, size_t length)
{
	uint64_t hash = length;

	for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
		uint64_t word = 0;

		if (length - at >= sizeof(word))
			memcpy(&word, bytes + at, sizeof(word));
		else
			memcpy(&word, bytes + at, length - at);
		hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
		hash ^= hash >> 29;
	}
	return hash;
}

struct interned *intern(struct intern_table *table, const char *bytes, size_t length)
{
	uint64_t hash = hash_of(bytes, length);
	struct interned *first = map_get(&table->by_hash, hash), *entry;

	for (entry = first; entry; entry = entry->next) {
		if (entry->length == length && memcmp(entry->bytes, bytes, length) == 0)
			return entry;
	}
	entry = arena_alloc(&table->arena, sizeof(*entry));
	entry->next = first;
	entry->bytes = arena_copy(&table->arena, bytes, length);
	entry->length = length;
	map_put(&table->by_hash, hash, entry);
	return entry;
}

void intern_free(struct intern_table *table)
{
	map_free(&table->by_hash);
	arena_free(&table->arena);
}
