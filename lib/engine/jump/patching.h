// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts the plan's sites into each process, as it loads their files. */
#pragma once

#include "engine/jump/install.h"
#include "engine/jump/jump_state.h"

/*
 * For a thread that is held: patches the files that its process has loaded since the last time.
 * False if one that has sites could not be.
 */
bool patching_update(struct jump_engine *jump, struct patched_thread *thread, struct error *err);

/* The same, with a warning instead. */
void patching_update_or_warn(struct jump_engine *jump, struct patched_thread *thread);

typedef VECTOR(struct installation) installation_vector;

/* For a running process, before it is stopped: chooses the windows of all its files. */
void patching_prepare(struct jump_engine *jump, pid_t pid);

/* Once all its threads are stopped, and through one of them: maps the stubs of those files. */
bool patching_stage(struct jump_engine *jump, struct patched_thread *thread,
		    installation_vector *out, struct error *err);

/* Once no thread is at a displaced instruction, or will come back to one: maps their pages. */
bool patching_commit(struct patched_thread *thread, const installation_vector *staged,
		     struct error *err);

void patching_free_staged(installation_vector *staged);

#define patching_free_staged_by_scope patching_free_staged

/* Whether the address is that of a system call which has a hook before it. */
bool patching_is_hooked(const struct jump_engine *jump, const struct space *space,
			uint64_t address);

/* Says which processes have a file that has since been given more sites, but for a held one. */
void patching_warn_of_late_sites(struct jump_engine *jump, pid_t except);
