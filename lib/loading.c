// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * No system call says that loading is over. Both glibc's and musl's loaders relocate the executable
 * after its libraries, and then make its RELRO part read-only, so that mprotect is the sign.
 */
#include "loading.h"

#include <errno.h>

#include "base/text.h"
#include "process/follow.h"

static bool is_loaded(const char *name, const loaded_vector *files)
{
	vector_each(loaded, files) {
		const struct binary *binary = loaded->binary;

		if (text_equal(text_basename(name), text_basename(binary->path)) ||
		    (binary->soname && text_equal(name, binary->soname)))
			return true;
	}
	return false;
}

/* The sign for an executable without RELRO. It comes before IFUNCs are resolved. */
static bool has_all_it_needs(struct files *files, pid_t pid)
{
	AUTO(vector_free) loaded_vector all = { 0 };

	files_list(files, pid, &all);
	vector_each(loaded, &all) {
		vector_each(name, &loaded->binary->needed) {
			if (!is_loaded(*name, &all))
				return false;
		}
	}
	return true;
}

bool loading_finish(struct target *target, struct files *files, struct error *err)
{
	AUTO(vector_free) loaded_vector first = { 0 };
	uint64_t page_mask = -(uint64_t)getpagesize(), sign = 0;
	struct range loader = { 0 };
	struct arrival arrival;

	files_list(files, target->program, &first);
	vector_each(loaded, &first) {
		struct range relro = loaded->binary->relro;

		if (loaded->is_executable && (relro.start & page_mask) != (relro.end & page_mask))
			sign = (loaded->bias + relro.start) & page_mask;
		if (!loaded->is_executable && loaded->binary != files->vdso)
			loader = loaded->addresses;
	}
	if (!loader.end || (!sign && has_all_it_needs(files, target->program)))
		return true;
	while (follow_step(target, &arrival)) {
		if (!range_has(loader, arrival.pc) ||
		    (sign ? arrival.kind == ARRIVAL_PROTECT && arrival.address == sign
			  : arrival.kind == ARRIVAL_CODE &&
				     has_all_it_needs(files, target->program)))
			return true;
	}
	target->exec_errno = ENOENT;
	return fail(err, "the program could not be loaded: it ended with status %d",
		    target->status);
}
