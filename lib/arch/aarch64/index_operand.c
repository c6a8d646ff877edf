// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/index_operand.h"

#include "arch/convention.h"
#include "base/text.h"

enum {
	MAX_SHIFT = 4
};

static const struct extension {
	const char *name;
	unsigned size; /* of the register */
	enum index_width width;
} extensions[] = {
	{ "lsl", WORD, INDEX_WORD },
	{ "sxtx", WORD, INDEX_WORD },
	{ "uxtw", WORD / 2, INDEX_UNSIGNED_HALF },
	{ "sxtw", WORD / 2, INDEX_SIGNED_HALF },
	{ "", WORD, INDEX_WORD },
};

/* [x0, x1], [x0, x1, lsl 3] and [x0, w1, sxtw #2] */
struct scaled_index index_operand_take(char *text)
{
	char *comma = *text == '[' ? strchr(text, ',') : NULL;
	const char *at = comma ? comma + strspn(comma, ", ") : "";
	size_t length = strcspn(at, ",]");
	unsigned size, shift = 0;
	int reg;

	if (!comma || !length || !convention_register(at, length, &reg, &size) ||
	    register_is_float(reg))
		return (struct scaled_index){ 0 };
	at += length + strspn(at + length, ", ");

	const struct extension *extension = extensions;

	while (!text_starts(at, extension->name))
		extension++;
	at += strlen(extension->name);
	at += strspn(at, " #");
	if (*extension->name && *at >= '0' && *at <= '0' + MAX_SHIFT)
		shift = *at++ - '0';
	if (size != extension->size || !text_equal(at, "]"))
		return (struct scaled_index){ 0 };
	memcpy(comma, "]", sizeof("]"));
	return (struct scaled_index){ reg, 1 << shift, extension->width };
}
