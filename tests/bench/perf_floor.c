// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: perf_floor STACK_BYTES EVENT_ID... -- PROGRAM [ARG]...
 *
 * Runs a program of one thread with trace events written to perf rings that nobody reads, and
 * prints how many records there were. Each has a copy of that much of the stack.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	MOST_EVENTS = 64,
	RING_PAGES = 256
};

static int open_event(const char *id, pid_t pid, uint32_t stack_size)
{
	size_t page = getpagesize();
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_TRACEPOINT,
		.config = strtoull(id, NULL, 10),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW |
			       (stack_size ? PERF_SAMPLE_STACK_USER : 0),
		.sample_stack_user = stack_size,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);

	/* The kernel overwrites a read-only ring. A writable one would fill, and then cost less. */
	if (fd < 0 ||
	    mmap(NULL, (1 + RING_PAGES) * page, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED)
		err(1, "cannot open event %s", id);
	return fd;
}

/* The program starts when a byte is written to `release`. */
static pid_t start_held(char **argv, int *release)
{
	int ends[2];
	pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
	char byte;

	if (child < 0)
		err(1, "cannot start %s", argv[0]);
	if (child == 0) {
		close(ends[1]);
		if (read(ends[0], &byte, 1) == 1)
			execv(argv[0], argv);
		_exit(127);
	}
	close(ends[0]);
	*release = ends[1];
	return child;
}

int main(int argc, char **argv)
{
	int count = 0, fds[MOST_EVENTS], release, status;
	uint64_t total = 0, records;

	while (count + 2 < argc && strcmp(argv[count + 2], "--") != 0)
		count++;
	if (count > MOST_EVENTS || count + 3 >= argc)
		errx(2, "expected a size, up to %d event ids, -- and a program", MOST_EVENTS);

	pid_t child = start_held(argv + count + 3, &release);

	for (int i = 0; i < count; i++)
		fds[i] = open_event(argv[i + 2], child, strtoul(argv[1], NULL, 10));
	if (write(release, "", 1) != 1 || waitpid(child, &status, 0) != child || status != 0)
		errx(1, "%s failed", argv[count + 3]);
	for (int i = 0; i < count; i++) {
		if (read(fds[i], &records, sizeof(records)) != sizeof(records))
			err(1, "cannot count the records");
		total += records;
	}
	printf("%ju\n", (uintmax_t)total);
	return 0;
}
