// SPDX-License-Identifier: GPL-2.0-or-later
/* The rows of a summary, as JSON. */
#pragma once

#include "view/summary_table.h"

void summary_json_write(struct buffer *out, const struct summary_table *table);
