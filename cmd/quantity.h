// SPDX-License-Identifier: GPL-2.0-or-later
/* Numbers on the command line. Each error says what was expected. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* A whole number, which may end in K, M or G. */
bool quantity_parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *out,
			  struct error *err);

/* A time above zero, such as 500ms or 1.5s. Without a unit it is in seconds. */
bool quantity_parse_time(const char *text, uint64_t *out_ns, struct error *err);

/* A share above zero, such as 2 or 0.5%, in parts per million. */
bool quantity_parse_percent(const char *text, uint64_t *out_ppm, struct error *err);

/* The position of `text` among the |-separated `choices`. */
bool quantity_parse_choice(const char *text, const char *choices, unsigned *out, struct error *err);
