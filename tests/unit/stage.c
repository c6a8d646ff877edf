// SPDX-License-Identifier: GPL-2.0-or-later
#include "stage.h"

enum {
	VALUE_REGISTER_NUMBER = 1
};

static void note(struct sink *sink, const struct event *event)
{
	struct buffer *seen = &((struct stage *)sink)->seen;

	if (event->type == EVENT_ENTER)
		buffer_format(seen, "%s( ", event->call->function->name);
	else if (event->type == EVENT_EXIT && event->end == END_RETURN)
		buffer_format(seen, ")%s=%d ", event->call->function->name,
			      (int)event->ret->integer);
	else if (event->type == EVENT_EXIT)
		buffer_format(seen, ")%s<%s> ", event->call->function->name,
			      call_end_name(event->end));
	else if (event->type == EVENT_LOST)
		buffer_text(seen, "lost ");
}

uint64_t stage_address(char function)
{
	return (uint64_t)function * 0x100;
}

struct stage *stage_new(void)
{
	static const struct type word = { .kind = TYPE_WORD, .size = WORD };
	static const struct fetch_span whole = { .size = WORD };
	static const struct decoder result = { DECODER_SCALAR, .type = &word,
					       .bytes = { &whole, 1 } };
	static const struct guarded_fetch in_register = { { .reg = VALUE_REGISTER_NUMBER },
							  NO_FETCH,
							  NO_FETCH };
	static const struct capture capture = { .exit = { &in_register, 1,
							  .shown = { &result, 1 } } };
	struct stage *stage = NEW(struct stage);

	stage->sink.emit = note;
	stage->tid = 1;
	stage->calls = calls_new((struct calls_options){ .wants_exits = true }, &stage->sink);
	for (int i = 0; i < STAGE_FUNCTIONS; i++) {
		uint64_t start = stage_address((char)('a' + i));

		stage->functions[i] = (struct traced){
			.function.name = string_format("%c", 'a' + i),
			.vaddrs = { start, start + 0x100 },
			.capture = &capture,
			.has_returns = true,
		};
	}
	return stage;
}

void stage_free(struct stage *stage)
{
	calls_free(stage->calls);
	for (int i = 0; i < STAGE_FUNCTIONS; i++)
		free((char *)stage->functions[i].function.name);
	buffer_free(&stage->seen);
	free(stage);
}

void stage_hit(struct stage *stage, enum action_kind kind, char function, uint64_t position,
	       uint64_t value)
{
	const uint64_t words[] = { position, 0x999999, value };
	static const uint16_t offsets[] = { 0, 8, 16 };
	struct fetch fetches[] = { { 0 }, { 0 }, { .reg = VALUE_REGISTER_NUMBER } };
	struct action action = { .kind = kind, .stack_fetch = 0, .caller_fetch = 1 };
	struct binary binary = { 0 };
	struct site site = { .binary = &binary,
			     .fetches = { fetches, 3, 3 },
			     .actions = { &action, 1, 1 } };

	if (action_reports(kind))
		action.entry.traced = &stage->functions[function - 'a'];
	else
		action.exit =
			(struct exit_action){ stage_address(function), .jump.target_fetch = 2 };
	calls_add(stage->calls, &(struct record){
					.kind = RECORD_HIT,
					.pid = 1,
					.tid = stage->tid,
					.time_ns = ++stage->now_ns,
					.hit = { &site, 0, (const uint8_t *)words, offsets, NULL },
				});
}

void stage_record(struct stage *stage, enum record_kind kind)
{
	calls_add(stage->calls, &(struct record){
					.kind = kind,
					.pid = 1,
					.tid = stage->tid,
					.time_ns = ++stage->now_ns,
					.lost = 1,
				});
}

const char *stage_finish(struct stage *stage)
{
	calls_finish(stage->calls, 0);
	return buffer_string(&stage->seen);
}
