// SPDX-License-Identifier: GPL-2.0-or-later
/* The units that a time is typed with. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Of the unit that `text` begins with, and how long its name is; or 0. */
uint64_t time_unit_ns(const char *text, size_t *length);
