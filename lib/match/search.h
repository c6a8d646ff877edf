// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides which files each pattern is looked for in, now or as they are loaded. */
#pragma once

#include "base/buffer.h"
#include "match/select.h"
#include "pattern/span_pattern.h"
#include "process/mapped_files.h"

/* What these point to must outlive the search. */
struct search_options {
	const pattern_vector *patterns;
	const pattern_vector *exclusions; /* -N */
	const pattern_vector *within;
	const span_vector *spans;

	/* The target: one of these. */
	char *const *argv; /* of a command that is started */
	size_t pid_count;  /* of processes that are attached to */
	const char *file;  /* -x */

	bool searches_libraries;   /* -L */
	bool traces_library_calls; /* --libcalls */
	bool wants_own_code;	   /* --own */
	bool wants_allocators;	   /* --leaks */
	bool has_descendants;	   /* --children: a match in any executable ends the search */
	bool is_pretty;		   /* --pretty */
	bool waits;		   /* --wait */
	bool is_tracing;	   /* not a listing, which cannot wait for files */
	bool has_other_events;	   /* samples or tracepoints, so no pattern is needed */
};

struct search {
	struct search_options options;
	struct mapped_files files;
	struct binary *first;	    /* the executable of the first process */
	VECTOR(match_vector) found; /* by file, until the caller takes them */
	bool has_library; /* some match is in a file that is no traced process's executable */

	/* The rest is private to this folder. */
	pattern_vector implied;
	VECTOR(struct query) queries;
	bool is_wrapper; /* the started program is there to run others */
	bool has_excluded;
	bool has_matched_loader; /* a pattern without a file has, before the loader ran */
};

typedef VECTOR(const char *) search_path_vector;

void search_init(struct search *search, struct search_options options, struct reporter *reporter);

/* The command is a script, so the patterns wait for the programs that it runs. */
void search_expect_script(struct search *search);

/* For -x. */
bool search_file(struct search *search, const char *name, struct error *err);

/* Whether the started program is a loader that should first map the program that it is given. */
bool search_skips_loader(struct search *search, pid_t pid);

/* The first look at a process, and whether its libraries must be looked at too. */
bool search_executable(struct search *search, pid_t pid, bool *needs_libraries, struct error *err);
bool search_libraries(struct search *search, pid_t pid, struct error *err);

/* After the first look at all processes: fails, and says why, if a pattern can never match. */
bool search_check(struct search *search, struct error *err);

/* Whether any pattern was given or implied. */
bool search_has_patterns(const struct search *search);
bool search_is_waiting(const struct search *search);

/* Appends ", and waiting for 'a', 'b'" if any pattern has not matched yet. */
void search_describe_waiting(const struct search *search, struct buffer *out);

/*
 * For each pattern that matched in the file and waits for no other, adds the path by which the user
 * named the file, with @PATH or -x; or NULL if by neither.
 */
void search_list_named_paths(const struct search *search, const struct binary *binary,
			     search_path_vector *out);

/*
 * Looks at a process again, for the patterns that wait; or only at one mapping, which may be gone.
 */
void search_again(struct search *search, pid_t pid, const struct mapping *mapping);

/*
 * Looks in an older or newer build of `known`, for the patterns that matched there, and warns of
 * each that does not carry over. Returns whether any does that had not been looked for.
 */
bool search_other_version(struct search *search, struct binary *known, struct binary *other);

/* Whether the patterns that wait have all matched, one in this process, and expect no more. */
bool search_is_settled(struct search *search, pid_t pid);

/* Warns of each pattern that waited in vain. */
void search_report_unmatched(const struct search *search);

void search_clear_found(struct search *search);
void search_free(struct search *search);
