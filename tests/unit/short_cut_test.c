// SPDX-License-Identifier: GPL-2.0-or-later
/* With --cpu every hit goes the long way, so the same records must give the same events with it. */
#include "base/buffer.h"
#include "calls/calls.h"
#include "unit.h"

enum {
	FUNCTIONS = 6,
	FUNCTION_SIZE = 0x100,
	FIRST_VADDR = 0x1000,
	TOP = 0x7fff0000,
	RUNS = 300,
	HITS_PER_RUN = 400,
};

enum site_role {
	AT_ENTRY,
	AT_RETURN,
	AT_SHARED_RETURN,
	AT_JUMP,
	AT_LOOP,
	AT_HOOK,
	ROLES
};

struct program {
	struct capture capture;
	struct traced functions[FUNCTIONS];
	struct action actions[FUNCTIONS][ROLES];
	struct site sites[FUNCTIONS][ROLES];
};

struct log {
	struct sink sink;
	struct buffer text;
	size_t returns;
};

static void log_event(struct sink *sink, const struct event *event)
{
	struct log *log = (struct log *)sink;
	const struct call *call = event->call;

	if (!event_has_call(event))
		return;
	log->returns += event->type == EVENT_EXIT && event->end == END_RETURN;
	buffer_format(&log->text, "%d %d at %ju: %s %ju in %ju, depth %u, thread %d, task %ju\n",
		      event->type, event->end, (uintmax_t)event->time_ns, call->function->name,
		      (uintmax_t)call->id, (uintmax_t)call->parent, call->depth, call->tid,
		      (uintmax_t)call->task);
}

static uint64_t vaddr_of(size_t function)
{
	return FIRST_VADDR + function % FUNCTIONS * FUNCTION_SIZE;
}

static struct action action_of(const struct traced *traced, size_t function, enum site_role role)
{
	static const enum action_kind kinds[ROLES] = { ACTION_ENTER, ACTION_RETURN, ACTION_RETURN,
						       ACTION_JUMP,  ACTION_LOOP,   ACTION_HOOK };
	static const enum runtime_hook hooks[] = { HOOK_FIBER, HOOK_SIGNAL_STACK, HOOK_SWITCH };
	struct action action = { kinds[role], .stack_fetch = 0, .caller_fetch = 1 };

	if (role == AT_ENTRY)
		action.entry.traced = traced;
	else if (role == AT_HOOK)
		action.hook = (struct hook_action){ hooks[function % COUNT_OF(hooks)],
						    .start_fetch = 0, .size_fetch = 1 };
	else
		action.exit =
			(struct exit_action){ role == AT_SHARED_RETURN ? 0 : vaddr_of(function),
					      .jump = { vaddr_of(function + 1),
							.target_fetch = NO_FETCH } };
	return action;
}

static struct program *program_new(void)
{
	static const char *const names[FUNCTIONS] = { "a", "b", "c", "d", "e", "a" };
	struct program *program = NEW(struct program);

	for (size_t i = 0; i < FUNCTIONS; i++) {
		program->functions[i] = (struct traced){
			.function.name = names[i],
			.vaddrs = { vaddr_of(i), vaddr_of(i) + FUNCTION_SIZE },
			.capture = &program->capture,
			.has_returns = true,
			.may_restart = i == 2,
			.has_uretprobe = i == 3,
			.is_dropped = i == 4,
			.dropped_ns = HITS_PER_RUN / 2,
			.is_part = i == 5,
		};
		for (enum site_role role = 0; role < ROLES; role++) {
			program->actions[i][role] = action_of(&program->functions[i], i, role);
			program->sites[i][role].actions.items = &program->actions[i][role];
			program->sites[i][role].actions.count = 1;
		}
	}
	return program;
}

struct open_call {
	size_t function;
	uint64_t words[2]; /* its position and its caller */
};

typedef VECTOR(struct open_call) call_stack;

/* Mostly what a program would do, and now and then something else. */
static enum site_role next_hit(call_stack *stack, uint64_t *seed, struct open_call *out)
{
	static const uint64_t strays[] = { 16, -16, 1 << 14, -(1 << 14), 1 << 24, -(1 << 24) };
	struct open_call top =
		stack->count ? *vector_last(stack) : (struct open_call){ 0, { TOP } };
	uint64_t choice = next_random(seed) % 100;
	size_t function = next_random(seed) % FUNCTIONS;

	*out = top;
	if (choice < 45 || !stack->count) {
		*out = (struct open_call){ function,
					   { top.words[0] - 32, vaddr_of(top.function) + 8 } };
		out->words[0] += choice ? 0 : strays[next_random(seed) % COUNT_OF(strays)];
		vector_push(stack, *out);
		return AT_ENTRY;
	}
	if (choice < 92) {
		stack->count--;
		return choice < 85 ? AT_RETURN : AT_SHARED_RETURN;
	}
	out->function = next_random(seed) % 2 ? function : top.function;
	out->words[1] += next_random(seed) % 4 == 0;
	return next_random(seed) % (next_random(seed) % 8 ? AT_HOOK : ROLES);
}

static void run(const struct program *program, uint64_t seed, bool wants_cpu, struct log *log)
{
	static const uint16_t offsets[] = { 0, 8 };
	struct calls *calls = calls_new(
		(struct calls_options){ .wants_exits = true, .wants_cpu = wants_cpu }, &log->sink);
	call_stack stacks[2] = { 0 };

	for (uint64_t time_ns = 1; time_ns <= HITS_PER_RUN; time_ns++) {
		size_t thread = next_random(&seed) % 16 == 0;
		struct open_call hit;
		enum site_role role = next_hit(&stacks[thread], &seed, &hit);

		calls_add(calls, &(struct record){ RECORD_HIT, 1, 1 + (pid_t)thread, time_ns,
						   .hit = { &program->sites[hit.function][role],
							    .data = (const uint8_t *)hit.words,
							    .offsets = offsets } });
	}
	calls_finish(calls, 0);
	calls_free(calls);
	vector_free(&stacks[0]);
	vector_free(&stacks[1]);
}

TEST(the_short_cut_pairs_as_the_long_way_does)
{
	AUTO(free) struct program *program = program_new();
	struct log quick = { .sink.emit = log_event }, thorough = quick;

	for (uint64_t seed = 1; seed <= RUNS; seed++) {
		quick.text.length = thorough.text.length = 0;
		run(program, seed, false, &quick);
		run(program, seed, true, &thorough);
		assert_string_equal(buffer_string(&quick.text), buffer_string(&thorough.text));
	}
	assert_true(quick.returns > RUNS * HITS_PER_RUN / 8);
	buffer_free(&quick.text);
	buffer_free(&thorough.text);
}

RUN_TESTS(cmocka_unit_test(the_short_cut_pairs_as_the_long_way_does))
