// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/index_operand.h"

#include <ctype.h>

#include "arch/convention.h"
#include "base/text.h"

/* Reads %NAME, and returns what follows it; or NULL. */
static char *read_register(char *text, uint8_t *out)
{
	size_t length = strcspn(text, ",)");
	unsigned size;
	int reg;

	if (*text != '%' || !convention_register(text + 1, length - 1, &reg, &size) ||
	    size != WORD || register_is_float(reg))
		return NULL;
	*out = reg;
	return text + length;
}

static bool has_symbol(const char *text, const char *end)
{
	for (const char *at = text; at < end; at++) {
		if ((isalpha((unsigned char)*at) || *at == '_') &&
		    (at == text || strchr("+-", at[-1])))
			return true;
	}
	return false;
}

/* 16(%rax,%rbx,8) and (%rax,%rbx); in code at a fixed address, table(,%rbx,8) and table(%rbx). */
struct scaled_index index_operand_take(char *text)
{
	struct scaled_index index = { 0 };
	char *opening = strchr(text, '('), *comma = strchr(text, ',');

	if (!opening || (comma && comma < opening))
		return index;

	bool has_base = comma && comma > opening + 1;
	const char *rest = read_register((comma ?: opening) + 1, &index.reg);

	if (!rest || has_base == has_symbol(text, opening) ||
	    !text_in_list(rest, ") ,1) ,2) ,4) ,8)"))
		return (struct scaled_index){ 0 };
	index.scale = *rest == ',' ? rest[1] - '0' : 1;
	if (has_base)
		memcpy(comma, ")", sizeof(")"));
	else
		*opening = '\0';
	return index;
}
