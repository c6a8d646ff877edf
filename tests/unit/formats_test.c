// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/clock.h"
#include "base/memory.h"
#include "unit.h"
#include "view/call_tree.h"
#include "json/write.h"

static const struct function parse = { .name = "parse", .object = "/bin/app", .file_offset = 16 };
static const struct value zero = { .kind = VALUE_SIGNED };

static void emit(struct sink *sink, enum event_type type, uint64_t time_ns, const struct call *call)
{
	sink_emit(sink,
		  &(struct event){ .type = type, .time_ns = time_ns, .call = call, .ret = &zero });
}

TEST(a_short_call_is_one_line_even_while_another_thread_runs)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	struct sink *text = call_tree_new(&out, (struct column_style){ 0 });
	struct call quick = { .id = 1, .pid = 7, .tid = 7, .start_ns = 1000, .function = &parse };
	struct call slow = { .id = 2, .pid = 7, .tid = 8, .start_ns = 2000, .function = &parse };

	emit(text, EVENT_ENTER, quick.start_ns, &quick);
	emit(text, EVENT_ENTER, slow.start_ns, &slow);
	emit(text, EVENT_EXIT, 2920, &quick);
	emit(text, EVENT_TICK, 50 * MILLISECOND, NULL);
	assert_string_equal(buffer_string(&out), "0.000001      7      7       1.920  parse() = 0\n"
						 "0.000002      7      8           -  parse() {\n");
	out.length = 0;
	emit(text, EVENT_EXIT, SECOND, &slow);
	emit(text, EVENT_END, SECOND, NULL);
	assert_string_equal(buffer_string(&out),
			    "1.000000      7      8  999998.000  } parse = 0\n");
	sink_free(text);
}

TEST(a_call_keeps_what_its_goroutine_calls_on_another_thread)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	struct sink *text = call_tree_new(&out, (struct column_style){ 0 });
	struct call outer = { .id = 1, .task = 1, .pid = 7, .tid = 7, .function = &parse };
	struct call inner = {
		.id = 2, .parent = 1, .task = 1, .pid = 7, .tid = 8, .depth = 1, .function = &parse
	};

	emit(text, EVENT_ENTER, 0, &outer);
	emit(text, EVENT_ENTER, 0, &inner);
	emit(text, EVENT_EXIT, 1000, &inner);
	emit(text, EVENT_EXIT, 2000, &outer);
	assert_string_equal(buffer_string(&out),
			    "0.000000      7      7           -  parse() {\n"
			    "0.000000      7      8       1.000    parse() = 0\n");
	out.length = 0;
	emit(text, EVENT_END, SECOND, NULL);
	assert_string_equal(buffer_string(&out),
			    "0.000002      7      7       2.000  } parse = 0\n");
	sink_free(text);
}

TEST(json_names_what_is_missing_or_cut)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	struct sink *json = json_writer_new(&out);
	const struct value members[] = {
		{ .name = "x", .kind = VALUE_UNAVAILABLE, .text = { "why", 3 } },
		{ .name = "big", .kind = VALUE_UNSIGNED, .integer = -1 },
	};
	const struct value args[] = {
		{ .name = "s", .kind = VALUE_STRING, .is_cut = true, .text = { "a\n", 2 } },
		{ .name = "p", .kind = VALUE_STRUCT, .parts = { members, 2 } },
	};
	struct call call = { .id = 1, .pid = 7, .tid = 7, .function = &parse, .args = { args, 2 } };

	emit(json, EVENT_ENTER, 0, &call);
	assert_string_equal(
		buffer_string(&out),
		"{\"type\":\"enter\",\"id\":1,\"ts\":0,\"pid\":7,\"tid\":7,\"depth\":0,"
		"\"func\":\"parse\",\"object\":\"/bin/app\",\"offset\":16,\"args\":"
		"{\"s\":\"a\\n\",\"p\":{\"big\":340282366920938463463374607431768211455}},"
		"\"unavailable\":{\"p.x\":\"why\"},\"cut\":true,\"hints\":{\"s\":\"cut\",\"p.x\":0}}\n");
	sink_free(json);
}

RUN_TESTS(cmocka_unit_test(a_short_call_is_one_line_even_while_another_thread_runs),
	  cmocka_unit_test(a_call_keeps_what_its_goroutine_calls_on_another_thread),
	  cmocka_unit_test(json_names_what_is_missing_or_cut))
