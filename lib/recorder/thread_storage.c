// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/thread_storage.h"

#include "recorder/kernel_calls.h"

enum {
	GLIBC_ENTRY_SIZE = 16, /* in a thread's vector, and in the loader's list of modules */
	LIST_HEAD_SIZE = 16,   /* of a part of that list: its length, and the next part */
	MAX_LIST_PARTS = 64,
	LANDING_PAD_SIZE = 4,
};

/* After the first fault, every word reads as 0. */
struct storage_walk {
	struct space_state *space;
	enum fetch_fault fault;
};

static inline uint64_t give_up(struct storage_walk *walk, enum fetch_fault fault)
{
	walk->fault = walk->fault ?: fault;
	return 0;
}

static __attribute__((noinline)) uint64_t load(struct storage_walk *walk, uint64_t address)
{
	uint64_t word = 0;
	long got = walk->fault ? 0 : kernel_read(walk->space, address, &word, sizeof(word));

	return got == sizeof(word) ? word : give_up(walk, got < 0 ? FAULT_SECCOMP : FAULT_NO_TLS);
}

/* A GOT entry is 0 until the loader has relocated the file. */
static inline uint64_t load_set(struct storage_walk *walk, uint64_t address)
{
	return load(walk, address) ?: give_up(walk, FAULT_NO_TLS);
}

/* When glibc last gave this number to a module, or took it back. */
static inline uint64_t generation_of(struct storage_walk *walk, uint64_t module)
{
	uint64_t part = load_set(walk, walk->space->libc.modules_address);

	for (int i = 0; i < MAX_LIST_PARTS && !walk->fault; i++) {
		uint64_t length = load(walk, part);

		if (module < length)
			return load(walk, part + LIST_HEAD_SIZE + module * GLIBC_ENTRY_SIZE);
		module -= length;
		part = load_set(walk, part + WORD);
	}
	return give_up(walk, FAULT_NO_TLS);
}

/*
 * glibc brings a thread's vector up to date only when the thread next asks for a variable. Until
 * then it may still have the block of an unloaded module with the same number.
 */
static inline uint64_t block_of(struct storage_walk *walk, uint64_t thread, uint64_t module)
{
	const struct libc_places *libc = &walk->space->libc;

	if (!libc->has_vectors)
		return give_up(walk, FAULT_UNKNOWN_LIBC);

	uint64_t vector = load_set(walk, thread + libc->vector_offset);

	if (!libc->modules_address)
		return module > load(walk, vector) ? give_up(walk, FAULT_NO_TLS)
						   : load_set(walk, vector + module * WORD);
	if (module > load(walk, vector - GLIBC_ENTRY_SIZE) ||
	    generation_of(walk, module) > load(walk, vector))
		return give_up(walk, FAULT_NO_TLS);

	uint64_t block = load_set(walk, vector + module * GLIBC_ENTRY_SIZE);

	return block == UINT64_MAX ? give_up(walk, FAULT_NO_TLS) : block;
}

static inline bool is_static_resolver(struct storage_walk *walk, uint64_t address)
{
	const struct libc_places *libc = &walk->space->libc;

	return (load(walk, address) & libc->static_resolver_mask) == libc->static_resolver ||
	       (load(walk, address + LANDING_PAD_SIZE) & libc->static_resolver_mask) ==
		       libc->static_resolver;
}

static inline uint64_t errno_of(struct storage_walk *walk, uint64_t thread)
{
	struct space_state *space = walk->space;

	if (!space->libc.has_errno)
		return give_up(walk, FAULT_UNKNOWN_LIBC);
	if (!space->libc.errno_slot_address)
		return thread + space->libc.errno_offset;

	uint64_t slot = __atomic_load_n(&space->errno_slot, __ATOMIC_RELAXED);

	if (!slot && (slot = load_set(walk, space->libc.errno_slot_address)))
		__atomic_store_n(&space->errno_slot, slot, __ATOMIC_RELAXED);
	return thread + space->libc.errno_offset + slot;
}

static inline uint64_t address_of(struct storage_walk *walk, uint64_t thread, int base,
				  uint64_t entry)
{
	if (base == THREAD_POINTER)
		return thread;
	if (base == ERRNO_ADDRESS)
		return errno_of(walk, thread);
	if (base == TLS_BY_OFFSET)
		return thread + load_set(walk, entry);
	if (base == TLS_BY_DESCRIPTOR) {
		bool is_static = is_static_resolver(walk, load_set(walk, entry));

		/* Otherwise the argument leads to a module and an offset. */
		entry = load_set(walk, entry + WORD);
		if (is_static)
			return thread + entry;
	}

	uint64_t block = block_of(walk, thread, load_set(walk, entry));

	return base == TLS_BY_MODULE ? block : block + load(walk, entry + WORD);
}

enum fetch_fault thread_storage_find(struct space_state *space, int base, uint64_t entry,
				     uint64_t *out)
{
	struct storage_walk walk = { space, FAULT_NONE };

	if (!space->libc.reads_thread_pointer)
		return FAULT_NO_THREAD_POINTER;

	uint64_t thread = machine_thread_pointer();

	if (!thread)
		return FAULT_NO_TLS;
	*out = address_of(&walk, thread, base, entry);
	return walk.fault;
}
