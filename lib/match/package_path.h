// SPDX-License-Identifier: GPL-2.0-or-later
/* Where toolchains and package managers keep source files. For this folder only. */
#pragma once

#include <stdbool.h>

/* The source files of two functions of a program. Either may be NULL. */
struct package_roots {
	const char *main_path;
	const char *go_runtime_path; /* that of runtime.main */
};

/* Whether a source file is in no such place, or else in the same package there as main. */
bool package_path_is_own(const struct package_roots *roots, const char *path);
