// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/spans.h"

#include <sys/param.h>

enum {
	MIN_BLOCK_WORDS = 5, /* fewer words are fetched singly */
};

static const char *lack(struct compiler *compiler, enum shortfall shortfall, const char *reason)
{
	compiler->shortfalls |= shortfall;
	return reason;
}

static const char *refusal_of(struct compiler *compiler, const struct fetch *fetch)
{
	const struct fetch_limits *limits = compiler->limits;

	if (register_is_float(fetch->reg) && !limits->reads_floats)
		return lack(compiler, LACKS_FLOATS, IN_FLOAT_REGISTER);
	if (base_is_thread_local(fetch->reg) && !limits->reads_thread_locals)
		return lack(compiler, LACKS_THREAD_LOCALS, THREAD_LOCAL);
	if (fetch->index.scale && !limits->adds_indexes)
		return lack(compiler, LACKS_INDEXES, "the kernel cannot fetch it");
	return limits->refusal(fetch);
}

static const char *add_fetch(struct compiler *compiler, struct fetch fetch, unsigned sure_loads,
			     int *out)
{
	const struct fetch_limits *limits = compiler->limits;
	const char *reason = refusal_of(compiler, &fetch);
	struct fetch inner = fetch;
	int pointer = NO_FETCH;

	inner.loads -= fetch.loads > 0;
	inner.block_words = 0;
	if (!reason && !limits->reports_faults && fetch.loads > sure_loads &&
	    (inner.loads || inner.reg != NO_REGISTER))
		reason = add_fetch(compiler, inner, sure_loads, &pointer);
	if (reason)
		return reason;
	for (*out = 0; (size_t)*out < compiler->fetches.count; ++*out) {
		struct guarded_fetch *known = &compiler->fetches.items[*out];

		if (fetch_equal(&known->fetch, &fetch)) {
			known->pointer = MAX(known->pointer, pointer);
			return NULL;
		}
	}
	if (!limits->take(&compiler->budget, &fetch, limits->spare_words)) {
		compiler->is_full = true;
		return "no room in the record";
	}
	vector_push(&compiler->fetches, { fetch, pointer, NO_FETCH });
	return NULL;
}

/* One word needs only one key, however many fetches begin with it. */
static uint32_t key_for(const struct compiler *exit, struct fetch word)
{
	vector_each(known, &exit->entry->fetches) {
		word.key = known->fetch.key;
		if (word.key && fetch_equal(&known->fetch, &word))
			return word.key;
	}
	return ++*exit->last_key;
}

/* The first loads give a parameter, and are made at the entry. The rest are made at the exit. */
static const char *add_split_fetch(struct compiler *exit, struct fetch fetch, unsigned entry_loads,
				   int *out)
{
	struct fetch word = fetch;
	struct fetch rest = { REMEMBERED_WORD, fetch.loads - entry_loads,
			      .block_words = fetch.block_words,
			      .ends_at_zero = fetch.ends_at_zero };
	int remembered;

	if (!exit->limits->remembers)
		return lack(exit, LACKS_REMEMBERING, "its address is not kept until the return");
	word.loads = entry_loads;
	word.block_words = 0;
	word.ends_at_zero = false;
	rest.key = word.key = key_for(exit, word);
	memcpy(rest.offsets, fetch.offsets + entry_loads, rest.loads * sizeof(*rest.offsets));

	const char *reason = add_fetch(exit->entry, word, entry_loads, &remembered)
				     ?: add_fetch(exit, rest, 0, out);

	if (!reason)
		exit->fetches.items[*out].remembered = remembered;
	return reason;
}

static const char *fetch_span(struct compiler *compiler, const struct lvalue *value,
			      const struct path *path, unsigned block_words, struct fetch_span *out)
{
	struct fetch fetch = { path->reg, path->loads, .block_words = block_words,
			       .index = path->index };

	memcpy(fetch.offsets, path->offsets, sizeof(fetch.offsets));
	fetch.ends_at_zero = value->is_c_string && block_words && compiler->limits->reports_faults;
	/* A parameter may be the constant address of a global. */
	if (!compiler->entry || !value->is_of_parameter ||
	    (path->reg == NO_REGISTER && !value->sure_loads))
		return add_fetch(compiler, fetch, value->sure_loads, &out->fetch);
	compiler->needs_entry = true;
	if (fetch.loads > value->sure_loads)
		return add_split_fetch(compiler, fetch, value->sure_loads, &out->fetch);
	out->is_of_entry = true;
	return add_fetch(compiler->entry, fetch, value->sure_loads, &out->fetch);
}

/* Blocks are of one size, since a record may pad them to the largest. */
static unsigned block_words_for(const struct fetch_limits *limits, uint64_t size)
{
	uint64_t words = howmany(size, WORD);

	return words < MIN_BLOCK_WORDS ? 0
				       : howmany(words, howmany(words, limits->max_block_words));
}

/* As many as one fetch gives of the `size` bytes from `offset` on. */
static const char *add_span(struct compiler *compiler, const struct lvalue *value, uint64_t offset,
			    uint64_t size, unsigned block_words, struct fetch_span *out)
{
	struct piece piece = lvalue_piece(value, offset);
	uint64_t inside = value->offset + offset - piece.offset;

	if (piece.kind == PIECE_MISSING)
		return piece_is_float(&piece) && !compiler->limits->reads_floats ? IN_FLOAT_REGISTER
										 : piece.reason;
	if (piece.size != WHOLE_VALUE)
		size = MIN(size, piece.size - inside);
	if (piece.kind == PIECE_MEMORY) {
		/* Neighbouring members share a word. */
		*out = (struct fetch_span){ .skip = block_words ? 0 : inside % WORD };
		out->size = MIN(size, (block_words ?: 1) * WORD - out->skip);
		path_add(&piece.path, inside - out->skip);
		if (!path_load(&piece.path))
			return "behind too many pointers";
		if (piece.stale_loads && piece.path.loads >= piece.stale_loads && !compiler->entry)
			return NOT_READ;
		return fetch_span(compiler, value, &piece.path, block_words, out);
	}
	if (inside >= WORD)
		return OPTIMISED_OUT;
	*out = (struct fetch_span){ NO_FETCH, inside, MIN(size, WORD - inside),
				    .addend = piece.path.addend, .is_bit = piece.is_bit };
	out->adds_bias =
		piece.kind == PIECE_VALUE && piece.path.reg == NO_REGISTER && !piece.path.loads;
	if (piece.kind == PIECE_CONSTANT || out->adds_bias)
		return NULL;
	return fetch_span(compiler, value, &piece.path, 0, out);
}

const char *spans_compile(struct compiler *compiler, const struct lvalue *value, uint64_t offset,
			  uint64_t size, struct fetch_spans *out)
{
	AUTO(vector_free) VECTOR(struct fetch_span) spans = { 0 };
	unsigned block_words = block_words_for(compiler->limits, size);
	struct fetch_span span = { 0 };

	for (uint64_t at = 0; at < size; at += span.size) {
		const char *reason =
			add_span(compiler, value, offset + at, size - at, block_words, &span);

		if (reason)
			return reason;
		vector_push(&spans, span);
	}
	*out = (struct fetch_spans){ NULL, spans.count };
	if (spans.count)
		out->items = memcpy(arena_alloc(compiler->arena, spans.count * sizeof(span)),
				    spans.items, spans.count * sizeof(span));
	return NULL;
}
