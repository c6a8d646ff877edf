// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is the name of a symbol, which libiberty demangles. */
#include "base/memory.h"
#include "binary/demangle.h"
#include "fuzz.h"

int fuzz_name(const uint8_t *bytes, size_t size)
{
	AUTO(free) char *raw = input_line(&(struct input){ bytes, size });
	AUTO(buffer_free) struct buffer name = { 0 };

	demangle(&name, raw, demangle_stem_length(raw));
	demangle_may_give(raw, buffer_string(&name));
	return 0;
}
