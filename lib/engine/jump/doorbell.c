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

struct doorbell {
	struct ring_header *ring;
	int event_fd;
	pthread_t thread;
	sem_t ready;
	int failure;
	bool is_closing;
	/* Not a pthread mutex, whose links would be where the target could change them. */
	struct robust_list_head list;
	struct robust_list entry;
};

static void own_ring(struct doorbell *doorbell)
{
	doorbell->list = (struct robust_list_head){
		.list.next = &doorbell->entry,
		.futex_offset =
			(long)((uintptr_t)&doorbell->ring->reader - (uintptr_t)&doorbell->entry),
	};
	doorbell->entry.next = &doorbell->list.list;
	if (syscall(SYS_set_robust_list, &doorbell->list, sizeof(doorbell->list)) != 0)
		doorbell->failure = errno;
	__atomic_store_n(&doorbell->ring->reader, gettid(), __ATOMIC_RELEASE);
}

static void *listen_to_bell(void *context)
{
	struct doorbell *doorbell = context;
	uint32_t *bell = &doorbell->ring->bell, heard = 0;

	own_ring(doorbell);
	sem_post(&doorbell->ready);
	while (!__atomic_load_n(&doorbell->is_closing, __ATOMIC_ACQUIRE)) {
		/* The limit is for a target that puts the bell back just as it is to close. */
		syscall(SYS_futex, bell, FUTEX_WAIT, heard, &(struct timespec){ .tv_sec = 1 });
		heard = __atomic_load_n(bell, __ATOMIC_ACQUIRE);
		eventfd_write(doorbell->event_fd, 1);
	}
	return NULL;
}

bool doorbell_open(struct ring_header *ring, int event_fd, struct doorbell **out, struct error *err)
{
	AUTO(free) struct doorbell *doorbell = NEW(struct doorbell);

	*doorbell = (struct doorbell){ .ring = ring, .event_fd = event_fd };
	sem_init(&doorbell->ready, 0, 0);
	if ((errno = thread_start(&doorbell->thread, listen_to_bell, doorbell)))
		return fail_errno(err, "utrace cannot start a thread");
	while (sem_wait(&doorbell->ready) != 0)
		;

	int failure = doorbell->failure;

	*out = TAKE(doorbell);
	if (!failure)
		return true;
	doorbell_close(TAKE(*out));
	errno = failure;
	return fail_errno(err, "utrace cannot use a robust futex");
}

void doorbell_close(struct doorbell *doorbell)
{
	__atomic_store_n(&doorbell->ring->reader, FUTEX_OWNER_DIED, __ATOMIC_RELEASE);
	__atomic_store_n(&doorbell->is_closing, true, __ATOMIC_RELEASE);
	__atomic_add_fetch(&doorbell->ring->bell, 1, __ATOMIC_RELEASE);
	syscall(SYS_futex, &doorbell->ring->bell, FUTEX_WAKE, INT_MAX);
	pthread_join(doorbell->thread, NULL);
	sem_destroy(&doorbell->ready);
	free(doorbell);
}
