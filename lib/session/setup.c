// SPDX-License-Identifier: GPL-2.0-or-later
/* The first half of a session: from the command line to armed probes. */
#include <sys/resource.h>

#include "base/clock.h"
#include "base/text.h"
#include "engine/uprobe/capabilities.h"
#include "engine/uprobe/kernel_features.h"
#include "engine/uprobe/tracefs_io.h"
#include "engine/uprobe/uretprobe_check.h"
#include "match/listing.h"
#include "process/loader_wait.h"
#include "session/arming.h"
#include "session/import_resolver.h"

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
	if (launch_is_script(path))
		search_expect_script(&session->search);
	else if (!mapped_files_open_path(&session->search.files, 0, path, &binary, err))
		return false;
	return target_launch(&session->target, launch, path, err) &&
	       kernel_features_check_ptrace(session->target.program, err);
}

/* After the program has started, so that it keeps the limit that it was given. */
static void raise_descriptor_limit(void)
{
	enum {
		KERNEL_DEFAULT_MOST = 1 << 20
	};
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
	    (limit.rlim_max < KERNEL_DEFAULT_MOST &&
	     setrlimit(RLIMIT_NOFILE,
		       &(struct rlimit){ KERNEL_DEFAULT_MOST, KERNEL_DEFAULT_MOST }) == 0))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static bool search_root(struct session *session, pid_t pid, struct error *err)
{
	bool needs_libraries;

	if (search_skips_loader(&session->search, pid) &&
	    !loader_wait_for_program(&session->target, &session->search.files, err))
		return false;
	if (!search_executable(&session->search, pid, &needs_libraries, err))
		return false;
	session->is_past_loader =
		(needs_libraries || session->config->wants_stacks) && session->target.program;
	if (session->is_past_loader &&
	    !loader_wait_for_libraries(&session->target, &session->search.files, err))
		return false;
	return !needs_libraries || search_libraries(&session->search, pid, err);
}

static bool open_target(struct session *session, struct error *err)
{
	const struct config *config = session->config;

	if (!proc_is_ours())
		return fail(
			err,
			"/proc is missing, or is another PID namespace's (mount -t proc proc /proc)");
	if ((config->mode == MODE_TRACE || !config->file) &&
	    !kernel_features_check_system_calls(err))
		return false;
	if (config->launch.argv && !open_program(session, err))
		return false;
	raise_descriptor_limit();
	if (config->mode == MODE_TRACE && !arming_claim(session, err))
		return false;
	if (config->file)
		return search_file(&session->search, config->file, err);
	vector_each(pid, &config->pids) {
		if (!target_attach(&session->target, *pid, err))
			return false;
	}
	vector_each(root, &session->target.roots) {
		if (!search_root(session, root->pid, err))
			return false;
	}
	return true;
}

static bool open_tracefs(struct session *session, struct error *err)
{
	if (session->config->mode != MODE_TRACE)
		return true;
	if (!tracefs_io_require(err) || !kernel_features_check_tracefs(err))
		return false;
	vector_each(pattern, &session->config->kernel_events) {
		if (!tracepoints_add(&session->tracepoints, *pattern, err))
			return false;
	}
	return true;
}

bool session_open(struct session *session, const struct config *config, struct reporter *reporter,
		  struct error *err)
{
	struct plan_options planning = {
		.capabilities = &uprobe_capabilities,
		.wants_returns = config->view.only != ONLY_ENTER,
		.wants_stacks = config->wants_stacks,
		.returns = config->returns,
		.max_functions = config->most_functions,
		.values = &config->values,
	};
	struct search_options searching = {
		.patterns = &config->patterns,
		.exclusions = &config->exclusions,
		.within = &config->view.within,
		.argv = config->launch.argv,
		.pid_count = config->pids.count,
		.file = config->file,
		.searches_libraries = config->searches_libraries,
		.traces_library_calls = config->traces_library_calls,
		.waits = config->waits,
		.is_tracing = config->mode == MODE_TRACE,
		.has_other_events = config->profile_hz || config->kernel_events.count,
	};

	*session = (struct session){
		.config = config,
		.reporter = reporter,
		.probes = { .reporter = reporter },
		.site_watch = { &session->plan, &session->search.files,
				.is_system_wide = config->file,
				.ignores_children = config->ignores_children },
		.output = { .fd = -1, .reporter = reporter },
		.tally = { .reporter = reporter },
		.stop_ns = UINT64_MAX,
	};
	crashes_init(&session->crashes, &session->target, reporter);
	search_init(&session->search, searching, reporter);
	return target_init(&session->target, err) &&
	       plan_init(&session->plan, planning, reporter, err) && open_tracefs(session, err) &&
	       open_target(session, err) && search_check(&session->search, err);
}

/* Under ftrace, a probe in a library would slow every process on the machine. */
static bool plan_with_bindings(struct session *session, struct error *err)
{
	const struct config *config = session->config;
	AUTO(import_resolver_free)
	struct import_resolver resolver =
		import_resolver_of(&session->target, &session->search.files,
				   config->wants_stacks || config->profile_hz);

	resolver.is_past_loader = session->is_past_loader;
	if (session->target.is_held && config->ring != RING_FTRACE)
		session->plan.import_lookup = &resolver.lookup;

	bool is_planned = arming_plan(session, 0, err);

	session->plan.import_lookup = NULL;
	return is_planned;
}

static bool plan_first(struct session *session, struct error *err)
{
	bool is_final =
		search_has_patterns(&session->search) && !search_is_waiting(&session->search);

	if (session->config->mode == MODE_TRACE)
		replaced_files_begin(session);
	uretprobe_check(session->config, &session->target, &session->plan.options);
	if (session->config->launch.argv && search_is_waiting(&session->search))
		session->plan.options.uretprobe_hazard =
			"a pattern waits, and ptrace would stop at a uretprobe's system call";
	return plan_with_bindings(session, err) && (!is_final || plan_check(&session->plan, err));
}

static void describe_target(const struct session *session, struct buffer *out)
{
	const struct config *config = session->config;

	if (config->launch.argv)
		buffer_text(out, config->launch.argv[0]);
	else if (config->file)
		buffer_format(out, "every process that maps %s", config->file);
	else if (session->target.roots.count == 1)
		buffer_format(out, "process %d", session->target.roots.items[0].pid);
	else
		buffer_format(out, "%zu processes", session->target.roots.count);
	search_describe_waiting(&session->search, out);
}

static void describe_subjects(const struct session *session, struct buffer *out)
{
	const struct config *config = session->config;
	size_t tracepoints = session->tracepoints.by_type.count;
	size_t functions = plan_count_functions(&session->plan);

	if (!config->view.counts_all_points)
		buffer_format(out, "%zu function%s", functions, plural(functions));
	if (tracepoints)
		buffer_format(out, "%s%zu kernel event%s", out->length ? " and " : "", tracepoints,
			      plural(tracepoints));
	if (config->profile_hz)
		buffer_format(out, "%sstacks at %ju Hz", out->length ? " and " : "",
			      (uintmax_t)config->profile_hz);
}

static void announce(const struct session *session)
{
	size_t probes = session->plan.sites.count, events = session->probes.events.count;
	size_t stepped = 0;
	AUTO(buffer_free) struct buffer line = { 0 };

	vector_each(site, &session->plan.sites)
		stepped += (*site)->hit_ns > session->plan.options.capabilities->min_hit_ns;
	report(session->reporter, REPORT_DETAIL,
	       "%zu probe%s, %zu of them single-stepped, in %zu event%s of %s", probes,
	       plural(probes), stepped, events, plural(events), session->instance->name);
	describe_subjects(session, &line);
	buffer_text(&line, " in ");
	describe_target(session, &line);
	report(session->reporter, REPORT_STATUS, "tracing %s", buffer_string(&line));
}

static void mention_children(const struct session *session, pid_t pid)
{
	enum {
		MOST_NAMED = 16
	};
	AUTO(vector_free) pid_vector children = { 0 };
	AUTO(buffer_free) struct buffer list = { 0 };
	size_t count = 0;
	struct error err;

	if (session->config->pids.count && !kernel_features_check_children(&err))
		report(session->reporter, REPORT_WARNING,
		       "any children that process %d has already are not traced, and cannot be named: %s",
		       pid, err.text);
	proc_list_children(pid, &children);
	vector_each(child, &children) {
		if (*child != getpid() && proc_is_alive(*child) &&
		    !target_has_root(&session->target, *child) && count++ < MOST_NAMED)
			buffer_format(&list, "%s%d", list.length ? "," : "", *child);
	}
	if (count)
		report(session->reporter, REPORT_WARNING,
		       "the children that process %d has already are not traced; to trace them, add -p %s%s",
		       pid, buffer_string(&list), count > MOST_NAMED ? ",..." : "");
}

static bool arm(struct session *session, struct error *err)
{
	crashes_listen(&session->crashes);
	return arming_start(session, err) || kernel_features_explain_perf(session->config, err);
}

static bool may_have_calls(const struct session *session)
{
	vector_each(traced, &session->plan.functions) {
		if ((*traced)->has_returns)
			return true;
	}
	return search_is_waiting(&session->search);
}

static bool begin_trace(struct session *session, struct error *err)
{
	const struct config *config = session->config;
	uint64_t epoch_ns =
		clock_read_ns(CLOCK_REALTIME) - (ring_now_ns(session->ring) - session->start_ns);
	struct calls_options pairing = { session->start_ns, session->plan.options.wants_returns,
					 proc_is_mapped, session->reporter, &config->view.within };

	if (config->duration_ns)
		session->stop_ns = session->start_ns + config->duration_ns;
	session->tally.has_only_points = !may_have_calls(session);
	session->view = view_new(&config->view, &session->output, &session->tally);
	session->calls = calls_new(pairing, session->view);
	announce(session);
	sink_emit(session->view, &(struct event){ .type = EVENT_START, .epoch_ns = epoch_ns });
	reclaim_begin(session);
	return late_load_begin(session, err);
}

static bool make_listing(struct session *session, struct error *err)
{
	struct buffer *out = &session->output.pending;
	enum mode mode = session->config->mode;
	enum listing_kind kind = mode == MODE_VARIABLES ? LISTING_VARIABLES
				 : mode == MODE_LINES	? LISTING_LINES
							: LISTING_FUNCTIONS;

	if (mode == MODE_DRY_RUN)
		probes_describe(session->plan.sites.items, session->plan.sites.count, out);
	vector_each(matches, &session->search.found) {
		if (!listing_add(out, kind, matches, &uprobe_capabilities.fetches, err))
			return false;
	}
	session->phase = PHASE_WRITING;
	return true;
}

bool session_start(struct session *session, struct error *err)
{
	enum mode mode = session->config->mode;

	vector_each(root, &session->target.roots) {
		if (mode == MODE_TRACE && !session->config->ignores_children)
			mention_children(session, root->pid);
	}
	if (((mode == MODE_TRACE || mode == MODE_DRY_RUN) && !plan_first(session, err)) ||
	    !output_open(&session->output, session->config->output_path, err) ||
	    !(mode == MODE_TRACE ? arm : make_listing)(session, err) ||
	    !output_begin(&session->output, err))
		return false;
	return mode != MODE_TRACE || begin_trace(session, err);
}
