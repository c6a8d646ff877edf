// SPDX-License-Identifier: GPL-2.0-or-later
/* The probes that report one function, for this folder only. */
#pragma once

#include "plan/file_plan.h"

/* Resolves the values of the function at this address, if it is among file->wanted. */
void function_capture_wanted(struct file_plan *file, uint64_t vaddr);

/* Plans the function at this address if it is among file->wanted, or reports it as skipped. */
void function_plan_wanted(struct file_plan *file, uint64_t vaddr);

/* Whether this is Go code in which the goroutine's register cannot be trusted. */
bool function_lacks_goroutine(const struct cfg *cfg);
