// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/rseq.h"

#include <linux/rseq.h>
#include <sys/param.h>
#include <sys/ptrace.h>

/* For the rseq request, which glibc lacks before 2.35. It has to follow sys/ptrace.h. */
#include <linux/ptrace.h>

#include "arch/hit.h"
#include "base/file.h"
#include "process/maps.h"

enum {
	ALIGNMENT = 32, /* of an area, and of a sequence's descriptor */
	TLS_REACH = 256 << 10,
	MAX_CPUS = 8192,
	MAX_SEQUENCE_SIZE = 4096,
	SEQUENCE_FLAGS = 7,
};

/* How struct rseq begins in every version. */
struct area {
	uint32_t cpu_id_start, cpu_id;
	uint64_t sequence;
	char rest[ALIGNMENT - 16];
};

static bool is_inside(int memory_fd, const struct area *area, uint64_t pc, struct rseq_cs *out)
{
	return area->sequence &&
	       file_read_at(memory_fd, out, sizeof(*out), (off_t)area->sequence) &&
	       pc - out->start_ip < out->post_commit_offset;
}

/* cpu_id_start tells nothing, since tcmalloc keeps half of a pointer there. */
static bool is_like_area(const struct area *area)
{
	return area->cpu_id < MAX_CPUS && area->sequence % ALIGNMENT == 0;
}

static bool is_like_sequence(const mapping_vector *mappings, const struct rseq_cs *sequence)
{
	const struct mapping *handler = maps_find(mappings, sequence->abort_ip);

	return handler && handler->is_code && !sequence->version &&
	       sequence->flags <= SEQUENCE_FLAGS &&
	       sequence->post_commit_offset <= MAX_SEQUENCE_SIZE &&
	       sequence->abort_ip - sequence->start_ip >= sequence->post_commit_offset;
}

/* Returns the size. */
static size_t find_tls(pid_t tid, const mapping_vector *mappings, uint64_t *start)
{
	uint64_t pointer;
	const struct mapping *home =
		arch_thread_pointer(tid, &pointer) ? maps_find(mappings, pointer) : NULL;

	if (!home)
		return 0;
	pointer -= pointer % ALIGNMENT;
	*start = pointer - MIN(pointer - home->start, TLS_REACH);
	return MIN(home->end, pointer + TLS_REACH) - *start;
}

/*
 * Before Linux 5.13 the kernel does not say where a thread's area is. glibc, librseq and tcmalloc
 * all keep it in static TLS, where it is known by pointing to the descriptor of this very code.
 */
static uint64_t search_tls(pid_t tid, int memory_fd, uint64_t pc)
{
	AUTO(maps_free) mapping_vector mappings = { 0 };

	maps_read_raw(tid, &mappings);

	uint64_t start = 0;
	size_t size = find_tls(tid, &mappings, &start);
	AUTO(free) struct area *areas = memory_zeroed(size + sizeof(*areas));
	struct rseq_cs sequence;

	if (!file_read_at(memory_fd, areas, size, (off_t)start))
		return pc;
	for (const struct area *area = areas; area < areas + size / sizeof(*areas); area++) {
		if (is_like_area(area) && is_inside(memory_fd, area, pc, &sequence) &&
		    is_like_sequence(&mappings, &sequence))
			return sequence.abort_ip;
	}
	return pc;
}

uint64_t rseq_resume_address(pid_t tid, int memory_fd, uint64_t pc)
{
	struct ptrace_rseq_configuration registered = { 0 };
	struct rseq_cs sequence;
	struct area area;

	if (ptrace(PTRACE_GET_RSEQ_CONFIGURATION, tid, sizeof(registered), &registered) < 0)
		return search_tls(tid, memory_fd, pc);

	bool is_aborted =
		registered.rseq_abi_pointer &&
		file_read_at(memory_fd, &area, sizeof(area), (off_t)registered.rseq_abi_pointer) &&
		is_inside(memory_fd, &area, pc, &sequence);

	return is_aborted ? sequence.abort_ip : pc;
}
