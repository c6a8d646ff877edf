// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/global_names.h"

#include "binary/data_symbols.h"
#include "values/decode.h"

static const char *decode_pointer(const struct fetched *fetched, const struct decoder *decoder,
				  struct arena *arena, struct value *out)
{
	const char *reason = decode_value(fetched, decoder->count, arena, out);
	const char *name =
		reason || !fetched->binary
			? NULL
			: data_symbols_pointer_name(fetched->binary,
						    (uint64_t)out->integer - fetched->bias);

	if (name)
		*out = value_of_text(VALUE_NAME, name);
	return reason;
}

struct decoder global_names_compile(struct compiler *compiler, struct decoder address)
{
	if (!compiler->is_pretty || address.kind != DECODER_SCALAR || address.is_function)
		return address;
	return (struct decoder){ DECODER_CUSTOM,
				 .count = compile_copy(compiler, &address, sizeof(address)),
				 .custom.decode = decode_pointer };
}
