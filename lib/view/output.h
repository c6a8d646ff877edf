// SPDX-License-Identifier: GPL-2.0-or-later
/* Where the trace is written. It never blocks, so that a stalled reader cannot hold utrace. */
#pragma once

#include <poll.h>

#include "base/buffer.h"
#include "base/reporter.h"

enum {
	OUTPUT_FULL_AT = 256 << 10
};

struct output {
	struct buffer pending;	   /* the formats add whole lines here */
	struct reporter *reporter; /* if set before output_open, it can end the wait for a reader */
	const char *name;
	int fd;
	bool is_provisional; /* the file was made for this run, which has not begun */
	bool is_socket;
	bool is_terminal;
	int failure; /* an errno, after which all is discarded; EPIPE if the reader has gone */
};

/*
 * NULL means stdout. A file is not emptied until output_begin. For a FIFO it waits until there is a
 * reader, and fails with ECANCELED if the user asks to stop first.
 */
bool output_open(struct output *output, const char *path, struct error *err);
bool output_begin(struct output *output, struct error *err);

/* If that fails, so does the first write. */
void output_open_stderr(struct output *output);

/* Writes as much as can be written now. */
void output_flush(struct output *output);

/* Whether enough is waiting that no more should be made. */
static inline bool output_is_full(const struct output *output)
{
	return output->pending.length >= OUTPUT_FULL_AT;
}

/* What to wait for, and then what came of the wait. */
struct pollfd output_poll(const struct output *output);
void output_polled(struct output *output, struct pollfd polled);

/* Closes it. False if anything could not be written. */
bool output_close(struct output *output, struct error *err);

/* Whether output_open() would find a terminal there. */
bool output_is_terminal(const char *path);
