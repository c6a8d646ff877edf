// SPDX-License-Identifier: GPL-2.0-or-later
#include "match/allocators.h"

#include <inttypes.h>

#include "base/map.h"
#include "base/text.h"
#include "binary/imports.h"
#include "code/cfg.h"
#include "values/builtin.h"

enum {
	MAX_HEAP_PARAMETERS = 3,
	MAX_JUMPS_FOLLOWED = 8
};

enum heap_role {
	HEAP_RETURNS_BLOCK,
	HEAP_STORES_BLOCK,
	HEAP_FREES,
	HEAP_HAS_STORED,
	HEAP_JUMPS
};

struct heap_function {
	const char *symbols;
	enum heap_role role;
	const char *parameters[MAX_HEAP_PARAMETERS]; /* NULL for those that do not matter */
};

/* The forms of new and delete are listed, as those that take a place allocate nothing. */
#define FORMS(stem)                                                  \
	stem " " stem "RKSt9nothrow_t " stem "St11align_val_t " stem \
	     "St11align_val_tRKSt9nothrow_t "

static const struct heap_function heap_functions[] = {
	{ "malloc valloc pvalloc mallocx", HEAP_RETURNS_BLOCK, { HEAP_SIZE } },
	{ FORMS("_Znwm") FORMS("_Znam"), HEAP_RETURNS_BLOCK, { HEAP_SIZE } },
	{ "calloc", HEAP_RETURNS_BLOCK, { HEAP_COUNT, HEAP_SIZE } },
	{ "aligned_alloc memalign", HEAP_RETURNS_BLOCK, { NULL, HEAP_SIZE } },
	{ "realloc rallocx", HEAP_RETURNS_BLOCK, { HEAP_BLOCK, HEAP_SIZE } },
	{ "reallocarray", HEAP_RETURNS_BLOCK, { HEAP_BLOCK, HEAP_COUNT, HEAP_SIZE } },
	{ "posix_memalign", HEAP_STORES_BLOCK, { HEAP_OUT, NULL, HEAP_SIZE } },
	{ "free free_sized free_aligned_sized dallocx sdallocx", HEAP_FREES, { HEAP_BLOCK } },
	{ FORMS("_ZdlPv") FORMS("_ZdaPv") FORMS("_ZdlPvm") FORMS("_ZdaPvm"),
	  HEAP_FREES,
	  { HEAP_BLOCK } },
};

static const struct heap_function after_store = { .role = HEAP_HAS_STORED };
static const struct heap_function last_jump = { .role = HEAP_JUMPS, .parameters = { HEAP_RESULT } };

/* jemalloc has a prefix where it is linked in beside the C library's allocator. */
static const char *without_prefix(const char *symbol)
{
	static const char *const prefixes[] = { "je_", "_rjem_" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		if (text_starts(symbol, prefixes[i]))
			return symbol + strlen(prefixes[i]);
	}
	return symbol;
}

/* Beside a C library that is loaded, a local function of such a name may be anything. */
static const struct heap_function *heap_function_of(const struct binary *binary,
						    const struct symbol *symbol)
{
	const char *name = without_prefix(symbol->raw);

	if (!*name || (symbol->is_local && binary->needed.count && name == symbol->raw &&
		       !text_starts(name, "_Z")))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(heap_functions); i++) {
		if (text_in_list(name, heap_functions[i].symbols))
			return &heap_functions[i];
	}
	return NULL;
}

/* The register that holds the address of a word which the instruction stores, or NO_REGISTER. */
static int store_register(const struct cfg *cfg, const struct instruction *step)
{
	struct effects effects = cfg_effects(cfg, step);
	int reg = effects.address.reg;

	if (step->flow != FLOW_NEXT || !effects.writes_memory || !effects.has_address ||
	    effects.memory_size != WORD || effects.address.offset || effects.address.is_indexed ||
	    reg == NO_REGISTER || reg == arch.stack_register)
		return NO_REGISTER;
	return effects.written & REGISTER_BIT(reg) ? NO_REGISTER : reg;
}

static void add_point(const struct match *function, uint64_t vaddr,
		      const struct heap_function *meaning, int reg, match_vector *out)
{
	struct binary *binary = function->binary;
	AUTO(free) char *name = string_format("%s at %#" PRIx64, function->name, vaddr);

	vector_push(out, { MATCH_INSTRUCTION, binary, vaddr,
			   arena_copy(&binary->arena, name, strlen(name)), .heap_function = meaning,
			   .store_register = reg });
}

/*
 * At a return, a uprobe cannot read through a parameter of the call. So each store that may be
 * the one of posix_memalign's result is watched.
 */
static void add_stores(const struct cfg *cfg, const struct match *function, match_vector *out)
{
	vector_each(step, &cfg->instructions) {
		int reg = store_register(cfg, step);
		const struct instruction *next = cfg_after(cfg, step);

		if (reg != NO_REGISTER && next)
			add_point(function, next->vaddr, &after_store, reg, out);
	}
}

static bool returns_first_argument(const struct cfg *cfg, const struct instruction *jump)
{
	static const char names[] = "memset memcpy memmove";
	const struct import *import = imports_by_stub(cfg->binary, jump->target);
	struct symbols aliases =
		symbols_at(cfg->binary, import ? import->resolver_vaddr : jump->target);

	vector_each(alias, &aliases) {
		if (text_in_list(alias->raw, names))
			return true;
	}
	return text_in_list(cfg_callee_name(cfg, jump) ?: "", names);
}

/* glibc's calloc ends with a jump to memset, whose returns are too many to watch. */
static void add_last_jumps(const struct cfg *cfg, const struct match *function, match_vector *out)
{
	vector_each(exit, &cfg->exits) {
		const struct instruction *jump = cfg_at(cfg, exit->vaddr);

		if (jump && jump->flow == FLOW_JUMP && returns_first_argument(cfg, jump))
			add_point(function, jump->vaddr, &last_jump, NO_REGISTER, out);
	}
}

/* In the function, and in those that it leaves the work to by tail calls. */
static void add_points(const struct match *function, match_vector *out)
{
	AUTO(vector_free) VECTOR(uint64_t) chain = { 0 };
	AUTO(map_free) struct map seen = { 0 };

	vector_push(&chain, function->vaddr);
	for (size_t i = 0; i < chain.count && i < MAX_JUMPS_FOLLOWED; i++) {
		AUTO(cfg_free) struct cfg cfg = { 0 };
		struct error unused;

		if (!cfg_read(function->binary, chain.items[i], &cfg, &unused))
			continue;
		if (function->heap_function->role == HEAP_STORES_BLOCK)
			add_stores(&cfg, function, out);
		else
			add_last_jumps(&cfg, function, out);
		vector_each(exit, &cfg.exits) {
			if (exit->kind == EXIT_TAIL && map_add(&seen, exit->target))
				vector_push(&chain, exit->target);
		}
	}
}

void allocators_select(struct binary *binary, match_vector *out)
{
	struct symbols all = symbols_all(binary);

	vector_each(symbol, &all) {
		const struct heap_function *function = heap_function_of(binary, symbol);

		if (!function || symbol->is_ifunc)
			continue;

		struct match match = {
			function->role == HEAP_FREES ? MATCH_INSTRUCTION : MATCH_FUNCTION,
			binary,
			symbol->vaddr,
			symbol_name(binary, symbol),
			.raw = symbol->raw,
			.is_literal = true,
			.heap_function = function,
		};

		vector_push(out, match);
		if (function->role != HEAP_FREES)
			add_points(&match, out);
	}
}

static void add_word(struct scope *scope, variable_vector *to, const char *name, const char *type,
		     struct piece piece)
{
	scope_add(scope, to, name, builtin_type(type))->location = location_of(piece);
}

struct scope allocators_scope(const struct match *match)
{
	const struct heap_function *function = match->heap_function;
	struct scope scope = { match->binary, match->vaddr,
			       .is_entry = match->kind == MATCH_FUNCTION, .is_known = true };

	for (unsigned i = 0; i < MAX_HEAP_PARAMETERS; i++) {
		if (function->parameters[i])
			add_word(&scope, &scope.variables, function->parameters[i], "u64",
				 convention_word(CONVENTION_C, i));
	}
	if (function->role == HEAP_HAS_STORED) {
		add_word(&scope, &scope.variables, HEAP_OUT, "u64",
			 piece_of(PIECE_VALUE, match->store_register, 0));
		add_word(&scope, &scope.variables, HEAP_STORED, "u64",
			 piece_of(PIECE_MEMORY, match->store_register, 0));
	}
	if (function->role == HEAP_RETURNS_BLOCK || function->role == HEAP_JUMPS)
		add_word(&scope, &scope.variables, HEAP_FRAME, "u64",
			 piece_of(PIECE_VALUE, arch.stack_register, 0));
	if (scope.is_entry)
		add_word(&scope, &scope.results, "ret",
			 function->role == HEAP_STORES_BLOCK ? "u32" : "u64",
			 piece_of(PIECE_VALUE, arch.result_register, 0));
	return scope;
}
