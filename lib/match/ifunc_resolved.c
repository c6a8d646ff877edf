// SPDX-License-Identifier: GPL-2.0-or-later
#include "match/ifunc_resolved.h"

#include "base/text.h"
#include "binary/imports.h"
#include "process/proc.h"

static bool is_candidate(const match_vector *matches, const struct match *like, uint64_t vaddr)
{
	vector_each(match, matches) {
		if (match->vaddr == vaddr && match->resolver_vaddr == like->resolver_vaddr)
			return true;
	}
	return false;
}

/* The loader leaves its choice in the GOT entries through which the function is called. */
static uint64_t find_choice(const match_vector *matches, const struct match *match, pid_t pid,
			    const loaded_vector *files, uint64_t bias)
{
	vector_each(loaded, files) {
		struct imports imports = imports_all(loaded->binary);

		vector_each(import, &imports) {
			uint64_t address;

			if ((import->raw
				     ? text_equal(import->raw, match->name)
				     : loaded->binary == match->binary &&
					       import->resolver_vaddr == match->resolver_vaddr) &&
			    proc_read_memory(pid, loaded->bias + import->slot_vaddr, &address,
					     sizeof(address)) &&
			    is_candidate(matches, match, address - bias))
				return address - bias;
		}
	}
	return 0;
}

void ifunc_keep_resolved(match_vector *matches, pid_t pid, const loaded_vector *files)
{
	AUTO(map_free) struct map choices = { 0 }; /* resolver -> vaddr + 1 */
	const struct loaded *home = NULL;
	size_t kept = 0;

	vector_each(loaded, files)
		home = loaded->binary == matches->items[0].binary ? loaded : home;
	vector_each(match, matches) {
		if (home && match->resolver_vaddr && !map_get(&choices, match->resolver_vaddr))
			map_put(&choices, match->resolver_vaddr,
				(void *)(find_choice(matches, match, pid, files, home->bias) + 1));
	}
	vector_each(match, matches) {
		uintptr_t choice = (uintptr_t)map_get(&choices, match->resolver_vaddr);

		if (choice <= 1 || choice - 1 == match->vaddr)
			matches->items[kept++] = *match;
	}
	matches->count = kept;
}
