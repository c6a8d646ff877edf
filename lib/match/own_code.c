// SPDX-License-Identifier: GPL-2.0-or-later
#include "match/own_code.h"

#include <ctype.h>

#include "base/name_list.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "binary/go.h"
#include "match/definition.h"
#include "match/package_path.h"
#include "pattern/file_pattern.h"

enum {
	MIN_WORTH_SUGGESTING = 50, /* functions */
	SAMPLE_SIZE = 64
};

/* What a file's main function tells about the rest. */
struct home {
	struct package_roots roots;
	bool is_described;    /* there is debug information on the program's own code */
	pattern_vector crate; /* in Rust, the one pattern CRATE::* */
	bool has_warned;
};

enum ownership {
	OWNERSHIP_FOREIGN,
	OWNERSHIP_OWN,
	OWNERSHIP_OWN_BY_NAME,
	OWNERSHIP_UNDESCRIBED, /* it may be the program's, or a static library's */
};

static bool is_rust(const char *raw)
{
	return demangle_is_rust(raw, demangle_stem_length(raw));
}

static const char *symbol_path(struct binary *binary, struct symbol *symbol)
{
	return definition_path(&(struct match){ MATCH_FUNCTION, binary, symbol->vaddr,
						.name = symbol_name(binary, symbol) });
}

static bool is_rust_main(struct binary *binary, struct symbol *symbol)
{
	return strstr(symbol->raw, "4main") && is_rust(symbol->raw) &&
	       text_equal(strchr(symbol_name(binary, symbol), ':') ?: "", "::main");
}

/* C's main only starts the runtime where Go or Rust has one of its own. */
static struct symbol *find_main(struct binary *binary)
{
	struct symbols all = symbols_all(binary);
	struct symbol *plain = NULL;

	vector_each(symbol, &all) {
		if (binary->is_go ? text_equal(symbol->raw, "main.main")
				  : is_rust_main(binary, symbol))
			return symbol;
		if (text_equal(symbol->raw, "main"))
			plain = symbol;
	}
	return plain;
}

static bool has_own_source(struct binary *binary, const struct package_roots *roots)
{
	struct symbols all = symbols_all(binary);

	vector_each(symbol, &all) {
		const char *path = symbol_path(binary, symbol);

		if (path && package_path_is_own(roots, path))
			return true;
	}
	return false;
}

static void home_build(struct binary *binary, void *index)
{
	struct home *home = index;
	struct symbol *entry = find_main(binary);
	struct symbols all = symbols_all(binary);
	struct error unused;

	home->roots.main_path = entry ? symbol_path(binary, entry) : NULL;
	vector_each(symbol, &all) {
		if (binary->is_go && text_equal(symbol->raw, "runtime.main"))
			home->roots.go_runtime_path = symbol_path(binary, symbol);
	}
	if (entry && is_rust(entry->raw)) {
		const char *name = symbol_name(binary, entry);
		AUTO(free) char *glob = string_format("%.*s::*", (int)strcspn(name, ":"), name);

		patterns_add(&home->crate, glob, &unused);
	}
	home->is_described = entry ? !!home->roots.main_path : has_own_source(binary, &home->roots);
}

static void home_free(void *index)
{
	patterns_free(&((struct home *)index)->crate);
}

static struct home *home_of(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(struct home), home_build, home_free };

	return binary_index(binary, &kind);
}

/* Start-up code, and what compilers add. Some of it claims a line of the program. */
static bool is_support_code(const char *name)
{
	static const char *const prefixes[] = {
		"_GLOBAL__", "__static_initialization_and_destruction_",
		"__cxx_",    "__clang_",
		"__tcf_",    "__tls_init",
		"__rust_",   "__rustc::",
		"__rg_",     "_cgo",
		"x_cgo_",    "_sub_I_",
		"_sub_D_",   "asan.module_",
		"__x86_",    "__llvm_",
	};

	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		if (text_starts(name, prefixes[i]))
			return true;
	}
	return text_in_list(name, "_start _init _fini frame_dummy register_tm_clones call_weak_fn "
				  "deregister_tm_clones _dl_relocate_static_pie _start_c atexit "
				  "at_quick_exit pthread_atfork");
}

static bool is_library_name(const char *name)
{
	AUTO(free) char *first = string_slice(name, strcspn(name, ":"));

	if (name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1])))
		return true;
	return text_starts(name, "operator new") || text_starts(name, "operator delete") ||
	       (name[strlen(first)] && text_in_list(first, "std boost absl"));
}

static bool is_rust_library_name(const char *name)
{
	name += strspn(name, "<&*");

	AUTO(free) char *crate = string_slice(name, strcspn(name, ":"));

	return strchr(crate, ' ') ||
	       text_in_list(crate, "std core alloc hashbrown gimli addr2line object miniz_oxide "
				   "adler memchr rustc_demangle compiler_builtins panic_unwind");
}

static enum ownership judge_by_name(const struct home *home, const struct match *match)
{
	bool is_rust_code = match->raw && is_rust(match->raw);

	if (is_rust_code && home->crate.count)
		return !pattern_rank(home->crate.items, match->name) ? OWNERSHIP_FOREIGN
		       : home->is_described			     ? OWNERSHIP_OWN
								     : OWNERSHIP_OWN_BY_NAME;
	if (home->crate.count || match->binary->is_go ||
	    (is_rust_code ? is_rust_library_name : is_library_name)(match->name))
		return OWNERSHIP_FOREIGN;
	return home->is_described ? OWNERSHIP_UNDESCRIBED : OWNERSHIP_OWN_BY_NAME;
}

static enum ownership judge(const struct home *home, const struct match *match)
{
	if (match->kind != MATCH_FUNCTION && match->kind != MATCH_INLINED)
		return OWNERSHIP_OWN;
	if (is_support_code(match->name))
		return OWNERSHIP_FOREIGN;

	const char *path = definition_path(match);

	if ((path && !package_path_is_own(&home->roots, path)) || definition_is_generated(match))
		return OWNERSHIP_FOREIGN;
	return path ? OWNERSHIP_OWN : judge_by_name(home, match);
}

static bool is_kept(enum ownership ownership)
{
	return ownership == OWNERSHIP_OWN || ownership == OWNERSHIP_OWN_BY_NAME;
}

static void warn_of_names(const struct binary *binary, const struct home *home,
			  struct reporter *reporter)
{
	if (home->crate.count)
		report(reporter, REPORT_WARNING,
		       "%s has no debug information on its own code, so --own takes that to be '%s'",
		       binary->path, home->crate.items->text);
	else
		report(reporter, REPORT_WARNING,
		       "%s has no debug information on its own code, so --own goes by names, "
		       "and may keep libraries that were linked in",
		       binary->path);
}

void own_code_keep(match_vector *matches, struct reporter *reporter)
{
	if (!matches->count)
		return;

	AUTO(name_list_free) struct name_list undescribed = { 0 };
	struct binary *binary = matches->items->binary;
	struct home *home = home_of(binary);
	bool is_by_name = false;
	size_t kept = 0;

	vector_each(match, matches) {
		enum ownership ownership = judge(home, match);

		is_by_name |= ownership == OWNERSHIP_OWN_BY_NAME;
		if (ownership == OWNERSHIP_UNDESCRIBED)
			name_list_add(&undescribed, match->vaddr, match->name);
		if (is_kept(ownership))
			matches->items[kept++] = *match;
	}
	matches->count = kept;
	if (is_by_name && !home->has_warned)
		warn_of_names(binary, home, reporter);
	home->has_warned |= is_by_name;
	if (name_list_count(&undescribed))
		report(reporter, REPORT_STATUS,
		       "--own leaves out what has no debug information: %s",
		       name_list_end(&undescribed));
}

bool own_code_excludes_library(const struct binary *binary)
{
	static const char *const folders[] = { "/lib/", "/lib64/", "/usr/", "/nix/store/" };
	static const char *const runtimes[] = {
		"libc",	     "libm",	"libpthread", "libdl",	  "librt",   "ld-*",	"libgcc_s",
		"libstdc++", "libc++*", "libunwind",  "libstd-*", "libgomp", "lib*san",
	};

	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		if (text_starts(binary->path, folders[i]) &&
		    !text_starts(binary->path, "/usr/local/") &&
		    !text_starts(binary->path, "/usr/src/"))
			return true;
	}
	for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
		if (file_pattern_match_name(runtimes[i],
					    binary->soname ?: text_basename(binary->path)))
			return true;
	}
	return false;
}

bool own_code_is_unknown(struct binary *binary)
{
	return binary->is_stripped && !home_of(binary)->is_described;
}

void own_code_suggest(const match_vector *matches, struct reporter *reporter)
{
	if (matches->count < MIN_WORTH_SUGGESTING || go_obstacle(matches->items->binary))
		return;

	struct binary *binary = matches->items->binary;
	const struct home *home = home_of(binary);
	size_t foreign = 0;

	for (size_t i = 0; i < SAMPLE_SIZE; i++)
		foreign += !is_kept(judge(home, &matches->items[i * matches->count / SAMPLE_SIZE]));
	if (foreign > SAMPLE_SIZE / 2)
		report(reporter, REPORT_STATUS,
		       "most of the %zu functions of %s are not its own code; --own leaves those out",
		       matches->count, binary->path);
}
