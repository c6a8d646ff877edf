// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How the jump engine's memfds show in /proc/PID/maps. Patched pages are "utrace:RUN:INODE:PATH",
 * and have the offsets that they have in that file. Stubs are "utrace-stubs:RUN".
 */
#pragma once

#include "process/maps.h"

#define PATCHED_MAPS_RING "utrace-ring"
#define PATCHED_MAPS_STATE "utrace-state"

/* For the caller to free. */
char *patched_maps_pages_name(uint64_t run_id, ino_t inode, const char *path);
char *patched_maps_stubs_name(uint64_t run_id);

/* These take what maps_read_raw() gives. */
bool patched_maps_is_pages(const struct mapping *mapping, uint64_t *run_id, ino_t *inode);
bool patched_maps_is_stubs(const struct mapping *mapping, uint64_t *run_id);
bool patched_maps_is_ring(const struct mapping *mapping);
bool patched_maps_is_state(const struct mapping *mapping);
bool patched_maps_is_original(const struct mapping *mapping, ino_t inode);

/* The name that these patched pages' memfd was made with, for the caller to free. */
char *patched_maps_memfd_name(const struct mapping *pages);

/* The mapping of the file itself that is nearest to `address`, or NULL. */
const struct mapping *patched_maps_original(const mapping_vector *raw, uint64_t address,
					    ino_t inode);

/* False if this text of /proc/PID/maps needs no translation. */
bool patched_maps_are_in(const char *text);

void patched_maps_translate(const mapping_vector *raw, bool wants_data, mapping_vector *out);
