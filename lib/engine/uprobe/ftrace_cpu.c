// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/ftrace_cpu.h"

#include <errno.h>
#include <fcntl.h>
#include <kbuffer.h>
#include <poll.h>
#include <sys/param.h>

#include "engine/uprobe/tracefs_io.h"

/* The file of a CPU that has never been online opens, but polls as an error without end. */
static bool has_buffer(int fd)
{
	struct pollfd polled = { .fd = fd, .events = POLLIN };

	return poll(&polled, 1, 0) <= 0 || !(polled.revents & POLLERR);
}

bool ftrace_cpu_open(struct ftrace_cpu *cpu, struct error *err)
{
	AUTO(close)
	int fd = tracefs_io_open(O_RDONLY | O_NONBLOCK, "instances/%s/per_cpu/cpu%d/trace_pipe_raw",
				 cpu->instance, cpu->number);

	if (fd < 0 ? errno == ENODEV || errno == ENOENT : !has_buffer(fd))
		return true;
	if (fd < 0 || !(cpu->parser = kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE)))
		return fail_errno(err, "cannot open the buffer of CPU %d", cpu->number);
	cpu->fd = take_fd(&fd);
	cpu->page = memory_zeroed(getpagesize());
	kbuffer_load_subbuffer(cpu->parser, cpu->page);
	return true;
}

void ftrace_cpu_close(struct ftrace_cpu *cpu)
{
	if (cpu->fd < 0)
		return;
	close_by_scope(&cpu->fd);
	kbuffer_free(cpu->parser);
	free(cpu->page);
}

uint64_t ftrace_cpu_count_lost(const struct ftrace_cpu *cpu)
{
	static const char *const labels[] = { "\noverrun:", "\ncommit overrun:",
					      "\ndropped events:" };

	if (cpu->fd < 0)
		return 0;

	AUTO(free)
	char *stats =
		tracefs_io_read("instances/%s/per_cpu/cpu%d/stats", cpu->instance, cpu->number);
	uint64_t lost = 0;

	for (size_t i = 0; stats && i < COUNT_OF(labels); i++) {
		const char *line = strstr(stats, labels[i]);

		lost += line ? strtoull(line + strlen(labels[i]), NULL, 10) : 0;
	}
	return lost;
}

/*
 * A full page has no room for the size of the gap before it. The CPU's total then stands in, and
 * may include the next gap, whose own size is then not known.
 */
static uint64_t measure_gap(struct ftrace_cpu *cpu, int missed)
{
	uint64_t total = ftrace_cpu_count_lost(cpu);
	uint64_t unshown = total - MIN(total, cpu->lost_shown);
	uint64_t size = missed > 0 ? MIN((uint64_t)missed, unshown) : unshown;

	cpu->lost_shown += size;
	return size ?: LOST_UNKNOWN;
}

bool ftrace_cpu_read(struct ftrace_cpu *cpu, struct record *out)
{
	if (cpu->fd < 0)
		return false;

	unsigned long long time_ns = cpu->last_ns;
	const void *data = cpu->is_page_new ? kbuffer_read_event(cpu->parser, &time_ns)
					    : kbuffer_next_event(cpu->parser, &time_ns);

	if (cpu->is_in_gap) {
		cpu->is_in_gap = false;
		*out = (struct record){ .kind = RECORD_RESUMED, .time_ns = time_ns };
		return true;
	}
	cpu->is_page_new = !data;
	if (data) {
		*out = (struct record){ .kind = RECORD_RAW,
					.time_ns = time_ns,
					.raw = { data, kbuffer_event_size(cpu->parser) } };
		cpu->last_ns = time_ns;
		return true;
	}
	if (read(cpu->fd, cpu->page, getpagesize()) <= 0)
		return false;
	kbuffer_load_subbuffer(cpu->parser, cpu->page);

	int missed = kbuffer_missed_events(cpu->parser);

	if (!missed)
		return ftrace_cpu_read(cpu, out);
	cpu->is_in_gap = true;
	*out = (struct record){
		.kind = RECORD_LOST,
		.time_ns = cpu->last_ns,
		.lost = measure_gap(cpu, missed),
	};
	return true;
}
