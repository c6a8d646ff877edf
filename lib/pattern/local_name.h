// SPDX-License-Identifier: GPL-2.0-or-later
/* The name of a C++ function that is defined inside another, as a lambda's is. */
#pragma once

#include "base/buffer.h"

/*
 * Adds the name without the parameters of the functions and lambdas around it:
 * f::{lambda#1}::operator() for f(int) const::{lambda(char)#1}::operator().
 */
void local_name_add_short(struct buffer *out, const char *name);
