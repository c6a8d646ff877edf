// SPDX-License-Identifier: GPL-2.0-or-later
/* The columns before the call in a line of text. */
#pragma once

#include "base/buffer.h"
#include "trace/event.h"
#include "view/text_value.h"

#define COLUMN_NAMES "time|pid|tid|task|comm|dur"
#define NO_TIME UINT64_MAX

enum column {
	COLUMN_TIME,
	COLUMN_PID,
	COLUMN_TID,
	COLUMN_TASK,
	COLUMN_COMM,
	COLUMN_DURATION,
	COLUMN_CPU, /* it has no name, and comes with --cpu */
	COLUMN_KINDS
};

/* A zeroed one stands for time, pid, tid and dur. */
struct columns {
	enum column items[COLUMN_KINDS];
	size_t count;
	bool are_chosen;
};

/* What the columns of one line show. */
struct column_values {
	uint64_t time_ns;
	uint64_t duration_ns; /* may be NO_TIME */
	uint64_t cpu_ns;      /* may be NO_TIME */
	uint64_t task;
	pid_t pid;
	pid_t tid;
	struct comm comm;
};

struct column_style {
	struct columns columns;
	bool has_cpu;
	bool is_terminal; /* a header, and durations with units */
	bool has_color;
	bool has_time_of_day;
};

enum {
	RECENT_IDS = 16
};

/* A process's or a thread's id as it is shown. It has no length until it is set. */
struct id_text {
	char text[27];
	uint8_t length;
	pid_t id;
};

/* A time up to its point. It too has no length until it is set. */
struct second_text {
	char text[16];
	uint8_t length;
	uint64_t start_ns;
};

struct column_writer {
	struct column_style style;
	struct day_clock clock;
	bool is_usual; /* the default columns, as a file or a pipe gets them */
	struct second_text second;
	struct id_text ids[RECENT_IDS]; /* by their low bits */
};

bool columns_have(const struct columns *columns, enum column column);

void column_writer_init(struct column_writer *writer, struct column_style style);

/* Each ends where the call is to begin. */
void column_writer_add_header(const struct column_writer *writer, struct buffer *out);
void column_writer_add(struct column_writer *writer, struct buffer *out,
		       const struct column_values *values);
