// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --leaks on made-up calls: the orders that are too rare to provoke, and the caps.
 * UTRACE_TEST_ALLOCATIONS gives the last test more of them, to measure its memory.
 */
#include "match/allocators.h"
#include "unit.h"
#include "view/heap_blocks.h"
#include "view/leaks.h"

enum {
	PID = 100,
	OTHER_THREAD = 101
};

static const struct function function = { .name = "malloc" };
static const struct stack_frame frames[] = { { .function = "a" }, { .function = "b" } };

struct heap_run {
	struct buffer out;
	struct tally tally;
	struct sink *sink;
	struct call call;
};

static void run_begin(struct heap_run *run)
{
	*run = (struct heap_run){ .call = { .pid = PID, .tid = PID, .function = &function } };
	run->sink = leaks_new(&run->out, false, &run->tally);
}

static void run_check(struct heap_run *run, const char *part, const char *last_line)
{
	sink_emit(run->sink, &(struct event){ .type = EVENT_END });

	const char *text = buffer_string(&run->out), *last = strrchr(text, '\n');

	while (last > text && last[-1] != '\n')
		last--;
	assert_non_null(strstr(text, part));
	assert_string_equal(last, last_line);
	sink_free(run->sink);
	buffer_free(&run->out);
}

static struct value number(const char *name, uint64_t integer)
{
	return (struct value){ name, VALUE_UNSIGNED, .integer = integer };
}

/* The stack spells `place` in binary. */
static void enter(struct heap_run *run, uint64_t old, uint64_t size, unsigned place)
{
	const struct stack_frame *path[32];
	struct backtrace stack = { path, 0, false };
	struct value args[] = { number(HEAP_SIZE, size), number(HEAP_BLOCK, old) };
	struct call call = run->call;

	for (; place; place /= 2)
		path[stack.count++] = &frames[place % 2];
	call.args = (struct values){ args, COUNT_OF(args) };
	sink_emit(run->sink, &(struct event){ EVENT_ENTER, .call = &call, .stack = &stack });
}

static void leave(struct heap_run *run, enum call_end end, uint64_t address)
{
	struct value ret = number("ret", address);

	sink_emit(run->sink,
		  &(struct event){ EVENT_EXIT, .call = &run->call, .end = end, .ret = &ret });
}

static void allocate(struct heap_run *run, uint64_t address, uint64_t size, unsigned place)
{
	enter(run, 0, size, place);
	leave(run, END_RETURN, address);
}

static void release(struct heap_run *run, uint64_t address)
{
	struct value block = number(HEAP_BLOCK, address);
	struct call call = run->call;

	call.args = (struct values){ &block, 1 };
	sink_emit(run->sink, &(struct event){ EVENT_POINT, .call = &call });
}

static void end_process(struct heap_run *run)
{
	sink_emit(run->sink,
		  &(struct event){ EVENT_THREAD_END, .pid = run->call.pid, .tid = run->call.pid });
}

TEST(an_address_may_be_reused_before_realloc_returns)
{
	struct heap_run run;

	run_begin(&run);
	allocate(&run, 0x1000, 1, 1);
	enter(&run, 0x1000, 20, 2);
	run.call.tid = OTHER_THREAD;
	allocate(&run, 0x1000, 300, 3);
	run.call.tid = PID;
	leave(&run, END_RETURN, 0x2000);
	run_check(&run, "300 bytes in 1 block\n    b\n    b\n\n20 bytes",
		  "320 bytes in 2 blocks not freed\n");
}

TEST(a_process_keeps_its_leaks_when_another_gets_its_id)
{
	struct heap_run run;

	run_begin(&run);
	allocate(&run, 0x1000, 1, 1);
	allocate(&run, 0x2000, 20, 1);
	end_process(&run);
	run.call.tid = OTHER_THREAD;
	release(&run, 0x2000);
	run.call.tid = PID;
	allocate(&run, 0x1000, 300, 1);
	release(&run, 0x1000);
	run_check(&run, "", "1 byte in 1 block not freed\n");
}

TEST(nothing_counts_until_all_the_probes_are_on)
{
	struct heap_run run;

	run_begin(&run);
	run.tally.armed_ns = 5;
	allocate(&run, 0x1000, 1, 1);
	run.call.start_ns = 5;
	allocate(&run, 0x2000, 20, 1);
	run_check(&run, "", "20 bytes in 1 block not freed\n");
}

TEST(nothing_counts_once_a_function_is_given_up)
{
	struct heap_run run;

	run_begin(&run);
	allocate(&run, 0x1000, 1, 1);
	sink_emit(run.sink, &(struct event){ EVENT_GIVEN_UP, .function = &function });
	allocate(&run, 0x2000, 20, 1);
	sink_emit(run.sink, &(struct event){ EVENT_EXEC, .pid = PID });
	run_check(&run, "", "0 bytes in 0 blocks not freed\n");
}

TEST(a_free_that_was_not_seen_is_a_doubt)
{
	struct heap_run run;

	run_begin(&run);
	allocate(&run, 0x1000, 1, 1);
	allocate(&run, 0x1000, 20, 1);
	run_check(&run, "", "20 bytes in 1 block not freed <may be wrong>\n");
}

TEST(a_jump_is_a_doubt_unless_it_leads_to_another_allocator)
{
	for (unsigned place = 6; place <= 7; place++) {
		struct heap_run run;

		run_begin(&run);
		enter(&run, 0, 20, 7);
		leave(&run, END_TAIL, 0);
		allocate(&run, 0x1000, 20, place);
		run_check(&run, "",
			  place == 6 ? "20 bytes in 1 block not freed\n"
				     : "20 bytes in 1 block not freed <may be wrong>\n");
	}
}

TEST(only_stacks_that_have_blocks_count_against_the_cap)
{
	struct heap_run run;

	run_begin(&run);
	for (unsigned i = 1; i <= MAX_HEAP_STACKS; i++) {
		allocate(&run, 0x10, 1, MAX_HEAP_STACKS * 2 + i);
		release(&run, 0x10);
	}
	for (unsigned i = 1; i <= MAX_HEAP_STACKS + 7; i++)
		allocate(&run, 0x10ull * i, 1, i);
	run_check(&run, "7 bytes in 7 blocks\n    [other]\n",
		  "100007 bytes in 100007 blocks not freed\n");
}

TEST(blocks_beyond_the_cap_are_left_out_until_a_process_ends)
{
	const char *asked = getenv("UTRACE_TEST_ALLOCATIONS");
	uint64_t count = asked ? strtoull(asked, NULL, 10) : MAX_HEAP_BLOCKS + 5;
	struct heap_run run;

	run_begin(&run);
	for (uint64_t i = 1; i <= count; i++)
		allocate(&run, 0x10 * i, 1, asked ? 1 + i % MAX_HEAP_STACKS : 1);
	release(&run, 0x10);
	end_process(&run);
	run.call.pid = run.call.tid = 2 * PID;
	allocate(&run, 0x10, 1, 1);
	allocate(&run, 0x20, 1, 1);
	run_check(&run, "", "2000001 bytes in 2000001 blocks not freed <may be wrong>\n");
}

RUN_TESTS(cmocka_unit_test(an_address_may_be_reused_before_realloc_returns),
	  cmocka_unit_test(a_process_keeps_its_leaks_when_another_gets_its_id),
	  cmocka_unit_test(nothing_counts_until_all_the_probes_are_on),
	  cmocka_unit_test(nothing_counts_once_a_function_is_given_up),
	  cmocka_unit_test(a_free_that_was_not_seen_is_a_doubt),
	  cmocka_unit_test(a_jump_is_a_doubt_unless_it_leads_to_another_allocator),
	  cmocka_unit_test(only_stacks_that_have_blocks_count_against_the_cap),
	  cmocka_unit_test(blocks_beyond_the_cap_are_left_out_until_a_process_ends))
