// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/worker.h"

#include <sched.h>
#include <semaphore.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"

enum {
	BATCH_ITEMS = 4096,
	BATCHES = 8, /* enough to outlast a time slice that the thread has to wait for */
	BATCHES_PER_LOOK = 32,
	BUSY_PERCENT = 70,
};

struct worker {
	size_t item_size;
	worker_fn *work;
	void *context;
	char *items;	  /* of all the batches */
	size_t filling;	  /* which batch */
	char *next, *end; /* the room that is left in that one */

	size_t filled;		       /* batches */
	uint64_t look_ns, look_cpu_ns; /* the clocks at the last look at the caller's load */
	bool works_alone;	       /* the caller does */

	bool has_thread;
	bool is_closing;
	pthread_t thread;
	sem_t full, spare; /* they count batches */
};

static char *batch_of(const struct worker *worker, size_t index)
{
	return worker->items + index % BATCHES * BATCH_ITEMS * worker->item_size;
}

static void begin_batch(struct worker *worker)
{
	worker->next = batch_of(worker, worker->filling);
	worker->end = worker->next + BATCH_ITEMS * worker->item_size;
}

static bool has_one_cpu(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) == 0 && CPU_COUNT(&cpus) == 1;
}

struct worker *worker_new(size_t item_size, worker_fn *work, void *context)
{
	struct worker *worker = NEW(struct worker);

	*worker = (struct worker){ item_size, work, context,
				   .items = memory_resize(NULL, BATCHES * BATCH_ITEMS, item_size) };
	sem_init(&worker->full, 0, 0);
	sem_init(&worker->spare, 0, BATCHES - 1);
	begin_batch(worker);
	worker->works_alone = has_one_cpu();
	worker->look_ns = clock_now_ns();
	worker->look_cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	return worker;
}

static void take(sem_t *semaphore)
{
	while (sem_wait(semaphore) != 0)
		;
}

static void *work_on(void *context)
{
	struct worker *worker = context;

	for (size_t index = 0; take(&worker->full), !worker->is_closing; index++) {
		worker->work(worker->context, batch_of(worker, index), BATCH_ITEMS);
		sem_post(&worker->spare);
	}
	return NULL;
}

static void look_at_load(struct worker *worker)
{
	uint64_t now_ns = clock_now_ns(), cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	worker->works_alone = has_one_cpu() || (cpu_ns - worker->look_cpu_ns) * 100 <
						       (now_ns - worker->look_ns) * BUSY_PERCENT;
	worker->look_ns = now_ns;
	worker->look_cpu_ns = cpu_ns;
}

static __attribute__((noinline)) void hand_over(struct worker *worker)
{
	if (++worker->filled % BATCHES_PER_LOOK == 0)
		look_at_load(worker);
	if (!worker->works_alone && !worker->has_thread)
		worker->has_thread = thread_start(&worker->thread, work_on, worker) == 0;
	if (worker->works_alone || !worker->has_thread)
		return worker_finish(worker);
	sem_post(&worker->full);
	take(&worker->spare);
	worker->filling++;
	begin_batch(worker);
}

void *worker_add(struct worker *worker)
{
	if (worker->next == worker->end)
		hand_over(worker);
	worker->next += worker->item_size;
	return worker->next - worker->item_size;
}

void worker_finish(struct worker *worker)
{
	const char *batch = batch_of(worker, worker->filling);

	for (int i = 1; i < BATCHES; i++)
		take(&worker->spare);
	worker->work(worker->context, batch, (worker->next - batch) / worker->item_size);
	begin_batch(worker);
	for (int i = 1; i < BATCHES; i++)
		sem_post(&worker->spare);
}

void worker_free(struct worker *worker)
{
	worker_finish(worker);
	if (worker->has_thread) {
		worker->is_closing = true;
		sem_post(&worker->full);
		pthread_join(worker->thread, NULL);
	}
	sem_destroy(&worker->full);
	sem_destroy(&worker->spare);
	free(worker->items);
	free(worker);
}
