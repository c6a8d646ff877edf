// SPDX-License-Identifier: GPL-2.0-or-later
/* The implementations that an IFUNC resolver may return. */
#pragma once

#include "binary/binary.h"

typedef VECTOR(uint64_t) address_vector;

/* Adds the functions whose addresses the resolver handles. Only the one that it picks is called. */
void ifunc_candidates(struct binary *binary, uint64_t resolver_vaddr, address_vector *out);
