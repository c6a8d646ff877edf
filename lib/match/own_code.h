// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --own: tells a program's code from what it was built with. For this folder only.
 *
 * A function is judged by the path of its source file. Compilers and package managers keep their
 * code under folders of known names, one package in each; all of those packages are foreign, but
 * for the one that has the main function. Without debug information, only names are left to go by.
 */
#pragma once

#include "match/select.h"

/*
 * Drops the functions and inlined instances that are not the program's own from `matches`, which
 * are of one file. Says, once for a file, what had to be judged without debug information.
 */
void own_code_keep(match_vector *matches, struct reporter *reporter);

/* Whether a library is the system's, or a language's runtime. */
bool own_code_excludes_library(const struct binary *binary);

/* Whether a file is stripped to its exports, so that next to nothing can be said of it. */
bool own_code_is_unknown(struct binary *binary);

/* Suggests --own if a sample shows that it would drop most of many matches. */
void own_code_suggest(const match_vector *matches, struct reporter *reporter);
