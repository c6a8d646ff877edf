// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The names that utrace adds to the program's: pid, tid, comm and dur, and in --if, --by and
 * --total the NAME= of -a or -A. If any match has a variable or an enumerator of such a name, it is
 * the program's at every match, so that it never means two things in one trace.
 */
#pragma once

#include "dwarf/scope.h"
#include "values/request.h"

/* Sets each `expr` of the request from its `parsed`. */
void added_names_expand(struct request *request);

/* Whether any is in use. The scopes of all matches are then to be surveyed before any capture. */
bool added_names_are_used(const struct request *request);

void added_names_survey(struct request *request, const struct scope *scope);
