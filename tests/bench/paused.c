// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: paused sleeping|busy. 64 threads call 100 functions now and then, and watch the clock.
 * Each SIGUSR1 prints the longest pause since the last.
 *
 * Sleeping threads wake every 2 ms, and a pause is how late any one of them wakes. Busy threads
 * spend most of their time waiting for a CPU anyway, so there a pause is a time in which none of
 * them reads the clock.
 */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "many.h"

enum {
	THREADS = 64,
	SLEEP_NS = 2000000,
	SLEEPS_PER_CALL = 4,
	READINGS_PER_CALL = 2000,
};

#define ADDRESS(name) name,

HUNDRED(DEFINE, work_)

static long (*const functions[])(long, long) = { HUNDRED(ADDRESS, work_) };
static atomic_long longest_ns, last_reading_ns;
static pthread_barrier_t all_started;

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void note_pause(long pause_ns)
{
	long known_ns = longest_ns;

	while (pause_ns > known_ns &&
	       !atomic_compare_exchange_weak(&longest_ns, &known_ns, pause_ns))
		continue;
}

static void call_function(long turn)
{
	functions[turn % (sizeof(functions) / sizeof(*functions))](turn, 3);
}

static void *sleep_mostly(void *unused)
{
	pthread_barrier_wait(&all_started);
	for (long turn = 0, woken_ns = now_ns();; turn++) {
		long due_ns = woken_ns + SLEEP_NS;
		struct timespec due = { due_ns / 1000000000, due_ns % 1000000000 };

		if (turn % SLEEPS_PER_CALL == 0)
			call_function(turn / SLEEPS_PER_CALL);
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
		woken_ns = now_ns();
		note_pause(woken_ns - due_ns);
	}
	return unused;
}

static void *keep_busy(void *unused)
{
	pthread_barrier_wait(&all_started);
	for (long turn = 0;; turn++) {
		long last_ns = last_reading_ns, reading_ns = now_ns();

		if (atomic_compare_exchange_strong(&last_reading_ns, &last_ns, reading_ns))
			note_pause(reading_ns - last_ns);
		if (turn % READINGS_PER_CALL == 0)
			call_function(turn / READINGS_PER_CALL);
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	sigset_t request;

	if (argc != 2 || (strcmp(argv[1], "sleeping") != 0 && strcmp(argv[1], "busy") != 0))
		errx(2, "expected sleeping or busy");
	sigemptyset(&request);
	sigaddset(&request, SIGUSR1);
	sigprocmask(SIG_BLOCK, &request, NULL);
	pthread_barrier_init(&all_started, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++) {
		if (pthread_create(&thread, NULL, *argv[1] == 's' ? sleep_mostly : keep_busy, NULL))
			errx(1, "cannot start a thread");
	}
	last_reading_ns = now_ns();
	pthread_barrier_wait(&all_started);
	for (int number; sigwait(&request, &number) == 0;)
		fprintf(stderr, "paused: %ld ns\n", atomic_exchange(&longest_ns, 0));
	return 1;
}
