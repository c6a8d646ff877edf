// SPDX-License-Identifier: GPL-2.0-or-later
/* Patches functions of this program, takes some hits' windows out, and runs them at every step. */
#include "engine/jump/window_removal.h"

#include "arch/hit.h"
#include "arch/relocate.h"
#include "patcher.h"
#include "unit.h"

enum {
	MAX_PLACES = 8,
	CODE_SIZE = 48, /* no function below is longer */
	ONE_PAGE = 1 << 30,
};

/* It is called with 0 and with 3, and 2. */
struct shape {
	long (*function)(long, long);
	int instruction_count;
};

#ifdef __x86_64__
FUNCTION(hops, "xor %eax, %eax; 1: add %rdi, %rax; dec %rsi; jnz 1b; ret; .fill 8, 1, 0x90");
FUNCTION(loops, "push %rbx; 1: add %rdi, %rdi; dec %rsi; jnz 1b; mov %rdi, %rax; pop %rbx; ret");
FUNCTION(forks, "mov $1, %eax; test %rdi, %rdi; jz 1f; inc %rax; ret; hlt; 1: ret");
FUNCTION(borrows, "xor %esi, %esi; lea (%rdi, %rsi), %rax; add $1000, %rax; add $1000, %rax; ret");
FUNCTION(enters_borrows, "jmp borrows + 2");
FUNCTION(has_marker, "endbr64; 1: add $1, %rdi; dec %rsi; jnz 1b; mov %rdi, %rax; ret");
FUNCTION(retries,
	 "mov $39, %eax; 1: syscall; mov $39, %eax; dec %rsi; jnz 1b; mov %rdi, %rax; ret");
FUNCTION(calls, "push %rbx; call hops; pop %rbx; ret");

static const struct shape shapes[] = { { hops, 5 },    { loops, 7 },	  { forks, 7 },
				       { borrows, 5 }, { has_marker, 6 }, { retries, 7 },
				       { calls, 2 } };
#else
FUNCTION(hops, "mov x2, #0; 1: add x2, x2, x0; subs x1, x1, #1; b.ne 1b; mov x0, x2; ret");
FUNCTION(has_marker, "hint #34; 1: add x0, x0, #1; subs x1, x1, #1; b.ne 1b; ret");

static const struct shape shapes[] = { { hops, 6 }, { has_marker, 5 } };
#endif

/* The results, and the hits that are wanted. */
static void describe_run(const struct shape *shape, const bool *is_wanted, struct buffer *out)
{
	for (long argument = 0; argument <= 3; argument += 3) {
		buffer_format(out, " %ld:", shape->function(argument, 2));
		for (const char *hit = patcher_hits(); *hit; hit++) {
			if (is_wanted[*hit - '0'])
				buffer_char(out, *hit);
		}
	}
}

static void remove_and_check(const struct shape *shape, struct window_removal *removal,
			     const bool *is_wanted, uint64_t page_size)
{
	AUTO(vector_free) patch_vector edits = { 0 };
	AUTO(buffer_free) struct buffer before = { 0 };

	describe_run(shape, is_wanted, &before);
	window_removal_advance(removal, is_wanted, page_size, &edits);
	vector_each(edit, &edits) {
		AUTO(buffer_free) struct buffer after = { 0 };
		uint64_t page = edit->vaddr / page_size;

		assert_int_equal((edit->vaddr + edit->size - 1) / page_size, page);
		patcher_write_code(patcher_bias() + edit->vaddr, edit->bytes, edit->size);
		if (edit < vector_last(&edits) && edit[1].vaddr / page_size == page)
			continue;
		describe_run(shape, is_wanted, &after);
		assert_string_equal(buffer_string(&after), buffer_string(&before));
	}
}

/* Takes out each subset of the hits, and then the rest. */
static void try_all_subsets(const struct shape *shape, int count, const uint8_t *original,
			    uint64_t page_size)
{
	uintptr_t start = (uintptr_t)shape->function;
	const bool none[MAX_PLACES] = { false };
	uint8_t patched[CODE_SIZE];

	memcpy(patched, (const void *)start, CODE_SIZE);
	for (unsigned subset = 0; subset < 1u << count; subset++) {
		struct window_removal *removal = window_removal_new(patcher_windows());
		bool is_wanted[MAX_PLACES] = { false };

		for (int i = 0; i < count; i++)
			is_wanted[i] = subset >> i & 1;
		remove_and_check(shape, removal, is_wanted, page_size);
		remove_and_check(shape, removal, none, page_size);
		if (page_size == ONE_PAGE)
			assert_memory_equal((const void *)start, original, CODE_SIZE);
		window_removal_free(removal);
		patcher_write_code(start, patched, CODE_SIZE);
	}
}

static void try_requests(const struct shape *shape, const struct patcher_request *requests,
			 int count, const uint8_t *original)
{
	static const uint64_t page_sizes[] = { ONE_PAGE, 16, 8 };

	patcher_apply(requests, count);
	for (size_t i = 0; i < COUNT_OF(page_sizes); i++)
		try_all_subsets(shape, count, original, page_sizes[i]);
}

static void try_shape(const struct shape *shape, const uint8_t *original)
{
	struct patcher_request all[MAX_PLACES] = { 0 };

	for (int i = 0; i < shape->instruction_count; i++)
		all[i] = (struct patcher_request)AT(shape->function, i);
	for (int i = 0; i < shape->instruction_count; i++)
		try_requests(shape, (struct patcher_request[]){ all[0], all[i] }, 2, original);
	try_requests(shape, all, shape->instruction_count, original);
}

TEST(the_hits_that_stay_are_the_same_after_every_write)
{
	uint8_t originals[COUNT_OF(shapes)][CODE_SIZE];

	for (size_t i = 0; i < COUNT_OF(shapes); i++)
		memcpy(originals[i], (const void *)shapes[i].function, CODE_SIZE);
	for (size_t i = 0; i < COUNT_OF(shapes); i++)
		try_shape(&shapes[i], originals[i]);
}

static size_t count_edits(bool is_first_wanted)
{
	struct window_removal *removal = window_removal_new(patcher_windows());
	AUTO(vector_free) patch_vector edits = { 0 };

	window_removal_advance(removal, (bool[]){ is_first_wanted, false }, ONE_PAGE, &edits);
	window_removal_free(removal);
	return edits.count;
}

TEST(a_hop_and_its_pad_go_only_when_their_hit_does)
{
	size_t pads = 0;

	PATCH(AT(hops, 0));
	assert_int_equal(count_edits(true), 0);
	assert_int_equal(count_edits(false), jump_facts.hop_size ? 2 : 1);
	for (uint64_t at = 0; at < CODE_SIZE; at++)
		pads += windows_has_pad(patcher_windows(), (uintptr_t)hops - patcher_bias() + at);
	assert_int_equal(pads, jump_facts.hop_size ? 1 : 0);
}

TEST(a_jump_fits_in_the_first_instruction_of_a_hit)
{
	for (int is_go = 0; is_go <= 1; is_go++) {
		AUTO(buffer_free) struct buffer code = { 0 };
		struct skimmed first;

		arch_add_hit((struct hit_code){ .descriptor = 1024,
						.red_zone = is_go ? hit_facts.go_red_zone
								  : hit_facts.red_zone,
						.is_go = is_go },
			     &code);
		assert_true(arch_skim((const uint8_t *)code.bytes, code.length, 0, &first));
		assert_true(first.length >= jump_facts.jump_size);
	}
}

RUN_TESTS(cmocka_unit_test(the_hits_that_stay_are_the_same_after_every_write),
	  cmocka_unit_test(a_hop_and_its_pad_go_only_when_their_hit_does),
	  cmocka_unit_test(a_jump_fits_in_the_first_instruction_of_a_hit))
