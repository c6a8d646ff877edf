// SPDX-License-Identifier: GPL-2.0-or-later
/* From fetched bytes to values. This runs for every call, and allocates only from the arena. */
#pragma once

#include "trace/value.h"
#include "values/fetched.h"

struct values decode_values(const struct fetched *fetched, struct decoders decoders,
			    struct arena *arena);
