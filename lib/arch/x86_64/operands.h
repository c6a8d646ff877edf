// SPDX-License-Identifier: GPL-2.0-or-later
/* An instruction with all its operands, as Zydis has them. For this folder only. */
#pragma once

#include <Zydis/Zydis.h>

#include "arch/arch.h"

struct with_operands {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool operands_decode(const uint8_t *code, size_t size, struct with_operands *out);

/* The number of the general, SIMD or flags register that this is part of; or NO_REGISTER. */
int operands_register(ZydisRegister reg);
