// SPDX-License-Identifier: GPL-2.0-or-later
/* What to fetch at one moment, and how to make values of it. All of it lives in one arena. */
#pragma once

#include "dwarf/type.h"
#include "trace/value.h"
#include "values/fetch.h"

enum {
	NO_FETCH = -1,
	MAX_STRING_LENGTH = 2048,
};

/*
 * With an engine that reports no faults, one in the last load leaves zeros, and one in an earlier
 * load leaves any bytes. So the pointer that a load goes through is fetched as well, as its guard.
 */
struct guarded_fetch {
	struct fetch fetch;
	int pointer;	/* NO_FETCH if the load cannot fail unnoticed */
	int remembered; /* if it begins with REMEMBERED_WORD: the entry's fetch of that word */
};

/*
 * Some bytes of a fetch. To a whole word, the addend and perhaps the file's bias are added first.
 */
struct fetch_span {
	int fetch; /* NO_FETCH reads as zero */
	uint16_t skip;
	uint16_t size;
	bool adds_bias;
	int64_t addend;
	bool is_of_entry; /* in an exit's plan: `fetch` is one of the entry's */
	bool is_bit;	  /* all but the lowest bit is junk */
};

struct fetch_spans {
	const struct fetch_span *items;
	size_t count;
};

enum decoder_kind {
	DECODER_MISSING,
	DECODER_SCALAR,
	DECODER_TEXT,
	DECODER_STRUCT,
	DECODER_ARRAY,
	DECODER_CONSTANT,
	DECODER_CHOICE,	 /* the first of `choices` that the number `count`, of `type`, selects */
	DECODER_VARIANT, /* one part, which is named after the variant */
	DECODER_CUSTOM,
};

/* As a reason: there is nothing to say, so the value is left out. */
extern const char decoder_absent[];

struct arena;
struct decoder;
struct fetched;

/* Makes the value, and returns NULL; or returns why it is unavailable. `*out` begins zeroed. */
typedef const char *decode_fn(const struct fetched *fetched, const struct decoder *decoder,
			      struct arena *arena, struct value *out);

struct decoders {
	const struct decoder *items;
	size_t count;
};

struct decoder {
	enum decoder_kind kind;
	const char *name;
	const struct type *type;
	const char *reason; /* missing */
	uint8_t bit_offset;
	uint8_t bit_size;
	bool is_number; /* an enum is not to be named */
	bool is_hex;
	bool is_function;   /* a pointer is to be named */
	bool is_length_end; /* text: the length is the address of its end */
	bool ends_at_zero;  /* text: a zero byte ends it before its count does */
	bool is_cut;	    /* there is more than is read */
	bool is_tuple;
	bool tells_length; /* an array that is cut gives its full length */
	size_t limit;	   /* text: the most to show */
	struct fetch_spans bytes;
	struct fetch_spans pointer;  /* text that may be NULL */
	struct fetch_spans length;   /* text or an array that is counted */
	const struct decoder *count; /* the same, if an expression gives the length; or NULL */
	struct decoders parts;
	union {
		const struct value *constant;
		struct {
			const struct choice *items;
			size_t count;
		} choices;
		struct {
			decode_fn *decode;
			const void *data; /* for that function, as is the rest of the decoder */
		} custom;
	};
};

/* The number is taken as unsigned, of its own size. */
struct choice {
	unsigned __int128 least;
	unsigned __int128 most;
	struct decoder decoder;
};

struct fetch_plan {
	const struct guarded_fetch *fetches;
	size_t fetch_count;
	struct decoders shown;
	struct decoders tested; /* the operands of the condition */
	struct decoders after;	/* at an exit: the values of -A */
	bool needs_entry;	/* at an exit: its decoders use the entry's fetches too */
};
