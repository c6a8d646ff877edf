// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes one list of the symbols of several tables. For this folder only. */
#pragma once

#include "binary/symbol_tables.h"

/* Sorts as symbols.h promises, and drops what one table repeats from another. */
void symbol_order(symbol_vector *symbols);
