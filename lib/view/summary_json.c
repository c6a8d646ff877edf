// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/summary_json.h"

#include "json/notes.h"
#include "json/write.h"

static void add_histogram(struct buffer *out, const struct histogram *durations)
{
	int first = histogram_octave_of(durations->min), last = histogram_octave_of(durations->max);

	buffer_text(out, ",\"hist\":[");
	for (int octave = first; octave <= last; octave++) {
		buffer_format(out, "%s{\"from\":%ju,\"to\":%ju,\"count\":%ju}",
			      octave == first ? "" : ",", (uintmax_t)histogram_floor(octave),
			      (uintmax_t)histogram_ceiling(octave),
			      (uintmax_t)histogram_count_in(durations, octave));
	}
	buffer_char(out, ']');
}

static void add_number(struct buffer *out, const char *key, uint64_t number, bool is_known)
{
	buffer_format(out, ",\"%s\":", key);
	if (is_known)
		buffer_unsigned(out, number);
	else
		buffer_text(out, "null");
}

/* Unlike the arguments of a call, it has a member for each value, and null if that is unknown. */
static void add_object(struct buffer *out, const char *key, struct values values,
		       struct json_notes *notes)
{
	if (!values.count)
		return;
	buffer_format(out, ",\"%s\":", key);
	for (size_t i = 0; i < values.count; i++) {
		buffer_char(out, i ? ',' : '{');
		json_add_string(out, values.items[i].name);
		buffer_char(out, ':');
		json_add_value(out, &values.items[i]);
	}
	buffer_char(out, '}');
	json_notes_add(notes, key, JSON_NO_POSITION,
		       &(struct value){ .kind = VALUE_STRUCT, .parts = values });
}

static void add_totals(struct buffer *out, const struct call_group *group,
		       const total_column_vector *columns, struct json_notes *notes)
{
	AUTO(vector_free) VECTOR(struct value) sums = { 0 };
	AUTO(vector_free) VECTOR(struct value) unsummed = { 0 };

	for (size_t i = 0; i < columns->count; i++) {
		const char *name = total_column_name(&columns->items[i]);
		const struct running_total *total = &group->totals[i];

		vector_push(&sums, running_total_value(total));
		vector_last(&sums)->name = name;
		if (total->left_out)
			vector_push(&unsummed,
				    { name, VALUE_UNSIGNED, .integer = total->left_out });
	}
	add_object(out, "sum", (struct values){ sums.items, sums.count }, notes);
	add_object(out, "unsummed", (struct values){ unsummed.items, unsummed.count }, notes);
}

static void add_group(struct buffer *out, const struct summary_table *table,
		      const struct call_group *group, struct json_notes *notes)
{
	add_object(out, "by", group->by, notes);
	if (table->style->by_stack)
		json_add_stack(out, group->stack ?: &(struct backtrace){ 0 });
	if (group->is_other)
		buffer_text(out, ",\"other\":true");
	add_totals(out, group, table->columns, notes);
}

static void add_row(struct buffer *out, const struct summary_table *table,
		    const struct summary_row *row, struct json_notes *notes)
{
	uint64_t timed = row->durations.count;

	buffer_text(out, "{\"type\":\"summary\"");
	json_add_function(out, row->function);
	add_number(out, "calls", row->calls, true);
	add_number(out, "timed", timed, true);
	for (enum row_time time = 0; time < ROW_TIMES; time++)
		add_number(out, row_time_name(time), timed ? row_time_ns(row, time) : 0, timed);
	if (table->has_cpu)
		add_number(out, "cpu", row->cpu_ns, row->cpu_calls);
	if (table->has_cpu && row->cpu_calls < timed)
		add_number(out, "cpu_timed", row->cpu_calls, true);
	if (table->has_period) {
		add_number(out, "from", table->from_ns, true);
		add_number(out, "to", table->to_ns, true);
	}
	buffer_text(out, table->is_interim ? ",\"interim\":true" : "");
	buffer_text(out, row->is_partial ? ",\"partial\":true" : "");
	if (row->group)
		add_group(out, table, row->group, notes);
	if (table->style->has_histograms && timed)
		add_histogram(out, &row->durations);
	json_notes_write(notes, out);
	buffer_text(out, "}\n");
}

void summary_json_write(struct buffer *out, const struct summary_table *table)
{
	struct json_notes notes = { 0 };

	vector_each(row, table->rows)
		add_row(out, table, *row, &notes);
	json_notes_free(&notes);
}
