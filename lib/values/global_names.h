// SPDX-License-Identifier: GPL-2.0-or-later
/* With --pretty, a pointer to a global is shown as &name. For this folder only. */
#pragma once

#include "values/compile.h"

/* Takes the decoder of a pointer's address, and gives the one to use. */
struct decoder global_names_compile(struct compiler *compiler, struct decoder address);
