// SPDX-License-Identifier: GPL-2.0-or-later
/* The files that any process has, each with its sites and windows. */
#pragma once

#include "engine/jump/file_stubs.h"
#include "engine/jump/jump_state.h"

/* A new one has no sites, and no windows yet. */
struct file_stubs *file_set_get(struct jump_engine *jump, struct binary *binary);

/* Chooses windows for these sites, and refuses those that get none. */
void file_set_add_sites(struct jump_engine *jump, const struct site *const *sites, size_t count);

void file_set_describe(const struct jump_engine *jump, struct buffer *out);

/* Now and then, adds to the set `deleted` the deleted files that no process has any more. */
void file_set_reclaim(struct jump_engine *jump, struct map *deleted);

void file_set_free(struct jump_engine *jump);
