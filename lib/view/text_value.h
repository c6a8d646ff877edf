// SPDX-License-Identifier: GPL-2.0-or-later
/* Values, frames and durations as a person reads them. */
#pragma once

#include "base/buffer.h"
#include "trace/event.h"

void text_add_value(struct buffer *out, const struct value *value);

/* name=value, name=value */
void text_add_values(struct buffer *out, struct values values);

/* libc.so.6+0x27249 */
void text_add_place(struct buffer *out, const char *object, uint64_t file_offset);

/* parse at conf.c:12, or as much of that as is known. */
void text_add_frame(struct buffer *out, const struct stack_frame *frame);

/* Set the first, and zero the rest. */
struct day_clock {
	uint64_t epoch_ns; /* the time of day at the start of the trace */
	time_t second;	   /* the last that was shown */
	char second_text[16];
};

/* 14:03:59.000123 */
void text_add_time_of_day(struct buffer *out, struct day_clock *clock, uint64_t time_ns);

/* <lost 3 events>. The count may be LOST_UNKNOWN. */
void text_add_loss(struct buffer *out, uint64_t lost);

/* Three digits and a unit, such as 21.3ms, right-aligned in `width` columns. */
void text_add_duration(struct buffer *out, uint64_t duration_ns, int width);

/* The values that were read at the return, to follow the result. */
void text_add_after(struct buffer *out, struct values after);
