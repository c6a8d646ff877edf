// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/go_panics.h"

#include "base/text.h"
#include "binary/symbols.h"
#include "dwarf/go_kinds.h"
#include "values/compile.h"
#include "values/decode.h"

static const char *decode_message(const struct fetched *fetched, const struct decoder *decoder,
				  struct arena *arena, struct value *out)
{
	const char *reason = decode_value(fetched, decoder->parts.items, arena, out);

	if (!reason && out->kind == VALUE_VARIANT && out->parts.items->kind == VALUE_STRING)
		*out = *out->parts.items;
	return reason;
}

static struct decoder compile_argument(struct compiler *compiler, struct binary *binary,
				       uint64_t vaddr)
{
	AUTO(scope_free) struct scope scope = scope_of_function(binary, vaddr, NULL);

	if (!scope.variables.count || go_kind_of(scope.variables.items->type) != GO_INTERFACE)
		return decoder_missing("no debug information");

	struct lvalue argument = lvalue_of(scope.variables.items);

	return compile_value(compiler, &argument);
}

struct fetch_plan go_panic_at_start(struct request *request, struct binary *binary)
{
	struct compiler compiler = { .arena = &request->arena,
				     .limits = request->limits,
				     .string_limit = request->string_limit,
				     .is_pretty = true };
	struct symbols symbols = symbols_all(binary);
	struct decoder value = decoder_missing("no debug information");

	vector_each(symbol, &symbols) {
		if (text_equal(symbol->raw, "runtime.gopanic"))
			value = compile_argument(&compiler, binary, symbol->vaddr);
	}
	vector_push(&compiler.shown,
		    { DECODER_CUSTOM,
		      .parts = { compile_copy(&compiler, &value, sizeof(value)), 1 },
		      .custom = { .decode = decode_message } });
	return compile_finish(&compiler);
}
