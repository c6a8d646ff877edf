// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes the samples and other records of a perf buffer, for this folder only. */
#pragma once

#include "engine/uprobe/perf_streams.h"
#include "engine/uprobe/ring.h"

/* Gives a RECORD_RAW, or one end of a gap. */
bool perf_records_peek(const struct streams *streams, struct perf_cpu *cpu, const struct ring *ring,
		       struct record *out);

/* What a finished record may point to. */
struct perf_storage {
	struct mapping mapping;
	struct sample sample;
};

/* Fills in the rest. False for a record that is of no use, or a duplicate. */
bool perf_records_finish(struct streams *streams, struct probes *probes,
			 struct perf_storage *storage, struct record *record);
