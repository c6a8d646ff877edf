// SPDX-License-Identifier: GPL-2.0-or-later
#include "trace/scalar.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void add_wide(struct buffer *out, unsigned __int128 number)
{
	if (number <= UINT64_MAX) {
		buffer_unsigned(out, number);
		return;
	}
	add_wide(out, number / 10);
	buffer_char(out, (char)('0' + (int)(number % 10)));
}

void scalar_add_integer(struct buffer *out, const struct value *value)
{
	unsigned __int128 bits = value->integer;

	if (value->kind == VALUE_REGISTER) {
		buffer_signed(out, (int64_t)bits);
	} else if (value->kind != VALUE_UNSIGNED && value->integer < 0) {
		buffer_char(out, '-');
		add_wide(out, -bits);
	} else {
		add_wide(out, bits);
	}
}

void scalar_add_real(struct buffer *out, double real)
{
	char text[32];

	if (isnan(real)) {
		buffer_text(out, "nan");
		return;
	}
	for (int digits = 15; digits <= 17; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, real);
		if (strtod(text, NULL) == real)
			break;
	}
	buffer_text(out, text);
}
