// SPDX-License-Identifier: GPL-2.0-or-later
/* The loader's probes must be in place before it runs, so before it has mapped any other file. */
#include "match/explicit_loader.h"

#include "base/text.h"
#include "process/loader_wait.h"

static bool takes_operand(const char *option)
{
	return text_in_list(option, "--argv0 --audit --glibc-hwcaps-mask --glibc-hwcaps-prepend "
				    "--inhibit-rpath --library-path --preload");
}

/* NULL if it is missing, or is a name that the loader will look for among the libraries. */
static struct binary *open_program(struct mapped_files *files, char *const *argv)
{
	struct binary *program;
	struct error unused;

	for (argv++; *argv && text_starts(*argv, "--"); argv++)
		argv += argv[1] && takes_operand(*argv);
	return *argv && mapped_files_open_path(files, 0, *argv, &program, &unused) ? program : NULL;
}

/* The loader has a private malloc, strlen and so on. Any C library exports them, so ours does. */
static bool is_in_libc(const struct symbols *libc, const char *name)
{
	vector_each(symbol, libc) {
		if (!symbol->is_local && text_equal(symbol->raw, name))
			return true;
	}
	return false;
}

static struct symbols libc_symbols(struct mapped_files *files)
{
	AUTO(vector_free) loaded_vector ours = { 0 };

	mapped_files_list(files, getpid(), &ours);

	struct binary *libc = loader_find(&ours, "libc.so.6");

	return libc ? symbols_all(libc) : (struct symbols){ 0 };
}

static bool matches_in_program(const struct query *query, struct binary *program)
{
	AUTO(vector_free) match_vector matches = { 0 };

	select_matches(program, query->pattern, &matches);
	return matches.count || query_names_import(query, program);
}

bool explicit_loader_is_meant(struct mapped_files *files, struct binary *loader, char *const *argv,
			      const struct query *query)
{
	AUTO(vector_free) match_vector matches = { 0 };
	struct binary *program = open_program(files, argv);

	if (program && matches_in_program(query, program))
		return false;
	select_matches(loader, query->pattern, &matches);
	if (!matches.count)
		return false;

	struct symbols libc = libc_symbols(files);

	vector_each(match, &matches) {
		if ((program || match->is_literal) && !is_in_libc(&libc, match->name))
			return true;
	}
	return false;
}
