// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is an ELF file. All that it names is listed, planned, hit and unwound. */
#include <elf.h>
#include <sys/mman.h>

#include "rig.h"
#include "unwind/symbolize.h"

static int file_of(const uint8_t *bytes, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	REQUIRE(fd >= 0 && write(fd, bytes, size) == (ssize_t)size);
	return fd;
}

static void trace_all(struct binary *binary, struct input choices)
{
	static const char *const patterns[] = { "*",	    "usdt:*",	   "main+4", "lines.c:20",
						"+0x400()", "[a-z]*[a-z]", "mian" };
	struct rig rig = { .binary = binary };

	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		rig_select(&rig, patterns[i]);
	vector_push(&rig.values.expressions, "*arg0");
	vector_push(&rig.values.expressions, "tallies");
	vector_push(&rig.values.expressions, "arg1");
	rig_list(&rig);
	rig_plan(&rig, input_byte(&choices) ^ 2);
	rig_hit_all(&rig, choices);
	rig_free(&rig);
}

static void name_all(struct binary *binary)
{
	struct symbols all = symbols_all(binary);

	vector_each(symbol, &all)
		symbolize(binary, binary_file_offset(binary, symbol->vaddr));
}

/* The padding of the header, which means nothing, chooses the options. */
int fuzz_elf(const uint8_t *bytes, size_t size)
{
	if (size < EI_NIDENT)
		return 0;

	struct input choices = { bytes + EI_PAD, EI_NIDENT - EI_PAD };
	bool is_debug_file = input_byte(&choices) & 1;
	AUTO(binary_close) struct binary *binary = NULL;
	struct error err;

	if (!(is_debug_file ? binary_open_debug : binary_open)(file_of(bytes, size), "/input",
							       &binary, &err))
		return 0;
	binary->reporter = &fuzz_reporter;
	binary->is_offline = true;
	name_all(binary);
	if (!is_debug_file)
		trace_all(binary, choices);
	return 0;
}
