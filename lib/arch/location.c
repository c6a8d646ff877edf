// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/location.h"

#include <string.h>
#include <sys/param.h>

bool location_uses(const struct location *location, int reg)
{
	for (size_t i = 0; i < location->count; i++) {
		if (location->pieces[i].kind != PIECE_MISSING &&
		    location->pieces[i].path.reg == reg)
			return true;
	}
	return false;
}

static bool is_same_path(const struct path *a, const struct path *b)
{
	return a->reg == b->reg && a->loads == b->loads && a->addend == b->addend &&
	       !memcmp(a->offsets, b->offsets, a->loads * sizeof(*a->offsets));
}

uint64_t location_shared_size(const struct location *location, const struct piece *piece)
{
	for (const struct piece *own = location->pieces; own < location->pieces + location->count;
	     own++) {
		if (own->kind == piece->kind && own->offset == piece->offset &&
		    is_same_path(&own->path, &piece->path))
			return MIN(own->size, piece->size);
	}
	return 0;
}

void location_intersect(struct location *location, const struct location *other)
{
	size_t kept = 0;

	for (size_t i = 0; i < location->count; i++) {
		location->pieces[kept] = location->pieces[i];
		location->pieces[kept].size = location_shared_size(other, &location->pieces[i]);
		kept += location->pieces[kept].size > 0;
	}
	location->count = kept;
}
