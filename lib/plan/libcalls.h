// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The calls that a file makes into libraries. The probes are in the file itself: at the PLT
 * entry, or at the call if there is none, and at the place that the call returns to. Where those
 * places are too many, see library_exits.h. For this folder only.
 */
#pragma once

#include "plan/return_sites.h"

/* Plans the matches that are imports. */
bool libcalls_plan(struct file_plan *file, const match_vector *matches, struct error *err);

/* Gives return sites to the calls of some imports: GOT slot or PLT entry -> struct traced. */
void libcalls_add_return_sites(struct file_plan *file, const struct map *targets,
			       const struct xref *references, size_t count);

/*
 * Adds an action at an import's PLT entry, or at one call through its GOT slot, and sets `site`.
 * NULL if that cannot be probed.
 */
struct action *libcalls_at_stub(struct file_plan *file, const struct import *import,
				enum action_kind kind, struct site **site);
struct action *libcalls_at_call_site(struct file_plan *file, const struct call_site *call_site,
				     enum action_kind kind, struct site **site);
