// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the program on a command line that has no --. */
#pragma once

#include "base/vector.h"

typedef VECTOR(int) word_vector; /* positions in argv */

bool program_word_has_separator(char *const *argv);

/* Whether it has a slash and is an executable file. */
bool program_word_is_path(const char *word);

/*
 * If one of the words looks like a program, adds to the error how to run it, or why it cannot be
 * run. The arguments from `unread` on have not been parsed.
 */
void program_word_advise(char *const *argv, const word_vector *words, int unread,
			 struct error *err);
