// SPDX-License-Identifier: GPL-2.0-or-later
#include "screen.h"

#include <yajl/yajl_parse.h>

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
		},
		.output.is_terminal = look & 32,
		.tally.reporter = &fuzz_reporter,
	};
	if (filters & 64)
		REQUIRE(patterns_add(&screen->options.within, "[a-m]*", &err));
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
}
