// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/fingerprint.h"

#include <lzma.h>
#include <sys/param.h>

#include "base/clock.h"

/* Timestamps move in ticks, and before the bytes do: a write this recent may not be over. */
#define SETTLING_NS (20 * MILLISECOND)

struct fingerprint {
	uint64_t checksum;
	uint64_t ctime_ns; /* when the checksum last held; unlike mtime, nobody can set it back */
	bool is_stale;
};

static uint64_t ctime_ns_of(const struct stat *info)
{
	return info->st_ctim.tv_sec * SECOND + info->st_ctim.tv_nsec;
}

static uint64_t checksum_of(const struct binary *binary)
{
	uint8_t block[1 << 16];
	uint64_t checksum = 0;

	vector_each(segment, &binary->segments) {
		uint64_t at = segment->file_offset;
		uint64_t end = at + segment->vaddrs.end - segment->vaddrs.start;
		ssize_t got;

		while (at < end && (got = pread(binary->fd, block, MIN(sizeof(block), end - at),
						(off_t)at)) > 0) {
			checksum = lzma_crc64(block, got, checksum);
			at += got;
		}
	}
	return checksum;
}

struct fingerprint *fingerprint_take(const struct binary *binary, const struct stat *info)
{
	struct fingerprint *fingerprint = NEW(struct fingerprint);

	fingerprint->checksum = checksum_of(binary);
	fingerprint->ctime_ns = ctime_ns_of(info);
	return fingerprint;
}

bool fingerprint_matches(struct fingerprint *fingerprint, const struct binary *binary)
{
	struct stat info;

	if (fingerprint->is_stale || fstat(binary->fd, &info) != 0)
		return !fingerprint->is_stale;
	if (info.st_size == binary->size && ctime_ns_of(&info) == fingerprint->ctime_ns)
		return true;
	if (clock_read_ns(CLOCK_REALTIME) - ctime_ns_of(&info) >= SETTLING_NS)
		fingerprint->ctime_ns = ctime_ns_of(&info);
	fingerprint->is_stale =
		info.st_size != binary->size || checksum_of(binary) != fingerprint->checksum;
	return !fingerprint->is_stale;
}
