// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/unkillable.h"

#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stddef.h>
#include <sys/wait.h>

#include "engine/uprobe/tracefs_io.h"

enum {
	STACK_SIZE = 128 << 10
};

struct job {
	void (*work)(void *context);
	void *context;
};

static int run_apart(void *context)
{
	const struct job *job = context;

	/* Or a signal to utrace's process group would reach it. */
	setpgid(0, 0);
	job->work(job->context);
	return 0;
}

void unkillable_run(void (*work)(void *context), void *context)
{
	alignas(max_align_t) char stack[STACK_SIZE];
	struct job job = { work, context };
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);

	pid_t child =
		clone(run_apart, stack + sizeof(stack), CLONE_VM | CLONE_FILES | CLONE_VFORK, &job);
	int status = 0;

	if (child > 0)
		waitpid(child, &status, __WCLONE);
	else
		work(context);
	/* Nothing else makes the child exit with its work half done. */
	if (WIFEXITED(status) && WEXITSTATUS(status))
		memory_exhausted();
	sigprocmask(SIG_SETMASK, &before, NULL);
}

struct writing {
	const char *text;
	const char *path;
	bool is_done;
};

static void write_text(void *context)
{
	struct writing *writing = context;

	writing->is_done = tracefs_io_write(writing->text, "%s", writing->path);
}

bool unkillable_write(const char *text, const char *path_format, ...)
{
	va_list args;

	va_start(args, path_format);
	AUTO(free) char *path = string_format_list(path_format, args);
	va_end(args);

	struct writing writing = { text, path, false };

	unkillable_run(write_text, &writing);
	return writing.is_done;
}
