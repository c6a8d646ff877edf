// SPDX-License-Identifier: GPL-2.0-or-later
/* Symbolizes the frames of a saved trace from the files here that have the same build IDs. */
#pragma once

#include "base/reporter.h"
#include "binary/binary.h"
#include "trace/frame_table.h"

struct replay_symbols {
	struct symbolizer symbolizer;
	struct reporter *reporter; /* hears once of each file that cannot be found */
	struct intern_table by_build_id;
	VECTOR(struct binary *) binaries;
};

void replay_symbols_init(struct replay_symbols *symbols, struct reporter *reporter);
void replay_symbols_free(struct replay_symbols *symbols);
