// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A new ring is mapped over the old one while other threads run, and one of them may be in the
 * middle of a record. So each lane's positions go on from where the old lane's ended. That writer
 * then finds its position given up, and begins again; and its stray stores have gone to the room
 * that the new lane comes to last. Until a lane has its positions, it has no room.
 */
#pragma once

#include "engine/jump/shared_ring.h"

/* Opens the lanes. `old` is the ring that this one has been mapped over, or NULL. */
void ring_start(struct shared_ring *ring, const struct shared_ring *old);
