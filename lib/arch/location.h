// SPDX-License-Identifier: GPL-2.0-or-later
/* Where the bytes of a value are, in terms of registers and loads. */
#pragma once

#include "arch/arch.h"

enum {
	MAX_LOADS = 8,
	MAX_PIECES = 10,
	WORD = 8,
	COMM_SIZE = 2 * WORD,
};

/* What a path can begin with besides a register. */
enum {
	THREAD_POINTER = FLOAT_END,
	ERRNO_ADDRESS,
	/*
	 * With these the first load is of a GOT entry of the file. It gives the address, in this
	 * thread, of the thread-local storage that the entry stands for.
	 */
	TLS_BY_OFFSET,	   /* initial exec: the distance from the thread pointer */
	TLS_BY_MODULE,	   /* local dynamic: a module, whose block is meant */
	TLS_BY_INDEX,	   /* general dynamic: a module, and an offset in its block */
	TLS_BY_DESCRIPTOR, /* a function and its argument */
	REMEMBERED_WORD,   /* see struct fetch */
	/* The halves of the thread's name. No load follows these. */
	COMM_LOW,
	COMM_HIGH,
};

static inline bool base_is_comm(int reg)
{
	return reg == COMM_LOW || reg == COMM_HIGH;
}

static inline bool base_is_tls_entry(int reg)
{
	return reg >= TLS_BY_OFFSET && reg <= TLS_BY_DESCRIPTOR;
}

static inline bool base_is_thread_local(int reg)
{
	return reg >= THREAD_POINTER && reg <= TLS_BY_DESCRIPTOR;
}

enum index_width {
	INDEX_WORD,
	INDEX_UNSIGNED_HALF,
	INDEX_SIGNED_HALF,
};

/* A second register, of which a multiple is added to the first. */
struct scaled_index {
	uint8_t reg;
	uint8_t scale; /* 0 if there is none */
	uint8_t width; /* enum index_width */
};

/*
 * A number: a register, followed through `loads` pointers, plus `addend`. Each load adds its offset
 * first. NO_REGISTER stands for what is added to the file's addresses where it is loaded.
 */
struct path {
	int reg;
	uint8_t loads;
	int64_t offsets[MAX_LOADS];
	int64_t addend;
	struct scaled_index index; /* only in the address of a static probe's argument */
};

enum piece_kind {
	PIECE_MISSING,
	PIECE_VALUE,	/* the path is the value, of a word at most */
	PIECE_MEMORY,	/* the path is its address */
	PIECE_CONSTANT, /* the path's addend is the value */
};

struct piece {
	enum piece_kind kind;
	uint64_t offset; /* in the value */
	uint64_t size;
	struct path path;
	const char *reason; /* why it is missing */
	bool is_bit; /* a byte that is 0 or 1, of which the register has only the lowest bit */
	/* Unless 0: what takes this many loads or more, the caller need not have stored. */
	uint8_t stale_loads;
};

/* Bytes that no piece covers are optimised out. */
struct location {
	size_t count;
	struct piece pieces[MAX_PIECES];
};

#define OPTIMISED_OUT "optimised out"
#define IN_FLOAT_REGISTER "in a floating-point register"
#define THREAD_LOCAL "thread-local"
#define NOT_IN_PLACE "not in its place yet"
#define PLACE_NOT_KNOWN "its place is not known"
#define ADDRESS_NOT_RETURNED "in memory whose address is not returned"
#define NOT_READ "not read, so perhaps not stored"
#define WHOLE_VALUE ((uint64_t)INT64_MAX)

static inline struct path path_of(int reg, int64_t addend)
{
	return (struct path){ .reg = reg, .addend = addend };
}

/* Offsets come from files, and so may overflow. */
static inline void path_add(struct path *path, uint64_t amount)
{
	path->addend = (int64_t)((uint64_t)path->addend + amount);
}

/* Makes it the word that it points to. False if there are too many loads. */
static inline bool path_load(struct path *path)
{
	if (path->loads == MAX_LOADS)
		return false;
	path->offsets[path->loads++] = path->addend;
	path->addend = 0;
	return true;
}

static inline struct piece piece_missing(const char *reason)
{
	return (struct piece){ .kind = PIECE_MISSING, .reason = reason };
}

static inline struct piece piece_of(enum piece_kind kind, int reg, int64_t addend)
{
	return (struct piece){ .kind = kind, .path = path_of(reg, addend) };
}

static inline struct piece piece_constant(uint64_t number)
{
	return piece_of(PIECE_CONSTANT, NO_REGISTER, (int64_t)number);
}

/* Whether it is in a SIMD register, or was before piece_drop(). */
static inline bool piece_is_float(const struct piece *piece)
{
	return register_is_float(piece->path.reg);
}

/* Makes it missing. The path stays, and tells where it would have been. */
static inline void piece_drop(struct piece *piece, const char *reason)
{
	piece->kind = PIECE_MISSING;
	piece->reason = reason;
}

static inline bool piece_is_on_stack(const struct piece *piece)
{
	return piece->kind == PIECE_MEMORY && !piece->path.loads &&
	       piece->path.reg == arch.stack_register;
}

/* Itself, or its address. */
static inline bool piece_is_in_argument_register(const struct piece *piece)
{
	return (piece->kind == PIECE_VALUE || piece->kind == PIECE_MEMORY) &&
	       register_is_argument(piece->path.reg);
}

static inline void location_add(struct location *location, struct piece piece, uint64_t offset,
				uint64_t size)
{
	piece.offset = offset;
	piece.size = size;
	if (location->count < MAX_PIECES)
		location->pieces[location->count++] = piece;
}

/* The `size` bytes at `offset` are in SIMD register `number`. */
static inline void location_add_float(struct location *location, unsigned number, uint64_t offset,
				      uint64_t size)
{
	location_add(location, piece_of(PIECE_VALUE, FLOAT_LOW + (int)number, 0), offset,
		     size < WORD ? size : WORD);
	if (size > WORD)
		location_add(location, piece_of(PIECE_VALUE, FLOAT_HIGH + (int)number, 0),
			     offset + WORD, WORD);
}

static inline void location_drop_floats(struct location *location, const char *reason)
{
	for (size_t i = 0; i < location->count; i++) {
		if (piece_is_float(&location->pieces[i]))
			piece_drop(&location->pieces[i], reason);
	}
}

static inline struct location location_of(struct piece piece)
{
	struct location location = { 0 };

	location_add(&location, piece, 0, piece.kind == PIECE_VALUE ? WORD : WHOLE_VALUE);
	return location;
}

/* Whether a piece is in this register, or found through it. */
bool location_uses(const struct location *location, int reg);

/* How many bytes, from the start of `piece` on, the location has in the same place. */
uint64_t location_shared_size(const struct location *location, const struct piece *piece);

/* Keeps only the bytes that `other` has in the same place. */
void location_intersect(struct location *location, const struct location *other);
