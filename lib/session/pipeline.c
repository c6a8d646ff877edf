// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/pipeline.h"

#include "view/span_pairing.h"

void pipeline_init(struct pipeline *pipeline, const struct plan *plan, const struct target *target,
		   struct mapped_files *files, bool uses_uprobes)
{
	*pipeline = (struct pipeline){
		.plan = plan,
		.files = files,
		.uses_uprobes = uses_uprobes,
		.output = { .fd = -1, .reporter = files->reporter },
		.tally = { .reporter = files->reporter },
	};
	crashes_init(&pipeline->crashes, target, uses_uprobes, files->reporter);
}

void pipeline_expect_stacks(struct pipeline *pipeline, const struct target *target)
{
	pipeline->address_spaces.is_used = true;
	vector_each(root, &target->roots)
		address_spaces_prepare(&pipeline->address_spaces, pipeline->files, root->pid);
}

void pipeline_begin(struct pipeline *pipeline, const struct view_options *view, uint64_t start_ns,
		    uint64_t epoch_ns)
{
	struct calls_options pairing = {
		.start_ns = start_ns,
		.wants_exits = pipeline->plan->options.wants_returns,
		.wants_cpu = view->has_cpu,
		.is_mapped = proc_is_mapped,
		.reporter = pipeline->tally.reporter,
		.scopes = &view->within,
		.uses_uprobes = pipeline->uses_uprobes,
	};

	pipeline->view = view_new(view, &pipeline->output, &pipeline->tally);
	if (view->spans)
		pipeline->view = span_pairing_new(pipeline->view,
						  (struct span_options){ .spans = view->spans },
						  &pipeline->tally);
	pipeline->tells_of_threads = view->spans || view->wants_leaks;
	pipeline->calls = calls_new(pairing, pipeline->view);
	sink_emit(pipeline->view, &(struct event){ .type = EVENT_START, .epoch_ns = epoch_ns });
}

static void tell_of_thread(struct pipeline *pipeline, const struct record *record)
{
	if (record->kind == RECORD_END || record->kind == RECORD_EXEC)
		sink_emit(
			pipeline->view,
			&(struct event){ record->kind == RECORD_END ? EVENT_THREAD_END : EVENT_EXEC,
					 .pid = record->pid, .tid = record->tid });
}

static void add_stack(struct pipeline *pipeline, struct record *record)
{
	if (record->sample)
		record->stack =
			address_spaces_unwind(&pipeline->address_spaces, pipeline->files, record);
}

static __attribute__((noinline)) void add_other(struct pipeline *pipeline, struct record *record)
{
	thread_names_note(&pipeline->thread_names, record);
	add_stack(pipeline, record);
	if (record->kind == RECORD_POINT) {
		pipeline->samples += record->point->kind == POINT_SAMPLE;
	} else {
		address_spaces_note(&pipeline->address_spaces, pipeline->files, record);
		crashes_note(&pipeline->crashes, pipeline->calls, record);
	}
	if (record->kind != RECORD_MAP)
		calls_add(pipeline->calls, record);
	if (pipeline->tells_of_threads)
		tell_of_thread(pipeline, record);
}

bool pipeline_add(struct pipeline *pipeline, struct record *record)
{
	pipeline->latest_ns = record->time_ns;
	if (record->kind != RECORD_HIT) {
		add_other(pipeline, record);
		return true;
	}
	if (pipeline->thread_names.is_used)
		thread_names_note(&pipeline->thread_names, record);
	add_stack(pipeline, record);
	if (!calls_add(pipeline->calls, record))
		return false;
	overhead_count(&pipeline->overhead, record);
	return true;
}

void pipeline_advance(struct pipeline *pipeline, uint64_t time_ns)
{
	overhead_check(&pipeline->overhead, pipeline->plan, pipeline->latest_ns,
		       pipeline->tally.reporter);
	calls_advance(pipeline->calls, time_ns);
}

void pipeline_finish(struct pipeline *pipeline, uint64_t stop_ns, uint64_t lost)
{
	crashes_report(&pipeline->crashes, pipeline->calls, stop_ns, UINT64_MAX);
	calls_finish(pipeline->calls, lost);
	output_flush(&pipeline->output);
}

void pipeline_free(struct pipeline *pipeline)
{
	struct error unused;

	if (pipeline->calls)
		calls_free(pipeline->calls);
	sink_free(pipeline->view);
	if (pipeline->output.fd >= 0)
		output_close(&pipeline->output, &unused);
	overhead_free(&pipeline->overhead);
	address_spaces_free(&pipeline->address_spaces);
	thread_names_free(&pipeline->thread_names);
	crashes_free(&pipeline->crashes);
}
