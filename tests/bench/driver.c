// SPDX-License-Identifier: GPL-2.0-or-later
/* Usage: driver MANNER COUNT. Calls work() COUNT times in all, in one of several manners. */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "work.h"

enum {
	STACK_DEPTH = 20,
	MOST_THREADS = 1024
};

static void in_a_loop(long count)
{
	for (long i = 0; i < count; i++)
		work(i, 3);
}

static long thread_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* This leaves out the time that it sleeps, waiting for a tracer. */
static void on_its_own_clock(long count)
{
	long start_ns = thread_time_ns();

	in_a_loop(count);
	fprintf(stderr, "driver: %ld ns\n", thread_time_ns() - start_ns);
}

static void *run_thread(void *count)
{
	in_a_loop((long)count);
	return NULL;
}

static pthread_t start_thread(long count)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run_thread, (void *)count) != 0)
		errx(1, "cannot start a thread");
	return thread;
}

static void on_every_cpu(long count)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	pthread_t threads[MOST_THREADS];

	cpus = cpus < MOST_THREADS ? cpus : MOST_THREADS;
	for (long i = 0; i < cpus; i++)
		threads[i] = start_thread(count / cpus + (i < count % cpus));
	for (long i = 0; i < cpus; i++)
		pthread_join(threads[i], NULL);
}

static void each_in_a_thread(long count)
{
	while (count--)
		pthread_join(start_thread(1), NULL);
}

static void each_in_a_process(long count)
{
	while (count--) {
		pid_t child = fork();

		if (child == 0) {
			in_a_loop(1);
			_exit(0);
		}
		if (child < 0 || waitpid(child, NULL, 0) != child)
			err(1, "cannot run a process");
	}
}

static void one_a_second(long count)
{
	while (count--) {
		in_a_loop(1);
		sleep(1);
	}
}

__attribute__((noinline)) static void descend(int levels, long index)
{
	if (levels > 1)
		descend(levels - 1, index);
	else
		work(index, 3);
}

/* This function, main and work make up the depth. */
static void under_a_deep_stack(long count)
{
	for (long i = 0; i < count; i++)
		descend(STACK_DEPTH - 3, i);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long count);
	} manners[] = {
		{ "loop", in_a_loop },		 { "busy", on_every_cpu },
		{ "threads", each_in_a_thread }, { "processes", each_in_a_process },
		{ "idle", one_a_second },	 { "deep", under_a_deep_stack },
		{ "timed", on_its_own_clock },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(manners) / sizeof(*manners); i++) {
		if (strcmp(argv[1], manners[i].name) == 0) {
			manners[i].run(strtol(argv[2], NULL, 10));
			return 0;
		}
	}
	errx(2, "expected a manner and a count");
}
