// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/go_lines.h"

#include "binary/debug_file.h"
#include "binary/go_table.h"
#include "binary/go_version.h"

enum {
	MAX_INLINE_DEPTH = 256,
	MAX_INLINED_START = 4096 /* bytes */
};

/* runtime.inlinedCall, as a number of words and which of them are wanted. */
struct call_layout {
	size_t words, name, parent;
};

static void locate(const struct pclntab *source, const struct go_function *function, uint64_t vaddr,
		   struct stack_frame *frame)
{
	int32_t file = pclntab_value(source, function->vaddrs, function->file_values, vaddr);
	int32_t line = pclntab_value(source, function->vaddrs, function->line_values, vaddr);
	uint32_t name;
	uint64_t at =
		source->header.units_offset + ((uint64_t)function->unit + file) * sizeof(name);

	if (file < 0 || line < 0 || !pclntab_read(source, at, &name, sizeof(name)))
		return;
	frame->file = pclntab_string(source, source->header.files_offset + name);
	frame->line = line;
}

/* Names an inlined call, and moves `vaddr` to an instruction that has its caller's line. */
static const char *read_call(struct binary *binary, const struct go_function *function,
			     uint64_t index, uint64_t *vaddr)
{
	const struct pclntab *source = go_table_source(binary);
	struct call_layout layout = source->header.magic == GO_1_18_MAGIC
					    ? (struct call_layout){ 5, 3, 4 }
					    : (struct call_layout){ 4, 1, 2 };
	uint32_t words[5];
	size_t size = layout.words * sizeof(*words);

	if (!source->data_vaddr || function->inline_tree == UINT32_MAX ||
	    !binary_read(binary, source->data_vaddr + function->inline_tree + index * size, words,
			 size))
		return NULL;
	*vaddr = function->vaddrs.start + words[layout.parent];
	return pclntab_string(source, source->header.names_offset + words[layout.name]);
}

/* Only the version tells where the table's inlined calls are, but DWARF has them too. */
static void prefers_dwarf_build(struct binary *binary, void *index)
{
	bool *prefers_dwarf = index;

	if (go_table_source(binary)->data_vaddr)
		return;
	*prefers_dwarf = debug_file_dwarf(binary);
	if (!*prefers_dwarf)
		go_version_warn(binary, "its stacks lack inlined calls");
}

static bool prefers_dwarf(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(bool), prefers_dwarf_build, NULL };

	return *(bool *)binary_index(binary, &kind);
}

bool go_lines_frames(struct binary *binary, uint64_t vaddr, frame_vector *out)
{
	const struct go_function *function = go_table_find(binary, vaddr);
	const struct pclntab *source = go_table_source(binary);

	if (!function || prefers_dwarf(binary))
		return false;

	struct stack_frame outer = { .function = function->name };

	/* If the calls cannot be followed, the function gets no line rather than another's. */
	for (int depth = 0; depth < MAX_INLINE_DEPTH; depth++) {
		int32_t index =
			pclntab_value(source, function->vaddrs, function->inline_values, vaddr);
		struct stack_frame inlined = { 0 };

		locate(source, function, vaddr, index < 0 ? &outer : &inlined);
		if (index < 0 || !(inlined.function = read_call(binary, function, index, &vaddr)))
			break;
		vector_push(out, inlined);
	}
	vector_push(out, outer);
	return true;
}

const char *go_lines_file(struct binary *binary, uint64_t vaddr)
{
	const struct go_function *function = go_table_find(binary, vaddr);
	const struct pclntab *source = go_table_source(binary);
	struct stack_frame frame = { 0 };

	if (!function)
		return NULL;
	/* It may begin with code that it has inlined from another file. */
	for (uint64_t at = function->vaddrs.start; at - function->vaddrs.start < MAX_INLINED_START;
	     at++) {
		if (pclntab_value(source, function->vaddrs, function->inline_values, at) < 0) {
			locate(source, function, at, &frame);
			break;
		}
	}
	return frame.file;
}
