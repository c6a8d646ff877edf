// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/mini_debug.h"

#include <lzma.h>

#include "base/buffer.h"
#include "binary/sections.h"

enum {
	STEP = 1 << 16,
	MEMORY_LIMIT = 1 << 28 /* for the decoder, and for what it makes */
};

struct mini_debug {
	struct buffer image;
	Elf *elf;
};

static bool decompress(const Elf_Data *data, struct buffer *out)
{
	lzma_stream stream = { .next_in = data->d_buf, .avail_in = data->d_size };
	lzma_ret status = lzma_stream_decoder(&stream, MEMORY_LIMIT, 0);

	while (status == LZMA_OK && out->length < MEMORY_LIMIT) {
		stream.next_out = (uint8_t *)buffer_room(out, STEP);
		stream.avail_out = STEP;
		status = lzma_code(&stream, LZMA_FINISH);
		out->length += STEP - stream.avail_out;
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END;
}

static void mini_debug_build(struct binary *binary, void *index)
{
	struct mini_debug *mini = index;
	struct section section;
	Elf_Data *data;

	if (!section_find(binary->elf, ".gnu_debugdata", &section))
		return;
	if ((data = section_data(&section)) && decompress(data, &mini->image))
		mini->elf = elf_memory(mini->image.bytes, mini->image.length);
	if (!sections_fit(mini->elf, mini->image.length))
		elf_end(TAKE(mini->elf));
	if (elf_kind(mini->elf) != ELF_K_ELF && binary->reporter)
		report(binary->reporter, REPORT_WARNING,
		       "not using the compressed symbols in %s: they are damaged", binary->path);
}

static void mini_debug_free(void *index)
{
	struct mini_debug *mini = index;

	elf_end(mini->elf);
	buffer_free(&mini->image);
}

Elf *mini_debug_elf(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(struct mini_debug), mini_debug_build,
						mini_debug_free };

	return ((struct mini_debug *)binary_index(binary, &kind))->elf;
}
