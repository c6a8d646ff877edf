// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the functions that the imports of a started program are bound to, before it runs. */
#pragma once

#include "plan/plan.h"
#include "process/mapped_files.h"
#include "process/target.h"

struct import_resolver {
	struct import_lookup lookup; /* for the plan */
	struct target *target;
	struct mapped_files *files;
	bool may_download;   /* the libraries' debug files */
	bool is_past_loader; /* set it if loader_wait_for_libraries() has been called already */
	loaded_vector loaded;
};

/* The program is being held. Its loader is run only if the plan asks for a binding. */
struct import_resolver import_resolver_of(struct target *target, struct mapped_files *files,
					  bool may_download);
void import_resolver_free(struct import_resolver *resolver);

#define import_resolver_free_by_scope import_resolver_free
