// SPDX-License-Identifier: GPL-2.0-or-later
#include "conflicts.h"

struct rule {
	bool is_broken;
	const char *words;
};

static const char *first_broken(const struct rule *rules, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (rules[i].is_broken)
			return rules[i].words;
	}
	return NULL;
}

static bool names_source(const pattern_vector *patterns)
{
	vector_each(pattern, patterns) {
		if (pattern->source)
			return true;
	}
	return false;
}

static bool spans_name_source(const span_vector *spans)
{
	vector_each(span, spans) {
		if (names_source(&span->begin) || names_source(&span->end))
			return true;
	}
	return false;
}

static bool check_replay(const struct config *config, struct error *err)
{
	const struct rule live_only[] = {
		{ config->view.wants_leaks, "--leaks" },
		{ config->mode != MODE_TRACE, "-l, --vars, --lines or --dry-run" },
		{ config->values.expressions.count, "-a" },
		{ config->values.after_expressions.count, "-A" },
		{ config->uprobe.kernel_events.count, "--event" },
		{ config->uprobe.profile_hz, "--profile" },
		{ config->searches_libraries, "-L" },
		{ config->traces_library_calls, "--libcalls" },
		{ config->wants_own_code, "--own" },
		{ names_source(&config->patterns) || names_source(&config->exclusions) ||
			  names_source(&config->view.within) || spans_name_source(&config->spans),
		  "a source file as a pattern" },
		{ config->waits, "--wait" },
		{ config->max_overhead_ppm, "--max-overhead" },
		{ config->ignores_children, "--no-follow" },
		{ config->values.string_limit != DEFAULT_STRING_LIMIT, "-s" },
	};
	const char *option = first_broken(live_only, COUNT_OF(live_only));

	return !option || fail(err, "%s needs a live target, and cannot be used with -i", option);
}

static bool check_backtrace(const struct config *config, struct error *err)
{
	const struct view_options *view = &config->view;
	const struct value_options *values = &config->values;
	const struct rule for_traces[] = {
		{ config->patterns.count || config->exclusions.count, "a pattern" },
		{ config->searches_libraries || config->traces_library_calls ||
			  config->wants_own_code || config->waits,
		  "-L, --libcalls, --own or --wait" },
		{ values->expressions.count || values->after_expressions.count ||
			  values->conditions.count,
		  "-a, -A or --if" },
		{ values->groups.count || view->by_stack || values->totals.count,
		  "--by or --total" },
		{ view->interval_ns || view->is_top || view->has_histograms,
		  "--interval, --top or --hist" },
		{ view->is_summary && view->format == FORMAT_JSON, "-c as JSON" },
		{ view->slower_ns || view->within.count || view->levels,
		  "--slower, --within or -D" },
		{ view->max_calls || view->last || config->duration_ns, "-n, --last or --for" },
		{ config->uprobe.profile_hz || config->uprobe.kernel_events.count,
		  "--profile or --event" },
		{ config->spans.count || view->wants_leaks || config->wants_cpu,
		  "--span, --leaks or --cpu" },
		{ config->max_overhead_ppm, "--max-overhead" },
	};
	const char *option = first_broken(for_traces, COUNT_OF(for_traces));

	return !option ||
	       fail(err, "--backtrace traces no calls, and cannot be used with %s", option);
}

/* Live, --only=enter probes no returns, so there is no tree and there are no durations. */
static bool check_entries_only(const struct config *config, struct error *err)
{
	const struct view_options *view = &config->view;
	bool is_live = !config->input_path;
	const struct rule needs_returns[] = {
		{ view->has_histograms, "--hist" },
		{ config->wants_cpu, "--cpu" },
		{ is_live && config->spans.count, "--span" },
		{ is_live && view->slower_ns, "--slower" },
		{ is_live && view->within.count, "--within" },
		{ is_live && view->levels, "-D" },
		{ is_live && view->format == FORMAT_FOLDED && !config->wants_stacks &&
			  !config->uprobe.profile_hz,
		  "--format=folded without -k" },
	};
	const char *option = first_broken(needs_returns, COUNT_OF(needs_returns));

	return !option || fail(err, "%s needs the returns that --only=enter leaves out", option);
}

/* It needs every call of its own functions, with its own values, and nothing else. */
static bool check_leaks(const struct config *config, struct error *err)
{
	const struct view_options *view = &config->view;
	const struct value_options *values = &config->values;
	const struct rule others[] = {
		{ config->patterns.count || config->exclusions.count, "a pattern" },
		{ config->spans.count, "--span" },
		{ config->file && config->mode == MODE_TRACE, "-x" },
		{ config->traces_library_calls || config->wants_own_code, "--libcalls or --own" },
		{ config->uprobe.kernel_events.count || config->uprobe.profile_hz,
		  "--event or --profile" },
		{ view->is_summary, "a summary (-c, --hist, --by, --total, --interval or --top)" },
		{ values->expressions.count || values->after_expressions.count ||
			  values->conditions.count || values->has_no_args,
		  "-a, -A, --if or --no-args" },
		{ view->within.count || view->levels || view->slower_ns || view->max_calls ||
			  view->only != ONLY_BOTH,
		  "--within, -D, --slower, -n or --only" },
		{ config->wants_cpu, "--cpu" },
	};
	const char *option = first_broken(others, COUNT_OF(others));

	if (view->format != FORMAT_TEXT && view->format != FORMAT_JSON)
		return fail(err, "--leaks is written only as text or JSON");
	return !option || fail(err, "--leaks cannot be used with %s", option);
}

bool conflicts_check(const struct config *config, struct error *err)
{
	const struct view_options *view = &config->view;
	bool is_text = view->format == FORMAT_TEXT;
	const struct rule rules[] = {
		{ view->by_stack && view->format == FORMAT_FOLDED,
		  "for folded stacks, give -k in place of --by stack" },
		{ view->is_summary && !is_text && view->format != FORMAT_JSON,
		  "a summary (-c, --hist, --by, --total, --interval or --top) is written only as text or JSON" },
		{ view->is_summary && !is_text && !view->by_stack &&
			  (config->wants_stacks || config->uprobe.profile_hz),
		  "with -c, the stacks of -k and --profile are counted only as text" },
		{ config->wants_stacks && view->only == ONLY_EXIT,
		  "the stacks of -k and --by stack are at the entries that --only=exit leaves out" },
		{ config->wants_stacks && config->uprobe.profile_hz &&
			  view->format == FORMAT_FOLDED,
		  "--format=folded counts either -k or --profile, not both" },
		{ config->max_overhead_ppm && config->returns == RETURNS_URETPROBE,
		  "--max-overhead cannot be used with --returns=uretprobe" },
		{ view->format == FORMAT_FOLDED && config->values.totals.count > 1,
		  "--format=folded has one weight, so it takes one --total" },
		{ config->wants_children && !config_attaches(config), "--children needs -p" },
		{ view->last && (view->is_summary || view->wants_leaks),
		  "--last prints calls, and cannot be used with a summary or --leaks" },
		{ view->columns.are_chosen && (!is_text || view->is_summary || view->wants_leaks),
		  "--columns is for the lines of calls, as text" },
	};
	const char *message = first_broken(rules, COUNT_OF(rules));

	if (message)
		return fail(err, "%s", message);
	return (!view->wants_leaks || check_leaks(config, err)) &&
	       (!config->input_path || check_replay(config, err)) &&
	       (config->mode != MODE_BACKTRACE || check_backtrace(config, err)) &&
	       (view->only != ONLY_ENTER || check_entries_only(config, err));
}

/* A listing only reads the file of -x, which either engine can do. */
const char *conflicts_uprobe_option(const struct config *config)
{
	bool is_trace = config->mode == MODE_TRACE;
	const struct rule uprobes_only[] = {
		{ is_trace && config->file, "-x" },
		{ config->uprobe.kernel_events.count, "--event" },
		{ config->uprobe.profile_hz, "--profile" },
		{ config->wants_cpu, "--cpu" },
		{ config->uprobe.ring == RING_FTRACE, "--ring=ftrace" },
		{ config->uprobe.ring == RING_PERF, "--ring=perf" },
		{ config->returns == RETURNS_URETPROBE, "--returns=uretprobe" },
	};

	return first_broken(uprobes_only, COUNT_OF(uprobes_only));
}
