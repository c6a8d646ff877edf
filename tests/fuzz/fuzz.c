// SPDX-License-Identifier: GPL-2.0-or-later
#include "fuzz.h"

#include <sanitizer/lsan_interface.h>

#include "binary/cache.h"

void fuzz_fail(const char *claim, const char *file, int line)
{
	fprintf(stderr, "%s:%d: not true: %s\n", file, line, claim);
	abort();
}

/* elfutils 0.188 forgets the sections that it has read if it then comes to read the whole file. */
const char *__lsan_default_suppressions(void)
{
	return "leak:libelf.so\n";
}

uint8_t input_byte(struct input *input)
{
	if (!input->size)
		return 0;
	input->size--;
	return *input->bytes++;
}

uint64_t input_number(struct input *input, size_t size)
{
	uint64_t number = 0;

	for (size_t i = 0; i < size; i++)
		number |= (uint64_t)input_byte(input) << 8 * i;
	return number;
}

char *input_line(struct input *input)
{
	char *line = memory_zeroed(input->size + 1);

	for (char *at = line, c; input->size && (c = (char)input_byte(input)) != '\n';)
		*at++ = c;
	return line;
}

struct binary *fuzz_subject(unsigned number)
{
	static const char *const names[] = { "values.c",  "exits.c",	 "lines.c", "fibers.c",
					     "texts.cpp", "catches.cpp", "texts.go" };
	static struct binary *subjects[COUNT_OF(names)];
	static struct binary_cache cache;
	struct binary **subject = &subjects[number % COUNT_OF(names)];

	if (*subject)
		return *subject;

	AUTO(free) char *path = string_format("build/subjects/%s.out", names[subject - subjects]);
	struct error err;

	if (!cache_open_path(&cache, path, subject, &err))
		fuzz_fail(err.text, __FILE__, __LINE__);
	(*subject)->is_offline = true;
	return *subject;
}

static void drop(__attribute__((unused)) struct reporter *reporter,
		 __attribute__((unused)) enum report_level level,
		 __attribute__((unused)) const char *text)
{
}

static bool go_on(__attribute__((unused)) struct reporter *reporter,
		  __attribute__((unused)) const char *task, __attribute__((unused)) size_t done,
		  __attribute__((unused)) size_t total)
{
	return true;
}

struct reporter fuzz_reporter = { drop, go_on };
