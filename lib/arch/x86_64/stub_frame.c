// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/stub_frame.h"

#include "arch/hit_layout.h"
#include "arch/x86_64/registers.h"

enum {
	FRAME = 8 * (FLAGS + 1),
	RET = 0xc3,
	LEA_SIZE = 5, /* with a displacement of one byte, which -128 is */
};

const struct stub_frame_facts stub_frame_facts = {
	.size = FRAME,
	.way_back = FRAME,
	.pushed = 16,
};

enum entry_phase arch_entry_phase(const uint8_t *recorder, size_t offset)
{
	if (offset < RECORDER_ENTRY || offset >= RECORDER_ENTRY_END)
		return ENTRY_ELSEWHERE;
	return offset == RECORDER_ENTRY || recorder[offset] == RET ? ENTRY_BARE : ENTRY_FRAMED;
}

/* It steps over the red zone if there is one, pushes, calls, and steps back. */
struct hit_progress arch_hit_progress(size_t offset, unsigned red_zone)
{
	size_t push = red_zone ? LEA_SIZE : 0;

	return (struct hit_progress){ .depth = (offset ? red_zone : 0) + (offset > push ? 8 : 0) };
}
