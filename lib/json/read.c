// SPDX-License-Identifier: GPL-2.0-or-later
#include "json/read.h"

#include <limits.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "json/fields.h"
#include "json/parse.h"
#include "json/restorer.h"
#include "json/write.h"

/* Some 36 years, so that sums of a few times cannot overflow. */
#define MAX_NUMBER ((uint64_t)1 << 60)

struct json_reader {
	struct sink *sink;
	struct json_parser *parser;
	struct json_restorer restorer;
	struct frame_table frame_table;
	struct json_progress progress;
	VECTOR(const struct stack_frame *) frames;
	uint64_t epoch_ns;
	uint64_t last_id;
	uint64_t lost;

	/* What came before the trace that is being read, if the file has several. */
	uint64_t base_ns;
	uint64_t base_id;
	uint64_t base_lost;
};

static void start(struct json_reader *reader)
{
	if (!reader->progress.has_started)
		sink_emit(reader->sink,
			  &(struct event){ .type = EVENT_START, .epoch_ns = reader->epoch_ns });
	reader->progress.has_started = true;
}

static void emit(struct json_reader *reader, const struct fields *fields, const struct event *event)
{
	if (fields->has_failed)
		return;
	start(reader);
	reader->progress.now_ns = MAX(reader->progress.now_ns, event->time_ns);
	sink_emit(reader->sink, event);
}

static uint64_t time_of(const struct json_reader *reader, struct fields *fields, enum field field)
{
	return reader->base_ns +
	       fields_number(fields, field, MAX_NUMBER - MIN(MAX_NUMBER, reader->base_ns));
}

static uint64_t id_of(const struct json_reader *reader, struct fields *fields, enum field field)
{
	uint64_t id = fields_number(fields, field, INT64_MAX - reader->base_id);

	return id ? reader->base_id + id : 0;
}

static const char *name_of(struct json_reader *reader, struct fields *fields, enum field field)
{
	const char *text = fields_text(fields, field);

	return text ? json_restore_name(&reader->restorer, text) : NULL;
}

static void read_start(struct json_reader *reader, struct fields *fields)
{
	uint64_t version = fields_number(fields, FIELD_VERSION, UINT64_MAX);
	uint64_t epoch_ns = fields_number(fields, FIELD_EPOCH_SEC, INT64_MAX / SECOND) * SECOND +
			    fields_number(fields, FIELD_EPOCH_NSEC, SECOND - 1);

	fields_require(fields, FIELD_VERSION);
	if (!fields->has_failed && version != TRACE_VERSION) {
		error_set(fields->err, 0,
			  "the trace is of version %ju, and this utrace reads version %d",
			  (uintmax_t)version, TRACE_VERSION);
		fields->has_failed = true;
	}
	if (reader->progress.has_started) {
		uint64_t later_ns =
			reader->epoch_ns ? epoch_ns - MIN(epoch_ns, reader->epoch_ns) : 0;

		reader->base_ns = MAX(reader->progress.now_ns, later_ns);
		reader->base_id = reader->last_id;
		reader->base_lost = reader->lost;
	} else {
		reader->epoch_ns = epoch_ns;
		reader->progress.has_epoch = epoch_ns;
	}
	reader->progress.awaits_end = true;
	emit(reader, fields,
	     &(struct event){
		     .type = EVENT_TICK, .time_ns = reader->base_ns, .is_stand_in = true });
}

static void read_frame(struct json_reader *reader, struct fields *record, struct values members)
{
	struct fields fields;

	fields_init(&fields, members, record->err);

	struct stack_frame saved = {
		.function = name_of(reader, &fields, FIELD_FUNC),
		.object = name_of(reader, &fields, FIELD_OBJECT),
		.build_id = fields_text(&fields, FIELD_BUILD_ID),
		.file_offset = fields_number(&fields, FIELD_OFFSET, UINT64_MAX),
		.file = name_of(reader, &fields, FIELD_FILE),
		.line = fields_number(&fields, FIELD_LINE, UINT_MAX),
		.is_inlined = fields_flag(&fields, FIELD_INLINED),
	};
	struct backtrace found = frame_table_frames(&reader->frame_table, saved);

	record->has_failed |= fields.has_failed;
	for (size_t i = 0; i < found.count; i++)
		vector_push(&reader->frames, found.frames[i]);
}

static struct backtrace read_stack(struct json_reader *reader, struct fields *fields)
{
	struct values saved = fields_parts(fields, FIELD_STACK, VALUE_ARRAY);

	reader->frames.count = 0;
	for (size_t i = 0; i < saved.count && !fields->has_failed; i++) {
		if (saved.items[i].kind == VALUE_STRUCT)
			read_frame(reader, fields, saved.items[i].parts);
		else
			fields_reject(fields, FIELD_STACK, "an array of objects");
	}
	return (struct backtrace){ reader->frames.items, reader->frames.count,
				   fields_flag(fields, FIELD_STACK_CUT) };
}

static const struct function *read_function(struct json_reader *reader, struct fields *fields)
{
	struct stack_frame function = {
		.function = name_of(reader, fields, FIELD_FUNC) ?: "",
		.object = name_of(reader, fields, FIELD_OBJECT),
		.file_offset = fields_number(fields, FIELD_OFFSET, UINT64_MAX),
		.build_id = fields_text(fields, FIELD_BUILD_ID),
	};

	return frame_table_function(&reader->frame_table, function);
}

static struct call read_call(struct json_reader *reader, struct fields *fields)
{
	const char *comm = name_of(reader, fields, FIELD_COMM) ?: "";

	return (struct call){
		.comm = comm_of(comm, strlen(comm)),
		.added_args = fields_number(fields, FIELD_ADDED, UINT8_MAX),
		.id = id_of(reader, fields, FIELD_ID),
		.parent = id_of(reader, fields, FIELD_PARENT),
		.holder = id_of(reader, fields, FIELD_HOLDER),
		.is_late = fields_flag(fields, FIELD_LATE),
		.is_doubtful = fields_flag(fields, FIELD_DOUBTFUL),
		.is_variadic = fields_flag(fields, FIELD_VARIADIC),
		.task = fields_number(fields, FIELD_TASK, UINT64_MAX),
		.start_ns = time_of(reader, fields, FIELD_TS),
		.pid = (pid_t)fields_number(fields, FIELD_PID, INT_MAX),
		.tid = (pid_t)fields_number(fields, FIELD_TID, INT_MAX),
		.depth = fields_number(fields, FIELD_DEPTH, INT_MAX),
		.function = read_function(reader, fields),
		.args = json_restore_arguments(&reader->restorer,
					       fields_parts(fields, FIELD_ARGS, VALUE_STRUCT)),
	};
}

static void read_ending(struct json_reader *reader, struct fields *fields, struct event *event)
{
	const char *name = fields_text(fields, FIELD_END) ?: "return";

	event->has_cpu = fields_has(fields, FIELD_CPU);
	event->cpu_ns = fields_number(fields, FIELD_CPU, MAX_NUMBER);
	event->end = END_UNSEEN;
	for (enum call_end end = 0; end < CALL_ENDS; end++) {
		if (text_equal(name, call_end_name(end)))
			event->end = end;
	}
	if (!text_equal(name, call_end_name(event->end)))
		fields_reject(fields, FIELD_END, "return, tail, unwound or unseen");
	if (event_has_duration(event)) {
		fields_require(fields, FIELD_DUR);
		event->time_ns += fields_number(fields, FIELD_DUR, MAX_NUMBER);
	} else if (fields_has(fields, FIELD_UNTIL)) {
		event->time_ns = MAX(event->time_ns, time_of(reader, fields, FIELD_UNTIL));
	} else {
		event->time_ns = MAX(event->time_ns, reader->progress.now_ns);
	}
}

static void read_kind(struct json_reader *reader, struct fields *fields, struct event *event)
{
	const char *name = fields_text(fields, FIELD_KIND) ?: "";

	for (enum point_kind kind = 0; kind < POINT_KINDS; kind++) {
		if (text_equal(name, point_kind_name(kind)))
			event->kind = kind;
	}
	if (!text_equal(name, point_kind_name(event->kind)))
		fields_reject(fields, FIELD_KIND, "a kind of point");
	event->detail = name_of(reader, fields, FIELD_DETAIL);
}

static void read_event(struct json_reader *reader, struct fields *fields, enum event_type type)
{
	static const enum field required[] = { FIELD_FUNC, FIELD_TS, FIELD_TID, FIELD_DEPTH };
	struct event event = { .type = type };

	for (size_t i = 0; i < COUNT_OF(required); i++)
		fields_require(fields, required[i]);
	json_restore_begin(&reader->restorer, fields_parts(fields, FIELD_HINTS, VALUE_STRUCT),
			   fields_parts(fields, FIELD_UNAVAILABLE, VALUE_STRUCT));
	if (type == EVENT_EXIT)
		event.ret = json_restore_result(&reader->restorer, fields->values[FIELD_RET]);
	if (type == EVENT_EXIT && fields_has(fields, FIELD_AFTER))
		event.after = json_restore_after(&reader->restorer,
						 fields_parts(fields, FIELD_AFTER, VALUE_STRUCT));
	if (type == EVENT_EXIT && fields_has(fields, FIELD_EXCEPTION))
		event.exception =
			json_restore_exception(&reader->restorer, fields->values[FIELD_EXCEPTION]);

	struct backtrace stack = read_stack(reader, fields);
	struct call call = read_call(reader, fields);

	event.call = &call;
	event.stack = fields_has(fields, FIELD_STACK) ? &stack : NULL;
	event.time_ns = call.start_ns;
	event.is_alone = fields_flag(fields, FIELD_ALONE);
	if (type == EVENT_EXIT)
		read_ending(reader, fields, &event);
	if (type == EVENT_POINT)
		read_kind(reader, fields, &event);
	else if (!call.id)
		fields_reject(fields, FIELD_ID, "a number above 0");
	reader->last_id = MAX(reader->last_id, call.id);
	emit(reader, fields, &event);
}

static void read_lost(struct json_reader *reader, struct fields *fields)
{
	uint64_t count = fields_number(fields, FIELD_COUNT, MAX_NUMBER);
	struct event event = {
		.type = EVENT_LOST,
		.time_ns = fields_has(fields, FIELD_TS) ? time_of(reader, fields, FIELD_TS)
							: reader->progress.now_ns,
		.lost = fields_has(fields, FIELD_COUNT) ? count : LOST_UNKNOWN,
	};

	reader->lost += count;
	emit(reader, fields, &event);
}

static void read_killed(struct json_reader *reader, struct fields *fields)
{
	fields_require(fields, FIELD_PID);

	struct event event = {
		.type = EVENT_KILLED,
		.time_ns = fields_has(fields, FIELD_TS) ? time_of(reader, fields, FIELD_TS)
							: reader->progress.now_ns,
		.pid = (pid_t)fields_number(fields, FIELD_PID, INT_MAX),
		.signal = fields_text(fields, FIELD_SIGNAL),
	};

	emit(reader, fields, &event);
}

static void read_given_up(struct json_reader *reader, struct fields *fields)
{
	fields_require(fields, FIELD_FUNC);
	fields_require(fields, FIELD_TS);

	struct event event = {
		.type = EVENT_GIVEN_UP,
		.time_ns = time_of(reader, fields, FIELD_TS),
		.function = read_function(reader, fields),
	};

	emit(reader, fields, &event);
}

static void read_end(struct json_reader *reader, struct fields *fields)
{
	uint64_t lost = reader->base_lost + fields_number(fields, FIELD_LOST, MAX_NUMBER);

	reader->lost = MAX(reader->lost, lost);
	reader->progress.awaits_end = false;
	emit(reader, fields,
	     &(struct event){ .type = EVENT_TICK,
			      .time_ns = time_of(reader, fields, FIELD_TS),
			      .is_stand_in = true });
}

static bool on_record(void *context, struct values members, struct error *err)
{
	struct json_reader *reader = context;
	struct fields fields;

	fields_init(&fields, members, err);
	fields_require(&fields, FIELD_TYPE);

	const char *type = fields_text(&fields, FIELD_TYPE);

	if (!type)
		return false;
	reader->progress.records++;
	if (text_equal(type, "enter"))
		read_event(reader, &fields, EVENT_ENTER);
	else if (text_equal(type, "exit"))
		read_event(reader, &fields, EVENT_EXIT);
	else if (text_equal(type, "point"))
		read_event(reader, &fields, EVENT_POINT);
	else if (text_equal(type, "lost"))
		read_lost(reader, &fields);
	else if (text_equal(type, "process") && fields_has(&fields, FIELD_SIGNAL))
		read_killed(reader, &fields);
	else if (text_equal(type, "partial"))
		read_given_up(reader, &fields);
	else if (text_equal(type, "start"))
		read_start(reader, &fields);
	else if (text_equal(type, "end"))
		read_end(reader, &fields);
	else if (text_equal(type, "summary"))
		return fail(err,
			    "this is a summary, which has no calls (save the trace without -c)");
	else if (text_equal(type, "leak"))
		return fail(err, "this is a list of leaks, which has no calls");
	else
		reader->progress.unknown++;
	return !fields.has_failed;
}

struct json_reader *json_reader_new(struct sink *sink, struct symbolizer *symbolizer)
{
	struct json_reader *reader = NEW(struct json_reader);

	reader->sink = sink;
	reader->frame_table.symbolizer = symbolizer;
	reader->parser = json_parser_new(on_record, reader);
	return reader;
}

void json_reader_free(struct json_reader *reader)
{
	json_parser_free(reader->parser);
	json_restore_free(&reader->restorer);
	frame_table_free(&reader->frame_table);
	vector_free(&reader->frames);
	free(reader);
}

bool json_reader_feed(struct json_reader *reader, const char *bytes, size_t size, struct error *err)
{
	bool is_good = json_parser_feed(reader->parser, bytes, size, err);

	reader->progress.open_line = json_parser_open_line(reader->parser);
	return is_good;
}

void json_reader_finish(struct json_reader *reader)
{
	start(reader);
	sink_emit(reader->sink, &(struct event){ .type = EVENT_END,
						 .time_ns = reader->progress.now_ns,
						 .lost = reader->lost });
}

const struct json_progress *json_reader_progress(const struct json_reader *reader)
{
	return &reader->progress;
}
