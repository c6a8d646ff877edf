// SPDX-License-Identifier: GPL-2.0-or-later
/* utrace's own threads, which leave all signals to the first. */
#pragma once

#include <pthread.h>

/* It has a small stack. Returns 0 or an errno. */
int thread_start(pthread_t *thread, void *(*run)(void *context), void *context);
