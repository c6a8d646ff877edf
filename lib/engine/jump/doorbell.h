// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The target has no descriptor to write to, so it wakes a futex in its ring. A thread of utrace's
 * waits there, and passes that on. It also owns the ring's robust futex: however the thread ends,
 * the kernel marks that, and the stubs go inert.
 */
#pragma once

#include "base/error.h"
#include "recorder/shared.h"

struct doorbell;

/* `event_fd` is an eventfd. */
bool doorbell_open(struct ring_header *ring, int event_fd, struct doorbell **out,
		   struct error *err);
void doorbell_close(struct doorbell *doorbell);
