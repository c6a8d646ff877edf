// SPDX-License-Identifier: GPL-2.0-or-later
/* The static probes (USDT) of <sys/sdt.h>, which a file describes in notes. */
#pragma once

#include "dwarf/scope.h"

struct usdt {
	const char *name; /* usdt:PROVIDER:NAME */
	const char *arguments;
	uint64_t vaddr;
	uint64_t semaphore_vaddr; /* of the counter that turns its code on, or 0 */
};

struct usdts {
	const struct usdt *items;
	size_t count;
};

struct usdts usdt_all(struct binary *binary);

/* Its arguments, as arg0 and so on. */
struct scope usdt_scope(struct binary *binary, const struct usdt *usdt);
