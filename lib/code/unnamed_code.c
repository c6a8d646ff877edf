// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/unnamed_code.h"

#include <sys/param.h>

#include "arch/skim.h"
#include "binary/fde.h"
#include "binary/symbols.h"

enum {
	IS_START = 1,
	IS_TARGET = 2
};

static void exclude(struct range *stretch, uint64_t vaddr, struct range function)
{
	if (function.start > vaddr)
		stretch->end = MIN(stretch->end, function.start);
	else
		stretch->start = MAX(stretch->start, function.end);
}

bool unnamed_code_around(struct binary *binary, struct range section, uint64_t vaddr,
			 struct range *out)
{
	struct symbols symbols = symbols_in_file(binary);
	struct fde_extents frames = fde_all(binary);

	*out = section;
	vector_each(symbol, &symbols)
		exclude(out, vaddr, (struct range){ symbol->vaddr, symbol->vaddr + symbol->size });
	vector_each(frame, &frames)
		exclude(out, vaddr, frame->vaddrs);
	return range_has(*out, vaddr);
}

/* A weak function that is not there is called at address 0. */
bool unnamed_code_is_sound(const struct binary *binary, struct range vaddrs, const uint8_t *code)
{
	size_t size = vaddrs.end - vaddrs.start;
	AUTO(free) uint8_t *marks = memory_zeroed(size);
	struct skimmed step;

	for (size_t at = 0; at < size; at += step.length) {
		if (!arch_skim(code + at, size - at, vaddrs.start + at, &step) ||
		    step.length > size - at)
			return false;
		marks[at] |= IS_START;
		if (range_has(vaddrs, step.target))
			marks[step.target - vaddrs.start] |= IS_TARGET;
		else if (step.target && !binary_is_code(binary, step.target))
			return false;
	}
	return !memchr(marks, IS_TARGET, size);
}
