// SPDX-License-Identifier: GPL-2.0-or-later
#include "screen.h"

#include <yajl/yajl_parse.h>

static void ask_for_values(struct screen *screen)
{
	static const struct columns all = { { COLUMN_TIME, COLUMN_PID, COLUMN_TID, COLUMN_TASK,
					      COLUMN_COMM, COLUMN_DURATION },
					    6,
					    true };
	static const char *const groups[] = { "arg0", "ret", "comm", "arg1[0]", "len(arg0)" };

	screen->options.columns = all;
	screen->options.has_cpu = true;
	if (!screen->options.is_summary)
		return;
	for (size_t i = 0; i < COUNT_OF(groups); i++)
		vector_push(&screen->values.groups, groups[i]);
	vector_push(&screen->values.totals, "arg0");
	vector_push(&screen->values.totals, "dur");
	screen->options.by_stack = true;
	screen->options.values = &screen->values;
}

struct sink *screen_open(struct screen *screen, struct input *input)
{
	unsigned look = input_byte(input), filters = input_byte(input);
	enum format format = look & 3;
	bool is_summary = (look & 4) && format <= FORMAT_JSON;
	struct error err;

	*screen = (struct screen){
		.options = {
			.format = format,
			.color = WHEN_NEVER,
			.is_summary = is_summary,
			.has_histograms = is_summary && (look & 8),
			.has_time_of_day = look & 16,
			.only = (filters & 3) % 3,
			.levels = filters >> 2 & 3,
			.slower_ns = filters & 16 ? 100 : 0,
			.max_calls = filters & 32 ? 3 : 0,
			.interval_ns = is_summary && (look & 128) ? 1000000 : 0,
			.last = !is_summary && (look & 128) ? 3 : 0,
		},
		.output.is_terminal = look & 32,
		.tally.reporter = &fuzz_reporter,
	};
	if (filters & 64)
		REQUIRE(patterns_add(&screen->options.within, "[a-m]*", &err));
	if (look & 64)
		ask_for_values(screen);
	if (filters & 128)
		vector_push(&screen->values.conditions, "arg0 ~ \"*a*\" || arg1 > 1 || ret != 0");
	return view_new(&screen->options, &screen->output, &screen->tally);
}

void screen_check_text(const struct buffer *text)
{
	for (size_t i = 0; i < text->length; i++) {
		unsigned char byte = text->bytes[i];

		REQUIRE(byte == '\n' || byte == '\t' || (byte >= ' ' && byte != 0x7f));
	}
}

static bool is_json(const struct buffer *text)
{
	yajl_handle parser = yajl_alloc(NULL, NULL, NULL);

	yajl_config(parser, yajl_allow_multiple_values, 1);

	bool is_valid =
		yajl_parse(parser, (uint8_t *)text->bytes, text->length) == yajl_status_ok &&
		yajl_complete_parse(parser) == yajl_status_ok;

	yajl_free(parser);
	return is_valid;
}

void screen_close(struct screen *screen)
{
	screen_check_text(&screen->output.pending);
	if (screen->options.format == FORMAT_JSON || screen->options.format == FORMAT_CHROME)
		REQUIRE(is_json(&screen->output.pending));
	buffer_free(&screen->output.pending);
	patterns_free(&screen->options.within);
	vector_free(&screen->values.groups);
	vector_free(&screen->values.totals);
	vector_free(&screen->values.conditions);
}
