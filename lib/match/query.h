// SPDX-License-Identifier: GPL-2.0-or-later
/* One pattern of a search, looked for in one file or process. For this folder only. */
#pragma once

#include "match/select.h"
#include "process/mapped_files.h"

struct search;

struct query {
	const struct pattern *pattern;
	bool wants_imports;
	bool is_implied;   /* the user did not write it */
	bool is_context;   /* it is one of --within */
	bool is_for_leaks; /* it selects the allocators, whatever its pattern says */
	struct span_marks span_marks;
	bool has_matched;
	bool is_in_an_executable;
	bool lacks_binding;  /* it names imports, but its file defines none of them */
	bool has_foreign;    /* --own has dropped all that it matched in some file */
	bool is_abbreviated; /* it is taken for a short name */
	bool waits;
	struct map searched; /* binary -> whether it matched there */
};

/* Takes the matches, all in one file, that are not excluded. */
void query_keep(struct search *search, struct query *query, match_vector *matches);

/* Whether the pattern matches in the file. Each pair is looked at once. */
bool query_look(struct search *search, struct query *query, struct binary *binary,
		bool is_executable);

/* For one that has matched nothing: looks in the same files again, taking it for a short name. */
void query_look_abbreviated(struct search *search, struct query *query);

/* With --libcalls, getenv@libc is the executable's calls of getenv, if libc gets them. */
bool query_names_import(const struct query *query, struct binary *executable);

bool query_needs_binding(const struct search *search, const struct query *query,
			 struct binary *executable);

void query_look_at_imports(struct search *search, struct query *query, pid_t pid,
			   struct binary *executable, const loaded_vector *files);

/* Whether the process's libraries are needed for it too. */
bool query_look_in_executable(struct search *search, struct query *query, struct binary *executable,
			      bool may_be_wrapper);

/* Imports end the search, unless -L asks for more. */
bool query_means_only_imports(const struct search *search, const struct query *query);

void query_look_in_libraries(struct search *search, struct query *query,
			     const loaded_vector *files);

bool query_has_matched_in(const struct query *query, const struct binary *binary);

/* It will not be looked for there. */
void query_pass_over(struct query *query, const struct binary *binary);
