// SPDX-License-Identifier: GPL-2.0-or-later
/* The system calls that block until they have moved all their bytes, and what is left of one. */
#pragma once

#include <sys/socket.h>
#include <sys/types.h>
#include <sys/uio.h>

#include "arch/continuation.h"

enum {
	MAX_REST_IOVECS = 12 /* which fit in what a goroutine has left of its stack */
};

/* What the arguments of the rest may point to. */
struct transfer_rest {
	struct msghdr message;
	struct iovec iovecs[MAX_REST_IOVECS];
};

/*
 * Changes the arguments into those of the rest. `address` is where `out` will be in the process.
 * False if nothing is left, or if a second call might not do what the first would have.
 */
bool transfer_skip_done(pid_t tid, struct ended_call *call, uint64_t address,
			struct transfer_rest *out);
