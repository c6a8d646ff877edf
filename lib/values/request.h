// SPDX-License-Identifier: GPL-2.0-or-later
/* The values that the user asks for, and whether they were found. */
#pragma once

#include "base/vector.h"
#include "expr/expr.h"
#include "values/condition.h"

enum expr_option {
	OPTION_ARG,
	OPTION_AFTER,
	OPTION_IF,
	OPTION_BY,
	OPTION_TOTAL,
};

struct requested_expr {
	enum expr_option option;
	const char *text;
	const char *name;     /* NULL for a condition */
	const char *spelling; /* of a value: the text without its NAME= */
	const struct expr *parsed;
	const struct expr *expr;   /* the same with what the added names mean: see added_names.h */
	const char *grouping_name; /* of --by and --total, as in grouping.h; or NULL */
	bool is_met;
	bool gives_type;	  /* a value whose type or name --if, --by or --total has taken */
	bool has_telling_failure; /* in a saved trace: it is of a call that has its names */
	const char *failure;	  /* the first, with the place */
};

/* Why a value of --by or --total is unavailable, live and saved alike. */
#define NO_SUCH_VALUE "no such value"
#define NOT_A_NUMBER "not a number"

/* Takes the name of a function. */
#define SIGN_WARNING                                                                          \
	"--if: in %.200s a value has no type, and is compared as 64 bits, so a negative int " \
	"may count as positive (give its type, as in ret:s32 or arg0:s64)"

enum shortfall {
	LACKS_FLOATS = 1,
	LACKS_THREAD_LOCALS = 2,
	LACKS_REMEMBERING = 4,
	LACKS_INDEXES = 8,
	LACKS_RESULT_ADDRESS = 16,
	LACKS_OUTCOME = 32, /* errno or an output, which only a built-in prototype asks for */
};

/* Begin with `limits` and `string_limit` set, and the rest zeroed. */
struct request {
	const struct fetch_limits *limits;
	VECTOR(struct requested_expr) exprs;
	struct c_declarations *declarations; /* of --proto; or NULL */
	VECTOR(const char *) program_names;  /* added names that the program has too */
	bool has_no_args;
	bool is_pretty;
	bool shows_nothing; /* only what --if, --by and --total need is fetched */
	bool has_spans;	    /* so a point may begin something that has a duration */
	/* The first place where the sign of an untyped value matters to a condition. */
	const char *doubt_of_sign;
	const char *untyped_total; /* the first of --total that has no type somewhere */
	bool has_warned_of_sign;
	bool has_warned_of_total;
	bool has_warned_of_unshown;
	unsigned shortfalls; /* enum shortfall: what was wanted of an engine that lacks it */
	bool has_told_of_shortfalls;
	uint32_t last_key; /* of struct fetch */
	size_t string_limit;
	struct cut_warning cut_warning;
	struct arena arena; /* also has the captures that are made from it */
};

bool request_add_value(struct request *request, const char *text, struct error *err);
bool request_add_after(struct request *request, const char *text, struct error *err);
bool request_add_condition(struct request *request, const char *text, struct error *err);

/* All of --by come before any of --total. */
bool request_add_group(struct request *request, const char *text, struct error *err);
bool request_add_total(struct request *request, const char *text, struct error *err);

/* Whether it is of -a or -A. */
static inline bool requested_expr_is_shown(const struct requested_expr *requested)
{
	return requested->option == OPTION_ARG || requested->option == OPTION_AFTER;
}

/* Whether it is a value that has no NAME= of its own. */
static inline bool requested_expr_is_unnamed(const struct requested_expr *requested)
{
	return requested->spelling == requested->text;
}

static inline const char *requested_expr_option(const struct requested_expr *requested)
{
	static const char *const names[] = {
		[OPTION_ARG] = "-a",  [OPTION_AFTER] = "-A",	  [OPTION_IF] = "--if",
		[OPTION_BY] = "--by", [OPTION_TOTAL] = "--total",
	};

	return names[requested->option];
}

/* Whether it is `expr` with a type and no NAME=, as ret:s32 is for ret. */
bool requested_expr_types(const struct requested_expr *requested, const struct expr *expr);

/* Keeps the reason why it does not resolve at `place`, if that is the first. */
void request_note_failure(struct request *request, struct requested_expr *requested,
			  const char *place, const char *reason);

/* Fails if something was looked for, and resolved nowhere. */
bool request_check(const struct request *request, struct error *err);

void request_free(struct request *request);
