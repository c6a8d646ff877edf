// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/demangle.h"

#include <ctype.h>
#include <setjmp.h>
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* where Fedora and RHEL have it */
#endif

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/watchdog.h"

#define MAX_WORK_NS (200 * MILLISECOND)

/* The demangler's stack use grows with its input, and its output can grow exponentially. */
enum {
	MAX_MANGLED_LENGTH = 8192,
	MAX_DEMANGLED_LENGTH = 1 << 16
};

/* ThinLTO adds the hash of its module to a static function that CFI refers to. */
enum {
	MODULE_HASH_DIGITS = 32
};

static bool is_suffix(const char *word, size_t length)
{
	static const char *const suffixes[] = {
		"cold",	      "isra", "constprop", "part",	  "lto_priv",
		"localalias", "llvm", "__uniq",	   "specialized", "argprom",
		"clone",      "cfi",  "warm",	   "eh",	  "__part",
	};

	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		if (strncmp(word, suffixes[i], length) == 0 && !suffixes[i][length])
			return true;
	}
	return length == MODULE_HASH_DIGITS && strspn(word, "0123456789abcdef") == length;
}

size_t demangle_stem_length(const char *raw)
{
	for (const char *dot = raw; *dot && (dot = strchr(dot + 1, '.'));) {
		/* Two dots are how Rust's older scheme writes the :: of core::clone::Clone. */
		if (dot[-1] != '.' && is_suffix(dot + 1, strcspn(dot + 1, ".")))
			return dot - raw;
	}
	return strlen(raw);
}

typedef int demangler_fn(const char *, int, demangle_callbackref, void *);

struct attempt {
	demangler_fn *demangler;
	int options;
	const char *mangled;
	struct buffer *out;
	size_t limit;
	jmp_buf too_long;
};

static void collect(const char *text, size_t length, void *context)
{
	struct attempt *attempt = context;

	if (attempt->out->length + length > attempt->limit)
		longjmp(attempt->too_long, 1);
	buffer_add(attempt->out, text, length);
}

static bool run_attempt(void *context)
{
	struct attempt *attempt = context;

	if (setjmp(attempt->too_long) != 0)
		return false;
	return attempt->demangler(attempt->mangled, attempt->options, collect, attempt);
}

/*
 * libiberty can spin without any output on the count of a Rust binder (G), and take exponential
 * time over C++'s conversions (cv) and parameter packs. Other names are spared the watchdog's cost.
 */
static bool may_spin(const char *mangled)
{
	static const char *const codes[] = { "cv", "Dp", "sp", "sP", "sZ" };

	if (mangled[1] == 'R')
		return strchr(mangled, 'G');
	for (size_t i = 0; i < COUNT_OF(codes); i++) {
		if (strstr(mangled, codes[i]))
			return true;
	}
	return false;
}

static bool try_demangler(demangler_fn *demangler, int options, const char *mangled,
			  struct buffer *out)
{
	size_t before = out->length;
	struct attempt attempt = { demangler, options, mangled, out,
				   .limit = before + MAX_DEMANGLED_LENGTH };
	bool is_watched = may_spin(mangled);

	if (is_watched)
		buffer_room(out, MAX_DEMANGLED_LENGTH);
	if (is_watched ? watchdog_run(run_attempt, &attempt, MAX_WORK_NS) : run_attempt(&attempt))
		return true;
	out->length = before;
	return false;
}

static void drop_abi_tags(struct buffer *out, size_t from)
{
	buffer_string(out);
	for (char *tag = out->bytes + from, *end;
	     (tag = strstr(tag, "[abi:")) && (end = strchr(tag, ']'));) {
		memmove(tag, end + 1, strlen(end + 1) + 1);
		out->length -= end + 1 - tag;
	}
}

/* Rust's older scheme is valid C++ that ends in a hash. */
bool demangle_is_rust(const char *raw, size_t length)
{
	return demangle_is_mangled(raw) &&
	       (raw[1] == 'R' || (length > 20 && text_starts(raw + length - 20, "17h")));
}

bool demangle_is_mangled(const char *raw)
{
	return raw[0] == '_' && (raw[1] == 'Z' || raw[1] == 'R');
}

void demangle(struct buffer *out, const char *raw, size_t length)
{
	char mangled[MAX_MANGLED_LENGTH];
	size_t from = out->length;

	if (length < sizeof(mangled) && demangle_is_mangled(raw)) {
		memcpy(mangled, raw, length);
		mangled[length] = '\0';
		if (demangle_is_rust(mangled, length) &&
		    try_demangler(rust_demangle_callback, 0, mangled, out))
			return;
		if (try_demangler(cplus_demangle_v3_callback, DMGL_NO_RECURSE_LIMIT, mangled,
				  out)) {
			drop_abi_tags(out, from);
			return;
		}
	}
	buffer_add(out, raw, length);
}

bool demangle_signature(struct buffer *out, const char *raw)
{
	return strlen(raw) < MAX_MANGLED_LENGTH && text_starts(raw, "_Z") &&
	       try_demangler(cplus_demangle_v3_callback, DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT, raw,
			     out);
}

/* The last identifier of a name is spelt out in its mangled form, with a few exceptions. */
bool demangle_may_give(const char *raw, const char *name)
{
	size_t length = strlen(name);
	const char *word = name + length;

	if (!demangle_is_mangled(raw))
		return strncmp(raw, name, length) == 0;
	while (word > name && (isalnum((unsigned char)word[-1]) || word[-1] == '_'))
		word--;
	if (word > name && word[-1] != ':' && word[-1] != '~')
		return true;
	/* Conversions end in a type, and these classes' constructors have abbreviations. */
	return strstr(raw, word) || text_starts(word, "basic_") || text_equal(word, "allocator") ||
	       strstr(name, "operator ");
}
