// SPDX-License-Identifier: GPL-2.0-or-later
/* Open addressing with linear probing. Removal shifts entries back, so there are no tombstones. */
#include "base/map.h"

#include <string.h>

#include "base/memory.h"

static size_t home_of(const struct map *map, uint64_t key)
{
	return ((key * 0x9e3779b97f4a7c15u) >> 32) & (map->capacity - 1);
}

static struct map_slot *slot_of(const struct map *map, uint64_t key)
{
	size_t at = home_of(map, key);

	while (map->slots[at].value && map->slots[at].key != key)
		at = (at + 1) & (map->capacity - 1);
	return &map->slots[at];
}

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = old.capacity ? old.capacity * 2 : 16;
	map->slots = memory_zeroed(map->capacity * sizeof(*map->slots));
	map_each(slot, &old)
		*slot_of(map, slot->key) = *slot;
	free(old.slots);
}

void *map_get(const struct map *map, uint64_t key)
{
	return map->count ? slot_of(map, key)->value : NULL;
}

void map_put(struct map *map, uint64_t key, void *value)
{
	if (map->count >= map->capacity / 2)
		grow(map);

	struct map_slot *slot = slot_of(map, key);

	map->count += !slot->value;
	*slot = (struct map_slot){ key, value };
}

void *map_take(struct map *map, uint64_t key)
{
	void *value = map_get(map, key);

	if (!value)
		return NULL;

	size_t mask = map->capacity - 1;
	size_t hole = slot_of(map, key) - map->slots;

	for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
		if (((at - home_of(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return value;
}

bool map_add(struct map *map, uint64_t key)
{
	size_t before = map->count;

	map_put(map, key, map);
	return map->count > before;
}

void map_clear(struct map *map)
{
	if (map->count)
		memset(map->slots, 0, map->capacity * sizeof(*map->slots));
	map->count = 0;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}

struct map_slot *map_next(const struct map *map, struct map_slot *slot)
{
	for (size_t at = slot ? slot - map->slots + 1 : 0; at < map->capacity; at++) {
		if (map->slots[at].value)
			return &map->slots[at];
	}
	return NULL;
}
