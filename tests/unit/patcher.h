// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts windows into the test program's own code, with hits that only note their turn. */
#pragma once

#include "engine/jump/windows.h"

/* The address of a function's instruction by its number, which unlike a label does not enter it. */
uintptr_t instruction_at(const void *function, int number);

struct patcher_request {
	uintptr_t address;
	bool reads_below_stack;
};

/* Undoes the patches before these. */
void patcher_apply(const struct patcher_request *wanted, size_t count);

#define PATCH(...)                                                     \
	patcher_apply((const struct patcher_request[]){ __VA_ARGS__ }, \
		      COUNT_OF(((const struct patcher_request[]){ __VA_ARGS__ })))

#define AT(function, number)                            \
	{                                               \
		instruction_at(function, number), false \
	}

/* Whether the same windows could have their stubs at this distance from the code. */
bool patcher_reaches(uint64_t distance);

/* The requests that were hit since the last call, as digits. */
const char *patcher_hits(void);

/* Why a request has no window, or "". */
const char *patcher_refusal(size_t request);

/* Whether windows_describe() says this. */
bool patcher_says(const char *text);

bool patcher_has_changed(uintptr_t address);

const struct windows *patcher_windows(void);
uintptr_t patcher_bias(void);

#define assert_hits(expected) assert_string_equal(patcher_hits(), expected)
#define assert_refused(request, words) assert_non_null(strstr(patcher_refusal(request), words))

/* For top-level assembly. Traps set a function apart, so that it gets no room from the others. */
#define FUNCTION(name, body)                                                                   \
	long name(long, long) __attribute__((visibility("hidden")));                           \
	__asm__(".pushsection .text; .balign 16; " MOAT "; .type " #name ", %function\n" #name \
		": " body "\n.size " #name ", . - " #name "; .type " #name                     \
		"_end, %function\n" #name "_end: " MOAT "; .size " #name "_end, . - " #name    \
		"_end; .popsection")

#ifdef __x86_64__
#define MOAT ".fill 160, 1, 0xf4"
#else
#define MOAT "udf #0"
#endif

void patcher_write_code(uintptr_t address, const void *bytes, size_t size);
