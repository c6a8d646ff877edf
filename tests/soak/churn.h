// SPDX-License-Identifier: GPL-2.0-or-later
/* What the parts of the soak's C and C++ processes share. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "../fixtures/check.h"
#include "../fixtures/tally.h"

#ifdef __cplusplus
extern "C" {
#endif

#define COUNT(counter) __atomic_add_fetch(&(counter), 1, __ATOMIC_RELAXED)
#define READ(counter) __atomic_load_n(&(counter), __ATOMIC_RELAXED)

/* churn.c: starts a thread that takes `step` for ever, and that no signal handler runs on. */
pthread_t start_role(const char *name, void (*step)(void));

/* sums.c: calls each traced function, and checks its result. Safe in a signal handler. */
void check_sums(unsigned value);
unsigned work_leaf(unsigned value);

/* throwing.cpp, which only the C++ process has. */
__attribute__((weak)) void check_exceptions(unsigned value);

/* blocking.c */
extern unsigned long waits, short_transfers;
void start_blocking(void);
void signal_blocked_threads(int number);
void sleep_us(long microseconds);

/* offspring.c */
extern unsigned long children;
extern bool keeps_children;
void replace_child(void);
void fork_twins(void);
int run_child(void);

#ifdef __cplusplus
}
#endif
