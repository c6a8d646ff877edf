// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A large program calls malloc or strlen from thousands of places, and a return site at each takes
 * seconds to arm. The same returns can be seen at the few exits of the library's function. Those
 * fire for its other callers too, so they are auxiliary: if that turns out costly, the return sites
 * are armed after all, while the program runs. For this folder only.
 */
#pragma once

#include "binary/imports.h"
#include "plan/exits.h"

/* An import whose returns are seen in its library. */
struct probed_import {
	const struct import *import;
	struct traced *traced;
	struct period *period;
	/* Of each function that it may be bound to, and of all that those jump to. */
	const struct probed_exits **chain;
	size_t chain_length;
};

/*
 * Does that for as many of the `targets` (GOT slot or PLT entry -> struct traced) as it is worth,
 * and sets their library_exits. `spared` is set to the number of their call sites.
 */
bool library_exits_probe(struct file_plan *file, const struct map *targets, size_t *spared,
			 struct error *err);
