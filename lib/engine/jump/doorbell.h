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

/* Starts its thread. `event_fd` is an eventfd. */
bool doorbell_open(int event_fd, struct doorbell **out, struct error *err);

/* Once. It waits for nothing. */
void doorbell_connect(struct doorbell *doorbell, struct ring_header *ring);

void doorbell_close(struct doorbell *doorbell);
