// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/reclaim.h"

#include <sys/stat.h>

#include "engine/uprobe/compaction.h"

/* The events that are left at the end take about half a second to remove. */
enum {
	SPARE_EVENTS = 8,
	SPARE_FILES = 32
};

static void add_inode(pid_t pid, const struct mapping *mapping, void *inodes)
{
	(void)pid;
	map_add(inodes, mapping->inode);
}

static void find_idle(const struct binary_cache *cache, struct idle_files *out)
{
	AUTO(map_free) struct map mapped = { 0 };
	struct stat info;

	maps_visit_all(add_inode, &mapped);
	vector_each(binary, &cache->binaries) {
		if (map_get(&mapped, (*binary)->inode))
			continue;
		map_add(&out->unmapped, (uintptr_t)*binary);
		if (fstat((*binary)->fd, &info) == 0 && !info.st_nlink)
			map_add(&out->deleted, (uintptr_t)*binary);
	}
}

/* A large event that has other files too stays as it is. */
static void spare_probed(const struct probes *probes, struct map *deleted)
{
	vector_each(event, &probes->events) {
		vector_each(site, &(*event)->group.sites) {
			if (!(*event)->is_superseded)
				map_take(deleted, (uintptr_t)(*site)->binary);
		}
	}
}

static void take_stock(struct reclaim *reclaim)
{
	reclaim->events = compaction_count_events(reclaim->probes);
	reclaim->files = reclaim->cache->binaries.count;
}

void reclaim_begin(struct reclaim *reclaim, struct probes *probes, const struct binary_cache *cache)
{
	*reclaim = (struct reclaim){ .probes = probes, .cache = cache };
	take_stock(reclaim);
}

bool reclaim_is_due(const struct reclaim *reclaim)
{
	return probes_are_written(reclaim->probes) &&
	       (compaction_count_events(reclaim->probes) > reclaim->events + SPARE_EVENTS ||
		reclaim->cache->binaries.count > reclaim->files + SPARE_FILES);
}

void reclaim_expect_dead(struct reclaim *reclaim, const struct ring *ring)
{
	reclaim->run_ns = ring_now_ns(ring);
}

void reclaim_run(struct reclaim *reclaim, struct ring *ring, struct map *deleted)
{
	struct idle_files idle = { 0 };
	struct error err;

	find_idle(reclaim->cache, &idle);
	if (compaction_run(reclaim->probes, ring, &idle, &err)) {
		spare_probed(reclaim->probes, &idle.deleted);
		map_each(slot, &idle.deleted)
			map_add(deleted, slot->key);
		reclaim_expect_dead(reclaim, ring);
	} else {
		report(reclaim->probes->reporter, REPORT_WARNING, "%s", err.text);
	}
	take_stock(reclaim);
	reclaim->files -= deleted->count; /* they are about to leave the cache */
	map_free(&idle.unmapped);
	map_free(&idle.deleted);
}

void reclaim_finish(struct reclaim *reclaim, const struct ring *ring, uint64_t read_ns)
{
	if (!reclaim->run_ns || read_ns < reclaim->run_ns)
		return;
	compaction_sweep(reclaim->probes, ring, read_ns);
	reclaim->run_ns = 0;
}
