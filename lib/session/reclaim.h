// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A build or a test suite runs programs by the hundred, and deletes many. This gives back the
 * events and descriptors that they would hold until the end of the run.
 */
#pragma once

#include "base/vector.h"
#include "binary/binary.h"

struct session;

/* A zeroed one is ready. */
struct reclaim {
	size_t events; /* how many there were after the last look */
	size_t files;
	VECTOR(struct binary *) deleted; /* to be closed once their last records have been read */
	uint64_t deleted_ns;
};

/* Once the first probes are on. */
void reclaim_begin(struct session *session);

/* It acts only when enough events or files have come since it last did. */
void reclaim_look(struct session *session);

/* All the records up to this time have been read. */
void reclaim_finish(struct session *session, uint64_t read_ns);

void reclaim_free(struct reclaim *reclaim);
