// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses a value of the program, with its type if it has one. For this folder only. */
#pragma once

#include "expr/expr_parser.h"

parse_function value_parse;
