// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Silent probes on the few functions that catch an exception, give a thread another stack, or end
 * it. Without them, dead frames would stay open, and a switch of stacks could pass for unwinding.
 * For this folder only.
 */
#pragma once

#include "plan/file_plan.h"

/* Wherever the file defines or calls one of them. */
void runtime_hooks_plant(struct file_plan *file);
