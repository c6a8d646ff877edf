// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the functions that the imports of a started program are bound to, before it runs. */
#pragma once

#include "plan/plan.h"
#include "process/mapped_files.h"
#include "process/target.h"

struct bindings {
	struct binder binder; /* for the plan */
	struct target *target;
	struct files *files;
	bool may_download;   /* the libraries' debug files */
	bool is_past_loader; /* set it if loading_finish() has been called already */
	loaded_vector loaded;
};

/* The program is being held. Its loader is run only if the plan asks for a binding. */
struct bindings bindings_of(struct target *target, struct files *files, bool may_download);
void bindings_free(struct bindings *bindings);

#define bindings_free_by_scope bindings_free
