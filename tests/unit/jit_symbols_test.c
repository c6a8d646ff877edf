// SPDX-License-Identifier: GPL-2.0-or-later
/* The index of a perf map, against a search through all its lines. */
#include "unwind/jit_symbols.h"

#include <string.h>

#include "base/memory.h"
#include "unit.h"

enum {
	LINES = 2000
};

struct listed {
	uint64_t start, size;
};

static void check_address(const struct jit_symbols *symbols, const struct listed *lines, int count,
			  uint64_t address)
{
	const struct jit_symbol *symbol = jit_symbols_find(symbols, address);
	int last = count - 1;

	while (last >= 0 && address - lines[last].start >= lines[last].size)
		last--;
	assert_int_equal(symbol ? strtol(symbol->name, NULL, 10) : -1, last);
}

static void the_last_line_wins_whatever_the_sizes(void **unused)
{
	static struct listed lines[LINES];
	struct jit_symbols symbols = { 0 };
	uint64_t state = 1;

	(void)unused;
	for (int i = 0; i < LINES; i++) {
		uint64_t scale = (uint64_t)16 << next_random(&state) % 22;
		struct listed *line = &lines[i];

		line->start = next_random(&state) % (64 * scale);
		line->size = 1 + next_random(&state) % scale;

		AUTO(free)
		char *text = string_format("%jx %jx %d", (uintmax_t)line->start,
					   (uintmax_t)line->size, i);
		const struct listed *older = &lines[next_random(&state) % (i + 1)];

		jit_symbols_add(&symbols, text, strlen(text));
		check_address(&symbols, lines, i + 1, line->start + line->size - 1);
		check_address(&symbols, lines, i + 1, line->start + line->size);
		check_address(&symbols, lines, i + 1, older->start);
		check_address(&symbols, lines, i + 1, older->start - 1);
	}
	jit_symbols_free(&symbols);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_last_line_wins_whatever_the_sizes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
