// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A Go interface by its dynamic type: nil, int(42) or *os.File. An error is its message, or else
 * its type. For this folder only.
 */
#pragma once

#include "values/library_types.h"

library_type_fn go_interface_compile;
