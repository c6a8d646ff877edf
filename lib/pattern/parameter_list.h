// SPDX-License-Identifier: GPL-2.0-or-later
/* The parameter list of a C++ function, as the demangler writes it and as a person does. */
#pragma once

#include "base/buffer.h"

/* The parenthesis that opens the list at the end of a signature, or NULL. */
const char *parameter_list_find(const char *signature);

/* Adds it, or a name, without default template arguments and inline namespaces: (std::string&). */
void parameter_list_add_readable(struct buffer *out, const char *list);

/*
 * 0 unless both have the same types, wherever they put const and spaces. Otherwise more if their
 * namespaces agree too, and more if the qualifiers after them do.
 */
unsigned parameter_list_score(const char *typed, const char *list);
