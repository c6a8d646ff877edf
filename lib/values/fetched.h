// SPDX-License-Identifier: GPL-2.0-or-later
/* The bytes that one hit has fetched, and what the engine says went wrong. */
#pragma once

#include "binary/binary.h"
#include "values/fetch_plan.h"

#define NOT_FETCHED "not fetched here"
#define BAD_POINTER "bad pointer"
#define NULL_POINTER "NULL pointer"

struct fetched {
	const struct fetch_plan *fetch_plan;
	const uint8_t *const *bytes; /* of each of its fetches; NULL if it was not made */
	struct binary *binary;
	uint64_t bias;
	uint64_t stack_position;
	pid_t pid;
	pid_t tid;
	uint64_t duration_ns; /* at an exit */
	/* Asked only about an address from which nothing but zeros was read. May be NULL. */
	bool (*is_mapped)(pid_t pid, uint64_t address);
	const bool *has_status;	     /* of each fetch, as in struct site_hit; or NULL */
	const struct fetched *entry; /* at an exit whose plan needs it */
	struct range moving_stack;   /* a goroutine's, just then */
};

/* A copy, in the arena, that outlasts the record. */
const struct fetched *fetched_copy(const struct fetched *fetched, struct arena *arena);

static inline bool fetched_has_status(const struct fetched *fetched, int index)
{
	return fetched->has_status && fetched->has_status[index];
}

/* For a fetch that has a status: how many of its bytes are good, and why no more are. */
const char *fetched_fault(const struct fetched *fetched, int index, size_t *size);
