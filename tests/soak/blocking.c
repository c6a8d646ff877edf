// SPDX-License-Identifier: GPL-2.0-or-later
/* Threads that wait in system calls. Untraced, none of these is interrupted or cut short. */
#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <time.h>

#include "churn.h"

enum {
	TIMEOUT_MS = 20,
	BURST_BYTES = 512 << 10, /* more than a pipe or a socket holds */
	BURST_PAUSE_US = 200000,
	RECORD_BYTES = 4096, /* a pipe takes this whole, or not at all */
};

struct stream {
	int ends[2];
	unsigned long written, read;
};

unsigned long waits, short_transfers;
static struct stream records, pipe_bursts, socket_bursts;
static int empty_set, bell_set, bell[2], silent[2];

/* Says so and goes on, since the rest of the process is still worth watching. */
static bool is_interrupted(long result, const char *call)
{
	COUNT(waits);
	if (result >= 0 || errno != EINTR)
		return false;
	dprintf(STDERR_FILENO, "EINTR in %s\n", call);
	return true;
}

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

void sleep_us(long microseconds)
{
	long start_us = now_us();
	int result = nanosleep(&(struct timespec){ .tv_nsec = microseconds * 1000 }, NULL);

	if (!is_interrupted(result, "nanosleep"))
		CHECK(result == 0 && now_us() - start_us >= microseconds);
}

static void time_out_in_epoll(void)
{
	long start_us = now_us();
	int result = epoll_wait(empty_set, &(struct epoll_event){ 0 }, 1, TIMEOUT_MS);

	if (!is_interrupted(result, "epoll_wait with a timeout"))
		CHECK(result == 0 && now_us() - start_us >= TIMEOUT_MS * 1000L);
}

static void time_out_in_sigtimedwait(void)
{
	sigset_t unsent;

	sigemptyset(&unsent);
	sigaddset(&unsent, SIGPWR);

	int result = sigtimedwait(&unsent, NULL, &(struct timespec){ 0, TIMEOUT_MS * 1000000L });

	if (!is_interrupted(result, "sigtimedwait"))
		CHECK(result < 0 && errno == EAGAIN);
}

static void time_out_in_recv(void)
{
	long result = recv(silent[0], &(char){ 0 }, 1, 0);

	if (!is_interrupted(result, "recv with a timeout"))
		CHECK(result < 0 && errno == EAGAIN);
}

static void ring_bell(void)
{
	sleep_us(TIMEOUT_MS * 1000L);
	CHECK(write(bell[1], "", 1) == 1);
}

static void await_bell(void)
{
	int result = epoll_wait(bell_set, &(struct epoll_event){ 0 }, 1, -1);

	if (!is_interrupted(result, "epoll_wait"))
		CHECK(result == 1 && read(bell[0], &(char){ 0 }, 1) == 1);
}

/* The period is prime, so a block that is repeated or left out shows. */
static char byte_at(unsigned long position)
{
	return (char)(position % 251);
}

static void write_stream(struct stream *stream, char *bytes, long size)
{
	for (long i = 0; i < size; i++)
		bytes[i] = byte_at(stream->written + i);

	long result = write(stream->ends[1], bytes, size);

	if (is_interrupted(result, "write"))
		return;
	CHECK(result == size || (result > 0 && size > RECORD_BYTES));
	if (result < size)
		COUNT(short_transfers);
	stream->written += result;
}

static void read_stream(struct stream *stream)
{
	char bytes[RECORD_BYTES];
	long result = read(stream->ends[0], bytes, sizeof(bytes));

	if (is_interrupted(result, "read"))
		return;
	CHECK(result > 0);
	for (long i = 0; i < result; i++)
		CHECK(bytes[i] == byte_at(stream->read++));
}

/* The reader is slow, so this is nearly always blocked. */
static void write_records(void)
{
	static char bytes[RECORD_BYTES];

	write_stream(&records, bytes, sizeof(bytes));
}

static void read_records(void)
{
	sleep_us(TIMEOUT_MS * 1000L);
	read_stream(&records);
}

static void write_bursts(void)
{
	static char bytes[BURST_BYTES];

	write_stream(&pipe_bursts, bytes, sizeof(bytes));
	write_stream(&socket_bursts, bytes, sizeof(bytes));
	sleep_us(BURST_PAUSE_US);
}

static void read_pipe(void)
{
	read_stream(&pipe_bursts);
}

static void read_socket(void)
{
	read_stream(&socket_bursts);
}

static struct {
	const char *name;
	void (*step)(void);
	pthread_t thread;
} blockers[] = {
#define BLOCKER(function)                             \
	{                                             \
		.name = #function, .step = (function) \
	}
	BLOCKER(time_out_in_epoll), BLOCKER(time_out_in_sigtimedwait),
	BLOCKER(time_out_in_recv),  BLOCKER(ring_bell),
	BLOCKER(await_bell),	    BLOCKER(write_records),
	BLOCKER(read_records),	    BLOCKER(write_bursts),
	BLOCKER(read_pipe),	    BLOCKER(read_socket),
};

#define BLOCKERS (sizeof(blockers) / sizeof(*blockers))

void start_blocking(void)
{
	struct timeval timeout = { .tv_usec = TIMEOUT_MS * 1000L };
	struct epoll_event readable = { .events = EPOLLIN };

	empty_set = epoll_create1(0);
	bell_set = epoll_create1(0);
	CHECK(pipe(bell) == 0 && pipe(records.ends) == 0 && pipe(pipe_bursts.ends) == 0);
	CHECK(epoll_ctl(bell_set, EPOLL_CTL_ADD, bell[0], &readable) == 0);
	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, socket_bursts.ends) == 0);
	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, silent) == 0);
	CHECK(setsockopt(silent[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) == 0);
	for (size_t i = 0; i < BLOCKERS; i++)
		blockers[i].thread = start_role(blockers[i].name, blockers[i].step);
}

/* One of them, in turn. */
void signal_blocked_threads(int number)
{
	static size_t turn;

	CHECK(pthread_kill(blockers[turn++ % BLOCKERS].thread, number) == 0);
}
