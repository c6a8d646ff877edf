// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/cache.h"

#include <fcntl.h>
#include <sys/stat.h>

bool cache_open(struct binary_cache *cache, int fd, const char *path, struct binary **out,
		struct error *err)
{
	struct stat info;

	if (fstat(fd, &info) == 0) {
		vector_each(known, &cache->binaries) {
			if ((*known)->device == info.st_dev && (*known)->inode == info.st_ino &&
			    !binary_has_changed(*known)) {
				close(fd);
				*out = *known;
				return true;
			}
		}
	}
	if (!binary_open(fd, path, out, err))
		return false;
	vector_push(&cache->binaries, *out);
	return true;
}

bool cache_open_path(struct binary_cache *cache, const char *path, struct binary **out,
		     struct error *err)
{
	/* Without O_NONBLOCK, a FIFO would wait for a writer. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return fail_errno(err, "cannot open %s", path);

	AUTO(free) char *absolute = realpath(path, NULL);

	return cache_open(cache, fd, absolute ?: path, out, err);
}

void cache_retire(struct binary_cache *cache, struct binary *binary)
{
	for (size_t i = 0; i < cache->binaries.count; i++) {
		if (cache->binaries.items[i] == binary) {
			vector_remove(&cache->binaries, i);
			vector_push(&cache->retired, binary);
		}
	}
}

void cache_free(struct binary_cache *cache)
{
	vector_each(binary, &cache->retired)
		binary_close(*binary);
	vector_free(&cache->retired);
	vector_each(binary, &cache->binaries)
		binary_close(*binary);
	vector_free(&cache->binaries);
}
