// SPDX-License-Identifier: GPL-2.0-or-later
/* A memfd that a borrowed thread makes, and that utrace fills and seals through /proc. */
#pragma once

#include "process/borrow.h"

struct lent_memfd {
	int theirs; /* lent until borrow_close() */
	int ours;
};

#define NO_LENT_MEMFD  \
	{              \
		-1, -1 \
	}

/* Each error is a reason. */
bool lent_memfd_for_code(struct borrowed *borrowed, const char *name, struct lent_memfd *out,
			 struct error *err);

/* It is zeroed, and sealed at that size. */
bool lent_memfd_for_data(struct borrowed *borrowed, const char *name, size_t size,
			 struct lent_memfd *out, struct error *err);

bool lent_memfd_write(const struct lent_memfd *memfd, const void *bytes, size_t size,
		      uint64_t offset);

/* Nobody can change it after this. */
bool lent_memfd_seal(const struct lent_memfd *memfd);

/* Closes utrace's descriptor. */
void lent_memfd_close(struct lent_memfd *memfd);

#define lent_memfd_close_by_scope lent_memfd_close
