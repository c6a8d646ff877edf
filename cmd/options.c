// SPDX-License-Identifier: GPL-2.0-or-later
#include "options.h"

#include <ctype.h>
#include <getopt.h>

#include "base/text.h"
#include "conflicts.h"
#include "option_table.h"
#include "program_word.h"

enum {
	FIRST_LONG_CODE = 256,
	POSITIONAL = 1,
	USAGE_WIDTH = 26
};

struct getopt_tables {
	struct buffer letters;
	VECTOR(struct option) names;
};

static void tables_free(struct getopt_tables *tables)
{
	buffer_free(&tables->letters);
	vector_free(&tables->names);
}

#define tables_free_by_scope tables_free

static void tables_build(struct getopt_tables *tables)
{
	/* Keep the order of the arguments, and tell a missing value from an unknown option. */
	buffer_text(&tables->letters, "-:");
	for (const struct option_spec *spec = option_table; spec->name; spec++) {
		if (spec->letter)
			buffer_format(&tables->letters, "%c%s", spec->letter,
				      spec->argument ? ":" : "");
		vector_push(&tables->names, { spec->name,
					      spec->implied    ? optional_argument
					      : spec->argument ? required_argument
							       : no_argument,
					      NULL, FIRST_LONG_CODE + (int)(spec - option_table) });
		for (size_t i = 0; i < COUNT_OF(spec->abbreviations) && spec->abbreviations[i];
		     i++) {
			struct option alias = *vector_last(&tables->names);

			alias.name = spec->abbreviations[i];
			vector_push(&tables->names, alias);
		}
	}
	vector_push(&tables->names, { 0 });
}

static const struct option_spec *spec_of(int code)
{
	if (code >= FIRST_LONG_CODE)
		return &option_table[code - FIRST_LONG_CODE];
	for (const struct option_spec *spec = option_table; code && spec->name; spec++) {
		if (spec->letter == code)
			return spec;
	}
	return NULL;
}

/* The long option that is fewest edits from a misspelt one, or NULL if none is near. */
static const struct option_spec *nearest_spec(const char *typed)
{
	const struct option_spec *nearest = NULL;
	size_t limit = strlen(typed) < 5 ? 1 : 2, fewest = limit + 1;

	for (const struct option_spec *spec = option_table; spec->name; spec++) {
		/* An ambiguous abbreviation fits several options equally well. */
		if (text_starts(spec->name, typed))
			return NULL;

		size_t edits = text_distance(typed, spec->name, limit);

		if (edits < fewest) {
			fewest = edits;
			nearest = spec;
		}
	}
	return nearest;
}

/* What an unknown -x or --name[=value] was probably meant to be, or NULL. The caller frees it. */
static char *suggest_option(const char *word)
{
	if (!text_starts(word, "--")) {
		unsigned char letter = word[1];
		int other_case = isupper(letter) ? tolower(letter) : toupper(letter);

		return spec_of(other_case) ? string_format("-%c", other_case) : NULL;
	}

	AUTO(free) char *typed = string_slice(word + 2, strcspn(word + 2, "="));
	const struct option_spec *spec = nearest_spec(typed);

	return spec ? string_format("--%s", spec->name) : NULL;
}

static bool fail_unknown(const char *word, struct error *err)
{
	AUTO(free) char *suggestion = suggest_option(word);

	if (suggestion)
		return fail(err, "unknown option '%s' (did you mean %s?)", word, suggestion);
	return fail(err, "unknown option '%s' (see utrace --help)", word);
}

static bool apply_option(int code, const char *word, struct config *config, struct error *err)
{
	int known = code == '?' || code == ':' ? optopt : code;
	const struct option_spec *spec = spec_of(known);
	AUTO(free)
	char *name = known && known < FIRST_LONG_CODE ? string_format("-%c", known)
		     : spec			      ? string_format("--%s", spec->name)
						      : string_copy(word);

	if (!spec)
		return fail_unknown(name, err);
	if (code == ':' || (code != '?' && spec->argument && text_equal(word, "--")))
		return fail(err, "%s needs a value: %s", name, spec->argument);
	if (code == '?')
		return fail(err, "%s takes no value", name);
	if (spec->apply(spec, optarg ?: spec->implied, config, err))
		return true;
	return spec->argument && fail(err, "bad value '%s' for %s: %s", optarg, name, err->text);
}

static bool add_word(struct config *config, const char *word, struct error *err)
{
	if (!config_attaches(config) || !text_is_decimal(word))
		return patterns_add(&config->patterns, word, err);
	return option_add_pids(config, word, err) ||
	       fail(err, "bad value '%s': %s", word, err->text);
}

static bool names_functions(const struct config *config)
{
	return config->patterns.count || config->view.within.count ||
	       config->traces_library_calls || config->wants_own_code || config->spans.count ||
	       config->view.wants_leaks;
}

static bool check(const struct config *config, struct error *err)
{
	int targets = !!config->launch.argv + config_attaches(config) + !!config->file +
		      !!config->input_path;

	if (config_is_about_utrace(config))
		return true;
	if (config->mode == MODE_CLEANUP)
		return (!targets && !config->patterns.count) ||
		       fail(err, "--cleanup takes no target and no pattern");
	if (config->mode == MODE_BACKTRACE && !config_attaches(config))
		return fail(err, "--backtrace needs -p");
	if (!targets)
		return fail(
			err,
			"nothing to trace: give -p PID, or a program after -- (see utrace --help)");
	if (targets > 1)
		return fail(err, "give only one of -p, -x, -i and a program");
	if (config->launch.user && !config->launch.argv)
		return fail(err, "-u needs a program to start");
	if (config->file && (config->uprobe.profile_hz || config->uprobe.kernel_events.count))
		return fail(err, "--profile and --event need -p or a program");
	if (!names_functions(config) && !config->launch.argv && !config->input_path &&
	    config->mode != MODE_LIST && config->mode != MODE_BACKTRACE &&
	    !config->uprobe.profile_hz && !config->uprobe.kernel_events.count)
		return fail(err, "say which functions to trace; '*' means all");
	return conflicts_check(config, err);
}

static bool has_target(const struct config *config)
{
	return config->launch.argv || config_attaches(config) || config->file || config->input_path;
}

/* Leaves the positions of the words that are neither options nor the program's. */
static bool read_arguments(int argc, char **argv, struct config *config, word_vector *words,
			   struct error *err)
{
	AUTO(tables_free) struct getopt_tables tables = { 0 };
	bool has_separator = program_word_has_separator(argv);

	tables_build(&tables);
	for (int code; (code = getopt_long(argc, argv, buffer_string(&tables.letters),
					   tables.names.items, NULL)) != -1;) {
		if (code != POSITIONAL) {
			if (!apply_option(code, argv[optind - 1], config, err))
				return false;
		} else if (!has_separator && !has_target(config) && program_word_is_path(optarg)) {
			optind--;
			break;
		} else {
			vector_push(words, optind - 1);
		}
	}
	if (optind < argc)
		config->launch.argv = argv + optind;
	vector_each(word, words) {
		if (!add_word(config, argv[*word], err))
			return false;
	}
	return true;
}

static void derive(struct config *config)
{
	if (config->output_path && text_equal(config->output_path, "-"))
		config->output_path = NULL;
	config->launch.stdout_to_stderr = !config->output_path;
	config->values.is_pretty = config->pretty == WHEN_AUTO
					   ? config->view.format == FORMAT_TEXT &&
						     output_is_terminal(config->output_path)
					   : config->pretty == WHEN_ALWAYS;
	if (config->view.is_top && !config->view.interval_ns)
		config->view.interval_ns = SECOND;
	config->view.is_summary |=
		config->view.has_histograms || config->values.groups.count ||
		config->view.by_stack || config->view.interval_ns || config->view.is_top ||
		(config->values.totals.count && config->view.format != FORMAT_FOLDED);
	config->view.has_cpu = config->wants_cpu;
	config->view.values = &config->values;
	config->view.spans = config->spans.count ? &config->spans : NULL;
	config->values.has_spans = config->spans.count;
	config->wants_stacks |= config->view.by_stack || config->view.wants_leaks;
	config->values.are_unshown =
		config->view.is_summary || config->view.format == FORMAT_FOLDED;
	config->values.has_no_args |= config->values.are_unshown;
	config->view.counts_all_points =
		!names_functions(config) &&
		(config->uprobe.profile_hz || config->uprobe.kernel_events.count);
}

bool options_parse(int argc, char **argv, struct config *config, struct error *err)
{
	AUTO(vector_free) word_vector words = { 0 };

	*config = (struct config){ .values.string_limit = DEFAULT_STRING_LIMIT };
	if (read_arguments(argc, argv, config, &words, err)) {
		derive(config);
		if (check(config, err))
			return true;
	}
	if (!has_target(config) && config->mode != MODE_CLEANUP)
		program_word_advise(argv, &words, optind, err);
	return false;
}

void options_free(struct config *config)
{
	patterns_free(&config->patterns);
	patterns_free(&config->exclusions);
	patterns_free(&config->view.within);
	spans_free(&config->spans);
	vector_free(&config->pids);
	vector_each(name, &config->process_names)
		free(*name);
	vector_free(&config->process_names);
	vector_free(&config->values.groups);
	vector_free(&config->values.totals);
	vector_free(&config->uprobe.kernel_events);
	vector_free(&config->values.expressions);
	vector_free(&config->values.after_expressions);
	vector_free(&config->values.conditions);
	vector_free(&config->values.declarations);
}

void options_print_help(FILE *out)
{
	fputs("Usage: utrace [OPTION]... [PATTERN]... -- PROGRAM [ARG]...\n"
	      "       utrace [OPTION]... [PATTERN]... ./PROGRAM [ARG]...\n"
	      "       utrace [OPTION]... -p PID|NAME[,...] PATTERN...\n"
	      "       utrace [OPTION]... -x FILE PATTERN...\n"
	      "       utrace [OPTION]... -i TRACE [PATTERN]...\n"
	      "Show the function calls of a program, running or not.\n"
	      "The trace goes to stdout and PROGRAM's stdout to stderr, unless -o names a file.\n\n"
	      "Patterns:\n"
	      "  parse  'foo*'  'app::Parser::*'  functions, by name or glob\n"
	      "  Parser::next  'over(int)'        short names, as a debugger takes them\n"
	      "  /regex/                          functions, by extended regular expression\n"
	      "  PATTERN@FILE                     only in that file: malloc@libc, '*@libplug*'\n"
	      "  memcpy@@GLIBC_2.2.5              one version of a symbol\n"
	      "  'parse.c:*'  'src/net/*:*'       the functions of these source files\n"
	      "  parse.c:120                      a source line\n"
	      "  parse+0x1c  0x4011d6             an instruction, by offset or address\n"
	      "  +0x11d6@FILE                     the same, by offset in a file\n"
	      "  '0x4011d6()'                     the function that begins at an address\n"
	      "  usdt:PROVIDER:NAME               static probes\n\n"
	      "Options:\n",
	      out);
	for (const struct option_spec *spec = option_table; spec->name; spec++) {
		AUTO(free)
		char *usage = spec->implied ? string_format("--%s[=%s]", spec->name, spec->argument)
					    : string_format("--%s%s%s", spec->name,
							    spec->argument ? "=" : "",
							    spec->argument ?: "");

		if (spec->letter)
			fprintf(out, "  -%c, ", spec->letter);
		else
			fputs("      ", out);
		if (strlen(usage) > USAGE_WIDTH)
			fprintf(out, "%s\n      %*s %s\n", usage, USAGE_WIDTH, "", spec->help);
		else
			fprintf(out, "%-*s %s\n", USAGE_WIDTH, usage, spec->help);
	}
	fputs("\nThe manual, with more examples, is utrace(1).\n\n"
	      "Examples:\n"
	      "  utrace -- ./app index.html               # every function of a program\n"
	      "  utrace -p $PID load_file --if 'ret < 0'  # the calls that fail, in a process\n"
	      "  utrace -p $PID '*' -c --for 10s          # a table of counts and times\n",
	      out);
}
