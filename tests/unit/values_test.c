// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/text.h"
#include "engine/uprobe/filter.h"
#include "engine/uprobe/uprobe_capabilities.h"
#include "values/builtin.h"
#include "values/capture.h"
#include "values/decode.h"
#include "view/text_value.h"

/* After them, since cmocka has a fail() of its own. */
#include "unit.h"

/* A process of one page. What is read outside it goes as it does in the kernel. */
enum {
	BASE = 0x10000,
	STACK = 0x7000000,
	PAGE_WORDS = 512,
	BLOCK_WORDS = 64,
	STALE = 0x5a,
	ENDED = 1
};

struct process {
	uint64_t registers[32];
	uint64_t memory[PAGE_WORDS];
};

static bool is_mapped(pid_t pid, uint64_t address)
{
	return pid == ENDED || address - BASE < PAGE_WORDS * WORD;
}

static void run_fetch(const struct process *process, const struct fetch *fetch, uint64_t *out)
{
	uint64_t value = process->registers[fetch->reg];

	memset(out, STALE, BLOCK_WORDS * WORD);
	for (unsigned i = 0; i + 1 < fetch->loads; i++) {
		if (!is_mapped(0, value + fetch->offsets[i]))
			return;
		value = process->memory[(value + fetch->offsets[i] - BASE) / WORD];
	}
	*out = value;
	for (unsigned i = 0; fetch->loads && i < (fetch->block_words ?: 1u); i++) {
		uint64_t address = value + fetch->offsets[fetch->loads - 1] + i * WORD;

		out[i] = is_mapped(0, address) ? process->memory[(address - BASE) / WORD] : 0;
	}
}

/* Of a function whose first argument is `first`; "rejected" if the call fails the condition. */
static void assert_shown_in(pid_t pid, const char *value, const char *condition, uint64_t first,
			    const char *expected)
{
	static uint64_t words[MAX_FETCHES][BLOCK_WORDS];
	struct process process = { .memory = { BASE + 16, 0, 0x6968, UINT64_MAX } };
	struct binary binary = { 0 };
	struct scope scope = { .binary = &binary, .is_entry = true };
	struct request request = { .limits = &uprobe_capabilities.fetches, .string_limit = 256 };
	AUTO(buffer_free) struct buffer text = { 0 };
	const uint8_t *bytes[MAX_FETCHES];
	const struct capture *capture;
	struct error err;

	assert_true(request_add_value(&request, value, &err));
	assert_true(!condition || request_add_condition(&request, condition, &err));
	assert_true(capture_make(&request, &scope, NULL, "f", true, &capture, &err));
	process.registers[arch.argument_registers[0]] = first;
	for (size_t i = 0; i < capture->entry.fetch_count; i++) {
		run_fetch(&process, &capture->entry.fetches[i].fetch, words[i]);
		bytes[i] = (const uint8_t *)words[i];
	}

	struct fetched fetched = { &capture->entry, bytes, .stack_position = STACK, .pid = pid,
				   .is_mapped = is_mapped };
	struct values tested = decode_operands(&fetched, capture->entry.tested, &request.arena);

	if (condition_passes(capture->condition, tested, (struct values){ 0 }))
		text_add_values(&text,
				decode_values(&fetched, capture->entry.shown, &request.arena));
	else
		buffer_text(&text, "rejected");
	request_free(&request);
	assert_string_equal(buffer_string(&text), expected);
}

static void assert_shown(const char *value, const char *condition, uint64_t first,
			 const char *expected)
{
	assert_shown_in(0, value, condition, first, expected);
}

TEST(zeros_from_a_process_that_has_ended_are_not_taken_for_a_string)
{
	assert_shown_in(ENDED, "v=arg0:str", NULL, 0xdeadbeef, "v=<empty, or a bad pointer>");
	assert_shown_in(ENDED, "v=arg0:str", NULL, STACK + 64, "v=\"\"");
	assert_shown_in(ENDED, "v=arg0:str", NULL, BASE + 8, "v=\"\"");
}

TEST(a_fault_at_any_depth_is_told_from_a_value)
{
	assert_shown("v=**arg0:u16", NULL, BASE, "v=26984");
	assert_shown("v=*arg0:str", NULL, BASE, "v=\"hi\"");
	assert_shown("v=*arg0", NULL, BASE + 8, "v=0");
	assert_shown("v=**arg0", NULL, BASE + 8, "v=<NULL pointer>");
	assert_shown("v=***arg0", NULL, BASE + 8, "v=<NULL pointer>");
	assert_shown("v=***arg0", NULL, BASE, "v=<bad pointer>");
	assert_shown("v=****arg0", NULL, BASE, "v=<bad pointer>");
	assert_shown("v=**arg0:str", NULL, 2 * BASE, "v=<bad pointer>");
}

TEST(what_lies_past_the_end_of_a_mapping_is_not_zero)
{
	uint64_t end = BASE + PAGE_WORDS * WORD;

	assert_shown("v=arg0:u8[3]", NULL, end - 1, "v=[0, <bad pointer>, <bad pointer>]");
	assert_shown("v=*arg0:u64", NULL, end - 4, "v=<bad pointer>");
	assert_shown("v=*arg0:u64", NULL, end - 8, "v=0");
}

TEST(a_cast_sets_the_width_and_the_sign)
{
	assert_shown("arg0:s8", NULL, 0x1ff, "arg0=-1");
	assert_shown("arg0[3]:u32", NULL, BASE, "arg0[3]=4294967295");
	assert_shown("+16(arg0):char[2]", NULL, BASE, "+16(arg0)=\"hi\"");
	assert_shown("v = arg0:f32", NULL, 0x3dcccccd, "v=0.1");
}

TEST(no_comparison_holds_for_what_is_unavailable)
{
	assert_shown("arg0", "*arg0 == 0", 0, "rejected");
	assert_shown("arg0", "!(*arg0 == 0)", 0, "rejected");
	assert_shown("arg0", "*arg0 || !arg0", 0, "arg0=0");
}

TEST(conditions_bind_as_in_c)
{
	assert_shown("arg0", "arg0 == 1 || arg0 == 2 && arg0 == 3", 1, "arg0=1");
	assert_shown("arg0", "(arg0 == 1 || arg0 == 2) && arg0 == 3", 1, "rejected");
	assert_shown("arg0", "(arg0)[0] ~ 'h?' && arg0 >= 64K && arg0 < 65536.5", BASE,
		     "arg0=65536");
	assert_shown("arg0:u8", "arg0:u8 == -1 && !(arg0 & 0x100)", 255, "arg0=255");
}

static void assert_filter(const char *condition, const char *expected)
{
	struct binary binary = { 0 };
	struct scope scope = { .binary = &binary, .is_entry = true };
	struct request request = { .limits = &uprobe_capabilities.fetches, .string_limit = 256 };
	AUTO(buffer_free) struct buffer text = { 0 };
	const struct capture *capture;
	struct error err;

	assert_true(request_add_condition(&request, condition, &err));
	assert_true(capture_make(&request, &scope, NULL, "f", true, &capture, &err));
	if (capture->filter)
		filter_add_text(&text, capture->filter);
	assert_string_equal(capture->filter ? buffer_string(&text) : "none", expected);
	request_free(&request);
}

TEST(the_kernel_gets_only_what_every_passing_call_satisfies)
{
	assert_filter("!(arg0 < 1K || arg1 & 2)", "((c0 >= 1024) && !(c1 & 2))");
	assert_filter("ret < 0 && arg0:s32 == -1", "(c0 == -1)");
	assert_filter("ret < 0 || arg0 == 1", "none");
	assert_filter("!(arg0 == 1 && arg1 == \"a\")", "none");
	assert_filter("arg0:u8 < 300", "none");
	assert_filter("1 < arg0 && 2 >= arg1 && 3 != arg2",
		      "(((c0 > 1) && (c1 <= 2)) && (c2 != 3))");
	assert_filter("arg0:bool == 1 && arg1:bool < 1", "((c0 & 1) && !(c1 & 1))");
	assert_filter("arg0:bool < 2", "none");
	assert_filter("arg0 == 1 || arg0 == 2 || arg0 == 3 || arg0 == 4 || arg0 == 5", "none");
	assert_filter(
		"(arg0 == 1 || ret == 1) && arg1 > 1 && arg1 > 2 && arg1 > 3 && arg1 > 4 && arg1 > 5",
		"((((c0 > 1) && (c1 > 2)) && (c2 > 3)) && (c3 > 4))");
}

TEST(random_text_parses_or_gets_a_column)
{
	static const char *const tokens[] = {
		"a", "(",  ")",	 "*", "->", ".", "[", "]", "1",	 "-",
		"!", "&&", "==", "'", "\\", ":", "%", "&", "0x", "e"
	};
	uint64_t seed = 1;
	size_t parsed = 0;

	for (int round = 0; round < 20000; round++) {
		AUTO(arena_free) struct arena arena = { 0 };
		AUTO(buffer_free) struct buffer text = { 0 };
		const struct expr *expr;
		struct error err;

		for (uint64_t count = next_random(&seed) % 8; count; count--)
			buffer_text(&text, tokens[next_random(&seed) % COUNT_OF(tokens)]);
		if (expr_parse_condition(buffer_string(&text), &arena, &expr, &err))
			parsed++;
		else
			assert_in_range(strtoul(strrchr(err.text, ' '), NULL, 10), 1,
					text.length + 1);
	}
	assert_true(parsed > 100);
}

RUN_TESTS(cmocka_unit_test(zeros_from_a_process_that_has_ended_are_not_taken_for_a_string),
	  cmocka_unit_test(a_fault_at_any_depth_is_told_from_a_value),
	  cmocka_unit_test(what_lies_past_the_end_of_a_mapping_is_not_zero),
	  cmocka_unit_test(a_cast_sets_the_width_and_the_sign),
	  cmocka_unit_test(no_comparison_holds_for_what_is_unavailable),
	  cmocka_unit_test(conditions_bind_as_in_c),
	  cmocka_unit_test(the_kernel_gets_only_what_every_passing_call_satisfies),
	  cmocka_unit_test(random_text_parses_or_gets_a_column))
