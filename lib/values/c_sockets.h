// SPDX-License-Identifier: GPL-2.0-or-later
/* Socket addresses, as ss(8) writes them. For this folder only. */
#pragma once

#include "values/compile.h"

/* Whether it is struct sockaddr. */
bool c_sockets_is_address(const struct type *type);

/* `length` is in bytes, and may be NULL. */
struct decoder c_sockets_compile(struct value_walk *walk, const struct lvalue *address,
				 const struct decoder *length);
