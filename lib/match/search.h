// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides which files each pattern is looked for in, now or as they arrive. */
#pragma once

#include "match/query.h"
#include "process/mapped_files.h"
#include "session/config.h"

struct search {
	const struct config *config;
	struct mapped_files files;
	pattern_vector implied;
	VECTOR(struct query) queries;
	struct binary *first; /* the executable of the first process */
	bool is_wrapper;      /* the started program is there to run others */
	bool has_library;     /* some match is in a file that is no traced process's executable */
	bool has_excluded;
	bool has_matched_loader;    /* a pattern without a file has, before the loader ran */
	VECTOR(match_vector) found; /* by file, until the caller takes them */
};

void search_init(struct search *search, const struct config *config, struct reporter *reporter);

/* For -x. */
bool search_file(struct search *search, const char *name, struct error *err);

/* Whether the started program is a loader that should first map the program that it is given. */
bool search_skips_loader(struct search *search, pid_t pid);

/* The first look at a process, and whether its libraries must be looked at too. */
bool search_executable(struct search *search, pid_t pid, bool *needs_libraries, struct error *err);
bool search_libraries(struct search *search, pid_t pid, struct error *err);

/* After the first look at all processes: fails, and says why, if a pattern can never match. */
bool search_check(struct search *search, struct error *err);

bool search_is_waiting(const struct search *search);

/*
 * Looks at a process again, for the patterns that wait; or only at one mapping, which may be gone.
 */
void search_arrival(struct search *search, pid_t pid, const struct mapping *mapping);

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
