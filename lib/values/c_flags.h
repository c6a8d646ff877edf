// SPDX-License-Identifier: GPL-2.0-or-later
/* Integers that are read by their bits: flags, file modes and wait statuses. For this folder only.
 */
#pragma once

#include "values/annotation.h"

/* For an enum: its names joined by |, with any other bits in hexadecimal. */
annotation_fn c_flags_compile;

extern const struct annotation annotation_flags, annotation_mode, annotation_wait_status;
