// SPDX-License-Identifier: GPL-2.0-or-later
/* What a seccomp filter would do with a system call that is known only in part. Pure. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It may be made from any address. */
struct filtered_call {
	int number;
	unsigned known_args; /* bit N: args[N] is always that; the others may be anything */
	uint64_t args[6];
	bool may_be_denied; /* its caller copes with EPERM, EACCES and ENOSYS */
};

/* True only if the call surely goes ahead, and is neither logged nor shown to a supervisor. */
bool seccomp_filter_allows(const struct sock_filter *code, size_t count,
			   const struct filtered_call *call);
