// SPDX-License-Identifier: GPL-2.0-or-later
/* libdebuginfod brings curl and some thirty libraries with it, so it is loaded only to download. */
#include "binary/debug_download.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/elf_file.h"

#define LIBRARY "libdebuginfod.so.1"
#define LOOK_UP(library, function) ((typeof(function) *)dlsym(library, #function))

struct transfer {
	struct reporter *reporter;
	bool is_cancelled;
};

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

bool debug_download_is_enabled(void)
{
	return setting(DEBUGINFOD_URLS_ENV_VAR);
}

/* The library cannot be told to stay off the network, so this follows its choice of folder. */
static char *cache_folder(void)
{
	const char *chosen = setting(DEBUGINFOD_CACHE_PATH_ENV_VAR);
	const char *home = getenv("HOME") ?: "/", *caches = setting("XDG_CACHE_HOME");
	AUTO(free) char *old = string_format("%s/.debuginfod_client_cache", home);

	if (chosen)
		return string_copy(chosen);
	if (access(old, F_OK) == 0)
		return TAKE(old);
	return caches ? string_format("%s/debuginfod_client", caches)
		      : string_format("%s/.cache/debuginfod_client", home);
}

int debug_download_from_cache(const char *build_id)
{
	AUTO(free) char *folder = cache_folder();
	AUTO(free) char *path = string_format("%s/%s/debuginfo", folder, build_id);
	AUTO(close) int fd = file_open_regular(-1, path);
	struct stat info;

	/* An empty file records that no server had it. */
	return fd >= 0 && fstat(fd, &info) == 0 && info.st_size ? take_fd(&fd) : -1;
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

int debug_download_from_servers(const char *build_id, const char *name, struct reporter *reporter)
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
