// SPDX-License-Identifier: GPL-2.0-or-later
/* Three bytes choose the view, the filters and the size of a read. The rest is a saved trace. */
#include <sys/param.h>

#include "screen.h"
#include "trace/repair.h"
#include "unwind/symbolize.h"
#include "view/replay_condition.h"
#include "view/replay_filter.h"
#include "json/read.h"

/* The real namer would open whatever paths the input has. */
static struct backtrace name_from_subject(__attribute__((unused)) struct symbolizer *symbolizer,
					  const struct stack_frame *place)
{
	return symbolize(fuzz_subject(0), place->file_offset % 0x4000);
}

int fuzz_trace(const uint8_t *bytes, size_t size)
{
	struct input input = { bytes, size };
	struct screen screen;
	struct sink *view = screen_open(&screen, &input);
	unsigned choices = input_byte(&input);
	const pattern_vector none = { 0 }, *some = &screen.options.within;
	struct replay_filter_options picking = {
		.patterns = choices & 1 ? some : &none,
		.within = some,
		.exclusions = choices & 2 ? some : &none,
		.duration_ns = choices & 4 ? 5000 : 0,
	};
	struct request request = { 0 };
	uint64_t added_exits = 0;
	struct error err;

	if (choices & 8)
		view = replay_no_args_new(view);
	REQUIRE(value_options_add_conditions(&screen.values, &request, &err));
	if (screen.values.conditions.count)
		view = replay_condition_new(view, &request, picking.patterns, some, &screen.tally);

	struct sink *stages =
		replay_filter_new(repair_new(view, &added_exits), picking, &screen.tally);
	struct symbolizer symbolizer = { name_from_subject };
	struct json_reader *reader = json_reader_new(stages, &symbolizer);

	for (size_t at = 0, piece; at < input.size; at += piece) {
		piece = MIN(input.size - at, choices >> 4 ?: SIZE_MAX);
		if (!json_reader_feed(reader, (const char *)input.bytes + at, piece, &err))
			break;
	}
	json_reader_finish(reader);
	sink_free(stages);
	json_reader_free(reader);
	request_free(&request);
	screen_close(&screen);
	return 0;
}
