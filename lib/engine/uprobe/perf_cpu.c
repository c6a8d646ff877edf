// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/perf_cpu.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/memory.h"

enum {
	MAX_RECORD_SIZE = 1 << 16
};

struct perf_event_attr perf_base_attr(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
}

int perf_open_event(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
	return (int)syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool perf_cpu_is_online(int number)
{
	struct perf_event_attr attr = perf_base_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	AUTO(close) int fd = perf_open_event(&attr, -1, number);

	return fd >= 0 || errno != ENODEV;
}

bool perf_cpu_open(struct perf_cpu *cpu, size_t size, struct error *err)
{
	struct perf_event_attr attr = perf_base_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	size_t page = getpagesize();

	cpu->size = page;
	while (cpu->size < size)
		cpu->size *= 2;
	attr.watermark = true;
	attr.wakeup_watermark = MIN(cpu->size / 4, 1 << 20);
	cpu->fd = perf_open_event(&attr, 0, cpu->number);
	if (cpu->fd < 0)
		return fail_errno(err, "cannot open a perf event");

	void *memory = mmap(NULL, page + cpu->size, PROT_READ | PROT_WRITE, MAP_SHARED, cpu->fd, 0);

	if (memory == MAP_FAILED)
		return fail_errno(err,
				  "cannot get a buffer of %zuK for each CPU (try a smaller -b)",
				  cpu->size >> 10);
	cpu->control = memory;
	cpu->data = (uint8_t *)memory + page;
	cpu->scratch = memory_resize(NULL, MAX_RECORD_SIZE, 1);
	return true;
}

void perf_cpu_close(struct perf_cpu *cpu)
{
	if (cpu->control)
		munmap(cpu->control, getpagesize() + cpu->size);
	close_by_scope(&cpu->fd);
	free(cpu->scratch);
}

/* The kernel polls these words, so they are touched once for many records. */
static void exchange_positions(struct perf_cpu *cpu)
{
	uint64_t former_tail = cpu->control->data_tail;

	__atomic_store_n(&cpu->control->data_tail, cpu->tail, __ATOMIC_SEQ_CST);
	cpu->head = __atomic_load_n(&cpu->control->data_head, __ATOMIC_SEQ_CST);
	cpu->was_full |= cpu->head - former_tail + MAX_RECORD_SIZE > cpu->size;
}

const struct perf_event_header *perf_cpu_read(struct perf_cpu *cpu)
{
	if (cpu->tail == cpu->head || cpu->tail - cpu->control->data_tail >= cpu->size / 16)
		exchange_positions(cpu);
	if (cpu->tail == cpu->head)
		return NULL;

	size_t at = cpu->tail & (cpu->size - 1), before_end = cpu->size - at;
	const struct perf_event_header *header = (const void *)(cpu->data + at);

	cpu->tail += header->size;
	if (header->size <= before_end)
		return header;
	memcpy(cpu->scratch, header, before_end);
	memcpy(cpu->scratch + before_end, cpu->data, header->size - before_end);
	return (const void *)cpu->scratch;
}
