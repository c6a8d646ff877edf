// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/retpoline.h"

#include <sys/param.h>

#include "base/text.h"
#include "binary/symbols.h"

bool retpoline_read(const struct cfg *cfg, uint64_t vaddr, struct thunk *out)
{
	const struct segment *segment = binary_segment_at(cfg->binary, vaddr);
	size_t size = segment ? MIN(MAX_THUNK_SIZE, segment->vaddrs.end - vaddr) : 0;
	uint8_t code[MAX_THUNK_SIZE];

	return size && binary_read(cfg->binary, vaddr, code, size) &&
	       arch_read_thunk(code, size, out);
}

void retpoline_add_exit(struct cfg *cfg, struct cfg_exit exit, struct thunk thunk)
{
	exit.kind = thunk.target_register == NO_REGISTER ? EXIT_RETURN : EXIT_INDIRECT;
	exit.pointer = (struct operand){ .reg = thunk.target_register };
	cfg->has_hidden_targets |= exit.kind == EXIT_INDIRECT;
	vector_push(&cfg->exits, exit);
}

bool retpoline_is_named(const struct cfg *cfg)
{
	struct symbols aliases = symbols_at(cfg->binary, cfg->entry_vaddr);

	return aliases.count && (text_starts(aliases.items->raw, "__x86_") ||
				 text_starts(aliases.items->raw, "__llvm_"));
}
