// SPDX-License-Identifier: GPL-2.0-or-later
/* Restores the processes of a run that utrace has not. It knows them by their mappings. */
#include <signal.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/map.h"
#include "engine/jump/restore.h"
#include "process/helper.h"

enum {
	FIRST_PAUSE_US = 2000,
	MAX_PAUSE_US = 2000000,
	/* A search can miss a child that is born as its parent ends. */
	QUIET_SEARCHES = 3,
};

/* Returns whether it found any process that is not among the `finished`. */
static bool search_and_restore(uint64_t run_id, struct map *finished)
{
	AUTO(closedir) DIR *dir = opendir("/proc");
	bool has_found = false;
	struct error unused;

	for (const char *name; (name = directory_next(dir));) {
		pid_t pid = (pid_t)strtol(name, NULL, 10);

		if (!pid || map_get(finished, pid) || !restore_is_touched(pid, run_id))
			continue;
		has_found = true;
		if (restore_process(pid, run_id, &unused) != RESTORE_LATER)
			map_add(finished, pid);
	}
	return has_found;
}

/* For a janitor that has long to wait. One that was sent to utrace by name is dropped. */
static void heed_sigterm(void)
{
	sigset_t term;

	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	(void)signal(SIGTERM, SIG_IGN);
	(void)signal(SIGTERM, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &term, NULL);
}

static void keep_watch(int socket, void *context)
{
	uint64_t run_id = *(const uint64_t *)context;
	AUTO(map_free) struct map finished = { 0 };
	unsigned pause_us = FIRST_PAUSE_US;
	sigset_t all;

	/* A signal that is sent to utrace by name must not end this before its work. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	(void)signal(SIGCHLD, SIG_DFL);
	if (!helper_greet(socket, 0) || helper_is_dismissed(socket))
		return;
	for (int quiet = 0; quiet < QUIET_SEARCHES; pause_us = MIN(2 * pause_us, MAX_PAUSE_US)) {
		quiet = search_and_restore(run_id, &finished) ? 0 : quiet + 1;
		if (pause_us < MAX_PAUSE_US && 2 * pause_us >= MAX_PAUSE_US)
			heed_sigterm();
		usleep(quiet ? FIRST_PAUSE_US : pause_us);
	}
}

bool restore_start_janitor(uint64_t run_id, int *socket, struct error *err)
{
	int greeting;

	return helper_start_janitor(keep_watch, &run_id, socket, &greeting, err);
}
