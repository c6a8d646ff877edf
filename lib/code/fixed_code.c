// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/fixed_code.h"

#include <ctype.h>
#include <sys/param.h>

#include "arch/arch.h"
#include "base/text.h"
#include "base/unaligned.h"
#include "binary/sections.h"
#include "binary/symbols.h"

#define IN_RSEQ "it is in a restartable sequence"
#define IN_WRITABLE "it is in a writable segment, where the program may rewrite it"
#define IN_V8_BLOB "it is among V8's builtins, which are copied elsewhere to run"
#define IN_OCAML "it may run on one of OCaml 5's stacks, which have no room for a hit"

enum {
	MAX_STRINGS_SEARCHED = 32 << 20
};

/* The words of the kernel's struct rseq_cs. */
enum {
	RSEQ_START = 1,
	RSEQ_LENGTH,
	RSEQ_ABORT,
	RSEQ_WORDS,
	RSEQ_SIGNATURE_SIZE = 4,
};

static void relocate_words(struct binary *binary, uint64_t vaddr, uint64_t *words, size_t count)
{
	for (struct section section = { 0 }; section_next(binary->elf, &section);) {
		Elf_Data *data = section.header.sh_type == SHT_RELA ? section_data(&section) : NULL;
		GElf_Rela entry;

		for (int i = 0; data && gelf_getrela(data, i, &entry); i++) {
			uint64_t index = (entry.r_offset - vaddr) / sizeof(*words);

			if (index < count && !GELF_R_SYM(entry.r_info))
				words[index] = entry.r_addend;
		}
	}
}

/*
 * The instruction before a sequence announces it to the kernel, which forgets that if it preempts
 * the thread anywhere outside. The kernel also checks a signature before the abort handler.
 */
static void add_restartable_sequences(struct binary *binary, struct fixed_code *fixed)
{
	struct section section;
	Elf_Data *data;

	if (!section_find(binary->elf, "__rseq_cs", &section) || !(data = section_data(&section)))
		return;

	size_t count = data->d_size / sizeof(uint64_t);
	AUTO(free) uint64_t *words = memory_zeroed(data->d_size + 1);

	for (size_t i = 0; i < count; i++)
		words[i] = read_u64((const uint64_t *)data->d_buf + i);
	relocate_words(binary, section.header.sh_addr, words, count);
	for (const uint64_t *one = words; one + RSEQ_WORDS <= words + count; one += RSEQ_WORDS) {
		uint64_t start = one[RSEQ_START], abort = one[RSEQ_ABORT];

		vector_push(&fixed->ranges, { { start - 1, start + one[RSEQ_LENGTH] }, IN_RSEQ });
		vector_push(&fixed->ranges, { { abort - RSEQ_SIGNATURE_SIZE, abort }, IN_RSEQ });
	}
}

/* HotSpot, and the languages whose checks for null are faults that become exceptions. */
static bool shows_fault_handling(const char *name)
{
	return text_equal(name, "JVM_handle_linux_signal") ||
	       text_equal(name, "__gnat_install_handler") ||
	       text_equal(name, "__gccgo_personality_v0");
}

/* Generated code may have no sizes. */
static struct range up_to_next(struct symbols all, const struct symbol *symbol)
{
	return (struct range){ symbol->vaddr,
			       symbol + 1 < all.items + all.count ? symbol[1].vaddr : UINT64_MAX };
}

/*
 * From version 5, OCaml keeps only 256 bytes spare on a stack, and that lies in the heap. The
 * runtime's assembly runs there too, and its names are like those of the runtime's C.
 */
static void add_ocaml(struct binary *binary, struct fixed_code *fixed)
{
	struct symbols all = symbols_in_file(binary);
	bool has_module = false, has_runtime = false, grows_stacks = false;
	size_t before = fixed->ranges.count;

	vector_each(symbol, &all) {
		if (symbol->raw[0] != 'c' || !text_starts(symbol->raw, "caml"))
			continue;
		has_module |= isupper((unsigned char)symbol->raw[strlen("caml")]) != 0;
		has_runtime |= text_equal(symbol->raw, "caml_start_program");
		grows_stacks |= text_equal(symbol->raw, "caml_call_realloc_stack");
		vector_push(&fixed->ranges, { up_to_next(all, symbol), IN_OCAML });
	}
	/* A plugin has no runtime to tell its version by. */
	if (has_runtime ? !grows_stacks : !has_module)
		fixed->ranges.count = before;
}

static void add_by_symbols(struct binary *binary, struct fixed_code *fixed)
{
	struct symbols all = symbols_in_file(binary);
	size_t before = fixed->ranges.count;
	bool has_v8 = false;

	vector_each(symbol, &all) {
		if (symbol->raw[0] != 'B' || !text_starts(symbol->raw, "Builtins_")) {
			fixed->handles_faults |= shows_fault_handling(symbol->raw);
			fixed->may_split_stacks |= text_equal(symbol->raw, "__morestack");
			continue;
		}
		has_v8 |= text_equal(symbol->raw, "Builtins_InterpreterEntryTrampoline");

		vector_push(&fixed->ranges, { up_to_next(all, symbol), IN_V8_BLOB });
	}
	if (!has_v8)
		fixed->ranges.count = before;
	vector_each(name, &binary->needed)
		fixed->handles_faults |=
			text_starts(*name, "libgnat") || text_starts(*name, "libgo.");
}

/* Debug information has the compiler's options. Otherwise only an LSDA may give this one away. */
static bool names_non_call_exceptions(struct binary *binary)
{
	static const char option[] = " -fnon-call-exceptions";
	struct section strings;
	Elf_Data *data;

	return section_find(binary->elf, ".debug_str", &strings) &&
	       strings.header.sh_size <= MAX_STRINGS_SEARCHED && (data = section_data(&strings)) &&
	       memmem(data->d_buf, data->d_size, option, strlen(option));
}

static int compare_fixed(const void *left, const void *right)
{
	const struct fixed_range *a = left, *b = right;

	return ORDER(a->vaddrs.start, b->vaddrs.start);
}

static void fixed_build(struct binary *binary, void *index)
{
	struct fixed_code *fixed = index;
	size_t kept = 0;

	add_restartable_sequences(binary, fixed);
	add_by_symbols(binary, fixed);
	add_ocaml(binary, fixed);
	vector_each(segment, &binary->segments) {
		if (segment->is_code && segment->is_writable)
			vector_push(&fixed->ranges, { segment->vaddrs, IN_WRITABLE });
	}
	fixed->handles_faults |= names_non_call_exceptions(binary);
	/* Only a symbol table would tell. */
	fixed->may_split_stacks |= binary->is_stripped && !binary->is_go;
	vector_sort(&fixed->ranges, compare_fixed);
	vector_each(range, &fixed->ranges) {
		struct range *last = kept ? &fixed->ranges.items[kept - 1].vaddrs : NULL;

		if (last && range->vaddrs.start <= last->end)
			last->end = MAX(last->end, range->vaddrs.end);
		else if (range->vaddrs.start < range->vaddrs.end)
			fixed->ranges.items[kept++] = *range;
	}
	fixed->ranges.count = kept;
}

static void fixed_free(void *index)
{
	vector_free(&((struct fixed_code *)index)->ranges);
}

const struct fixed_code *fixed_code_of(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(struct fixed_code), fixed_build,
						fixed_free };

	return binary_index(binary, &kind);
}
