// SPDX-License-Identifier: GPL-2.0-or-later
#include "option_table.h"

#include <limits.h>

#include "base/text.h"
#include "quantity.h"

#define FIELD(name) .field = offsetof(struct config, name)
#define TARGET(type) ((type *)((char *)config + spec->field))
#define OPTION_FN(name)                                                                    \
	static bool name(const struct option_spec *spec,                                   \
			 __attribute__((unused)) const char *value, struct config *config, \
			 __attribute__((unused)) struct error *err)

OPTION_FN(set_flag)
{
	*TARGET(bool) = true;
	return true;
}

OPTION_FN(clear_flag)
{
	*TARGET(bool) = false;
	return true;
}

OPTION_FN(set_text)
{
	*TARGET(const char *) = value;
	return *value || fail(err, "expected %s", spec->argument);
}

OPTION_FN(set_count)
{
	return quantity_parse_count(value, spec->least, spec->most, TARGET(uint64_t), err);
}

OPTION_FN(set_time)
{
	return quantity_parse_time(value, TARGET(uint64_t), err);
}

OPTION_FN(set_choice)
{
	if (!quantity_parse_choice(value, spec->argument, TARGET(unsigned), err))
		return false;
	*TARGET(unsigned) += spec->least;
	return true;
}

OPTION_FN(set_constant)
{
	*TARGET(unsigned) = spec->least;
	return true;
}

OPTION_FN(set_mode)
{
	if (config->mode != MODE_TRACE && config->mode != spec->least && spec->least < MODE_HELP)
		return fail(
			err,
			"only one of -l, --vars, --lines, --dry-run, --backtrace and --cleanup can be given");
	config->mode = spec->least;
	return true;
}

OPTION_FN(add_pattern)
{
	return patterns_add(TARGET(pattern_vector), value, err);
}

OPTION_FN(add_text)
{
	vector_push(TARGET(VECTOR(const char *)), value);
	return true;
}

OPTION_FN(add_span)
{
	return spans_add(TARGET(span_vector), value, err);
}

OPTION_FN(add_group)
{
	if (!text_equal(value, "stack"))
		return add_text(spec, value, config, err);
	config->view.by_stack = true;
	return true;
}

OPTION_FN(set_percent)
{
	return quantity_parse_percent(value, TARGET(uint64_t), err);
}

OPTION_FN(set_columns)
{
	struct columns *columns = TARGET(struct columns);

	*columns = (struct columns){ .are_chosen = true };
	for (const char *rest = value; !text_equal(value, "none"); rest++) {
		AUTO(free) char *name = string_slice(rest, strcspn(rest, ","));
		unsigned column;

		if (!quantity_parse_choice(name, COLUMN_NAMES, &column, err))
			return fail(err, "expected none, or some of time,pid,tid,task,comm,dur");
		if (columns_have(columns, column))
			return fail(err, "%s is there twice", name);
		columns->items[columns->count++] = column;
		rest += strlen(name);
		if (!*rest)
			break;
	}
	return true;
}

OPTION_FN(add_pids)
{
	(void)spec;
	return option_add_pids(config, value, err);
}

bool option_add_pids(struct config *config, const char *list, struct error *err)
{
	/* A name may have spaces, and the output of pidof and pgrep has only digits. */
	const char *separators = list[strspn(list, "0123456789, \n")] ? "," : ", \n";

	for (;; list++) {
		AUTO(free) char *item = string_slice(list, strcspn(list, separators));
		uint64_t pid;

		if (*item && *item != '-' && !text_is_decimal(item))
			vector_push(&config->process_names, string_copy(item));
		else if (quantity_parse_count(item, 1, INT_MAX, &pid, err))
			vector_push(&config->pids, (pid_t)pid);
		else
			return fail(err, "expected a process id or name");
		list += strlen(item);
		if (!*list)
			return true;
	}
}

/* clang-format off */
const struct option_spec option_table[] = {
	{ 'p', "pid", "PID|NAME", "attach to running processes (PID,PID...)", add_pids, FIELD(pids) },
	{ 0, "children", NULL, "with -p, their existing descendants too", set_flag, FIELD(wants_children) },
	{ 'x', "file", "FILE", "trace every process that runs or loads FILE", set_text, FIELD(file) },
	{ 'i', "input", "TRACE", "show a saved JSON trace again (- is stdin)", set_text, FIELD(input_path), .abbreviations = { "in" } },
	{ 'u', "user", "USER", "run PROGRAM as USER", set_text, FIELD(launch.user) },
	{ 'f', "follow", NULL, "trace child processes too (the default)", clear_flag, FIELD(ignores_children) },
	{ 0, "no-follow", NULL, "trace threads, but not child processes", set_flag, FIELD(ignores_children) },

	{ 'N', "exclude", "PATTERN", "do not trace these functions", add_pattern, FIELD(exclusions) },
	{ 'L', "libs", NULL, "search the libraries as well as the executable", set_flag, FIELD(searches_libraries) },
	{ 0, "libcalls", NULL, "trace the executable's calls into libraries", set_flag, FIELD(traces_library_calls) },
	{ 0, "own", NULL, "keep to the program's own code", set_flag, FIELD(wants_own_code) },
	{ 'w', "wait", NULL, "patterns may match later, after dlopen or exec", set_flag, FIELD(waits) },
	{ 0, "event", "SYSTEM:EVENT", "add the target's kernel tracepoints", add_text, FIELD(uprobe.kernel_events) },
	{ 0, "span", "BEGIN..END", "time from one point or function to another", add_span, FIELD(spans) },
	{ 0, "only", "enter|exit", "report only entries, or only finished calls", set_choice, FIELD(view.only), .least = ONLY_ENTER },
	{ 'l', "list", NULL, "list what the patterns match, and stop", set_mode, .least = MODE_LIST },
	{ 0, "vars", NULL, "list the variables at each match, and stop", set_mode, .least = MODE_VARIABLES },
	{ 0, "lines", NULL, "list the lines that can be probed, and stop", set_mode, .least = MODE_LINES },
	{ 0, "dry-run", NULL, "print the probes or patches, and stop", set_mode, .least = MODE_DRY_RUN },

	{ 'a', "arg", "[NAME=]EXPR[:TYPE]", "add a value, such as req->path", add_text, FIELD(values.expressions), .abbreviations = { "a" } },
	{ 'A', "after", "[NAME=]EXPR[:TYPE]", "add a value read at the return, such as *out", add_text, FIELD(values.after_expressions) },
	{ 0, "if", "COND", "keep the calls whose values pass", add_text, FIELD(values.conditions) },
	{ 0, "pretty", "auto|always|never", "show library types, flags and buffers readably", set_choice, FIELD(pretty), .implied = "always" },
	{ 0, "proto", "TEXT|FILE", "C declarations, for code without debug information", add_text, FIELD(values.declarations) },
	{ 0, "no-args", NULL, "fetch no values but those of -a and -A", set_flag, FIELD(values.has_no_args) },
	{ 's', "string-limit", "N", "show N bytes of a string (default 256)", set_count, FIELD(values.string_limit), .least = 1, .most = 2048 },
	{ 'k', "stack", NULL, "show the call stack at each entry", set_flag, FIELD(wants_stacks) },
	{ 0, "profile", "HZ", "sample stacks HZ times a second", set_count, FIELD(uprobe.profile_hz), .least = 1, .most = 10000, .abbreviations = { "pr", "pro" } },
	{ 0, "cpu", NULL, "show how much of each call's time was on a CPU", set_flag, FIELD(wants_cpu) },
	{ 0, "backtrace", NULL, "with -p, print every thread's stack, and stop", set_mode, .least = MODE_BACKTRACE },

	{ 'D', "depth", "N", "keep N levels of calls", set_count, FIELD(view.levels), .least = 1, .most = INT_MAX },
	{ 0, "slower", "TIME", "keep the calls that take at least TIME", set_time, FIELD(view.slower_ns) },
	{ 0, "within", "PATTERN", "keep these functions and the calls inside them", add_pattern, FIELD(view.within) },
	{ 'n', "count", "N", "stop tracing after N calls", set_count, FIELD(view.max_calls), .least = 1, .most = INT64_MAX },
	{ 0, "for", "TIME", "stop tracing after TIME (500ms, 10s)", set_time, FIELD(duration_ns) },
	{ 0, "last", "N", "print only the last N calls, when the trace ends", set_count, FIELD(view.last), .least = 1, .most = 1 << 20 },
	{ 0, "max-overhead", "PERCENT", "drop hot functions to keep under PERCENT of a CPU", set_percent, FIELD(max_overhead_ppm) },

	{ 'c', "summary", NULL, "print a table of counts and times instead", set_flag, FIELD(view.is_summary) },
	{ 0, "hist", NULL, "the same, with latency histograms", set_flag, FIELD(view.has_histograms) },
	{ 0, "by", "EXPR|stack", "a summary with a row for each value", add_group, FIELD(values.groups) },
	{ 0, "total", "EXPR", "add up a value in the summary, and sort by it", add_text, FIELD(values.totals) },
	{ 0, "interval", "TIME", "print the summary of each interval", set_time, FIELD(view.interval_ns) },
	{ 0, "top", NULL, "redraw the summary on the terminal", set_flag, FIELD(view.is_top) },
	{ 0, "leaks", NULL, "list what was allocated and not freed, by stack", set_flag, FIELD(view.wants_leaks) },

	{ 0, "format", "text|json|folded|chrome", "the form of the trace", set_choice, FIELD(view.format) },
	{ 'o', "output", "FILE", "write the trace to FILE (- is stdout)", set_text, FIELD(output_path) },
	{ 't', "time-of-day", NULL, "show the time of day", set_flag, FIELD(view.has_time_of_day), .abbreviations = { "t" } },
	{ 0, "columns", "LIST", "some of time,pid,tid,task,comm,dur, or none", set_columns, FIELD(view.columns) },
	{ 0, "color", "auto|always|never", "when to use colour", set_choice, FIELD(view.color), .abbreviations = { "col" } },
	{ 'q', "quiet", NULL, "print no messages but warnings and errors", set_flag, FIELD(is_quiet) },
	{ 'v', "verbose", NULL, "say how the tracing is done", set_flag, FIELD(is_verbose) },

	{ 'j', "jump", NULL, "patch jumps into the target: cheaper, and needs no root", set_constant, FIELD(engine), .least = ENGINE_JUMP },
	{ 0, "engine", "auto|uprobe|jump", "auto is jump for a PROGRAM if tracefs is denied", set_choice, FIELD(engine) },
	{ 0, "ring", "auto|ftrace|perf", "how the kernel delivers uprobes' events", set_choice, FIELD(uprobe.ring) },
	{ 0, "returns", "auto|sites|uretprobe", "how uprobes see returns", set_choice, FIELD(returns) },
	{ 'b', "buffer", "SIZE", "the size of the ring buffer for each CPU", set_count, FIELD(buffer_size), .least = 4 << 10, .most = 1 << 30, .abbreviations = { "b" } },
	{ 0, "max-functions", "N", "refuse to trace more (20000; with -j, 200000)", set_count, FIELD(max_functions), .least = 1, .most = INT_MAX, .abbreviations = { "m", "ma", "max", "max-" } },
	{ 0, "cleanup", NULL, "remove what dead runs left in the kernel", set_mode, .least = MODE_CLEANUP },
	{ 'h', "help", NULL, "print this help", set_mode, .least = MODE_HELP },
	{ 'V', "version", NULL, "print the version", set_mode, .least = MODE_VERSION },
	{ 0 },
};
/* clang-format on */
