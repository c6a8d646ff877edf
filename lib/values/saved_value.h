// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Evaluates an expression over the values that an event has, with no program and no types: those of
 * a saved trace, or the fields of a kernel event. What they do not decide is never guessed.
 */
#pragma once

#include "trace/event.h"
#include "trace/intern.h"
#include "values/request.h"

/* A zeroed one is ready. It lasts as long as the trace. */
struct saved_names {
	struct intern_table parsed; /* a value's name, such as req->path -> its expression */
	struct intern_table types;  /* a cast's text -> its type, if C itself has it */
	/* Bits for pid, tid, comm and dur: those seen as a value's name, and those used as none. */
	unsigned programs, properties;
};

enum saved_status {
	SAVED_FOUND,	/* it may still be unavailable, as it would be in a live trace */
	SAVED_LATER,	/* only a return could have it, and the event is none */
	SAVED_NOT_HELD, /* the trace lacks what it would take */
	SAVED_UNKNOWN,	/* the call has no value of some name */
};

struct saved_value {
	enum saved_status status;
	struct value value; /* unavailable, with the reason, unless it is found */
	bool is_absent; /* it is found, and is known not to be there, as behind a NULL pointer */
	const char *unknown; /* that name */
};

/* The value may point into the event. */
struct saved_value saved_value_of(struct saved_names *names, const struct event *event,
				  const struct expr *expr);

#define SAVED_AMBIGUITY                                                                             \
	"'%s' is an argument of some calls, but was taken as utrace's own in earlier ones (select " \
	"the functions by a pattern)"

/* A name that has been both a value's and a property of the call; or NULL. */
const char *saved_names_ambiguous(const struct saved_names *names);

/* Keeps the first reason why it was not found; best, one from a call that has its names. */
void saved_value_note_failure(const struct saved_value *saved, const struct event *event,
			      struct request *request, struct requested_expr *requested);

/* Why it was not found. */
void saved_value_explain(const struct saved_value *saved, const struct event *event,
			 struct error *out);

static inline struct saved_value saved_found(struct value value)
{
	return (struct saved_value){ SAVED_FOUND, .value = value };
}

static inline struct saved_value saved_lacking(enum saved_status status, const char *reason)
{
	return (struct saved_value){ status, .value = value_of_text(VALUE_UNAVAILABLE, reason) };
}

static inline struct saved_value saved_absent(const char *reason)
{
	return (struct saved_value){ SAVED_FOUND, value_of_text(VALUE_UNAVAILABLE, reason),
				     .is_absent = true };
}

static inline void saved_names_free(struct saved_names *names)
{
	intern_free(&names->parsed);
	intern_free(&names->types);
}
