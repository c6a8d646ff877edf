// SPDX-License-Identifier: GPL-2.0-or-later
#include "screen.h"

#include <sys/param.h>

#include "base/escape.h"
#include "base/memory.h"
#include "base/text.h"

#define ENTER_ALTERNATE "\033[?1049h"
#define LEAVE_ALTERNATE "\033[?1049l"
#define NO_WRAP "\033[?7l"
#define WRAP "\033[?7h"
#define ERASE_LINE "\033[K"

enum {
	DEFAULT_ROWS = 24,
	DEFAULT_COLUMNS = 80,
	AMPLE_COLUMNS = 132, /* with these, a long name does not push figures out */
	LEAVE_PATIENCE_MS = 1000
};

/* For screen_abandon(), whose caller has nothing to pass. */
static const struct screen *open_screen;

struct screen_line {
	const char *bytes;
	size_t length;
};

/* Takes the first line off `rest`, which must not be empty. */
static struct screen_line take_line(struct screen_line *rest)
{
	const char *end = memchr(rest->bytes, '\n', rest->length);
	struct screen_line line = { rest->bytes, end ? (size_t)(end - rest->bytes) : rest->length };

	rest->bytes += line.length + !!end;
	rest->length -= line.length + !!end;
	return line;
}

/* The bytes of so many characters. A wide one is left for the terminal to cut. */
static size_t length_within(struct screen_line line, size_t columns)
{
	size_t length = 0;

	for (; length < line.length; length++) {
		if ((line.bytes[length] & 0xc0) != 0x80 && !columns--)
			break;
	}
	return length;
}

static bool fits(const struct buffer *form, struct winsize size)
{
	struct screen_line rest = { form->bytes, form->length };

	for (int row = 0; row < size.ws_row && rest.length && size.ws_col < AMPLE_COLUMNS; row++) {
		struct screen_line line = take_line(&rest);

		if (length_within(line, size.ws_col) < line.length)
			return false;
	}
	return true;
}

/* A line that is too long ends in a mark. */
static void draw_line(struct screen *screen, int row, struct screen_line line)
{
	struct buffer *out = &screen->output.pending;
	size_t columns = screen->size.ws_col;
	bool is_cut = length_within(line, columns) < line.length;

	buffer_format(out, "\033[%d;1H" ERASE_LINE, row + 1);
	buffer_add(out, line.bytes, length_within(line, columns - is_cut));
	buffer_text(out, is_cut ? ">" : "");
}

static void draw_remainder(struct screen *screen, int row, struct screen_line rest)
{
	size_t lines = 0;

	for (; rest.length; lines++)
		take_line(&rest);

	AUTO(free) char *text = string_format("[%zu more lines]", lines);

	draw_line(screen, row, lines > 1 ? (struct screen_line){ text, strlen(text) } : rest);
}

static bool has_one_line(struct screen_line rest)
{
	take_line(&rest);
	return !rest.length;
}

static void draw(struct screen *screen)
{
	struct buffer *out = &screen->output.pending;
	int rows = screen->size.ws_row - (screen->message.length && screen->size.ws_row > 1);

	while (screen->form + 1 < DISPLAY_FORMS &&
	       !fits(&screen->forms[screen->form], screen->size))
		screen->form++;

	const struct buffer *form = &screen->forms[screen->form];
	struct screen_line rest = { form->bytes, form->length };

	buffer_text(out, screen->is_entered ? NO_WRAP : ENTER_ALTERNATE NO_WRAP);
	for (int row = 0; row < rows; row++) {
		if (!rest.length)
			draw_line(screen, row, rest);
		else if (row + 1 < rows || has_one_line(rest))
			draw_line(screen, row, take_line(&rest));
		else
			draw_remainder(screen, row, rest);
	}
	if (rows < screen->size.ws_row)
		draw_line(screen, rows,
			  (struct screen_line){ screen->message.bytes, screen->message.length });
	buffer_text(out, "\r" WRAP);
	screen->is_entered = screen->was_seen = true;
	screen->is_stale = false;
}

static void measure(struct screen *screen)
{
	struct winsize size = { 0 };

	ioctl(screen->output.fd, TIOCGWINSZ, &size);
	size.ws_row = size.ws_row ?: DEFAULT_ROWS;
	size.ws_col = size.ws_col ?: DEFAULT_COLUMNS;
	if (size.ws_row == screen->size.ws_row && size.ws_col == screen->size.ws_col)
		return;
	screen->size = size;
	screen->form = 0;
	screen->is_stale = true;
}

/* The terminal then belongs to another job. */
static bool is_in_background(const struct screen *screen)
{
	pid_t foreground = tcgetpgrp(screen->output.fd);

	return foreground > 0 && foreground != getpgrp();
}

void screen_update(struct screen *screen)
{
	if (!screen->is_open || !screen->forms[0].length)
		return;
	if (is_in_background(screen))
		return screen_leave(screen);
	measure(screen);
	if ((screen->is_stale || !screen->is_entered) && !screen->output.pending.length)
		draw(screen);
	output_flush(&screen->output);
}

void screen_leave(struct screen *screen)
{
	struct output *output = &screen->output;

	if (!screen->is_entered)
		return;
	screen->is_entered = false;
	buffer_text(&output->pending, LEAVE_ALTERNATE);
	for (output_flush(output); output->pending.length; output_flush(output)) {
		if (poll((struct pollfd[]){ output_poll(output) }, 1, LEAVE_PATIENCE_MS) == 0)
			return;
	}
}

void screen_abandon(void)
{
	static const char restore[] = WRAP LEAVE_ALTERNATE;

	if (open_screen && open_screen->is_entered)
		(void)!write(open_screen->output.fd, restore, sizeof(restore) - 1);
}

void screen_note(struct screen *screen, const char *text)
{
	if (!screen->is_open)
		return;
	screen->message.length = 0;
	buffer_text(&screen->message, "utrace: ");
	escape_text(&screen->message, text, ESCAPE_PLAIN);
	screen->is_stale = true;
}

static void drop_table(struct screen *screen)
{
	for (size_t i = 0; i < DISPLAY_FORMS; i++)
		buffer_free(&screen->forms[i]);
}

static void on_show(struct display *display, struct buffer forms[DISPLAY_FORMS])
{
	struct screen *screen = (struct screen *)display;

	drop_table(screen);
	memcpy(screen->forms, forms, sizeof(screen->forms));
	screen->is_stale = true;
}

static bool on_end(struct display *display)
{
	struct screen *screen = (struct screen *)display;

	screen_leave(screen);
	drop_table(screen);
	return screen->was_seen;
}

bool screen_open(struct screen *screen, const char *path)
{
	struct error unused;

	*screen = (struct screen){ .display = { on_show, on_end } };
	screen->is_open = output_is_terminal(path) && !text_equal(getenv("TERM") ?: "", "dumb") &&
			  output_open(&screen->output, path, &unused);
	open_screen = screen->is_open ? screen : NULL;
	return screen->is_open;
}

void screen_close(struct screen *screen)
{
	struct error unused;

	if (!screen->is_open)
		return;
	on_end(&screen->display);
	buffer_free(&screen->message);
	output_close(&screen->output, &unused);
	screen->is_open = false;
	open_screen = NULL;
}
