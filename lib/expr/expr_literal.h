// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses numbers, times, characters and strings. For this folder only. */
#pragma once

#include "expr/expr_parser.h"

/* These tell a number from the offset of a load, as in +8(%di), which is one too to the first. */
bool literal_is_at_number(struct expr_parser *parser);
bool literal_is_at_offset(struct expr_parser *parser);

/* At a number that is no such offset. */
bool literal_is_at_constant(struct expr_parser *parser);

/* A whole or a real number, or a time. */
parse_function literal_parse_number;
parse_function literal_parse_integer;

/* The parser is at the opening quote. */
parse_function literal_parse_quoted;
