// SPDX-License-Identifier: GPL-2.0-or-later
/* Events as JSON, one object per line. */
#pragma once

#include "base/buffer.h"
#include "trace/event.h"

enum {
	TRACE_VERSION = 1
};

struct sink *json_writer_new(struct buffer *out);

void json_add_string(struct buffer *out, const char *text);

/* The fields that say which function it is, each after a comma. */
void json_add_function(struct buffer *out, const struct function *function);

/* `stack`, and `stack_cut` if it is, each after a comma. */
void json_add_stack(struct buffer *out, const struct backtrace *stack);

void json_add_value(struct buffer *out, const struct value *value);
