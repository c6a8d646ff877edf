// SPDX-License-Identifier: GPL-2.0-or-later
/* libdebuginfod brings curl and some thirty libraries with it, so it is loaded only to download. */
#include "binary/debug_server.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#define LIBRARY "libdebuginfod.so.1"
#define LOOK_UP(library, function) ((typeof(function) *)dlsym(library, #function))

struct transfer {
	struct reporter *reporter;
	bool is_cancelled;
};

bool debug_server_is_supported(void)
{
	return true;
}

static int on_progress(debuginfod_client *client, long done, long total)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
	struct transfer *transfer = LOOK_UP(library, debuginfod_get_user_data)(client);
	struct error err;

	dlclose(library);
	/* Until the size is known, `done` counts attempts or files in the cache. */
	if (!report_progress(transfer->reporter, "downloading debug information (KiB)",
			     total > 0 ? done / 1024 : 0, MAX(total, 0) / 1024, &err))
		transfer->is_cancelled = true;
	return transfer->is_cancelled;
}

/* Returns a descriptor, or a negated errno. */
static int fetch(void *library, const char *build_id, struct transfer *transfer)
{
	debuginfod_client *client = LOOK_UP(library, debuginfod_begin)();

	if (!client)
		return errno == ENOSYS ? -ENOSYS : -ENOMEM;
	if (transfer->reporter) {
		LOOK_UP(library, debuginfod_set_user_data)(client, transfer);
		LOOK_UP(library, debuginfod_set_progressfn)(client, on_progress);
	}

	int fd = LOOK_UP(library, debuginfod_find_debuginfo)(client, (const uint8_t *)build_id, 0,
							     NULL);

	LOOK_UP(library, debuginfod_end)(client);
	if (fd >= 0)
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	return fd;
}

int debug_server_download(const char *build_id, const char *name, struct reporter *reporter)
{
	struct transfer transfer = { .reporter = reporter };
	void *library = dlopen(LIBRARY, RTLD_LAZY);

	/* Of the functions used here, this was the last to be added (elfutils 0.179). */
	if (!library || !LOOK_UP(library, debuginfod_get_user_data)) {
		if (reporter)
			report(reporter, REPORT_WARNING,
			       "cannot download debug information for %s: %s (install libdebuginfod)",
			       name, dlerror());
		return -1;
	}

	int fd = fetch(library, build_id, &transfer);

	if (fd < 0 && fd != -ENOENT && reporter && !transfer.is_cancelled)
		report(reporter, REPORT_WARNING,
		       "cannot download debug information for %s: %s (%s)", name, strerror(-fd),
		       fd == -ENOSYS ? "this " LIBRARY " is a dummy" : "check DEBUGINFOD_URLS");
	return MAX(fd, -1);
}
