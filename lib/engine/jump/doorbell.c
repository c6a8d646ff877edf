// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/doorbell.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>

#include "base/memory.h"
#include "base/thread.h"
#include "process/proc.h"

struct doorbell {
	struct ring_header *ring; /* NULL until it is connected */
	int event_fd;
	pthread_t thread;
	pid_t tid;
	sem_t ready, connected;
	int failure;
	bool is_closing;
	/* Not a pthread mutex, whose links would be where the target could change them. */
	struct robust_list_head list;
	struct robust_list entry;
};

static void wait_for(sem_t *semaphore)
{
	while (sem_wait(semaphore) != 0)
		;
}

static void *listen_to_bell(void *context)
{
	struct doorbell *doorbell = context;
	uint32_t heard = 0;

	doorbell->tid = gettid();
	doorbell->list.list.next = doorbell->entry.next = &doorbell->list.list;
	if (syscall(SYS_set_robust_list, &doorbell->list, sizeof(doorbell->list)) != 0)
		doorbell->failure = errno;
	sem_post(&doorbell->ready);
	wait_for(&doorbell->connected);
	while (!__atomic_load_n(&doorbell->is_closing, __ATOMIC_ACQUIRE)) {
		uint32_t *bell = &doorbell->ring->bell;

		/* The limit is for a target that puts the bell back just as it is to close. */
		syscall(SYS_futex, bell, FUTEX_WAIT, heard, &(struct timespec){ .tv_sec = 1 });
		heard = __atomic_load_n(bell, __ATOMIC_ACQUIRE);
		eventfd_write(doorbell->event_fd, 1);
	}
	return NULL;
}

bool doorbell_open(int event_fd, struct doorbell **out, struct error *err)
{
	AUTO(free) struct doorbell *doorbell = NEW(struct doorbell);

	*doorbell = (struct doorbell){ .event_fd = event_fd };
	sem_init(&doorbell->ready, 0, 0);
	sem_init(&doorbell->connected, 0, 0);
	if ((errno = thread_start(&doorbell->thread, listen_to_bell, doorbell)))
		return fail_errno(err, "utrace cannot start a thread");
	wait_for(&doorbell->ready);

	int failure = doorbell->failure;

	*out = TAKE(doorbell);
	if (!failure)
		return true;
	doorbell_close(TAKE(*out));
	errno = failure;
	return fail_errno(err, "utrace cannot use a robust futex");
}

void doorbell_connect(struct doorbell *doorbell, struct ring_header *ring)
{
	doorbell->ring = ring;
	doorbell->list.futex_offset =
		(long)((uintptr_t)&ring->reader - (uintptr_t)&doorbell->entry);
	__atomic_store_n(&doorbell->list.list.next, &doorbell->entry, __ATOMIC_SEQ_CST);
	__atomic_store_n(&ring->reader, doorbell->tid, __ATOMIC_SEQ_CST);
	/* The caller may have outlived utrace; see process/stand_in.h. */
	if (!proc_lives_on(doorbell->tid))
		__atomic_store_n(&ring->reader, FUTEX_OWNER_DIED, __ATOMIC_RELEASE);
	sem_post(&doorbell->connected);
}

void doorbell_close(struct doorbell *doorbell)
{
	struct ring_header *ring = doorbell->ring;

	__atomic_store_n(&doorbell->is_closing, true, __ATOMIC_RELEASE);
	if (ring) {
		__atomic_store_n(&ring->reader, FUTEX_OWNER_DIED, __ATOMIC_RELEASE);
		__atomic_add_fetch(&ring->bell, 1, __ATOMIC_RELEASE);
		syscall(SYS_futex, &ring->bell, FUTEX_WAKE, INT_MAX);
	}
	sem_post(&doorbell->connected);
	pthread_join(doorbell->thread, NULL);
	sem_destroy(&doorbell->ready);
	sem_destroy(&doorbell->connected);
	free(doorbell);
}
