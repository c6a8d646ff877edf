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

#define C_COMPILER "gcc -O2 -g -D_GNU_SOURCE -w"
#define CXX_COMPILER "g++ -O2 -g -w"
#define GO_COMPILER "GOCACHE=\"$PWD/build/go-cache\" CGO_ENABLED=0 GO111MODULE=off go build"

static struct binary *build(const char *compiler, const char *source)
{
	static struct binary_cache cache;
	char folder[] = "/tmp/utrace-fuzz-XXXXXX";

	REQUIRE(mkdtemp(folder));

	AUTO(free) char *path = string_format("%s/subject", folder);
	AUTO(free)
	char *command = string_format("%s -o %s tests/fixtures/%s", compiler, path, source);
	struct binary *binary;
	struct error err;
	// NOLINTNEXTLINE(cert-env33-c)
	bool is_built = system(command) == 0 && cache_open_path(&cache, path, &binary, &err);

	unlink(path);
	rmdir(folder);
	REQUIRE(is_built);
	binary->is_offline = true;
	return binary;
}

struct binary *fuzz_subject(unsigned number)
{
	static struct {
		const char *compiler, *source;
		struct binary *binary;
	} subjects[] = {
		{ C_COMPILER, "values.c", NULL },    { C_COMPILER, "exits.c", NULL },
		{ C_COMPILER, "lines.c", NULL },     { C_COMPILER, "fibers.c", NULL },
		{ CXX_COMPILER, "texts.cpp", NULL }, { CXX_COMPILER, "catches.cpp", NULL },
		{ GO_COMPILER, "texts.go", NULL },
	};
	__auto_type subject = &subjects[number % COUNT_OF(subjects)];

	if (!subject->binary)
		subject->binary = build(subject->compiler, subject->source);
	return subject->binary;
}

struct binary *fuzz_stripped_subject(void)
{
	static struct binary *binary;

	return binary = binary ?: build(C_COMPILER " -g0 -Dscale=f", "declared.c");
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
