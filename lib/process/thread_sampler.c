// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/thread_sampler.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "arch/sample.h"
#include "base/clock.h"
#include "base/unaligned.h"

enum {
	RING_SIZE = 64 << 10
};

#define PERIOD_NS (20 * MICROSECOND)

struct thread_sampler {
	int fd;
	struct perf_event_mmap_page *page;
	size_t size;
};

static int open_event(pid_t tid, bool is_user_only)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = PERIOD_NS,
		.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = arch_sample_mask,
		.sample_stack_user = SHORT_STACK_COPY,
		.disabled = true,
		.exclude_kernel = is_user_only,
	};

	return (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

struct thread_sampler *thread_sampler_open(pid_t tid)
{
	AUTO(thread_sampler_close) struct thread_sampler *sampler = NEW(struct thread_sampler);
	size_t page_size = getpagesize();

	sampler->size = page_size + MAX(page_size, RING_SIZE);
	sampler->fd = open_event(tid, false);
	if (sampler->fd < 0)
		sampler->fd = open_event(tid, true);
	sampler->page =
		mmap(NULL, sampler->size, PROT_READ | PROT_WRITE, MAP_SHARED, sampler->fd, 0);
	/* The event turns itself off after that many samples. */
	if (sampler->page == MAP_FAILED || ioctl(sampler->fd, PERF_EVENT_IOC_REFRESH, 1) != 0)
		return NULL;
	return TAKE(sampler);
}

/* The record has the ABI, the registers, the size of the room for the stack, that, and its use. */
bool thread_sampler_read(const struct thread_sampler *sampler, struct thread_copy *copy)
{
	const struct perf_event_header *header =
		(const void *)((const uint8_t *)sampler->page + sampler->page->data_offset);
	const uint8_t *abi = (const uint8_t *)(header + 1), *words = abi + sizeof(uint64_t);
	const uint8_t *room = words + __builtin_popcountll(arch_sample_mask) * sizeof(uint64_t);
	const uint8_t *stack = room + sizeof(uint64_t);
	uint64_t registers[UNWIND_REGISTERS] = { 0 };

	if (!__atomic_load_n(&sampler->page->data_head, __ATOMIC_ACQUIRE) ||
	    header->type != PERF_RECORD_SAMPLE || read_u64(abi) != PERF_SAMPLE_REGS_ABI_64 ||
	    read_u64(room) != SHORT_STACK_COPY)
		return false;
	arch_order_sample(words, registers);
	thread_copy_fill(copy, registers, stack,
			 MIN(read_u64(stack + SHORT_STACK_COPY), SHORT_STACK_COPY));
	return true;
}

void thread_sampler_close(struct thread_sampler *sampler)
{
	if (sampler->page != MAP_FAILED)
		munmap(sampler->page, sampler->size);
	close_by_scope(&sampler->fd);
	free(sampler);
}
