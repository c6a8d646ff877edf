// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/reclaim.h"

#include <sys/stat.h>

#include "engine/uprobe/compaction.h"
#include "session/arming.h"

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

static void retire_deleted(struct session *session, const struct map *deleted)
{
	map_each(slot, deleted) {
		struct binary *binary = (struct binary *)slot->key;

		cache_retire(&session->search.files.cache, binary);
		plan_retire(&session->plan, binary);
		vector_push(&session->reclaim.deleted, binary);
	}
	session->reclaim.deleted_ns = ring_now_ns(session->ring);
}

void reclaim_begin(struct session *session)
{
	session->reclaim.events = compaction_count_events(&session->probes);
	session->reclaim.files = session->search.files.cache.binaries.count;
}

void reclaim_look(struct session *session)
{
	const struct binary_cache *cache = &session->search.files.cache;
	struct reclaim *reclaim = &session->reclaim;
	struct idle_files idle = { 0 };
	struct error err;

	if (!probes_are_written(&session->probes) ||
	    (compaction_count_events(&session->probes) <= reclaim->events + SPARE_EVENTS &&
	     cache->binaries.count <= reclaim->files + SPARE_FILES))
		return;
	find_idle(cache, &idle);
	arming_adopt_followed(session);
	if (compaction_run(&session->probes, session->ring, &idle, &err)) {
		spare_probed(&session->probes, &idle.deleted);
		retire_deleted(session, &idle.deleted);
	} else {
		report(session->reporter, REPORT_WARNING, "%s", err.text);
	}
	reclaim_begin(session);
	map_free(&idle.unmapped);
	map_free(&idle.deleted);
}

void reclaim_finish(struct session *session, uint64_t read_ns)
{
	struct reclaim *reclaim = &session->reclaim;

	if (!reclaim->deleted_ns || read_ns < reclaim->deleted_ns)
		return;
	compaction_sweep(&session->probes, session->ring, read_ns);
	vector_each(binary, &reclaim->deleted)
		binary_release(*binary);
	reclaim->deleted.count = 0;
	reclaim->deleted_ns = 0;
}

void reclaim_free(struct reclaim *reclaim)
{
	vector_free(&reclaim->deleted);
}
