// SPDX-License-Identifier: GPL-2.0-or-later
/* The value of --proto, which is C or the path of a file of C. */
#pragma once

#include "values/c_declarations.h"

bool proto_option_add(struct c_declarations *declarations, const char *value, struct error *err);
