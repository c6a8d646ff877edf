// SPDX-License-Identifier: GPL-2.0-or-later
/* The first half of a session: from the command line to armed probes. */
#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "hazards.h"
#include "kernel/ftrace.h"
#include "kernel/sweep.h"
#include "kernel/tracing.h"
#include "listing.h"
#include "session.h"

/* The file is checked before it is run, so that a bad one gets a better word than exec's. */
static bool open_program(struct session *session, struct error *err)
{
	const struct launch *launch = &session->config->launch;
	AUTO(free) char *path = NULL;
	struct binary *binary;

	if (!launch_find(launch->argv[0], &path, err)) {
		session->target.exec_errno = err->code;
		return false;
	}
	if (!launch_is_script(path) && !cache_open_path(&session->search.cache, path, &binary, err))
		return false;
	return target_launch(&session->target, launch, path, err);
}

static bool open_target(struct session *session, struct error *err)
{
	const struct config *config = session->config;

	if (config->file)
		return search_file(&session->search, config->file, err);
	if (config->launch.argv && !open_program(session, err))
		return false;
	vector_each(pid, &config->pids) {
		if (!target_attach(&session->target, *pid, err))
			return false;
	}
	vector_each(root, &session->target.roots) {
		if (!search_process(&session->search, root->pid, err))
			return false;
	}
	return true;
}

bool session_open(struct session *session, const struct config *config, struct reporter *reporter,
		  struct error *err)
{
	struct plan_options planning = {
		.wants_returns = config->view.only != ONLY_ENTER,
		.returns = config->returns,
		.most_functions = config->most_functions,
		.values = &config->values,
	};

	*session = (struct session){
		.config = config,
		.reporter = reporter,
		.search = { .config = config },
		.probes = { .reporter = reporter },
		.output = { .fd = -1 },
		.stop_ns = UINT64_MAX,
	};
	return target_init(&session->target, err) &&
	       plan_init(&session->plan, planning, reporter, err) &&
	       (config->mode != MODE_TRACE || tracing_require(err)) && open_target(session, err) &&
	       search_check(&session->search, err);
}

static bool plan_found(struct session *session, struct error *err)
{
	hazards_assess(session->config, &session->target, &session->plan.options);
	vector_each(matches, &session->search.found) {
		if (!plan_add(&session->plan, matches, err))
			return false;
	}
	search_clear_found(&session->search);
	return plan_check(&session->plan, err);
}

static bool claim_kernel(struct session *session, struct error *err)
{
	size_t removed;

	if (!sweep_dead_runs(&removed, err))
		report(session->reporter, REPORT_WARNING, "%s", err->text);
	if (removed)
		report(session->reporter, REPORT_DETAIL, "removed what %zu dead run%s left behind",
		       removed, plural(removed));
	if (!claim_open(&session->claim, err))
		return false;
	session->probes.claim = session->claim;
	return true;
}

static bool open_ring(struct session *session, struct error *err)
{
	struct ring_options options = {
		.probes = &session->probes,
		.buffer_size = session->config->buffer_size,
		.follows_children = !session->config->ignores_children,
	};

	if (!ftrace_open(options, &session->ring, err))
		return false;
	vector_each(root, &session->target.roots) {
		if (!session->ring->ops->follow(session->ring, root->pid, err))
			return false;
	}
	return true;
}

static bool arm(struct session *session, struct error *err)
{
	const site_vector *sites = &session->plan.sites;

	if (!claim_kernel(session, err) ||
	    !probes_define(&session->probes, sites->items, sites->count, err) ||
	    !open_ring(session, err) || !probes_enable(&session->probes, session->ring, err))
		return false;
	vector_each(site, sites) {
		if ((*site)->is_refused)
			plan_refuse(&session->plan, *site);
	}
	session->start_ns = ring_now_ns(session->ring);
	return session->ring->ops->start(session->ring, err);
}

static void announce(const struct session *session)
{
	const struct config *config = session->config;
	size_t functions = 0, probes = session->plan.sites.count,
	       events = session->probes.events.count;
	size_t processes = session->target.roots.count, stepped = 0;
	AUTO(free) char *where = NULL;

	vector_each(traced, &session->plan.functions)
		functions += !(*traced)->is_dropped;
	vector_each(site, &session->plan.sites)
		stepped += (*site)->cost == PROBE_STEPPED;
	if (config->launch.argv)
		where = string_copy(config->launch.argv[0]);
	else if (processes == 1)
		where = string_format("process %d", session->target.roots.items[0].pid);
	else
		where = string_format("%zu processes", processes);
	report(session->reporter, REPORT_DETAIL,
	       "%zu probe%s, %zu of them single-stepped, in %zu event%s of %s", probes,
	       plural(probes), stepped, events, plural(events), session->claim->name);
	report(session->reporter, REPORT_STATUS, "tracing %zu function%s in %s", functions,
	       plural(functions), where);
}

static void begin_trace(struct session *session)
{
	const struct config *config = session->config;
	uint64_t epoch_ns =
		clock_read_ns(CLOCK_REALTIME) - (ring_now_ns(session->ring) - session->start_ns);

	if (config->duration_ns)
		session->stop_ns = session->start_ns + config->duration_ns;
	session->view = view_new(&config->view, &session->output, &session->tally);
	session->calls = calls_new((struct calls_options){ session->start_ns,
							   session->plan.options.wants_returns,
							   proc_is_mapped },
				   session->view);
	announce(session);
	sink_emit(session->view, &(struct event){ .type = EVENT_START, .epoch_ns = epoch_ns });
}

bool session_start(struct session *session, struct error *err)
{
	enum mode mode = session->config->mode;
	struct buffer *out = &session->output.pending;

	if (((mode == MODE_TRACE || mode == MODE_DRY_RUN) && !plan_found(session, err)) ||
	    !output_open(&session->output, session->config->output_path, err) ||
	    (mode == MODE_TRACE && !arm(session, err)) || !output_begin(&session->output, err))
		return false;
	if (mode == MODE_TRACE) {
		begin_trace(session);
		target_release(&session->target);
		return true;
	}
	if (mode == MODE_DRY_RUN)
		probes_describe(session->plan.sites.items, session->plan.sites.count, out);
	vector_each(matches, &session->search.found) {
		if (!listing_add(out, session->config, matches, err))
			return false;
	}
	session->phase = PHASE_WRITING;
	return true;
}
