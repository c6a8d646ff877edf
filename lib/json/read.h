// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * From saved JSON back to events, as they stand in the file: trace/repair.h pairs them. A start
 * comes before the first, even if the file has none. Concatenated traces are read as one.
 */
#pragma once

#include "trace/frame_table.h"

struct json_progress {
	uint64_t records;
	uint64_t unknown;   /* records of a type that is not ours, which were skipped */
	uint64_t open_line; /* where a record began that is not complete, or 0 */
	uint64_t now_ns;
	bool has_started; /* the sink has had its start */
	bool has_epoch;
	bool awaits_end;
};

/* The sink and the namer, which may be NULL, stay the caller's. The functions are the reader's. */
struct json_reader *json_reader_new(struct sink *sink, struct symbolizer *symbolizer);
void json_reader_free(struct json_reader *reader);

/* Takes a piece of any size. An error names the line. */
bool json_reader_feed(struct json_reader *reader, const char *bytes, size_t size,
		      struct error *err);

/* Emits the end, after an error too. */
void json_reader_finish(struct json_reader *reader);

const struct json_progress *json_reader_progress(const struct json_reader *reader);
