// SPDX-License-Identifier: GPL-2.0-or-later
/* The call-site table of a language-specific data area (LSDA), as C, C++, Rust and Ada have it. */
#pragma once

#include "binary/fde.h"

struct lsda_site {
	struct range vaddrs;  /* an exception from these instructions */
	uint64_t landing_pad; /* goes here */
};

typedef VECTOR(struct lsda_site) lsda_site_vector;

/* Adds the function's call sites that have a landing pad. False if they cannot all be read. */
bool lsda_read(struct binary *binary, const struct fde_extent *function, lsda_site_vector *out);
