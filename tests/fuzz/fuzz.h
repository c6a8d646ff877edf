// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The fuzz targets. Each takes any bytes, and aborts if a rule is broken. Run them at the top of
 * the tree.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int fuzz_fn(const uint8_t *bytes, size_t size);

fuzz_fn fuzz_elf, fuzz_expr, fuzz_lane, fuzz_name, fuzz_pattern, fuzz_proto, fuzz_ring, fuzz_trace;

#define REQUIRE(claim) ((claim) ? (void)0 : fuzz_fail(#claim, __FILE__, __LINE__))

_Noreturn void fuzz_fail(const char *claim, const char *file, int line);

/* What is left of the bytes. After their end come zeros. */
struct input {
	const uint8_t *bytes;
	size_t size;
};

uint8_t input_byte(struct input *input);
uint64_t input_number(struct input *input, size_t size);

/* For the caller to free. */
char *input_line(struct input *input);

/* A fixture to plan probes in. It is built on first use, and stays open. */
struct binary *fuzz_subject(unsigned number);

/* The same for one that has a function `f`, and no debug information. */
struct binary *fuzz_stripped_subject(void);

/* It drops every message. */
extern struct reporter fuzz_reporter;
