// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A thread that works through one batch of items while its caller fills the next. A caller that has
 * time to spare, or only one CPU, does the work itself, which costs less in all and wakes nobody.
 */
#pragma once

#include <stddef.h>

typedef void worker_fn(void *context, const void *items, size_t count);

struct worker;

/* The thread begins with the first full batch. Where there can be none, the caller does the work.
 */
struct worker *worker_new(size_t item_size, worker_fn *work, void *context);

/* Where to put the next item. */
void *worker_add(struct worker *worker);

/* Returns once all the items are done with, so that the caller may use the context. */
void worker_finish(struct worker *worker);

/* Finishes first. */
void worker_free(struct worker *worker);
