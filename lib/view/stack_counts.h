// SPDX-License-Identifier: GPL-2.0-or-later
/* Counted stacks, as text, the most frequent first. */
#pragma once

#include "base/buffer.h"
#include "view/flame.h"

/* Give it `is_terminal`, and zero the rest. */
struct stack_counts {
	bool is_terminal; /* it then shows times too, and the samples by function */
	struct flame_names names;
	struct flame *samples;
	struct flame *stacks;
};

/* For a sample, or the event that finishes a call. */
void stack_counts_add(struct stack_counts *counts, const struct event *event,
		      const struct backtrace *stack);

void stack_counts_write(struct buffer *out, const struct stack_counts *counts, bool follows_text);
void stack_counts_clear(struct stack_counts *counts);
void stack_counts_free(struct stack_counts *counts);

/* A stage that keeps the samples from `next`, and writes their counts after all that it writes. */
struct sink *sample_counts_new(struct sink *next, struct buffer *out, bool is_terminal);
