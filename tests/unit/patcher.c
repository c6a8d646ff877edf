// SPDX-License-Identifier: GPL-2.0-or-later
#include "patcher.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "arch/arch.h"
#include "unit.h"

enum {
	MAX_REQUESTS = 10,
	MAX_HIT_SIZE = 96,
	STUBS_SIZE = 64 << 10, /* a page, of any size */
};

/* Among the program's own data, stubs are within reach of its code. */
static char room[2 * STUBS_SIZE];
static char hits[256], *next_hit = hits;

static struct binary *program;
static uintptr_t bias;
static struct window_request requests[MAX_REQUESTS];
static struct windows *windows;
static patch_vector patches;
static struct buffer description;

uintptr_t instruction_at(const void *function, int number)
{
	const uint8_t *code = function;
	struct instruction step;

	for (; number--; code += step.length)
		assert_true(arch_decode(code, MAX_INSTRUCTION_SIZE, 0, &step));
	return (uintptr_t)code;
}

/* Each does *next_hit++ = the digit that is in its last byte, and ends with the address. */
#ifdef __x86_64__
__asm__(".pushsection .rodata\nhit_code:"
	"lea -128(%rsp), %rsp; push %rax; push %rcx; push %rdx;"
	"mov 1f(%rip), %rcx; mov (%rcx), %rax; mov 2f(%rip), %dl; mov %dl, (%rax);"
	"lea 1(%rax), %rax; mov %rax, (%rcx);"
	"pop %rdx; pop %rcx; pop %rax; lea 128(%rsp), %rsp; jmp 3f\n"
	"1: .quad 0\n2: .quad 0\n3:\nhit_end: .popsection");
#else
__asm__(".pushsection .rodata; .balign 4\nhit_code:"
	"stp x0, x1, [sp, #-32]!; str x2, [sp, #16];"
	"ldr x1, 1f; ldr x0, [x1]; ldr x2, 2f; strb w2, [x0], #1; str x0, [x1];"
	"ldr x2, [sp, #16]; ldp x0, x1, [sp], #32; b 3f\n"
	"1: .quad 0\n2: .quad 0\n3:\nhit_end: .popsection");
#endif

extern const char hit_code[] __attribute__((visibility("hidden")));
extern const char hit_end[] __attribute__((visibility("hidden")));

static void add_hit(void *context, size_t request, struct buffer *stubs)
{
	const uint64_t words[] = { (uintptr_t)&next_hit, '0' + request };

	(void)context;
	buffer_add(stubs, hit_code, (uintptr_t)hit_end - (uintptr_t)hit_code - sizeof(words));
	buffer_add(stubs, words, sizeof(words));
}

void patcher_write_code(uintptr_t address, const void *bytes, size_t size)
{
	uintptr_t page = address & -(uintptr_t)getpagesize();

	assert_int_equal(
		mprotect((void *)page, address + size - page, PROT_READ | PROT_WRITE | PROT_EXEC),
		0);
	memcpy((void *)address, bytes, size);
	__builtin___clear_cache((char *)address, (char *)address + size);
}

static void restore_code(void)
{
	struct error err;

	if (!program)
		assert_true(binary_open(open("/proc/self/exe", O_RDONLY), "self", &program, &err));
	bias = getauxval(AT_ENTRY) - program->entry_vaddr;
	vector_each(patch, &patches) {
		assert_true(binary_read(program, patch->vaddr, patch->bytes, patch->size));
		patcher_write_code(bias + patch->vaddr, patch->bytes, patch->size);
	}
	patches.count = description.length = 0;
	next_hit = hits;
}

void patcher_apply(const struct patcher_request *wanted, size_t count)
{
	AUTO(buffer_free) struct buffer stubs = { 0 };
	uintptr_t stubs_address = ((uintptr_t)room + STUBS_SIZE) & -(uintptr_t)STUBS_SIZE;
	uint64_t end = 0;

	restore_code();
	assert_in_range(count, 1, MAX_REQUESTS);
	for (size_t i = 0; i < count; i++)
		requests[i] = (struct window_request){ wanted[i].address - bias,
						       wanted[i].reads_below_stack, NULL };

	windows_free(windows);
	windows = windows_choose(program, requests, count);

	assert_true(windows_write(windows,
				  (struct stub_layout){ bias, stubs_address, .add_hit = add_hit },
				  &stubs, &patches));
	assert_true(stubs.length <= windows_stub_size(windows, MAX_HIT_SIZE));
	windows_describe(windows, &description);
	if (stubs.length)
		patcher_write_code(stubs_address, stubs.bytes, stubs.length);
	vector_each(patch, &patches) {
		assert_true(patch->vaddr >= end);
		end = patch->vaddr + patch->size;
		patcher_write_code(bias + patch->vaddr, patch->bytes, patch->size);
	}
}

bool patcher_reaches(uint64_t distance)
{
	AUTO(buffer_free) struct buffer stubs = { 0 };
	AUTO(vector_free) patch_vector unused = { 0 };

	return windows_write(windows,
			     (struct stub_layout){ bias, bias + distance, .add_hit = add_hit },
			     &stubs, &unused);
}

const char *patcher_hits(void)
{
	*next_hit = '\0';
	next_hit = hits;
	return hits;
}

const char *patcher_refusal(size_t request)
{
	return requests[request].refusal ?: "";
}

bool patcher_says(const char *text)
{
	return strstr(buffer_string(&description), text);
}

bool patcher_has_changed(uintptr_t address)
{
	vector_each(patch, &patches) {
		if (address - bias - patch->vaddr < patch->size)
			return true;
	}
	return false;
}

const struct windows *patcher_windows(void)
{
	return windows;
}

uintptr_t patcher_bias(void)
{
	return bias;
}
