// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/register_use.h"

enum {
	MAX_STEPS = 256
};

static enum result_use follow(const uint8_t *code, size_t size, size_t at, int reg, unsigned *steps)
{
	enum result_use use = RESULT_IGNORED;
	struct instruction step;

	while (at < size && ++*steps < MAX_STEPS && arch_decode(code + at, size - at, at, &step)) {
		if (arch_touches_register(code + at, step.length, reg, &use))
			return use;
		at += step.length;
		if (step.flow == FLOW_RETURN)
			return reg == arch.result_register || reg == FLOAT_LOW ? RESULT_PASSED_ON
									       : RESULT_IGNORED;
		if (step.flow == FLOW_NEXT)
			continue;
		if ((step.flow != FLOW_JUMP && step.flow != FLOW_BRANCH) || step.is_indirect)
			break;
		if (step.flow == FLOW_BRANCH && (use = follow(code, size, at, reg, steps)))
			return use;
		at = step.target;
	}
	return RESULT_IGNORED;
}

enum result_use register_use_of_result(const uint8_t *code, size_t size, size_t at, int reg)
{
	unsigned steps = 0;

	return follow(code, size, at, reg, &steps);
}

bool register_use_is_read(const uint8_t *code, size_t size, int reg)
{
	unsigned steps = 0;

	return follow(code, size, 0, reg, &steps) == RESULT_READ;
}
