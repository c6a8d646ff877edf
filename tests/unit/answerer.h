// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A subject that answers by calling a function, which can be patched. It is a fork of this program,
 * and it is this program's file that is patched in it.
 */
#pragma once

#include "binary/binary.h"
#include "engine/jump/restore.h"
#include "subject.h"

enum {
	ORIGINAL = 1,
	PATCHED = 2,
	FUNCTION_SIZE = 16,
	/* Questions. */
	ANSWER = 0,
	SEMAPHORE,
	FLOOD,
	FLOOD_SIZE = 4 << 20,
};

extern int (*volatile answerer_function)(void);
extern volatile uint16_t answerer_semaphore;

/* It waits in a call that the kernel does not restart after a stop. */
int answerer_serve(int socket);
int answerer_serve_by_reads(int socket);

struct binary *answerer_open_binary(void);
uint64_t answerer_run_id(pid_t pid);

bool answerer_patch_held(pid_t pid, struct error *err);
void answerer_patch(pid_t pid);

/* The child has the patch before it begins to work. */
struct subject answerer_start_patched(int (*work)(int socket));

bool answerer_has_patched_pages(pid_t pid);
enum restore_result answerer_restore(pid_t pid);

/* Checks that nothing of the patch is left, and that it ends well. */
void answerer_finish_restored(struct subject subject);
