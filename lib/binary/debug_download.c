// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/debug_download.h"

#include <elfutils/debuginfod.h>
#include <sys/stat.h>

#include "base/file.h"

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
