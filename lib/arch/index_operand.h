// SPDX-License-Identifier: GPL-2.0-or-later
/* The index register of an operand, as the assembler spells it in a USDT note. */
#pragma once

#include "arch/location.h"

/*
 * Takes the index out of the text, and so leaves an operand for convention_operand(). If there is
 * none that is understood, the text is unchanged and the scale is 0.
 */
struct scaled_index index_operand_take(char *text);
