// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/hugify.h"

#include "base/text.h"
#include "binary/imports.h"
#include "binary/sections.h"

static bool imports_any(struct binary *binary, const char *names)
{
	struct imports imports = imports_all(binary);

	vector_each(import, &imports) {
		if (import->raw && !import->is_defined_here && text_in_list(import->raw, names))
			return true;
	}
	return false;
}

bool hugify_is_possible(struct binary *program)
{
	struct section section;

	/* BOLT adds a runtime of its own, which makes the system calls itself. */
	if (section_find(program->elf, ".note.bolt_info", &section))
		return true;
	vector_each(name, &program->needed) {
		if (text_starts(*name, "libhugetlbfs."))
			return true;
	}
	return imports_any(program, "mprotect") && imports_any(program, "madvise mremap");
}
