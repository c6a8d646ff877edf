// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A function goes in one bucket: by its start, among buckets that are at least as wide as it is. So
 * for each width an address has two to look in, and adding a line costs the same however many came.
 */
#include "unwind/jit_symbols.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

enum {
	MAX_NAME_LENGTH = 1024,
	MAX_CHAIN = 1 << 14, /* a look past so many lines of one bucket is given up */
};

static const unsigned bucket_bits[] = { 10, 16, 22, 31 };

static uint64_t key_of(size_t width, uint64_t bucket)
{
	return bucket * COUNT_OF(bucket_bits) + width;
}

/* With the spaces after it, of which there must be one. */
static bool take_number(const char **at, const char *end, uint64_t *out)
{
	const char *digit = *at;

	if (end - digit > 2 && digit[0] == '0' && digit[1] == 'x')
		digit += 2;
	for (*out = 0, *at = digit; digit < end && isxdigit((unsigned char)*digit); digit++) {
		if (*out >> 60)
			return false;
		*out = *out * 16 + (*digit <= '9' ? *digit - '0' : (*digit | ' ') - 'a' + 10);
	}
	if (digit == *at || digit == end || *digit != ' ')
		return false;
	while (digit < end && *digit == ' ')
		digit++;
	*at = digit;
	return true;
}

void jit_symbols_add(struct jit_symbols *symbols, const char *line, size_t length)
{
	const char *end = line + length - (length && line[length - 1] == '\r');
	uint64_t start, size;
	size_t width = 0;

	if (!take_number(&line, end, &start) || !take_number(&line, end, &size) || line == end ||
	    !size || size > INT32_MAX || memchr(line, '\0', end - line))
		return;
	while (size >> bucket_bits[width])
		width++;
	length = MIN(end - line, MAX_NAME_LENGTH);

	const char *ellipsis = line + length < end ? "..." : "";
	uint64_t key = key_of(width, start >> bucket_bits[width]);
	struct jit_symbol *symbol =
		arena_alloc(&symbols->arena, sizeof(*symbol) + length + strlen(ellipsis) + 1);

	symbol->older = map_get(&symbols->buckets, key);
	symbol->start = start;
	symbol->size = (uint32_t)size;
	symbol->line = ++symbols->count;
	memcpy(mempcpy(symbol->name, line, length), ellipsis, strlen(ellipsis) + 1);
	map_put(&symbols->buckets, key, symbol);
}

/* False if it gives up. */
static bool look_in_bucket(struct jit_symbol *symbol, uint64_t address, struct jit_symbol **newest)
{
	for (int steps = 0; symbol && (!*newest || symbol->line > (*newest)->line);
	     symbol = symbol->older) {
		if (address >= symbol->start && address - symbol->start < symbol->size)
			*newest = symbol;
		if (++steps > MAX_CHAIN)
			return false;
	}
	return true;
}

struct jit_symbol *jit_symbols_find(const struct jit_symbols *symbols, uint64_t address)
{
	struct jit_symbol *newest = NULL;

	for (size_t width = 0; width < COUNT_OF(bucket_bits); width++) {
		uint64_t bucket = address >> bucket_bits[width];

		if (!look_in_bucket(map_get(&symbols->buckets, key_of(width, bucket)), address,
				    &newest) ||
		    !look_in_bucket(map_get(&symbols->buckets, key_of(width, bucket - 1)), address,
				    &newest))
			return NULL;
	}
	return newest;
}

void jit_symbols_free(struct jit_symbols *symbols)
{
	map_free(&symbols->buckets);
	arena_free(&symbols->arena);
	*symbols = (struct jit_symbols){ 0 };
}
