// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/columns.h"

#include "base/digits.h"
#include "base/escape.h"
#include "view/color.h"

enum {
	TIME_WIDTH = 10,
	TIME_OF_DAY_WIDTH = 15,
	ID_WIDTH = 6,
	COMM_WIDTH = 15,
	DURATION_WIDTH = 11
};

/* A negative width aligns to the left. */
static const struct {
	const char *title;
	int width;
} headings[COLUMN_KINDS] = {
	[COLUMN_TIME] = { "TIME", TIME_WIDTH },
	[COLUMN_PID] = { "PID", ID_WIDTH },
	[COLUMN_TID] = { "TID", ID_WIDTH },
	[COLUMN_TASK] = { "TASK", ID_WIDTH },
	[COLUMN_COMM] = { "COMM", -COMM_WIDTH },
	[COLUMN_DURATION] = { "DURATION", DURATION_WIDTH },
	[COLUMN_CPU] = { "CPU", DURATION_WIDTH },
};

bool columns_have(const struct columns *columns, enum column column)
{
	for (size_t i = 0; i < columns->count; i++) {
		if (columns->items[i] == column)
			return true;
	}
	return false;
}

void column_writer_init(struct column_writer *writer, struct column_style style)
{
	static const struct columns usual = {
		.items = { COLUMN_TIME, COLUMN_PID, COLUMN_TID, COLUMN_DURATION },
		.count = 4,
	};

	if (!style.columns.are_chosen)
		style.columns = usual;
	if (style.has_cpu)
		style.columns.items[style.columns.count++] = COLUMN_CPU;
	*writer = (struct column_writer){ .style = style,
					  .is_usual = !style.columns.are_chosen && !style.has_cpu &&
						      !style.is_terminal && !style.has_color &&
						      !style.has_time_of_day };
}

void column_writer_add_header(const struct column_writer *writer, struct buffer *out)
{
	const struct columns *columns = &writer->style.columns;

	for (size_t i = 0; i < columns->count; i++) {
		enum column column = columns->items[i];
		bool is_wide = column == COLUMN_TIME && writer->style.has_time_of_day;

		buffer_format(out, "%*s ", is_wide ? TIME_OF_DAY_WIDTH : headings[column].width,
			      headings[column].title);
	}
	buffer_text(out, columns->count ? " " : "");
}

static void add_time(struct column_writer *writer, struct buffer *out, uint64_t time_ns)
{
	if (writer->style.has_time_of_day)
		text_add_time_of_day(out, &writer->clock, time_ns);
	else
		buffer_fixed(out, time_ns / MICROSECOND, 6,
			     writer->style.is_terminal ? TIME_WIDTH : 0);
}

static void add_nothing(struct buffer *out, int width)
{
	buffer_repeat(out, ' ', width - 1);
	buffer_char(out, '-');
}

static void add_duration(const struct column_style *style, struct buffer *out, uint64_t duration_ns)
{
	if (duration_ns == NO_TIME)
		add_nothing(out, DURATION_WIDTH);
	else if (style->is_terminal)
		text_add_duration(out, duration_ns, DURATION_WIDTH);
	else
		buffer_fixed(out, duration_ns, 3, DURATION_WIDTH);
}

/* For awk, a name is one word. */
static void add_comm(const struct column_style *style, struct buffer *out, const struct comm *comm)
{
	const char *rest = *comm->text ? comm->text : "-";
	size_t end = out->length + COMM_WIDTH;

	for (const char *space; !style->is_terminal && (space = strchr(rest, ' '));
	     rest = space + 1) {
		escape_bytes(out, rest, space - rest, ESCAPE_PLAIN);
		buffer_text(out, "\\x20");
	}
	escape_text(out, rest, ESCAPE_PLAIN);
	buffer_repeat(out, ' ', end - MIN(end, out->length));
}

static void add_column(struct column_writer *writer, struct buffer *out, enum column column,
		       const struct column_values *values)
{
	switch (column) {
	case COLUMN_TIME:
		return add_time(writer, out, values->time_ns);
	case COLUMN_PID:
		return buffer_fixed(out, values->pid, 0, ID_WIDTH);
	case COLUMN_TID:
		return buffer_fixed(out, values->tid, 0, ID_WIDTH);
	case COLUMN_TASK:
		return values->task ? buffer_fixed(out, values->task, 0, ID_WIDTH)
				    : add_nothing(out, ID_WIDTH);
	case COLUMN_COMM:
		return add_comm(&writer->style, out, &values->comm);
	case COLUMN_DURATION:
		return add_duration(&writer->style, out, values->duration_ns);
	default:
		return add_duration(&writer->style, out, values->cpu_ns);
	}
}

static __attribute__((noinline)) void add_any(struct column_writer *writer, struct buffer *out,
					      const struct column_values *values)
{
	const struct column_style *style = &writer->style;
	enum color color = COLOR_PLAIN;

	for (size_t i = 0; i < style->columns.count; i++) {
		enum column column = style->columns.items[i];
		enum color wanted = column < COLUMN_DURATION ? COLOR_DIM : COLOR_PLAIN;

		if (wanted != color)
			color_set(out, style->has_color, color = wanted);
		add_column(writer, out, column, values);
		buffer_char(out, ' ');
	}
	if (color != COLOR_PLAIN)
		color_set(out, style->has_color, COLOR_PLAIN);
	if (style->columns.count)
		buffer_char(out, ' ');
}

static __attribute__((noinline)) void set_id(struct id_text *known, pid_t id)
{
	char text[NUMBER_ROOM];

	known->id = id;
	known->length = digits_put_fixed(text, id, 0, ID_WIDTH) - text;
	memcpy(known->text, text, sizeof(known->text));
}

static inline char *put_id(struct column_writer *writer, char *at, pid_t id)
{
	struct id_text *known = &writer->ids[(unsigned)id % RECENT_IDS];

	if (known->id != id || !known->length)
		set_id(known, id);
	memcpy(at, known, sizeof(*known));
	return at + known->length;
}

static __attribute__((noinline)) void set_second(struct second_text *known, uint64_t second)
{
	char text[NUMBER_ROOM] = { 0 }, *end = digits_put(text, second, 0);

	*end++ = '.';
	known->start_ns = second * SECOND;
	known->length = end - text;
	memcpy(known->text, text, sizeof(known->text));
}

/* The lines of one second all begin alike. */
static inline char *put_time(struct column_writer *writer, char *at, uint64_t time_ns)
{
	struct second_text *known = &writer->second;

	if (time_ns < known->start_ns || time_ns - known->start_ns >= SECOND || !known->length)
		set_second(known, time_ns / SECOND);
	memcpy(at, known->text, sizeof(known->text));
	return digits_put_last(at + known->length,
			       (uint32_t)(time_ns - known->start_ns) / (uint32_t)MICROSECOND, 6);
}

/* What add_any() would write, in a fraction of the time. */
static void add_usual(struct column_writer *writer, struct buffer *out,
		      const struct column_values *values)
{
	char *at = buffer_room(out, (size_t)4 * NUMBER_ROOM);

	at = put_time(writer, at, values->time_ns);
	*at++ = ' ';
	at = put_id(writer, at, values->pid);
	*at++ = ' ';
	at = put_id(writer, at, values->tid);
	*at++ = ' ';
	if (values->duration_ns == NO_TIME)
		at = mempcpy(at, "          -", DURATION_WIDTH);
	else
		at = digits_put_fixed(at, values->duration_ns, 3, DURATION_WIDTH);
	out->length = (char *)mempcpy(at, "  ", 2) - out->bytes;
}

void column_writer_add(struct column_writer *writer, struct buffer *out,
		       const struct column_values *values)
{
	if (writer->is_usual)
		add_usual(writer, out, values);
	else
		add_any(writer, out, values);
}
