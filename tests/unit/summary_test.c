// SPDX-License-Identifier: GPL-2.0-or-later
/* The summary and weighted folded stacks, on made-up calls at the edges of what they hold. */
#include "view/summary.h"

#include <math.h>

#include "base/memory.h"
#include "unit.h"
#include "view/folded.h"
#include "view/summary_groups.h"

#define NUMBER(number) ((struct value){ .name = "n", .kind = VALUE_SIGNED, .integer = (number) })
#define REAL(number) ((struct value){ .name = "n", .kind = VALUE_FLOAT, .real = (number) })
#define LARGEST ((__int128)(~(unsigned __int128)0 >> 1))

static const struct function outer = { .name = "outer" }, inner = { .name = "inner" };

struct rig {
	struct reporter reporter;
	struct tally tally;
	struct buffer out, said;
	struct sink *sink;
	uint64_t last_id;
};

static void note_message(struct reporter *reporter, enum report_level level, const char *text)
{
	assert_int_equal(level, REPORT_WARNING);
	buffer_format(&((struct rig *)reporter)->said, "%s\n", text);
}

static struct rig *rig_new(void)
{
	struct rig *rig = NEW(struct rig);

	rig->reporter.message = note_message;
	rig->tally.reporter = &rig->reporter;
	return rig;
}

static struct rig *summary_rig(struct summary_style style)
{
	struct rig *rig = rig_new();

	rig->sink = summary_new(&rig->out, style, &rig->tally);
	return rig;
}

static void rig_free(struct rig *rig)
{
	sink_free(rig->sink);
	buffer_free(&rig->out);
	buffer_free(&rig->said);
	free(rig);
}

DEFINE_AUTO(struct rig *, rig_free)

static struct value text_named(enum value_kind kind, const char *text)
{
	struct value value = value_of_text(kind, text);

	value.name = "n";
	return value;
}

static void finish(struct rig *rig, struct call call, struct event event)
{
	call.id = call.id ?: ++rig->last_id;
	call.function = call.function ?: &outer;
	event.type = EVENT_EXIT;
	event.call = &call;
	sink_emit(rig->sink, &event);
}

static void add_by(struct rig *rig, struct value value)
{
	finish(rig, (struct call){ 0 }, (struct event){ .by = { &value, 1 } });
}

static void add_total(struct rig *rig, const struct function *function, struct value value)
{
	finish(rig, (struct call){ .function = function },
	       (struct event){ .totals = { &value, 1 } });
}

static void mark_time(struct rig *rig, enum event_type type, uint64_t time_ns)
{
	sink_emit(rig->sink, &(struct event){ .type = type, .time_ns = time_ns });
}

static size_t count_of(struct buffer *text, const char *part)
{
	size_t count = 0;

	for (const char *at = buffer_string(text); (at = strstr(at, part)); at++)
		count++;
	return count;
}

#define assert_once(text, part) assert_int_equal(count_of(text, part), 1)

TEST(values_share_a_row_only_if_they_are_the_same)
{
	AUTO(rig_free) struct rig *rig = summary_rig((struct summary_style){ .is_json = true });
	struct value some = { .name = "Some", .kind = VALUE_SIGNED };
	struct value ok = { .name = "Ok", .kind = VALUE_SIGNED };
	struct value values[] = {
		text_named(VALUE_STRING, "a"),
		text_named(VALUE_STRING, "a"),
		text_named(VALUE_NAME, "a"),
		text_named(VALUE_UNAVAILABLE, "a"),
		NUMBER(1),
		NUMBER(((__int128)1 << 64) + 1),
		REAL(NAN),
		{ "n", VALUE_VARIANT, .parts = { &some, 1 } },
		{ "n", VALUE_VARIANT, .parts = { &ok, 1 } },
	};

	values[1].is_cut = true;
	for (size_t i = 0; i < 2 * COUNT_OF(values); i++)
		add_by(rig, values[i % COUNT_OF(values)]);
	add_by(rig, REAL(-NAN));
	add_by(rig, (struct value){ "n", VALUE_UNSIGNED, .integer = 1 });
	mark_time(rig, EVENT_END, 0);
	assert_int_equal(count_of(&rig->out, "\"calls\":2,"), COUNT_OF(values) - 2);
	assert_int_equal(count_of(&rig->out, "\"calls\":3,"), 2);
	assert_once(&rig->out, "\"by\":{\"n\":null},\"unavailable\":{\"by.n\":\"a\"}");
}

TEST(a_total_is_exact_past_64_bits_and_an_overflow_is_said)
{
	AUTO(rig_free)
	struct rig *rig = summary_rig((struct summary_style){ .is_json = true, .total_count = 1 });

	for (int i = 0; i < 2; i++) {
		add_total(rig, &outer, NUMBER(UINT64_MAX));
		add_total(rig, &inner, NUMBER(LARGEST));
	}
	mark_time(rig, EVENT_END, 0);
	assert_once(&rig->out, "\"sum\":{\"n\":36893488147419103230}");
	assert_once(&rig->out, "\"sum\":{\"n\":null},\"unavailable\":{\"sum.n\":\"overflow\"}");
	assert_once(&rig->said, "--total n overflowed");
}

TEST(what_is_no_number_is_left_out_of_a_total_and_that_is_said)
{
	AUTO(rig_free) struct rig *rig = summary_rig((struct summary_style){ .total_count = 1 });

	add_total(rig, &inner, text_named(VALUE_UNAVAILABLE, "optimized out"));
	add_total(rig, &outer, NUMBER(-3));
	add_total(rig, &outer, REAL(0.5));
	add_total(rig, &outer, REAL(NAN));
	mark_time(rig, EVENT_END, 0);
	assert_once(&rig->out, " -2.5  outer [n of 2]\n        1 ");
	assert_once(&rig->out, " -  inner\n");
	assert_once(&rig->said, "--total n leaves out 2 calls (first: optimized out)");
}

TEST(each_interval_has_room_for_all_the_rows_again)
{
	AUTO(rig_free) struct rig *rig = summary_rig((struct summary_style){ .interval_ns = 10 });

	for (int i = 0; i < 2 * (MAX_GROUPS + 3); i++) {
		uint64_t time_ns = i < MAX_GROUPS + 3 ? 0 : 10;

		finish(rig, (struct call){ .start_ns = time_ns },
		       (struct event){ .time_ns = time_ns, .by = { &NUMBER(i), 1 } });
	}
	mark_time(rig, EVENT_END, 15);
	assert_int_equal(count_of(&rig->out, "\n        1 "), 2 * MAX_GROUPS);
	assert_int_equal(count_of(&rig->out, "\n        3 "), 2);
	assert_int_equal(count_of(&rig->out, "outer  [other]\n"), 2);
	assert_once(&rig->said, "[other]");
}

TEST(a_call_that_spans_intervals_keeps_its_self_time)
{
	AUTO(rig_free)
	struct rig *rig =
		summary_rig((struct summary_style){ .is_json = true, .interval_ns = 100 });

	finish(rig, (struct call){ .id = 2, .parent = 1, .depth = 1, .start_ns = 20 },
	       (struct event){ .time_ns = 50 });
	finish(rig, (struct call){ .id = 1, .start_ns = 10 }, (struct event){ .time_ns = 200 });
	mark_time(rig, EVENT_END, 250);
	assert_once(&rig->out, "\"max\":30,\"from\":0,\"to\":100}");
	assert_once(&rig->out, "\"total\":190,\"self\":160,");
	assert_once(&rig->out, "\"max\":190,\"from\":200,\"to\":250}");
}

TEST(intervals_end_by_the_records_time_alone)
{
	AUTO(rig_free)
	struct rig *rig = summary_rig((struct summary_style){ .interval_ns = SECOND });

	sink_tick(rig->sink, 5 * SECOND);
	assert_int_equal(rig->out.length, 0);
	sink_emit(rig->sink, &(struct event){ .type = EVENT_LOST, .lost = 4 });
	mark_time(rig, EVENT_TICK, 2 * SECOND);
	sink_emit(rig->sink, &(struct event){ EVENT_END, 2 * SECOND, .lost = 4 });
	assert_string_equal(buffer_string(&rig->out),
			    "# from 0.000000 to 1.000000: 0 calls\n<lost 4 events>\n\n"
			    "# from 1.000000 to 2.000000: 0 calls\n");
}

TEST(a_long_silence_is_one_interval)
{
	AUTO(rig_free) struct rig *rig = summary_rig((struct summary_style){ .interval_ns = 1 });

	mark_time(rig, EVENT_END, UINT64_MAX);
	assert_int_equal(count_of(&rig->out, "# from"), 3);
}

TEST(cpu_time_counts_a_recursion_once_and_says_what_it_lacks)
{
	AUTO(rig_free) struct rig *rig = summary_rig((struct summary_style){ .is_json = true });

	finish(rig, (struct call){ .id = 2, .parent = 1, .depth = 1, .start_ns = 20 },
	       (struct event){ .time_ns = 50, .cpu_ns = 25, .has_cpu = true });
	finish(rig, (struct call){ .id = 1 },
	       (struct event){ .time_ns = 90, .cpu_ns = 40, .has_cpu = true });
	mark_time(rig, EVENT_REPORT, 95);
	finish(rig, (struct call){ .id = 3, .start_ns = 100 }, (struct event){ .time_ns = 110 });
	mark_time(rig, EVENT_END, 110);
	assert_once(&rig->out, "\"cpu\":40,\"from\":0,\"to\":95,\"interim\":true}");
	assert_once(&rig->out, "\"cpu\":40,\"cpu_timed\":2}");
}

TEST(a_function_that_was_given_up_stays_marked)
{
	for (int is_json = 0; is_json < 2; is_json++) {
		AUTO(rig_free)
		struct rig *rig = summary_rig(
			(struct summary_style){ .is_json = is_json, .interval_ns = 10 });

		for (uint64_t time_ns = 5; time_ns < 20; time_ns += 10)
			finish(rig, (struct call){ 0 }, (struct event){ .time_ns = time_ns });
		sink_emit(rig->sink, &(struct event){ EVENT_GIVEN_UP, 16, .function = &outer });
		finish(rig, (struct call){ .function = &inner }, (struct event){ .time_ns = 25 });
		mark_time(rig, EVENT_END, 26);
		assert_int_equal(
			count_of(&rig->out, is_json ? "\"partial\":true" : "outer [partial]"), 2);
		assert_once(&rig->out, is_json ? "\"to\":10}" : "outer\n");
	}
}

TEST(folded_weights_keep_fractions_and_say_what_they_cannot_hold)
{
	AUTO(rig_free) struct rig *rig = rig_new();

	rig->sink = folded_new(&rig->out, true, &rig->tally);
	add_total(rig, &outer, REAL(0.25));
	add_total(rig, &outer, NUMBER(2));
	add_total(rig, &outer, NUMBER(-1));
	add_total(rig, &inner, NUMBER(UINT64_MAX - 1));
	add_total(rig, &inner, NUMBER(7));
	mark_time(rig, EVENT_END, 0);
	assert_once(&rig->out, "outer 2.25\n");
	assert_once(&rig->out, "inner 18446744073709551615\n");
	assert_once(&rig->said, "leaves out 1 call (first: negative)");
	assert_once(&rig->said, "overflowed");
}

RUN_TESTS(cmocka_unit_test(values_share_a_row_only_if_they_are_the_same),
	  cmocka_unit_test(a_total_is_exact_past_64_bits_and_an_overflow_is_said),
	  cmocka_unit_test(what_is_no_number_is_left_out_of_a_total_and_that_is_said),
	  cmocka_unit_test(each_interval_has_room_for_all_the_rows_again),
	  cmocka_unit_test(a_call_that_spans_intervals_keeps_its_self_time),
	  cmocka_unit_test(intervals_end_by_the_records_time_alone),
	  cmocka_unit_test(a_long_silence_is_one_interval),
	  cmocka_unit_test(cpu_time_counts_a_recursion_once_and_says_what_it_lacks),
	  cmocka_unit_test(a_function_that_was_given_up_stays_marked),
	  cmocka_unit_test(folded_weights_keep_fractions_and_say_what_they_cannot_hold))
