// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/tracepoints.h"

#include <event-parse.h>
#include <fnmatch.h>

#include "base/text.h"
#include "engine/uprobe/cleanup.h"
#include "engine/uprobe/tracefs_io.h"

/* These are large, so they are read only for an event that prints a kernel address. */
static void load_symbols(struct tracepoints *set)
{
	AUTO(free) char *symbols = file_read("/proc/kallsyms");
	AUTO(free) char *strings = tracefs_io_read("printk_formats");

	if (symbols)
		tep_parse_kallsyms(set->parser, symbols);
	if (strings)
		tep_parse_printk_formats(set->parser, strings);
	set->has_symbols = true;
}

static const char *keep(struct tracepoints *set, const char *text)
{
	return arena_copy(&set->names, text, strlen(text));
}

static bool add_event(struct tracepoints *set, const char *system, const char *name)
{
	AUTO(free) char *text = tracefs_io_read("events/%s/%s/format", system, name);
	AUTO(free) char *title = string_format("%s:%s", system, name);
	struct tep_event *format = tep_find_event_by_name(set->parser, system, name);

	if (format)
		return true;
	if (!text || tep_parse_format(set->parser, &format, text, strlen(text), system) != 0 ||
	    !format)
		return false;
	if (!set->has_symbols &&
	    (strcasestr(text, "%ps") || strcasestr(text, "%pf") || strstr(text, "const char * ")))
		load_symbols(set);

	struct tracepoint *point = arena_alloc(&set->names, sizeof(*point));

	*point = (struct tracepoint){ format->id,
				      format->system,
				      format->name,
				      { .name = keep(set, title), .object = "[kernel]" },
				      format };
	map_put(&set->by_type, point->type, point);
	if (text_equal(title, "sched:sched_process_exit"))
		set->awaited_exit = point;
	return true;
}

static void open_parser(struct tracepoints *set)
{
	set->parser = tep_alloc();
	set->detail = NEW(struct trace_seq);
	if (!set->parser)
		memory_exhausted();
	trace_seq_init(set->detail);
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(set->parser, sizeof(long));
}

bool tracepoints_add(struct tracepoints *set, const char *pattern, struct error *err)
{
	const char *colon = strchr(pattern, ':');

	if (!colon)
		return fail(
			err,
			"bad value '%s' for --event: expected SYSTEM:EVENT, such as sched:sched_switch",
			pattern);
	if (!set->parser)
		open_parser(set);

	AUTO(free) char *wanted = string_slice(pattern, colon - pattern);
	AUTO(closedir) DIR *systems = tracefs_io_list("events");
	bool has_matched = false;

	for (const char *system; (system = directory_next(systems));) {
		/*
		 * Other runs' probes must stay theirs to remove, and ftrace's own cannot be
		 * enabled.
		 */
		if (fnmatch(wanted, system, 0) != 0 || text_starts(system, RUN_PREFIX) ||
		    text_equal(system, "ftrace"))
			continue;

		AUTO(closedir) DIR *events = tracefs_io_list("events/%s", system);

		for (const char *name; (name = directory_next(events));)
			has_matched |=
				fnmatch(colon + 1, name, 0) == 0 && add_event(set, system, name);
	}
	return has_matched ||
	       fail(err, "no kernel event matches '%s' (see available_events in tracefs)", pattern);
}

static void read_string(const struct tep_format_field *field, struct raw_record record,
			struct value *value)
{
	size_t offset = field->offset, size = field->size;

	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		uint32_t place = read_u32(record.data + offset);

		offset = (place & 0xffff) +
			 (field->flags & TEP_FIELD_IS_RELATIVE ? offset + size : 0);
		size = place >> 16;
	}
	value->kind = VALUE_STRING;
	value->text.bytes = (const char *)record.data + (offset + size <= record.size ? offset : 0);
	value->text.length = offset + size <= record.size ? strnlen(value->text.bytes, size) : 0;
}

/* Arrays other than strings are left to the detail. */
static bool read_field(struct tep_format_field *field, struct raw_record record,
		       struct value *value)
{
	unsigned long long bits;
	int unused_bits = 64 - 8 * field->size;

	*value = (struct value){ .name = field->name, .kind = VALUE_UNSIGNED };
	if ((size_t)field->offset + field->size > record.size || text_starts(field->name, "__"))
		return false;
	if (field->flags & TEP_FIELD_IS_STRING) {
		read_string(field, record, value);
		return true;
	}
	if ((field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) ||
	    tep_read_number_field(field, record.data, &bits) != 0)
		return false;
	value->integer = bits;
	if (field->flags & TEP_FIELD_IS_POINTER) {
		value->kind = VALUE_POINTER;
	} else if (field->flags & TEP_FIELD_IS_SIGNED) {
		value->kind = VALUE_SIGNED;
		value->integer = (int64_t)(bits << unused_bits) >> unused_bits;
	}
	return true;
}

const struct point *tracepoints_decode(struct tracepoints *set, struct raw_record record)
{
	const struct tracepoint *tracepoint = map_get(&set->by_type, event_type_of(record.data));
	const struct tep_format *format = &tracepoint->format->format;
	struct tep_record raw = { .data = (void *)record.data, .size = (int)record.size };
	size_t count = 0;

	if (tracepoint == set->awaited_exit)
		set->awaited_exit = NULL;
	arena_reset(&set->values);

	struct value *values = arena_alloc(&set->values, format->nr_fields * sizeof(*values));

	for (struct tep_format_field *field = format->fields; field; field = field->next)
		count += read_field(field, record, &values[count]);
	trace_seq_reset(set->detail);
	tep_print_event(set->parser, set->detail, &raw, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(set->detail);

	/* libtraceevent prints this, and then the fields, for a format that is newer than it. */
	static const char mark[] = "[FAILED TO PARSE] ";
	const char *detail = set->detail->buffer;

	if (text_starts(detail, mark))
		detail += strlen(mark);
	set->last =
		(struct point){ POINT_KERNEL, &tracepoint->function, { values, count }, detail };
	return &set->last;
}

/* Some stable kernels, Debian's 6.12 among them, close a thread's perf events just before it. */
void tracepoints_note_end(struct tracepoints *set, struct reporter *reporter)
{
	if (TAKE(set->awaited_exit))
		report(reporter, REPORT_WARNING,
		       "a thread ended, and its sched:sched_process_exit was not reported "
		       "(on this kernel that needs --ring=ftrace)");
}

void tracepoints_free(struct tracepoints *set)
{
	if (set->parser) {
		tep_free(set->parser);
		trace_seq_destroy(set->detail);
	}
	free(set->detail);
	map_free(&set->by_type);
	arena_free(&set->names);
	arena_free(&set->values);
}
