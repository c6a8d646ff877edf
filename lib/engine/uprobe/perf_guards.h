// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * To switch quickly between two threads that inherited the same events, the kernel swaps the
 * events over. A process's probes then belong to another, and vanish when that one exits, with no
 * record of any loss. From Linux 6.12 an inherited event with PERF_SAMPLE_READ forbids the swap.
 * Before that, the only cure is an event that is not inherited, on each thread before it forks.
 * For this folder only.
 */
#pragma once

#include "base/map.h"
#include "base/reporter.h"
#include "engine/record.h"

struct guards {
	struct map by_thread;
	bool has_warned;
};

void guards_add(struct guards *guards, pid_t tid, uint64_t now_ns);

/* Guards new threads, releases those that ended, and warns of a fork that came before its guard. */
void guards_note(struct guards *guards, const struct record *record, uint64_t now_ns,
		 struct reporter *reporter);

void guards_free(struct guards *guards);
