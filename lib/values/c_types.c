// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/library_types.h"

const struct library_types c_types = { 0 };
