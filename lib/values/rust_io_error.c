// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/rust_io_error.h"

#include "values/errno_value.h"
#include "values/rust_enums.h"
#include "values/rust_layouts.h"

static bool find_error_kind(const struct lvalue *word, const struct type *pointer, int tag,
			    struct lvalue *out)
{
	if (!pointer || pointer->kind != TYPE_POINTER)
		return false;

	struct lvalue error = lvalue_pointee(word, 0, type_target(pointer));

	path_add(&error.location.pieces[0].path, -tag);
	return rust_layouts_member(&error, "", "kind", out) && out->type->kind == TYPE_ENUM;
}

/*
 * It is one word, whose low two bits tell the rest: a pointer to a constant, a pointer to a box, an
 * errno in the upper half, or an ErrorKind there. The types of those are in its PhantomData.
 */
bool rust_io_error_compile(struct value_walk *walk, const struct lvalue *value, struct decoder *out)
{
	struct lvalue word, marker, kinds[4];

	if (!rust_layouts_member(value, "Error", "repr.__0.pointer", &word) ||
	    !rust_layouts_member(value, "Error", "repr.__1", &marker) || value->type->size != WORD)
		return false;

	const struct type *data = type_argument(marker.type, 0);
	const struct type *kind = data ? rust_enums_payload(data, "Simple") : NULL;

	if (!kind || kind->kind != TYPE_ENUM || !rust_enums_payload(data, "Os") ||
	    !find_error_kind(&word, rust_enums_payload(data, "SimpleMessage"), 0, &kinds[0]) ||
	    !find_error_kind(&word, rust_enums_payload(data, "Custom"), 1, &kinds[1]))
		return false;
	kinds[2] =
		lvalue_member(&word, &(struct member){ .type = &errno_type, .offset = WORD / 2 });
	kinds[3] = lvalue_member(&word, &(struct member){ .type = kind, .offset = WORD / 2 });

	struct lvalue tag = lvalue_member(&word, &(struct member){ .type = kind, .bit_size = 2 });
	struct choice choices[COUNT_OF(kinds)];

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		choices[i] = (struct choice){ i, i, compile_scalar(walk, &kinds[i]) };
	*out = compile_choice(walk->compiler, compile_scalar(walk, &tag), choices,
			      COUNT_OF(choices));
	return true;
}
