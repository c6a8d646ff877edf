// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * No system call says that loading is over. Both glibc's and musl's loaders relocate the executable
 * after its libraries, and then make its RELRO part read-only, so that mprotect is the sign.
 */
#include "process/loader_wait.h"

#include <errno.h>

#include "base/text.h"
#include "pattern/file_pattern.h"
#include "process/file_match.h"
#include "process/follow.h"

struct binary *loader_find(const loaded_vector *files, const char *name)
{
	vector_each(loaded, files) {
		struct binary *binary = loaded->binary;

		if (text_equal(text_basename(name), text_basename(binary->path)) ||
		    (binary->soname && text_equal(name, binary->soname)) ||
		    (file_pattern_is_path(name) && file_match_binary(name, binary)))
			return binary;
	}
	return NULL;
}

bool loader_is_done(const loaded_vector *files)
{
	vector_each(loaded, files) {
		vector_each(name, &loaded->binary->needed) {
			if (!loader_find(files, *name))
				return false;
		}
	}
	return true;
}

/* The sign for an executable without RELRO. It comes before IFUNCs are resolved. */
static bool has_all_it_needs(struct mapped_files *files, pid_t pid)
{
	AUTO(vector_free) loaded_vector all = { 0 };

	mapped_files_list(files, pid, &all);
	return loader_is_done(&all);
}

static bool fail_to_load(struct target *target, struct error *err)
{
	target->exec_errno = ENOENT;
	return fail(err, "the program could not be loaded: it ended with status %d",
		    target->status);
}

bool loader_wait_for_program(struct target *target, struct mapped_files *files, struct error *err)
{
	AUTO(vector_free) loaded_vector first = { 0 };
	struct binary *executable;
	struct range loader = { 0 };
	struct follow_event event;

	mapped_files_list(files, target->program, &first);
	vector_each(loaded, &first)
		loader = loaded->is_executable ? loaded->addresses : loader;
	while (follow_step(target, &event)) {
		/* glibc's runs a static program by exec. */
		if (event.kind == FOLLOW_EXEC || !range_has(loader, event.pc))
			return true;
		if (event.kind != FOLLOW_CODE)
			continue;
		if (!mapped_files_open_executable(files, target->program, &executable, err))
			return false;
		if (executable->is_program)
			return true;
	}
	return fail_to_load(target, err);
}

bool loader_wait_for_libraries(struct target *target, struct mapped_files *files, struct error *err)
{
	AUTO(vector_free) loaded_vector first = { 0 };
	uint64_t page_mask = -(uint64_t)getpagesize(), sign = 0;
	struct range loader = { 0 };
	struct follow_event event;

	mapped_files_list(files, target->program, &first);
	vector_each(loaded, &first) {
		struct range relro = loaded->binary->relro;

		if (loaded->is_executable && (relro.start & page_mask) != (relro.end & page_mask))
			sign = (loaded->bias + relro.start) & page_mask;
		if (!loaded->is_executable && loaded->binary != files->vdso)
			loader = loaded->addresses;
	}
	if (!loader.end || (!sign && has_all_it_needs(files, target->program)))
		return true;
	while (follow_step(target, &event)) {
		if (!range_has(loader, event.pc) ||
		    (sign ? event.kind == FOLLOW_PROTECT && event.address == sign
			  : event.kind == FOLLOW_CODE && has_all_it_needs(files, target->program)))
			return true;
	}
	return fail_to_load(target, err);
}
