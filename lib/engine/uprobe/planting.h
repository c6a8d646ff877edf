// SPDX-License-Identifier: GPL-2.0-or-later
/* The uprobe engine's operations that put probes in or take them out. See engine/engine.h. */
#pragma once

#include "engine/engine.h"

bool planting_prepare(struct engine *engine, const site_vector *sites,
		      struct engine_outlook outlook, struct error *err);
bool planting_start(struct engine *engine, struct error *err);
bool planting_add(struct engine *engine, const site_vector *sites, pid_t pid, struct error *err);
void planting_remove_refused(struct engine *engine);
bool planting_before_load(struct engine *engine, const struct follow_event *event);
void planting_after_load(struct engine *engine, const struct follow_event *event);
void planting_maintain(struct engine *engine, struct map *deleted);

extern const struct cost_ops planting_cost_ops;
extern const struct pruning_ops planting_pruning_ops;
