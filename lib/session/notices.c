// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/notices.h"

#include "base/text.h"
#include "process/kernel_features.h"

static void describe_target(const struct config *config, const struct target *target,
			    struct buffer *out)
{
	if (config->launch.argv)
		buffer_text(out, config->launch.argv[0]);
	else if (config->file)
		buffer_format(out, "every process that maps %s", config->file);
	else if (target->roots.count == 1)
		buffer_format(out, "process %d", target->roots.items[0].pid);
	else
		buffer_format(out, "%zu processes", target->roots.count);
}

static void describe_subjects(const struct config *config, const struct arming *arming,
			      struct buffer *out)
{
	size_t tracepoints = arming->engine->kernel_event_count;
	size_t functions = plan_count_functions(&arming->plan);

	if (!config->view.counts_all_points)
		buffer_format(out, "%zu function%s", functions, plural(functions));
	if (tracepoints)
		buffer_format(out, "%s%zu kernel event%s", out->length ? " and " : "", tracepoints,
			      plural(tracepoints));
	if (config->uprobe.profile_hz)
		buffer_format(out, "%sstacks at %ju Hz", out->length ? " and " : "",
			      (uintmax_t)config->uprobe.profile_hz);
}

void notices_announce(const struct config *config, const struct target *target,
		      const struct arming *arming, struct reporter *reporter)
{
	AUTO(buffer_free) struct buffer line = { 0 };

	describe_subjects(config, arming, &line);
	buffer_text(&line, " in ");
	describe_target(config, target, &line);
	search_describe_waiting(arming->search, &line);
	report(reporter, REPORT_STATUS, "tracing %s", buffer_string(&line));
}

static void mention_children(const struct target *target, pid_t pid, bool is_attached,
			     struct reporter *reporter)
{
	enum {
		MAX_NAMED = 16
	};
	AUTO(vector_free) pid_vector children = { 0 };
	AUTO(buffer_free) struct buffer list = { 0 };
	size_t count = 0;
	struct error err;

	if (is_attached && !kernel_features_check_children(&err))
		report(reporter, REPORT_WARNING,
		       "any children that process %d has already are not traced, and cannot be named: %s",
		       pid, err.text);
	proc_list_children(pid, &children);
	vector_each(child, &children) {
		if (*child != getpid() && proc_is_alive(*child) &&
		    !target_has_root(target, *child) && count++ < MAX_NAMED)
			buffer_format(&list, "%s%d", list.length ? "," : "", *child);
	}
	if (count)
		report(reporter, REPORT_WARNING,
		       "the children that process %d has already are not traced; to trace them, add --children, or -p %s%s",
		       pid, buffer_string(&list), count > MAX_NAMED ? ",..." : "");
}

void notices_mention_children(const struct config *config, const struct target *target,
			      struct reporter *reporter)
{
	if (config->wants_children)
		return;
	vector_each(root, &target->roots)
		mention_children(target, root->pid, !config->launch.argv, reporter);
}

void notices_suspension(uint64_t from_ns, uint64_t until_ns, struct reporter *reporter)
{
	if (from_ns && from_ns < until_ns)
		report(reporter, REPORT_WARNING,
		       "tracing was suspended for %.3f s; any calls in that time are missing",
		       (double)(until_ns - from_ns) / SECOND);
}

void notices_totals(const struct config *config, const struct arming *arming,
		    const struct tally *tally, uint64_t samples)
{
	struct reporter *reporter = tally->reporter;
	uintmax_t calls = tally->calls, lost = tally->lost;
	AUTO(buffer_free) struct buffer line = { 0 };
	struct error err;

	search_report_unmatched(arming->search);
	if (arming->plan.sites.count && search_is_waiting(arming->search) &&
	    !plan_check(&arming->plan, &err))
		report(reporter, REPORT_WARNING, "%s", err.text);
	if (lost)
		report(reporter, REPORT_WARNING,
		       "events were lost because the trace was not read fast enough "
		       "(raise -b, trace less, or write to a file)");
	buffer_format(&line, "%ju call%s, %ju lost event%s", calls, plural(calls), lost,
		      plural(lost));
	if (config->uprobe.profile_hz)
		buffer_format(&line, ", %ju sample%s", (uintmax_t)samples, plural(samples));
	report(reporter, REPORT_STATUS, "%s", buffer_string(&line));
}
