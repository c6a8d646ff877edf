// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/program.h"

#include "base/text.h"
#include "binary/symbols.h"

bool program_is_glibc_loader(const struct binary *binary)
{
	return binary->soname && text_starts(binary->soname, "ld-linux");
}

bool program_is_loader(struct binary *binary)
{
	if (binary->is_program || binary->has_interpreter)
		return false;

	struct symbols all = symbols_all(binary);

	/* musl's may have any name, but looks up its own third stage, __dls3, among its exports. */
	vector_each(symbol, &all) {
		if (text_equal(symbol->raw, "__dls3"))
			return true;
	}
	return program_is_glibc_loader(binary);
}

bool program_is_env(const struct binary *binary)
{
	return text_equal(text_basename(binary->path), "env");
}

static bool is_shell(const struct binary *binary)
{
	return text_in_list(text_basename(binary->path),
			    "sh ash bash busybox csh dash fish ksh ksh93 mksh tcsh zsh");
}

bool program_runs_others(struct binary *binary)
{
	return is_shell(binary) || program_is_env(binary) || program_is_loader(binary);
}
