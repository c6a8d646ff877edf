// SPDX-License-Identifier: GPL-2.0-or-later
/* A hash map from integers to pointers other than NULL. A zeroed one is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_slot {
	uint64_t key;
	void *value;
};

struct map {
	struct map_slot *slots;
	size_t count;
	size_t capacity;
};

void *map_get(const struct map *map, uint64_t key);
void map_put(struct map *map, uint64_t key, void *value);

/* Removes the key, and returns the value it had or NULL. */
void *map_take(struct map *map, uint64_t key);

/* For a map used as a set. Returns whether the key is new. */
bool map_add(struct map *map, uint64_t key);

/* Leaves the map empty, with its memory. */
void map_clear(struct map *map);

/* Leaves the map empty. The values are the caller's. */
void map_free(struct map *map);

#define map_free_by_scope map_free

/* The first used slot after `slot`, which may be NULL to begin; NULL at the end. */
struct map_slot *map_next(const struct map *map, struct map_slot *slot);

/* The body must not add or remove keys. */
#define map_each(slot, map) \
	for (struct map_slot * (slot) = map_next(map, NULL); (slot); (slot) = map_next(map, slot))
