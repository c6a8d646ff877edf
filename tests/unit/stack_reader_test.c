// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts are written here as the recorder would write them, and as a hostile target might. */
#include "engine/jump/stack_reader.h"

#include <fcntl.h>

#include "unit.h"

enum {
	OUTER = 0x9000, /* stack pointers */
	INNER = 0x5000,
	PART_WORDS = (sizeof(struct stack_part) + STACK_PART_SIZE) / WORD,
};

static struct stack_reader reader;
static struct pending_stacks *pending;
static struct site site;

static int set_up(__attribute__((unused)) void **state)
{
	struct code_layout layout = { 0 };
	struct error err;

	reader = (struct stack_reader){ 0 };
	site = (struct site){ 0 };
	assert_true(binary_open(open("/proc/self/exe", O_RDONLY), "self", &site.binary, &err));
	site.vaddr = site.binary->entry_vaddr;
	vector_push(&site.actions, { .kind = ACTION_ENTER });
	vector_push(&layout.files, { site.binary, .addresses = { site.vaddr, site.vaddr + 1 } });
	assert_int_equal(stack_reader_add_layout(&reader, &layout), 1);
	assert_int_equal(stack_reader_add_layout(&reader, &layout), 1);
	vector_free(&layout.files);
	return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
	stack_reader_free_pending(TAKE(pending));
	stack_reader_free(&reader);
	binary_close(site.binary);
	vector_free(&site.actions);
	return 0;
}

static bool add(const struct stack_part *head)
{
	uint64_t words[PART_WORDS] = { 0 };

	memcpy(words, head, sizeof(*head));
	return stack_reader_add_part(&pending, words, PART_WORDS);
}

static void add_registers(uint64_t stack_pointer)
{
	assert_true(add(&(struct stack_part){ stack_pointer, 1, stack_facts.register_count * WORD,
					      .kind = PART_REGISTERS }));
}

static void add_bytes(uint64_t stack_pointer, uint8_t index, uint16_t size)
{
	assert_true(
		add(&(struct stack_part){ stack_pointer, 1, size, PART_BYTES, .index = index }));
}

static struct record hit_at(uint64_t stack_pointer)
{
	static const uint16_t offsets[] = { 0 };
	struct record hit = { RECORD_HIT, .hit = { &site, .data = (uint8_t *)&stack_pointer,
						   .offsets = offsets } };

	stack_reader_complete(&reader, pending, 0, &hit);
	return (struct record){ .sample = hit.sample, .stack = hit.stack };
}

static void assert_site_alone(struct record hit)
{
	assert_null(hit.sample);
	assert_int_equal(hit.stack->count, 1);
	assert_true(hit.stack->is_cut);
}

TEST(a_handler_between_the_parts_leaves_both_stacks_whole)
{
	add_registers(OUTER);
	add_bytes(OUTER, 0, STACK_PART_SIZE);
	assert_true(add(&(struct stack_part){ INNER, 1, 2 * WORD, .kind = PART_RETURNS }));

	const struct backtrace *inner = hit_at(INNER).stack;

	assert_int_equal(inner->count, 3);
	assert_false(inner->is_cut);
	add_bytes(OUTER, 1, 64);
	assert_int_equal(hit_at(OUTER).sample->stack_size, STACK_PART_SIZE + 64);
}

TEST(a_stack_serves_one_hit)
{
	add_registers(OUTER);
	assert_non_null(hit_at(OUTER).sample);
	assert_site_alone(hit_at(OUTER));
}

TEST(a_copy_ends_where_a_part_is_missing)
{
	add_registers(OUTER);
	add_bytes(OUTER, 0, STACK_PART_SIZE);
	add_bytes(OUTER, 2, STACK_PART_SIZE);
	assert_int_equal(hit_at(OUTER).sample->stack_size, STACK_PART_SIZE);
	add_bytes(OUTER, 0, STACK_PART_SIZE);
	assert_site_alone(hit_at(OUTER));
}

TEST(stacks_whose_hits_never_come_do_not_pile_up)
{
	for (uint64_t stack_pointer = 0; stack_pointer <= OUTER; stack_pointer += 0x100)
		add_registers(stack_pointer);
	assert_site_alone(hit_at(0));
	assert_non_null(hit_at(OUTER).sample);
}

TEST(a_part_that_lies_about_its_size_kind_or_layout_is_not_used)
{
	assert_false(
		add(&(struct stack_part){ OUTER, 1, STACK_PART_SIZE + 1, .kind = PART_RETURNS }));
	assert_false(
		add(&(struct stack_part){ OUTER, 1, STACK_PART_SIZE, .kind = PART_REGISTERS }));
	assert_false(add(&(struct stack_part){ OUTER, 1, .kind = UINT8_MAX }));
	assert_false(stack_reader_add_part(&pending, NULL, 0));
	for (uint32_t layout = 0; layout <= 2; layout += 2) {
		assert_true(add(&(struct stack_part){ OUTER, layout, WORD, .kind = PART_RETURNS }));
		assert_site_alone(hit_at(OUTER));
	}
}

#define WITH_READER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(WITH_READER(a_handler_between_the_parts_leaves_both_stacks_whole),
	  WITH_READER(a_stack_serves_one_hit), WITH_READER(a_copy_ends_where_a_part_is_missing),
	  WITH_READER(stacks_whose_hits_never_come_do_not_pile_up),
	  WITH_READER(a_part_that_lies_about_its_size_kind_or_layout_is_not_used))
