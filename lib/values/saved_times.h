// SPDX-License-Identifier: GPL-2.0-or-later
/* The saved values that show that they are times. For this folder only. */
#pragma once

#include "trace/value.h"

/*
 * Makes nanoseconds of a timespec, a timeval, Rust's Duration, or what --pretty has written
 * as 1.5s. False, with the value as it was, for anything else: a plain integer does not tell its
 * unit.
 */
bool saved_times_convert(struct value *value);
