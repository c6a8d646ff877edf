// SPDX-License-Identifier: GPL-2.0-or-later
/* A temporary folder in which a test builds files and opens them. Start at the top of the tree. */
#pragma once

#include "base/buffer.h"
#include "binary/cache.h"
#include "unit.h"

struct scene {
	char folder[32];
	int top_fd;
	struct binary_cache cache;
	struct reporter reporter;
	struct buffer warnings;
	size_t progress_calls;
	bool is_cancelled; /* the answer to a report of progress */
};

extern struct scene scene;

int scene_enter(void **state);
int scene_leave(void **state);

#define IN_SCENE(test) cmocka_unit_test_setup_teardown(test, scene_enter, scene_leave)

/*
 * Runs shell commands, which must succeed. UTRACE_DEBUG_PATH is ./debug, and they may use:
 *   build NAME [FLAG]...  makes NAME, NAME.debug and NAME.bare from $FIXTURE, which is located.c
 *   id_of FILE            prints its build ID
 *   by_id FILE            prints where its debug file belongs in a debug folder
 *   put FILE PATH         moves it, making folders
 */
void scene_run(const char *commands);

void scene_set_path(const char *variable, const char *prefix, const char *name);

/* Closes the file before it, so that nothing is remembered. */
struct binary *scene_load(const char *path);
