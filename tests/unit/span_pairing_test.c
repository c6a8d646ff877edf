// SPDX-License-Identifier: GPL-2.0-or-later
/* --span on made-up calls and points, in any order. */
#include "unit.h"
#include "view/span_pairing.h"

enum {
	STEPS = 300,
	THREADS = 2,
	SPANS = 3
};

static const struct function functions[] = {
	{ .name = "plain" },
	{ .name = "a", .span_marks = { 1, 0 } },
	{ .name = "b", .span_marks = { 2, 1 } },
	{ .name = "c", .span_marks = { 0, 2 } },
	{ .name = "d", .span_marks = { 4, 4 } },
};

typedef VECTOR(struct call) call_stack;

/* A last stage that fails unless each lane is strictly nested, in time too. */
struct nesting {
	struct sink sink;
	struct map lanes, ids;
	uint64_t last_ns, timed_spans;
	size_t open_count;
};

static void check(struct sink *sink, const struct event *event)
{
	struct nesting *nesting = (struct nesting *)sink;
	const struct call *call = event->call;

	assert_true(event->time_ns >= nesting->last_ns);
	nesting->last_ns = event->time_ns;
	if (event->type == EVENT_END)
		assert_int_equal(nesting->open_count, 0);
	if (!event_has_call(event))
		return;

	call_stack *open = map_get(&nesting->lanes, call_lane(call)) ?: NEW(call_stack);

	map_put(&nesting->lanes, call_lane(call), open);
	if (event->type == EVENT_EXIT) {
		assert_int_equal(open->count ? open->items[--open->count].id : 0, call->id);
		nesting->open_count--;
		nesting->timed_spans += call->function->is_span && event_has_duration(event);
	} else {
		assert_true(map_add(&nesting->ids, call->id));
	}
	assert_int_equal(call->depth, open->count);
	assert_int_equal(call->parent, open->count ? vector_last(open)->id : 0);
	if (event->type == EVENT_ENTER) {
		vector_push(open, *call);
		nesting->open_count++;
	}
}

static void nesting_free(struct sink *sink)
{
	struct nesting *nesting = (struct nesting *)sink;

	map_each(slot, &nesting->lanes) {
		vector_free(slot->value);
		free(slot->value);
	}
	map_free(&nesting->lanes);
	map_free(&nesting->ids);
}

static void leave(struct sink *sink, call_stack *open, uint64_t now_ns, enum call_end end)
{
	sink_emit(sink,
		  &(struct event){ EVENT_EXIT, now_ns, &open->items[--open->count], .end = end });
}

static void step(struct sink *sink, call_stack *open, pid_t tid, uint64_t now_ns, uint64_t *seed)
{
	unsigned choice = next_random(seed) % 100;
	struct call call = { .id = now_ns,
			     .start_ns = now_ns,
			     .pid = 1,
			     .tid = tid,
			     .function = &functions[next_random(seed) % COUNT_OF(functions)],
			     .is_rejected = next_random(seed) % 8 == 0,
			     .position = next_random(seed) % 3 };

	if (choice == 0) {
		sink_emit(sink, &(struct event){ .type = EVENT_LOST, .time_ns = now_ns });
	} else if (choice == 1 && !open->count) {
		sink_emit(sink, &(struct event){ EVENT_THREAD_END, .pid = 1, .tid = tid });
	} else if (choice < 40 && open->count) {
		leave(sink, open, now_ns, choice < 5 ? END_UNWOUND : END_RETURN);
	} else if (choice < 70) {
		sink_emit(sink, &(struct event){ EVENT_POINT, now_ns, .call = &call });
	} else {
		vector_push(open, call);
		sink_emit(sink, &(struct event){ EVENT_ENTER, now_ns, .call = &call });
	}
}

static span_vector spans_make(void)
{
	static const char *const texts[SPANS] = { "a..b", "b..c", "d..d" };
	span_vector spans = { 0 };
	struct error err;

	for (size_t i = 0; i < SPANS; i++)
		assert_true(spans_add(&spans, texts[i], &err));
	return spans;
}

TEST(the_trace_stays_nested_whatever_the_order)
{
	span_vector spans = spans_make();

	for (uint64_t round = 0; round < 500; round++) {
		struct nesting nesting = { .sink = { check, nesting_free } };
		struct tally tally = { 0 };
		struct sink *sink = span_pairing_new(
			&nesting.sink, (struct span_options){ .spans = &spans }, &tally);
		call_stack open[THREADS] = { 0 };
		uint64_t seed = round;

		for (uint64_t now_ns = 1; now_ns < STEPS; now_ns++)
			step(sink, &open[now_ns % THREADS], (pid_t)(1 + now_ns % THREADS), now_ns,
			     &seed);
		for (int i = 0; i < THREADS; i++) {
			while (open[i].count)
				leave(sink, &open[i], STEPS, END_UNSEEN);
			vector_free(&open[i]);
		}
		sink_emit(sink, &(struct event){ .type = EVENT_END, .time_ns = STEPS });
		assert_true(nesting.timed_spans);
		sink_free(sink);
	}
	spans_free(&spans);
}

TEST(begins_that_never_end_are_kept_only_up_to_the_caps)
{
	span_vector spans = spans_make();
	struct nesting nesting = { .sink = { check, nesting_free } };
	struct tally tally = { 0 };
	struct sink *sink =
		span_pairing_new(&nesting.sink, (struct span_options){ .spans = &spans }, &tally);
	struct call call = {
		.pid = 1, .tid = 1, .function = &functions[1], .position = UINT64_MAX
	};

	for (int i = 0; i < MAX_SPAN_DEPTH + 7; i++, call.position--) {
		call.id++;
		sink_emit(sink, &(struct event){ EVENT_POINT, .call = &call });
	}
	assert_int_equal(nesting.open_count, 7);
	for (int i = 0; i < MAX_OPEN_SPANS; i++) {
		call.task = ++call.id;
		sink_emit(sink, &(struct event){ EVENT_POINT, .call = &call });
	}
	assert_int_equal(nesting.open_count, MAX_OPEN_SPANS);
	sink_emit(sink, &(struct event){ .type = EVENT_END });
	sink_free(sink);
	spans_free(&spans);
}

RUN_TESTS(cmocka_unit_test(the_trace_stays_nested_whatever_the_order),
	  cmocka_unit_test(begins_that_never_end_are_kept_only_up_to_the_caps))
