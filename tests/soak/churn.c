// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Computes flat out, on threads that come and go, and holds each result against code that is not
 * traced. It answers each line of stdin with "rounds N", and exits with 1 at a wrong result or at
 * a SIGCONT. Most other signals kill it.
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "../fixtures/tally.h"

enum {
	WORKERS = 2,
	ROUNDS_PER_THREAD = 500,
	DEEPEST = 8
};

static unsigned long rounds;

TRACED unsigned work_leaf(unsigned value)
{
	return value * 3 + 1;
}

TRACED unsigned work_tail(unsigned value)
{
	return work_leaf(value + 1);
}

TRACED unsigned work_nested(unsigned value, unsigned depth)
{
	return depth ? work_leaf(work_nested(value, depth - 1)) ^ depth : value;
}

TRACED unsigned work_text(const char *text)
{
	return strtoul(text, NULL, 10) + 1;
}

TRACED double work_real(double value)
{
	return value * 0.5 + 1;
}

static void check(int is_right, const char *name)
{
	if (is_right)
		return;
	dprintf(STDERR_FILENO, "%s gave a wrong result\n", name);
	_exit(1);
}

static void *run_rounds(void *unused)
{
	for (int i = 0; i < ROUNDS_PER_THREAD; i++) {
		unsigned value = __atomic_add_fetch(&rounds, 1, __ATOMIC_RELAXED) % 1000000;
		unsigned depth = value % DEEPEST, nested = value;
		char text[16];

		for (unsigned level = 1; level <= depth; level++)
			nested = (nested * 3 + 1) ^ level;
		snprintf(text, sizeof(text), "%u", value);
		check(work_leaf(value) == value * 3 + 1, "work_leaf");
		check(work_tail(value) == value * 3 + 4, "work_tail");
		check(work_nested(value, depth) == nested, "work_nested");
		check(work_text(text) == value + 1, "work_text");
		check(work_real(2.0 * value) == value + 1, "work_real");
	}
	return unused;
}

static pthread_t start(void *(*run)(void *))
{
	pthread_t thread;

	check(pthread_create(&thread, NULL, run, NULL) == 0, "pthread_create");
	return thread;
}

static void *replace_threads(void *unused)
{
	while (pthread_join(start(run_rounds), NULL) == 0)
		continue;
	return unused;
}

static void on_continue(__attribute__((unused)) int number)
{
	_exit(1);
}

int main(void)
{
	signal(SIGCONT, on_continue);
	for (int i = 0; i < WORKERS; i++)
		start(replace_threads);
	dprintf(STDOUT_FILENO, "ready %d\n", getpid());
	while (getchar() != EOF)
		dprintf(STDOUT_FILENO, "rounds %lu\n", __atomic_load_n(&rounds, __ATOMIC_RELAXED));
	return 0;
}
