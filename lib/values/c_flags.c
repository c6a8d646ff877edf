// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/c_flags.h"

#include <sys/stat.h>
#include <sys/wait.h>

#include "values/c_constants.h"
#include "values/decode.h"

/* Returns false if the number is shown as it is. */
typedef bool spelling_fn(struct buffer *out, const struct type *type, uint64_t bits);

static const char *decode_spelt(const struct fetched *fetched, const struct decoder *decoder,
				struct arena *arena, struct value *out, spelling_fn *spell)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	const struct decoder *number = decoder->parts.items;
	const char *reason = decode_value(fetched, number, arena, out);
	uint64_t mask = UINT64_MAX >> (64 - (number->bit_size ?: 8 * number->type->size));

	if (!reason && spell(&text, number->type, (uint64_t)out->integer & mask))
		annotation_set_name(out, &text, arena);
	return reason;
}

static struct decoder compile_spelt(struct value_walk *walk, const struct lvalue *value,
				    decode_fn *decode)
{
	struct decoder number = compile_scalar(walk, value);

	number.is_number = true;
	return annotation_wrap(walk->compiler, number, decode, NULL);
}

/* The field comes first. Of two names that share a bit, the earlier one takes it. */
static bool spell_flags(struct buffer *out, const struct type *type, uint64_t bits)
{
	uint64_t field = type->annotation->field_mask, left = bits;

	for (size_t i = 0; i < type->count; i++) {
		uint64_t flag = type->enumerators[i].bits;
		bool is_set = flag & ~field ? (left & flag) == flag
					    : !out->length && flag == (field ? bits & field : bits);

		if (!is_set)
			continue;
		buffer_format(out, "%s%s", out->length ? "|" : "", type->enumerators[i].name);
		left &= ~flag;
	}
	if (left)
		buffer_format(out, "%s%#jx", out->length ? "|" : "", (uintmax_t)left);
	return out->length;
}

static const char *decode_flags(const struct fetched *fetched, const struct decoder *decoder,
				struct arena *arena, struct value *out)
{
	return decode_spelt(fetched, decoder, arena, out, spell_flags);
}

struct decoder c_flags_compile(struct value_walk *walk, const struct lvalue *value)
{
	return compile_spelt(walk, value, decode_flags);
}

static bool spell_mode(struct buffer *out, const struct type *type, uint64_t bits)
{
	(void)type;
	if (bits & S_IFMT) {
		c_constants_add_name(out, c_constants_type("file_type_t"), bits & S_IFMT);
		buffer_char(out, '|');
	}
	buffer_format(out, "0%03jo", (uintmax_t)(bits & ~(uint64_t)S_IFMT));
	return true;
}

static const char *decode_mode(const struct fetched *fetched, const struct decoder *decoder,
			       struct arena *arena, struct value *out)
{
	return decode_spelt(fetched, decoder, arena, out, spell_mode);
}

static struct decoder compile_mode(struct value_walk *walk, const struct lvalue *value)
{
	return compile_spelt(walk, value, decode_mode);
}

static bool spell_wait_status(struct buffer *out, const struct type *type, uint64_t bits)
{
	int status = (int)bits;

	(void)type;
	if (bits > UINT16_MAX)
		return false;
	if (WIFEXITED(status)) {
		buffer_format(out, "exited(%d)", WEXITSTATUS(status));
	} else if (WIFCONTINUED(status)) {
		buffer_text(out, "continued");
	} else {
		buffer_text(out, WIFSTOPPED(status) ? "stopped(" : "killed(");
		c_constants_add_name(out, c_constants_type("signal_t"),
				     WIFSTOPPED(status) ? WSTOPSIG(status) : WTERMSIG(status));
		buffer_char(out, ')');
	}
	return true;
}

static const char *decode_wait_status(const struct fetched *fetched, const struct decoder *decoder,
				      struct arena *arena, struct value *out)
{
	return decode_spelt(fetched, decoder, arena, out, spell_wait_status);
}

static struct decoder compile_wait_status(struct value_walk *walk, const struct lvalue *value)
{
	return compile_spelt(walk, value, decode_wait_status);
}

const struct annotation annotation_flags = { .compile = c_flags_compile };
const struct annotation annotation_mode = { .compile = compile_mode };
const struct annotation annotation_wait_status = { .compile = compile_wait_status };
