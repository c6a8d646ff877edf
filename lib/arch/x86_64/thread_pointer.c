// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/thread_pointer.h"

#include <string.h>

const struct thread_pointer_facts thread_pointer_facts = {
	.glibc_vector_offset = 8,
	.musl_vector_offset = 8,
	.static_resolver = 0xc308408b48, /* mov 8(%rax),%rax; ret */
	.static_resolver_mask = 0xffffffffff,
};

/* The block ends just below the thread pointer, which is aligned as the block is. */
int64_t thread_pointer_to_program_block(uint64_t vaddr, uint64_t size, uint64_t alignment)
{
	return (int64_t) - (size + (-(vaddr + size) & (alignment - 1)));
}

/* Code with one signed number in it. */
struct idiom {
	const char *before;
	size_t before_size;
	size_t number_size;
	const char *after;
	size_t after_size;
};

#define IDIOM(before, number_size, after)                                         \
	{                                                                         \
		before, sizeof(before) - 1, number_size, after, sizeof(after) - 1 \
	}

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define ADD_FS_AND_RETURN "\x64\x48\x03\x04\x25\0\0\0\0\xc3"

/* mov slot(%rip),%rax; add %fs:0,%rax; ret */
static const struct idiom shared_glibc = IDIOM("\x48\x8b\x05", 4, ADD_FS_AND_RETURN);
/* mov $offset,%rax; add %fs:0,%rax; ret */
static const struct idiom static_glibc = IDIOM("\x48\xc7\xc0", 4, ADD_FS_AND_RETURN);
/* mov %fs:0,%rax; add $offset,%rax; ret */
static const struct idiom musl = IDIOM("\x64\x48\x8b\x04\x25\0\0\0\0\x48\x83\xc0", 1, "\xc3");
/* How a failed system call ends: mov $offset,%rcx; neg %eax; mov %eax,%fs:(%rcx); or $-1,%rax; ret
 */
static const struct idiom glibc_failure =
	IDIOM("\x48\xc7\xc1", 4, "\xf7\xd8\x64\x89\x01\x48\x83\xc8\xff\xc3");

static bool read_idiom(const struct idiom *idiom, const uint8_t *code, size_t size, int64_t *out)
{
	const uint8_t *number = code + idiom->before_size;
	int32_t wide;

	if (size < idiom->before_size + idiom->number_size + idiom->after_size ||
	    memcmp(code, idiom->before, idiom->before_size) != 0 ||
	    memcmp(number + idiom->number_size, idiom->after, idiom->after_size) != 0)
		return false;
	if (idiom->number_size == sizeof(wide))
		memcpy(&wide, number, sizeof(wide));
	else
		wide = *number - (*number & 0x80) * 2;
	*out = wide;
	return true;
}

bool thread_pointer_read_errno_location(const uint8_t *code, size_t size, uint64_t vaddr,
					struct errno_place *out)
{
	size_t at = size >= strlen(ENDBR64) && memcmp(code, ENDBR64, strlen(ENDBR64)) == 0
			    ? strlen(ENDBR64)
			    : 0;
	int64_t distance;

	*out = (struct errno_place){ 0 };
	if (!read_idiom(&shared_glibc, code + at, size - at, &distance))
		return read_idiom(&static_glibc, code + at, size - at, &out->offset) ||
		       read_idiom(&musl, code + at, size - at, &out->offset);
	out->slot_vaddr =
		vaddr + at + shared_glibc.before_size + shared_glibc.number_size + distance;
	return true;
}

/* Above the thread pointer there are only the C library's own fields, so musl's idiom is no one
 * else's. */
bool thread_pointer_search_errno(const uint8_t *code, size_t size, uint64_t vaddr, bool is_glibc,
				 struct errno_place *out)
{
	const struct idiom *idiom = is_glibc ? &glibc_failure : &musl;
	const uint8_t *end = code + size;
	int64_t offset;

	(void)vaddr;
	*out = (struct errno_place){ 0 };
	for (const uint8_t *at = code;
	     (at = memmem(at, end - at, idiom->before, idiom->before_size)); at++) {
		if (!read_idiom(idiom, at, end - at, &offset) || (offset < 0) != is_glibc)
			continue;
		if (out->offset && out->offset != offset)
			return false;
		out->offset = offset;
	}
	return out->offset;
}
