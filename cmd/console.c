// SPDX-License-Identifier: GPL-2.0-or-later
#include "console.h"

#include "base/clock.h"
#include "base/escape.h"
#include "job_control.h"

#define PROGRESS_AFTER_NS SECOND
#define PROGRESS_EVERY_NS (100 * MILLISECOND)

void console_say(const char *text)
{
	AUTO(buffer_free) struct buffer line = { 0 };

	buffer_text(&line, "utrace: ");
	escape_text(&line, text, ESCAPE_PLAIN);
	buffer_char(&line, '\n');
	fwrite(line.bytes, 1, line.length, stderr);
}

static void clear_progress(struct console *console)
{
	if (console->has_progress_line)
		fputs("\r\033[K", stderr);
	console->has_progress_line = false;
}

void console_end_progress(struct console *console)
{
	clear_progress(console);
	if (console->next_progress_ns != UINT64_MAX)
		console->next_progress_ns = clock_now_ns() + PROGRESS_AFTER_NS;
}

static void on_message(struct reporter *reporter, enum report_level level, const char *text)
{
	struct console *console = (struct console *)reporter;

	if (level > console->most_verbose)
		return;
	clear_progress(console);
	console_say(text);
}

static bool on_progress(struct reporter *reporter, const char *task, size_t done, size_t total)
{
	struct console *console = (struct console *)reporter;
	uint64_t now_ns = clock_now_ns();

	if (now_ns < console->next_check_ns)
		return true;
	console->next_check_ns = now_ns + MILLISECOND;
	if (now_ns >= console->next_progress_ns) {
		fprintf(stderr, "\rutrace: %s: %zu of %zu\033[K", task, done, total);
		console->has_progress_line = true;
		console->next_progress_ns = now_ns + PROGRESS_EVERY_NS;
	}
	if (console->starting)
		job_control_obey_early(console->starting);
	return !signals_check(console->signals);
}

void console_init(struct console *console, const struct config *config, struct signals *signals)
{
	bool shows_progress = isatty(STDERR_FILENO) && !config->is_quiet;

	*console = (struct console){
		.reporter = { on_message, on_progress },
		.most_verbose = config->is_verbose ? REPORT_DETAIL
				: config->is_quiet ? REPORT_WARNING
						   : REPORT_STATUS,
		.signals = signals,
		.next_progress_ns =
			shows_progress ? clock_now_ns() + PROGRESS_AFTER_NS : UINT64_MAX,
	};
}
