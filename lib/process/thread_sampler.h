// SPDX-License-Identifier: GPL-2.0-or-later
/* One perf sample of a running thread, which the thread cannot tell from a timer's interrupt. */
#pragma once

#include "process/thread_copy.h"

struct thread_sampler;

/* NULL where perf is missing or forbidden. */
struct thread_sampler *thread_sampler_open(pid_t tid);

/* False until the thread has had a processor for a moment. */
bool thread_sampler_read(const struct thread_sampler *sampler, struct thread_copy *copy);

void thread_sampler_close(struct thread_sampler *sampler);

DEFINE_AUTO(struct thread_sampler *, thread_sampler_close)
