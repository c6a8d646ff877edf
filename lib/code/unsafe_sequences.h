// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Instructions that could be probed alone, but not where they stand: in arm64's exclusive
 * sequences, and returns that would upset BTI. For this folder only.
 */
#pragma once

#include "code/cfg.h"

/* Marks them as refused, and moves an exit off one where it can. The graph must be complete. */
void unsafe_sequences_refuse(struct cfg *cfg);
