// SPDX-License-Identifier: GPL-2.0-or-later
/* What tells apart the C++ functions that have one name. For this folder only. */
#pragma once

#include "match/select.h"

/* Adds the parameter list of the function that a symbol is, or is a part of. False if not C++. */
bool label_add_parameters(struct buffer *out, const char *raw);

/* What a symbol is to the function that it is named after, such as "resume"; or NULL. */
const char *label_part(const char *raw);

/*
 * For --pretty: over(int), Sq::area [thunk], count [resume], Box<std::string>::open and
 * main::{lambda#1}::operator(). The matches are of one file.
 */
void label_matches(match_vector *matches);
