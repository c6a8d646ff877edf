// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/stub_frame.h"

#include "arch/aarch64/encoding.h"
#include "arch/hit_layout.h"

#define RET 0xd65f03c0

const struct stub_frame_facts stub_frame_facts = {
	.size = 8 * (PSTATE + 1),
	.way_back = 8 * PC,
	.pushed = 16,
};

enum entry_phase arch_entry_phase(const uint8_t *recorder, size_t offset)
{
	size_t last = RECORDER_ENTRY;

	while (word_at(recorder + last) != RET)
		last += INSTRUCTION_SIZE;
	if (offset < RECORDER_ENTRY || offset > last)
		return ENTRY_ELSEWHERE;
	return offset == RECORDER_ENTRY || offset == last ? ENTRY_BARE : ENTRY_FRAMED;
}

/* It steps over the red zone if there is one; stp, movz, movk, bl and ldp; and steps back. */
struct hit_progress arch_hit_progress(size_t offset, unsigned red_zone)
{
	size_t push = red_zone ? INSTRUCTION_SIZE : 0, pop = push + 4 * INSTRUCTION_SIZE;
	bool has_pushed = offset > push && offset <= pop;

	return (struct hit_progress){ (offset ? red_zone : 0) + (has_pushed ? 16 : 0),
				      has_pushed ? 8 : 0 };
}
