// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/worker.h"

#include <semaphore.h>

#include "base/memory.h"
#include "base/thread.h"

enum {
	BATCH_ITEMS = 4096,
	BATCHES = 8, /* enough to outlast a time slice that the thread has to wait for */
};

struct worker {
	size_t item_size;
	worker_fn *work;
	void *context;
	char *items;	/* of all the batches */
	size_t filling; /* which batch */
	size_t count;	/* in that one */

	bool has_thread;
	bool is_closing;
	pthread_t thread;
	sem_t full, spare; /* they count batches */
};

struct worker *worker_new(size_t item_size, worker_fn *work, void *context)
{
	struct worker *worker = NEW(struct worker);

	*worker = (struct worker){ item_size, work, context,
				   .items = memory_resize(NULL, BATCHES * BATCH_ITEMS, item_size) };
	sem_init(&worker->full, 0, 0);
	sem_init(&worker->spare, 0, BATCHES - 1);
	return worker;
}

static char *batch_of(const struct worker *worker, size_t index)
{
	return worker->items + index % BATCHES * BATCH_ITEMS * worker->item_size;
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

static void hand_over(struct worker *worker)
{
	worker->has_thread =
		worker->has_thread || thread_start(&worker->thread, work_on, worker) == 0;
	if (!worker->has_thread)
		return worker_finish(worker);
	sem_post(&worker->full);
	take(&worker->spare);
	worker->filling++;
	worker->count = 0;
}

void *worker_add(struct worker *worker)
{
	if (worker->count == BATCH_ITEMS)
		hand_over(worker);
	return batch_of(worker, worker->filling) + worker->count++ * worker->item_size;
}

void worker_finish(struct worker *worker)
{
	for (int i = 1; i < BATCHES; i++)
		take(&worker->spare);
	worker->work(worker->context, batch_of(worker, worker->filling), worker->count);
	worker->count = 0;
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
