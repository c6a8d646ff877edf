// SPDX-License-Identifier: GPL-2.0-or-later
/* Feeds made-up records to the pairing, and keeps what comes out as a string. */
#pragma once

#include "base/buffer.h"
#include "calls/calls.h"

/* The functions are named a to z. */
enum {
	STAGE_FUNCTIONS = 26
};

struct stage {
	struct sink sink;
	struct calls *calls;
	struct traced functions[STAGE_FUNCTIONS];
	struct buffer seen; /* such as "a( b( )b=2 )a<unwound> " */
	uint64_t now_ns;
	pid_t tid;
};

struct stage *stage_new(void);
void stage_free(struct stage *stage);

DEFINE_AUTO(struct stage *, stage_free)

/* `value` is the result of a return, or the target of a jump. The caller is always the same. */
void stage_hit(struct stage *stage, enum action_kind kind, char function, uint64_t position,
	       uint64_t value);
void stage_record(struct stage *stage, enum record_kind kind);
uint64_t stage_address(char function);

/* Ends the trace. */
const char *stage_finish(struct stage *stage);
