// SPDX-License-Identifier: GPL-2.0-or-later
/* Random call trees through the filters and the summary, against sums made the slow way. */
#include "base/text.h"
#include "trace/repair.h"
#include "unit.h"
#include "view/histogram.h"
#include "view/slower.h"
#include "view/tree_filter.h"
#include "view/view.h"
#include "json/read.h"
#include "json/write.h"

enum {
	CALLS = 4000,
	THREADS = 3,
	DEEPEST = 9
};

static const struct function functions[] = { { .name = "a" }, { .name = "b" }, { .name = "c" } };

struct tree {
	struct call calls[CALLS + 1]; /* by id */
	uint64_t duration_ns[CALLS + 1];
	struct event events[2 * CALLS + 2];
	size_t count;
};

static struct tree *tree_new(uint64_t seed)
{
	struct tree *tree = NEW(struct tree);
	uint64_t innermost[THREADS] = { 0 }, last_id = 0, now_ns = 0;

	tree->events[tree->count++].type = EVENT_START;
	while (tree->count <= 2 * CALLS) {
		pid_t thread = (pid_t)(next_random(&seed) % THREADS);
		struct call *call = &tree->calls[innermost[thread]];
		enum event_type type = EVENT_ENTER;

		now_ns += next_random(&seed) % 100;
		if (last_id < CALLS && call->depth < DEEPEST && next_random(&seed) % 2) {
			tree->calls[last_id + 1] = (struct call){
				.id = last_id + 1,
				.parent = call->id,
				.start_ns = now_ns,
				.tid = thread + 1,
				.depth = call->id ? call->depth + 1 : 0,
				.function = &functions[next_random(&seed) % COUNT_OF(functions)],
			};
			call = &tree->calls[innermost[thread] = ++last_id];
		} else if (call->id) {
			type = EVENT_EXIT;
			tree->duration_ns[call->id] = now_ns - call->start_ns;
			innermost[thread] = call->parent;
		} else {
			continue;
		}
		tree->events[tree->count++] =
			(struct event){ .type = type, .time_ns = now_ns, .call = call };
	}
	tree->events[tree->count++] = (struct event){ .type = EVENT_END, .time_ns = now_ns };
	return tree;
}

static void play(const struct tree *tree, struct sink *sink)
{
	for (size_t i = 0; i < tree->count; i++)
		sink_emit(sink, &tree->events[i]);
	sink_free(sink);
}

/* A last stage that fails unless what reaches it is balanced. */
struct checker {
	struct sink sink;
	VECTOR(uint64_t) open[THREADS + 1];
	bool is_shown[CALLS + 1];
};

static void check(struct sink *sink, const struct event *event)
{
	struct checker *checker = (struct checker *)sink;

	if (!event_has_call(event))
		return;

	typeof(checker->open[0]) *open = &checker->open[event->call->tid];

	if (event->type == EVENT_EXIT)
		assert_int_equal(open->count ? open->items[--open->count] : 0, event->call->id);
	assert_int_equal(event->call->depth, open->count);
	assert_int_equal(event->call->parent, open->count ? *vector_last(open) : 0);
	if (event->type == EVENT_ENTER)
		vector_push(open, event->call->id);
	checker->is_shown[event->call->id] = true;
}

static void check_all_closed(struct sink *sink)
{
	for (int tid = 1; tid <= THREADS; tid++) {
		assert_int_equal(((struct checker *)sink)->open[tid].count, 0);
		vector_free(&((struct checker *)sink)->open[tid]);
	}
}

/* How many levels up the outermost call of the function is, or -1. */
static int levels_under(const struct tree *tree, uint64_t id, const struct function *function)
{
	int found = -1;

	for (int level = 0; id; id = tree->calls[id].parent, level++)
		found = tree->calls[id].function == function ? level : found;
	return found;
}

TEST(filters_keep_the_right_calls_and_a_balanced_trace)
{
	AUTO(free) struct tree *tree = tree_new(1);
	AUTO(patterns_free) pattern_vector within = { 0 };
	struct checker checker = { .sink = { check, check_all_closed } };
	struct tally tally = { 0 };
	struct error err;

	assert_true(patterns_add(&within, "b", &err));
	play(tree, tree_filter_new(slower_new(&checker.sink, 500, &tally), &within, 3, &tally));
	for (uint64_t id = 1; id <= CALLS; id++) {
		int level = levels_under(tree, id, &functions[1]);

		assert_int_equal(checker.is_shown[id],
				 level >= 0 && level < 3 && tree->duration_ns[id] >= 500);
	}
}

TEST(a_limit_holds_when_entries_come_late)
{
	AUTO(free) struct tree *tree = tree_new(2);

	for (uint64_t limit = 1; limit < 50; limit++) {
		struct checker checker = { .sink = { check, check_all_closed } };
		struct tally tally = { 0 };
		struct limit_options options = { .limit = limit };
		uint64_t shown = 0;

		play(tree, slower_new(limit_new(&checker.sink, options, &tally), 900, &tally));
		for (uint64_t id = 1; id <= CALLS; id++)
			shown += checker.is_shown[id];
		assert_int_equal(shown, limit);
		assert_true(tally.is_satisfied);
	}
}

static void tick(struct sink *sink, uint64_t time_ns)
{
	sink_emit(sink, &(struct event){ .type = EVENT_TICK, .time_ns = time_ns });
}

TEST(an_open_call_is_slow_once_it_cannot_have_left_by_a_jump)
{
	struct checker checker = { .sink = { check, check_all_closed } };
	struct call call = { .id = 1, .tid = 1, .function = functions };
	struct tally tally = { 0 };
	struct sink *slower = slower_new(&checker.sink, MILLISECOND, &tally);

	sink_emit(slower, &(struct event){ .type = EVENT_ENTER, .call = &call });
	tick(slower, MILLISECOND + TAIL_DELAY_NS - 1);
	sink_tick(slower, SECOND);
	assert_false(checker.is_shown[1]);
	tick(slower, MILLISECOND + TAIL_DELAY_NS);
	assert_true(checker.is_shown[1]);
	sink_emit(slower, &(struct event){ .type = EVENT_EXIT, .call = &call, .end = END_TAIL });
	sink_free(slower);
}

TEST(a_trace_with_records_missing_is_mended)
{
	AUTO(free) struct tree *tree = tree_new(3);
	struct checker checker = { .sink = { check, check_all_closed } };
	uint64_t added = 0, missing = 0;
	struct sink *mend = repair_new(&checker.sink, &added);

	for (size_t i = 0; i < tree->count; i++) {
		const struct event *event = &tree->events[i];

		if (event_has_call(event) && event->call->function == &functions[0])
			continue;
		if (event->type == EVENT_EXIT && event->call->id % 5 == 0)
			missing++;
		else
			sink_emit(mend, event);
	}
	sink_free(mend);
	assert_int_equal(added, missing);
}

TEST(the_summary_counts_recursion_once_and_callees_out_of_self)
{
	AUTO(free) struct tree *tree = tree_new(4);
	struct view_options options = { .is_summary = true, .format = FORMAT_JSON };
	struct output output = { 0 };
	struct tally tally = { 0 };

	play(tree, view_new(&options, &output, &tally));
	for (const struct function *each = functions; each < functions + 3; each++) {
		uintmax_t calls = 0, total_ns = 0, self_ns = 0;

		for (const struct call *call = tree->calls + 1; call <= tree->calls + CALLS;
		     call++) {
			uint64_t duration_ns = tree->duration_ns[call->id];

			calls += call->function == each;
			total_ns += levels_under(tree, call->id, each) == 0 ? duration_ns : 0;
			self_ns += call->function == each ? duration_ns : 0;
			self_ns -= tree->calls[call->parent].function == each ? duration_ns : 0;
		}

		AUTO(free)
		char *row = string_format("\"calls\":%ju,\"timed\":%ju,\"total\":%ju,\"self\":%ju,",
					  calls, calls, total_ns, self_ns);

		assert_non_null(strstr(buffer_string(&output.pending), row));
	}
	buffer_free(&output.pending);
}

TEST(percentiles_are_within_two_percent)
{
	for (uint64_t step = 1; step < (uint64_t)1 << 50; step += step / 3 + 1) {
		struct histogram histogram = { 0 };

		for (uint64_t i = 1; i <= 200; i++)
			histogram_add(&histogram, i * step);
		for (unsigned percent = 1; percent <= 100; percent++) {
			uint64_t exact = step * 2 * percent;

			assert_in_range(histogram_percentile(&histogram, percent),
					exact - exact / 50, exact + exact / 50);
		}
		histogram_free(&histogram);
	}
}

TEST(every_duration_lies_within_its_octave)
{
	for (int bits = 0; bits < 64; bits++) {
		uint64_t least = (uint64_t)1 << bits, most = least + (least - 1);
		int octave = histogram_octave_of(least);

		assert_int_equal(histogram_octave_of(most), octave);
		assert_int_equal(histogram_floor(octave), least);
		assert_int_equal(histogram_ceiling(octave), bits < 63 ? most + 1 : most);
	}
}

static bool read_back(struct buffer *saved, size_t piece, struct view_options options,
		      struct output *output)
{
	struct tally tally = { 0 };
	uint64_t added = 0;
	struct sink *sink = repair_new(view_new(&options, output, &tally), &added);
	struct json_reader *reader = json_reader_new(sink, NULL);
	struct error err;
	bool is_good = true;

	for (size_t at = 0; is_good && at < saved->length; at += piece)
		is_good = json_reader_feed(reader, saved->bytes + at,
					   piece < saved->length - at ? piece : saved->length - at,
					   &err);
	assert_true(is_good || text_starts(err.text, "line "));
	json_reader_finish(reader);
	sink_free(sink);
	json_reader_free(reader);
	return is_good;
}

#define TEXT(label, sort, string)                                                       \
	{                                                                               \
		.name = (label), .kind = (sort), .text = { string, sizeof(string) - 1 } \
	}

static void emit_values(struct sink *sink)
{
	const struct value elements[] = { TEXT(NULL, VALUE_UNAVAILABLE, "gone"),
					  { .kind = VALUE_CHAR, .integer = '\'' } };
	const struct value members[] = {
		TEXT("x", VALUE_UNAVAILABLE, "why"),
		{ .name = "v", .kind = VALUE_ARRAY, .is_cut = true, .parts = { elements, 2 } },
	};
	const struct value variants[] = {
		{ .name = "Some", .kind = VALUE_STRUCT, .parts = { members, 2 } },
		TEXT("Err", VALUE_UNAVAILABLE, "bad pointer"),
	};
	const struct value after[] = {
		TEXT("none", VALUE_NIL, "nullopt"),
		{ "errno", VALUE_NAME, .is_bare = true, .text = { "ENOENT", 6 } },
		{ "one", VALUE_VARIANT, .is_tuple = true, .parts = { variants, 1 } },
		{ "many", VALUE_VARIANT, .parts = { variants, 1 } },
		{ "lost", VALUE_VARIANT, .is_tuple = true, .parts = { variants + 1, 1 } },
		{ "pair", VALUE_STRUCT, .is_tuple = true, .parts = { members, 2 } },
		{ "long", VALUE_ARRAY, .is_cut = true, .full_length = 9, .parts = { elements, 2 } },
	};
	const struct value args[] = {
		TEXT("dur", VALUE_UNAVAILABLE, "optimized out"),
		TEXT("bytes", VALUE_STRING, "\xff\0\x1b\"é"),
		TEXT("source", VALUE_STRING, "\\xc3\\xa9"),
		TEXT("p->text", VALUE_STRING, "0x1f"),
		TEXT("q.y", VALUE_UNAVAILABLE, "unreadable"),
		TEXT("mode", VALUE_NAME, "STRICT"),
		{ .name = "p", .kind = VALUE_STRUCT, .parts = { members, 2 } },
		{ .name = "at", .kind = VALUE_POINTER, .integer = 0x1f },
		{ .name = "raw", .kind = VALUE_REGISTER, .integer = UINT64_MAX << 40 },
		{ .name = "huge", .kind = VALUE_UNSIGNED, .integer = -1 },
		{ .name = "zero", .kind = VALUE_FLOAT, .real = -0.0 },
		{ .name = "odd", .kind = VALUE_FLOAT, .real = -__builtin_inf() },
	};
	struct call call = { .id = 1, .function = functions, .args = { args, COUNT_OF(args) } };

	sink_emit(sink, &(struct event){ .type = EVENT_ENTER, .call = &call });
	sink_emit(sink, &(struct event){ .type = EVENT_EXIT,
					 .call = &call,
					 .ret = &args[6],
					 .after = { after, COUNT_OF(after) } });
	sink_emit(sink, &(struct event){ .type = EVENT_END });
	sink_free(sink);
}

TEST(values_read_the_same_replayed_as_live)
{
	AUTO(buffer_free) struct buffer saved = { 0 };
	struct view_options options = { 0 };
	struct output live = { 0 }, replayed = { 0 };
	struct tally tally = { 0 };

	emit_values(view_new(&options, &live, &tally));
	emit_values(json_writer_new(&saved));
	assert_true(read_back(&saved, 1, options, &replayed));
	assert_string_equal(buffer_string(&replayed.pending), buffer_string(&live.pending));
	assert_non_null(strstr(buffer_string(&live.pending),
			       " ENOENT after(none=nullopt, one=Some({x=<why>"));
	assert_non_null(strstr(buffer_string(&live.pending), "many=Some{x=<why>"));
	assert_non_null(
		strstr(buffer_string(&live.pending), "lost=Err(<bad pointer>), pair=(<why>, ["));
	assert_non_null(strstr(buffer_string(&live.pending), "]...(len=9))"));
	buffer_free(&live.pending);
	buffer_free(&replayed.pending);
}

TEST(a_damaged_trace_is_read_or_refused_by_line)
{
	static const char bytes[] = "0123456789-\"[]{},:ne\n\xff";
	AUTO(free) struct tree *tree = tree_new(5);
	AUTO(buffer_free) struct buffer saved = { 0 };
	uint64_t seed = 6;
	int refused = 0;

	tree->count = 40;
	for (int round = 0; round < 2000; round++) {
		struct view_options options = { .format = round % 4, .slower_ns = round % 3 };
		struct output output = { 0 };

		options.is_summary = options.has_histograms = round % 8 < 2;
		saved.length = 0;
		play(tree, json_writer_new(&saved));
		emit_values(json_writer_new(&saved));
		saved.bytes[next_random(&seed) % saved.length] =
			bytes[next_random(&seed) % sizeof(bytes)];
		refused += !read_back(&saved, 500, options, &output);
		buffer_free(&output.pending);
	}
	assert_in_range(refused, 1, 1999);
}

RUN_TESTS(cmocka_unit_test(filters_keep_the_right_calls_and_a_balanced_trace),
	  cmocka_unit_test(a_limit_holds_when_entries_come_late),
	  cmocka_unit_test(an_open_call_is_slow_once_it_cannot_have_left_by_a_jump),
	  cmocka_unit_test(a_trace_with_records_missing_is_mended),
	  cmocka_unit_test(the_summary_counts_recursion_once_and_callees_out_of_self),
	  cmocka_unit_test(percentiles_are_within_two_percent),
	  cmocka_unit_test(every_duration_lies_within_its_octave),
	  cmocka_unit_test(values_read_the_same_replayed_as_live),
	  cmocka_unit_test(a_damaged_trace_is_read_or_refused_by_line))
