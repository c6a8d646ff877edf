// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs classic BPF on values that may be unknown, and takes both ways of a branch on one. Jumps
 * only go forward, so one pass does, merging the states that reach each instruction.
 */
#include "process/seccomp_filter.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/seccomp.h>

#include "arch/arch.h"
#include "base/memory.h"

/* Above the 32 bits of a value. */
#define UNKNOWN UINT64_MAX

/* The scratch words come first. */
enum {
	CELL_A = BPF_MEMWORDS,
	CELL_X,
	CELL_COUNT
};

struct filter_state {
	bool is_reached;
	uint64_t cells[CELL_COUNT];
};

struct filter_run {
	const struct filtered_call *call;
	struct filter_state *states; /* before each instruction */
	size_t count;
};

static uint64_t data_at(const struct filtered_call *call, uint32_t offset)
{
	uint32_t in_args = offset - offsetof(struct seccomp_data, args), arg = in_args / 8;

	if (offset == offsetof(struct seccomp_data, nr))
		return (uint32_t)call->number;
	if (offset == offsetof(struct seccomp_data, arch))
		return arch.elf_machine | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE;
	if (arg >= COUNT_OF(call->args) || !(call->known_args >> arg & 1))
		return UNKNOWN;
	return (uint32_t)(call->args[arg] >> (in_args % 8 * 8));
}

static uint64_t load(const struct filter_run *run, const uint64_t *cells, struct sock_filter step)
{
	switch (BPF_MODE(step.code)) {
	case BPF_IMM:
		return step.k;
	case BPF_ABS:
		return data_at(run->call, step.k);
	case BPF_MEM:
		return cells[step.k % BPF_MEMWORDS];
	case BPF_LEN:
		return sizeof(struct seccomp_data);
	default:
		return UNKNOWN;
	}
}

static uint64_t compute(unsigned operation, uint64_t left, uint64_t right)
{
	if (left == UNKNOWN || right == UNKNOWN)
		return UNKNOWN;
	switch (operation) {
	case BPF_ADD:
		return (uint32_t)(left + right);
	case BPF_SUB:
		return (uint32_t)(left - right);
	case BPF_AND:
		return left & right;
	case BPF_OR:
		return left | right;
	case BPF_XOR:
		return left ^ right;
	case BPF_LSH:
		return right < 32 ? (uint32_t)(left << right) : UNKNOWN;
	case BPF_RSH:
		return right < 32 ? left >> right : UNKNOWN;
	default:
		return UNKNOWN;
	}
}

/* False if that is past the end. */
static bool reach(const struct filter_run *run, size_t at, const struct filter_state *from)
{
	if (at >= run->count)
		return false;

	struct filter_state *to = &run->states[at];

	if (!to->is_reached)
		*to = *from;
	for (size_t i = 0; i < CELL_COUNT; i++) {
		if (to->cells[i] != from->cells[i])
			to->cells[i] = UNKNOWN;
	}
	return true;
}

static bool branch(const struct filter_run *run, size_t at, struct sock_filter step, uint64_t right)
{
	const struct filter_state *state = &run->states[at];
	uint64_t left = state->cells[CELL_A];
	unsigned test = BPF_OP(step.code);

	if (test == BPF_JA)
		return reach(run, at + 1 + step.k, state);
	if (left == UNKNOWN || right == UNKNOWN)
		return reach(run, at + 1 + step.jt, state) && reach(run, at + 1 + step.jf, state);

	bool holds = test == BPF_JEQ   ? left == right
		     : test == BPF_JGT ? left > right
		     : test == BPF_JGE ? left >= right
				       : (left & right) != 0;

	return reach(run, at + 1 + (holds ? step.jt : step.jf), state);
}

static bool is_harmless(const struct filtered_call *call, uint64_t verdict)
{
	uint32_t action = verdict & SECCOMP_RET_ACTION_FULL, code = verdict & SECCOMP_RET_DATA;

	return verdict != UNKNOWN && (action == SECCOMP_RET_ALLOW ||
				      (action == SECCOMP_RET_ERRNO && call->may_be_denied &&
				       (code == EPERM || code == EACCES || code == ENOSYS)));
}

/* False if the filter may end here with a verdict that is not harmless. */
static bool run_step(const struct filter_run *run, size_t at, struct sock_filter step)
{
	uint64_t *cells = run->states[at].cells;
	uint64_t operand = BPF_SRC(step.code) == BPF_X ? cells[CELL_X] : step.k;
	unsigned class = BPF_CLASS(step.code);

	switch (class) {
	case BPF_RET:
		return is_harmless(run->call,
				   BPF_RVAL(step.code) == BPF_A ? cells[CELL_A] : step.k);
	case BPF_JMP:
		return branch(run, at, step, operand);
	case BPF_LD:
	case BPF_LDX:
		cells[class == BPF_LD ? CELL_A : CELL_X] = load(run, cells, step);
		break;
	case BPF_ST:
	case BPF_STX:
		cells[step.k % BPF_MEMWORDS] = cells[class == BPF_ST ? CELL_A : CELL_X];
		break;
	case BPF_ALU:
		/* To divide by zero kills the thread. */
		if (BPF_OP(step.code) == BPF_DIV && (!operand || operand == UNKNOWN))
			return false;
		cells[CELL_A] = compute(BPF_OP(step.code), cells[CELL_A], operand);
		break;
	default:
		if (BPF_MISCOP(step.code) == BPF_TAX)
			cells[CELL_X] = cells[CELL_A];
		else
			cells[CELL_A] = cells[CELL_X];
	}
	return reach(run, at + 1, &run->states[at]);
}

bool seccomp_filter_allows(const struct sock_filter *code, size_t count,
			   const struct filtered_call *call)
{
	AUTO(free) struct filter_state *states = memory_resize(NULL, count + 1, sizeof(*states));
	struct filter_run run = { call, states, count };

	for (size_t at = 0; at < count; at++)
		states[at].is_reached = false;
	if (!reach(&run, 0, &(struct filter_state){ .is_reached = true }))
		return false;
	for (size_t at = 0; at < count; at++) {
		if (states[at].is_reached && !run_step(&run, at, code[at]))
			return false;
	}
	return true;
}
