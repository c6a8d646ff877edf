// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns matches into probe sites. It reads files, and touches neither a process nor an engine. */
#pragma once

#include "base/map.h"
#include "base/reporter.h"
#include "binary/imports.h"
#include "match/select.h"
#include "plan/plan_options.h"
#include "plan/site.h"
#include "plan/skip_counts.h"

struct definition {
	struct binary *binary;
	uint64_t vaddr;
};

typedef VECTOR(struct definition) definition_vector;

/* Knows how the loader resolves imports in the target. */
struct import_lookup {
	/* Adds every function that the import may be bound to, or none if that is not known. */
	bool (*find)(struct import_lookup *lookup, struct binary *importer,
		     const struct import *import, definition_vector *out, struct error *err);
};

struct plan {
	struct plan_options options;
	struct reporter *reporter;
	/* NULL unless a file's imports may be probed in their libraries. */
	struct import_lookup *import_lookup;
	site_vector sites; /* only ever appended to */
	VECTOR(struct traced *) functions;
	struct map files; /* binary -> struct file_plan, which is private to this folder */
	struct skip_counts skip_counts;

	/* Private to this folder. */
	struct request request;
	size_t unresolved; /* matches that a condition does not resolve in, not yet reported */
	char *first_unresolved;
	size_t retired; /* functions, which no longer count against the limit */
	size_t skipped;
	size_t unproven;
	unsigned chain_length;
};

/* Fails if the options make no sense in any file. Free the plan either way. */
bool plan_init(struct plan *plan, struct plan_options options, struct reporter *reporter,
	       struct error *err);

/* For the matches of every file that has been found, before any of them is added. */
void plan_survey(struct plan *plan, const match_vector *matches);

/*
 * Plans matches of one file. One that is planned already is passed over, and one that cannot be
 * probed safely is reported and skipped.
 */
bool plan_add(struct plan *plan, const match_vector *matches, struct error *err);

/* Whether it has matches in a file with this inode number, on whatever device. */
bool plan_has_inode(const struct plan *plan, ino_t inode);

/* Those that have not been given up. */
size_t plan_count_functions(const struct plan *plan);

/* Once no more matches will come: fails if there is nothing to trace as the options ask. */
bool plan_check(const struct plan *plan, struct error *err);

void plan_skip(struct plan *plan, const char *name, const char *reason);

/* Before the sites go to an engine. What is planned at their addresses later gets new ones. */
void plan_seal(struct plan *plan, const site_vector *sites);

/*
 * Marks sites that cannot be probed after all, and skips the functions whose own they are. A tail
 * call or a library call whose return they were to see ends as a tail call. Their records before
 * `since_ns` still count.
 */
void plan_refuse(struct plan *plan, const site_vector *sites, uint64_t since_ns,
		 const char *reason);

/* The file is gone, and so are its probes. */
void plan_retire(struct plan *plan, const struct binary *binary);

void plan_free(struct plan *plan);
