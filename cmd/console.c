// SPDX-License-Identifier: GPL-2.0-or-later
#include "console.h"

#include "base/clock.h"
#include "base/escape.h"
#include "job_control.h"

#define PROGRESS_AFTER_NS SECOND
#define PROGRESS_EVERY_NS (100 * MILLISECOND)

static void add_line(struct buffer *out, const char *text)
{
	buffer_text(out, "utrace: ");
	escape_text(out, text, ESCAPE_PLAIN);
	buffer_char(out, '\n');
}

void console_say(const char *text)
{
	AUTO(buffer_free) struct buffer line = { 0 };

	add_line(&line, text);
	fwrite(line.bytes, 1, line.length, stderr);
}

/*
 * Waits for stderr, so that a message is whole and in its place among the output's lines. Once a
 * signal asks for the end, a stalled stderr is waited for no more. The signal is left to be read.
 */
static void write_pending(struct console *console)
{
	struct output *output = &console->output;
	bool is_ending = console->signals->first;

	for (output_flush(output); output->pending.length && !console->is_stalled;
	     output_flush(output)) {
		struct pollfd polled[] = { output_poll(output),
					   { console->signals->fd, POLLIN, 0 } };

		console->is_stalled = (is_ending ? poll(polled, 1, CONSOLE_PATIENCE_MS)
						 : poll(polled, 2, -1)) == 0;
		is_ending |= polled[1].revents != 0;
	}
	console->is_stalled &= output->pending.length > 0;
	output->failure = 0; /* the next message may fare better */
}

void console_print(struct console *console, const char *text)
{
	if (console->output.is_terminal)
		screen_leave(&console->screen);
	add_line(&console->output.pending, text);
	write_pending(console);
}

static void clear_progress(struct console *console)
{
	if (console->has_progress_line)
		buffer_text(&console->output.pending, "\r\033[K");
	console->has_progress_line = false;
}

void console_end_progress(struct console *console)
{
	clear_progress(console);
	write_pending(console);
	if (console->next_progress_ns != UINT64_MAX)
		console->next_progress_ns = clock_now_ns() + PROGRESS_AFTER_NS;
}

static void on_message(struct reporter *reporter, enum report_level level, const char *text)
{
	struct console *console = (struct console *)reporter;

	if (level > console->most_verbose)
		return;
	if (level == REPORT_WARNING && console->output.is_terminal)
		screen_note(&console->screen, text);
	clear_progress(console);
	console_print(console, text);
}

static bool on_progress(struct reporter *reporter, const char *task, size_t done, size_t total)
{
	struct console *console = (struct console *)reporter;
	uint64_t now_ns = clock_now_ns();

	if (now_ns < console->next_check_ns)
		return true;
	console->next_check_ns = now_ns + MILLISECOND;
	if (now_ns >= console->next_progress_ns && !console->is_stalled &&
	    !console->screen.is_entered) {
		buffer_format(&console->output.pending, "\rutrace: %s: %zu of %zu\033[K", task,
			      done, total);
		write_pending(console);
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
	output_open_stderr(&console->output);
}

struct display *console_open_display(struct console *console, const struct config *config)
{
	if (!config->view.is_top || config->view.format != FORMAT_TEXT ||
	    !screen_open(&console->screen, config->output_path))
		return NULL;
	if (!config->launch.argv)
		signals_end_on_quit(console->signals);
	return &console->screen.display;
}

void console_drain(struct console *console)
{
	struct output *output = &console->output;
	struct signals *signals = console->signals;

	screen_leave(&console->screen);
	for (output_flush(output); output->pending.length && !signals->is_insistent;
	     output_flush(output)) {
		poll((struct pollfd[]){ output_poll(output), { signals->fd, POLLIN, 0 } }, 2, -1);
		signals_check(signals);
	}
}

void console_close(struct console *console)
{
	struct error unused;

	screen_close(&console->screen);
	output_close(&console->output, &unused);
}
