// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/fetcher.h"

#include "recorder/kernel_calls.h"
#include "recorder/thread_storage.h"

enum {
	MIN_PAGE = 4096
};

static inline uint64_t status_of(uint32_t size, enum fetch_fault fault)
{
	return (uint64_t)fault << 32 | size;
}

/* What the loads of one hit have in common. */
struct loader {
	struct space_state *space;
	uint64_t stack;
	uint32_t tid; /* 0 until a load needs it */
};

static inline long read_by_kernel(struct loader *loader, uint64_t address, void *bytes, size_t size)
{
	loader->tid = loader->tid ?: kernel_tid(loader->space);
	return kernel_read_as(loader->space, address, bytes, size, loader->tid);
}

/* The recorder's own frame shows that the page of the stack's top is there. */
static inline uint64_t read_words(struct loader *loader, uint64_t address, uint64_t *out,
				  size_t count)
{
	uint64_t size = count * sizeof(*out), end = ((loader->stack - 1) | (MIN_PAGE - 1)) + 1;

	if (address >= end - MIN_PAGE && address < end && size <= end - address) {
		for (size_t i = 0; i < count; i++)
			out[i] = ((const volatile any_word *)address)[i];
		return status_of(size, FAULT_NONE);
	}

	long got = read_by_kernel(loader, address, out, size);

	return got < 0 ? status_of(0, FAULT_SECCOMP)
		       : status_of(got, (uint64_t)got == size ? FAULT_NONE : FAULT_BAD_POINTER);
}

/* A string may end just before a page that it would take the program long to fault in. */
static inline size_t bytes_in_first_page(const struct fetch_step *step, uint64_t address)
{
	size_t size = step->words * WORD, in_page = MIN_PAGE - address % MIN_PAGE;

	return step->kind == STEP_CHECKED_TEXT && in_page < size ? in_page : 0;
}

static inline bool has_zero(const uint64_t *words, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (!((const volatile char *)words)[i])
			return true;
	}
	return false;
}

/* Goes on from `pointer` with load number `first`. With none left, that is the word. */
static inline __attribute__((always_inline)) uint64_t load_checked(struct loader *loader,
								   const struct fetch_step *step,
								   size_t first, uint64_t pointer,
								   uint64_t *out)
{
	const any_word *offsets = (const any_word *)(step + 1);

	for (size_t i = first; i < step->loads; i++) {
		uint64_t address = pointer + offsets[i];

		if (!pointer && (i || step->reg != NO_BASE))
			return status_of(0, FAULT_NULL);
		if (i + 1 == step->loads) {
			size_t head = bytes_in_first_page(step, address);

			if (head && read_by_kernel(loader, address, out, head) == (long)head &&
			    has_zero(out, head))
				return status_of(head, FAULT_NONE);
			return read_words(loader, address, out, step->words);
		}

		uint64_t status = read_words(loader, address, out, 1);

		pointer = out[0];
		out[0] = 0;
		if (status >> 32)
			return status_of(0, status >> 32);
	}
	out[0] = pointer;
	return status_of(WORD, FAULT_NONE);
}

/* The bounds of a goroutine's stack, or NULL. */
static inline const struct address_range *goroutine_stack(const struct remembered_key *key,
							  const uint64_t *registers)
{
	return key->goroutine_register == NO_BASE
		       ? NULL
		       : (const struct address_range *)registers[key->goroutine_register];
}

/* The frames of one stack take neighbouring slots, so that they neither collide nor touch many
 * pages. */
static __attribute__((noinline)) uint64_t *slot_of(struct space_state *space, uint64_t position,
						   const struct address_range *goroutine,
						   uint32_t key)
{
	if (goroutine)
		position -= goroutine->end;

	uint64_t hash = (position / WORD / REMEMBERED_SLOTS + (uintptr_t)goroutine) * GOLDEN_RATIO;

	hash = ((hash >> 32 ^ hash) + key) * GOLDEN_RATIO;
	return &space->remembered[(position / WORD + (hash >> 40)) % REMEMBERED_SLOTS];
}

/* A goroutine's stack may move, so an address in it is kept as its negative distance from the top.
 */
static inline void remember(struct space_state *space, const struct fetch_step *step,
			    const uint64_t *registers, uint64_t stack, uint64_t word)
{
	const struct remembered_key *key = (const struct remembered_key *)(step + 1);
	const struct address_range *goroutine = goroutine_stack(key, registers);

	if (goroutine && word >= goroutine->start && word < goroutine->end)
		word -= goroutine->end;
	__atomic_store_n(slot_of(space, stack + step->offset, goroutine, key->key), word,
			 __ATOMIC_RELAXED);
}

static inline uint64_t recall(struct space_state *space, const struct fetch_step *step,
			      const uint64_t *registers, uint64_t stack)
{
	const struct remembered_key *key = (const struct remembered_key *)(step + 1 + step->loads);
	const struct address_range *goroutine = goroutine_stack(key, registers);
	uint64_t word = __atomic_load_n(slot_of(space, stack + step->offset, goroutine, key->key),
					__ATOMIC_RELAXED);

	return goroutine && (int64_t)word < 0 ? word + goroutine->end : word;
}

static inline void read_float(int reg, uint64_t *out)
{
	machine_read_float(out, (reg - FLOAT_LOW) % MAX_FLOAT_REGISTERS, reg >= FLOAT_HIGH);
}

static inline uint64_t scaled(struct scaled_index index, const uint64_t *registers)
{
	uint64_t word = registers[index.reg];

	if (index.width != INDEX_WORD)
		word = index.width == INDEX_SIGNED_HALF ? (uint64_t)(int32_t)word : (uint32_t)word;
	return word * index.scale;
}

static inline size_t count_operands(const struct fetch_step *step)
{
	return step->loads + (step->reg == REMEMBERED_WORD) + step->is_shared;
}

/*
 * Makes what loads it can from an earlier step's bytes, and returns how many that is. `out` is at
 * the status. The word after it has the pointer for the next load, before and after.
 */
static __attribute__((noinline)) size_t load_shared(const struct fetch_step *step, uint64_t *out)
{
	const struct shared_source *source = (const void *)(step + count_operands(step));
	const uint64_t *shared = out - source->distance;
	size_t words = source->load + 1 == step->loads ? step->words : 1;
	uint64_t status = shared[0];

	if (step->reg == REMEMBERED_WORD && shared[-1] != out[-1])
		return 0;
	if (status >> 32 == FAULT_NULL) {
		out[1] = 0;
		return source->load;
	}
	if ((uint32_t)status < source->skip + words * WORD)
		return 0;
	for (size_t i = 0; i < words; i++)
		out[1 + i] =
			((const volatile any_word *)((const char *)(shared + 1) + source->skip))[i];
	return source->load + 1;
}

/* Fills in a status and the words after it, the first of which has the base if that is a register.
 */
static inline void run_checked(struct loader *loader, const struct fetch_step *step, uint64_t *out)
{
	struct space_state *space = loader->space;
	size_t first = step->is_shared ? load_shared(step, out) : base_is_tls_entry(step->reg);
	enum fetch_fault fault = FAULT_NONE;

	if (step->is_shared && first == step->loads) {
		out[0] = status_of(step->words * WORD, FAULT_NONE);
		return;
	}
	if (base_is_thread_local(step->reg))
		fault = thread_storage_find(
			space, step->reg, step->loads ? *(const any_word *)(step + 1) : 0, out + 1);
	else if (base_is_comm(step->reg) && !kernel_comm(space, step->reg - COMM_LOW, out + 1))
		fault = FAULT_SECCOMP;

	uint64_t base = out[1];

	for (size_t i = 1; i <= step->words; i++)
		((volatile uint64_t *)out)[i] = 0;
	out[0] = fault ? status_of(0, fault) : load_checked(loader, step, first, base, out + 1);
}

/* It passes over the step's operands, and gives the end of what it has recorded. */
static inline uint64_t *run_blank(const struct fetch_step **at, uint64_t *out)
{
	const struct fetch_step *step = *at;
	bool recalls = step->reg == REMEMBERED_WORD;
	size_t words = recalls + 1 + step->words;

	for (size_t i = 0; i < words; i++)
		((volatile uint64_t *)out)[i] = 0;
	out[recalls] = status_of(0, FAULT_BAD_POINTER);
	*at += count_operands(step);
	return out + words;
}

/*
 * So many steps from `step` on, which are blank if the count is negative: a seventh argument would
 * take stack. It is apart, so that a site that needs none of this saves no registers for it.
 */
static __attribute__((noinline)) void run_any(struct space_state *space,
					      const struct site_descriptor *site,
					      const uint64_t *registers, uint64_t *out,
					      const struct fetch_step *step, int left)
{
	uint64_t stack = registers[site->stack_register];
	struct loader loader = { space, stack, 0 };

	for (; left; left += left < 0 ? 1 : -1, step++) {
		if (step->kind < STEP_FLOAT) {
			*out++ = fetcher_run_sure(&step, registers);
		} else if (step->kind == STEP_FLOAT) {
			read_float(step->reg, out++);
		} else if (step->kind == STEP_REMEMBER) {
			remember(space, step++, registers, stack, out[-1]);
		} else if (left < 0 && !step->is_for_pairing) {
			out = run_blank(&step, out);
		} else {
			bool recalls = step->reg == REMEMBERED_WORD;

			out += recalls;
			if (recalls)
				out[1] = out[-1] = recall(space, step, registers, stack);
			else if (register_is_float(step->reg))
				read_float(step->reg, out + 1);
			else
				out[1] = (step->reg < FLOAT_LOW ? registers[step->reg] : 0) +
					 scaled(step->index, registers);
			run_checked(&loader, step, out);
			out += 1 + step->words;
			step += count_operands(step);
		}
	}
}

void fetcher_run(struct space_state *space, const struct site_descriptor *site,
		 const uint64_t *registers, uint64_t *out, bool is_blank)
{
	const struct fetch_step *step = site->steps;

	for (int left = site->step_count; left; left--, step++) {
		if (step->kind >= STEP_FLOAT)
			return run_any(space, site, registers, out, step, is_blank ? -left : left);
		*out++ = fetcher_run_sure(&step, registers);
	}
}

static inline bool fetch_tested(struct space_state *space, const struct site_descriptor *site,
				const uint64_t *registers, const struct number_test *test,
				uint64_t *out)
{
	uint64_t record[3] = { 0 }; /* a step may look at the word before its own */

	run_any(space, site, registers, record + 1, &test->step, 1);
	*out = record[2];
	return (uint32_t)record[1] >= WORD - test->shift / 8u;
}

bool fetcher_passes_tests(struct space_state *space, const struct site_descriptor *site,
			  const uint64_t *registers)
{
	size_t next = site->first_test;

	while (next > TESTS_PASS) {
		const struct number_test *test = (const void *)((const uint64_t *)site + next);
		const struct fetch_step *step = &test->step;
		bool is_read = true;
		uint64_t word;

		if (step->kind < STEP_FLOAT)
			word = fetcher_run_sure(&step, registers);
		else if (step->kind == STEP_FLOAT)
			read_float(step->reg, &word);
		else
			is_read = fetch_tested(space, site, registers, test, &word);
		next = test->next[is_read &&
				  (word << test->shift & test->mask) - test->least <= test->span];
	}
	return next == TESTS_PASS;
}
