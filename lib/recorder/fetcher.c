// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/fetcher.h"

#include "recorder/kernel_calls.h"
#include "values/fetch.h"

enum {
	MIN_PAGE = 4096
};

typedef uint64_t __attribute__((aligned(1), may_alias)) any_word;

static inline uint64_t status_of(uint32_t size, enum fetch_fault fault)
{
	return (uint64_t)fault << 32 | size;
}

/* The recorder's own frame shows that the page of the stack's top is there. */
static inline uint64_t read_words(struct space_state *space, uint64_t stack, uint64_t address,
				  uint64_t *out, size_t count)
{
	uint64_t size = count * sizeof(*out), end = ((stack - 1) | (MIN_PAGE - 1)) + 1;

	if (address >= end - MIN_PAGE && address < end && size <= end - address) {
		for (size_t i = 0; i < count; i++)
			out[i] = ((const volatile any_word *)address)[i];
		return status_of(size, FAULT_NONE);
	}

	long got = kernel_read(space, address, out, size);

	return got < 0 ? status_of(0, FAULT_SECCOMP)
		       : status_of(got, (uint64_t)got == size ? FAULT_NONE : FAULT_BAD_POINTER);
}

static __attribute__((noinline)) uint64_t load_checked(struct space_state *space, uint64_t stack,
						       const struct fetch_step *step,
						       uint64_t pointer, uint64_t *out)
{
	const any_word *offsets = (const any_word *)(step + 1);
	uint64_t status = 0;

	for (size_t i = 0; i < step->loads && !(status >> 32); i++) {
		bool is_last = i + 1 == step->loads;

		for (size_t k = 0; k < step->words; k++)
			((volatile uint64_t *)out)[k] = 0;
		if (!pointer && (i || step->reg != NO_BASE))
			return status_of(0, FAULT_NULL);
		status = read_words(space, stack, pointer + offsets[i], out,
				    is_last ? step->words : 1);
		pointer = out[0];
		if (!is_last && status >> 32) {
			out[0] = 0;
			return status_of(0, status >> 32);
		}
	}
	return status;
}

void fetcher_run(struct space_state *space, const struct site_descriptor *site,
		 const uint64_t *registers, uint64_t *out)
{
	const struct fetch_step *step = site->steps;

	for (size_t left = site->step_count; left; left--, step++) {
		uint64_t base = step->reg == NO_BASE ? 0 : registers[step->reg];

		if (step->kind == STEP_REGISTER) {
			*out++ = base;
		} else if (step->kind == STEP_SURE_LOAD) {
			*out++ = base ? *(const volatile any_word *)(base + step->offset) : 0;
		} else if (step->kind == STEP_CONSTANT) {
			*out++ = *(const any_word *)++step;
		} else if (step->kind == STEP_SURE_GLOBAL) {
			*out++ = *(const volatile any_word *)*(const any_word *)++step;
		} else {
			out[0] = load_checked(space, registers[site->stack_register], step, base,
					      out + 1);
			out += 1 + step->words;
			step += step->loads;
		}
	}
}
