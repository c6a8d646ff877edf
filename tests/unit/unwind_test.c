// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The test program samples itself as perf would, and the C library's own unwinder says what the
 * answer is.
 */
#include "unwind/unwind.h"

#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <ucontext.h>

#include "base/text.h"
#include "binary/cache.h"
#include "unit.h"

#define OWN_FRAME __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

enum {
	MOST_CALLERS = 256
};

struct mapping {
	struct binary *binary;
	uint64_t bias;
};

struct snapshot {
	struct unwind_sample sample;
	uint8_t stack[1 << 16];
	void *callers[MOST_CALLERS];
	int caller_count;
};

static struct binary_cache cache;
static struct binary *vdso;
static VECTOR(struct mapping) mappings;
static struct unwinder unwinder;
static struct snapshot snapshot;
static _Thread_local uint64_t stack_top;
static volatile int one = 1;

static struct binary *locate(__attribute__((unused)) void *context, uint64_t address,
			     uint64_t *bias)
{
	vector_each(mapping, &mappings) {
		*bias = mapping->bias;
		if (binary_is_code(mapping->binary, address - *bias))
			return mapping->binary;
	}
	return NULL;
}

static int add_mapping(struct dl_phdr_info *info, __attribute__((unused)) size_t size,
		       __attribute__((unused)) void *context)
{
	const char *path = *info->dlpi_name ? info->dlpi_name : "/proc/self/exe";
	struct binary *binary = vdso;
	struct error err;

	if (!text_starts(path, "linux-vdso") && !cache_open_path(&cache, path, &binary, &err))
		return 1;
	vector_push(&mappings, { binary, info->dlpi_addr });
	return 0;
}

static void find_stack_top(void)
{
	pthread_attr_t attributes;
	void *bottom;
	size_t size;

	pthread_getattr_np(pthread_self(), &attributes);
	pthread_attr_getstack(&attributes, &bottom, &size);
	pthread_attr_destroy(&attributes);
	stack_top = (uint64_t)bottom + size;
}

static int set_up(__attribute__((unused)) void **state)
{
	struct error err;

	unsetenv("DEBUGINFOD_URLS");
	unwinder.locate = locate;
	find_stack_top();
	/* Its first call loads a library, which a signal handler must not. */
	backtrace(snapshot.callers, 1);
	return !binary_open_vdso(&vdso, &err) || dl_iterate_phdr(add_mapping, NULL);
}

static int tear_down(__attribute__((unused)) void **state)
{
	unwinder_free(&unwinder);
	vector_free(&mappings);
	binary_close(vdso);
	cache_free(&cache);
	return 0;
}

static struct unwind_sample sample_of(const mcontext_t *machine)
{
#ifdef __aarch64__
	struct unwind_sample sample = { .pc = machine->pc, .known = UINT32_MAX };

	memcpy(sample.registers, machine->regs, sizeof(machine->regs));
	sample.registers[arch.stack_register] = machine->sp;
#else
	static const int order[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
				     REG_RBP, REG_RSP, REG_R8,	REG_R9,	 REG_R10, REG_R11,
				     REG_R12, REG_R13, REG_R14, REG_R15 };
	struct unwind_sample sample = { .pc = machine->gregs[REG_RIP],
					.known = REGISTER_BIT(COUNT_OF(order)) - 1 };

	for (size_t i = 0; i < COUNT_OF(order); i++)
		sample.registers[i] = machine->gregs[order[i]];
#endif
	return sample;
}

/* A stack holds the sanitizer's guard bytes too. */
__attribute__((no_sanitize("address"))) static OWN_FRAME void record(const ucontext_t *context)
{
	snapshot.sample = sample_of(&context->uc_mcontext);

	const volatile uint8_t *stack =
		(const uint8_t *)snapshot.sample.registers[arch.stack_register];

	snapshot.sample.stack = snapshot.stack;
	snapshot.sample.stack_size = MIN(stack_top - (uint64_t)stack, sizeof(snapshot.stack));
	for (size_t i = 0; i < snapshot.sample.stack_size; i++)
		snapshot.stack[i] = stack[i];
}

static OWN_FRAME void take_snapshot(void)
{
	static ucontext_t context;

	getcontext(&context);
	record(&context);
	snapshot.caller_count = backtrace(snapshot.callers, MOST_CALLERS);
	NO_TAIL_CALL();
}

static uint64_t address_of(const struct stack_frame *frame)
{
	uint64_t vaddr;

	vector_each(mapping, &mappings) {
		if (mapping->binary->path == frame->object &&
		    binary_vaddr(mapping->binary, frame->file_offset, &vaddr))
			return vaddr + mapping->bias;
	}
	return 0;
}

/*
 * Compares from the outermost frame in, as far as the sample's own, where the two were taken apart.
 */
static bool agrees_with_libc(struct backtrace stack)
{
	int caller = snapshot.caller_count, real_count = 0;

	for (size_t i = 0; i < stack.count; i++)
		real_count += !stack.frames[i]->is_inlined;
	if (stack.is_cut || real_count > caller || real_count < 2)
		return false;
	for (size_t i = stack.count; real_count > 1;) {
		if (stack.frames[--i]->is_inlined)
			continue;
		if ((uint64_t)snapshot.callers[--caller] - address_of(stack.frames[i]) > 1)
			return false;
		real_count--;
	}
	return true;
}

static struct backtrace unwind_snapshot(void)
{
	return unwind(&unwinder, &snapshot.sample);
}

static size_t count_named(struct backtrace stack, const char *function)
{
	size_t count = 0;

	for (size_t i = 0; i < stack.count; i++)
		count += text_equal(stack.frames[i]->function ?: "", function);
	return count;
}

static unsigned inner_line, outer_line;

static inline __attribute__((always_inline)) void inlined(void)
{
	inner_line = __LINE__ + 1;
	take_snapshot();
	NO_TAIL_CALL();
}

static OWN_FRAME void descend(int levels)
{
	if (levels > 1) {
		descend(levels - 1);
	} else {
		outer_line = __LINE__ + 1;
		inlined();
	}
	NO_TAIL_CALL();
}

TEST(every_caller_has_its_name_and_line)
{
	descend(20 * one);

	struct backtrace stack = unwind_snapshot();

	assert_true(agrees_with_libc(stack));
	assert_string_equal(stack.frames[0]->function, "take_snapshot");
	assert_string_equal(stack.frames[1]->function, "inlined");
	assert_true(stack.frames[1]->is_inlined);
	assert_int_equal(stack.frames[1]->line, inner_line);
	assert_string_equal(stack.frames[2]->function, "descend");
	assert_int_equal(stack.frames[2]->line, outer_line);
	assert_true(text_ends(stack.frames[2]->file, "/" __FILE__));
	assert_int_equal(stack.frames[1]->file_offset, stack.frames[2]->file_offset);
	assert_int_equal(count_named(stack, "descend"), 20);
	assert_ptr_equal(stack.frames[3], stack.frames[4]);
	assert_string_equal(stack.frames[stack.count - 1]->function, "_start");
}

TEST(a_short_copy_gives_the_inner_frames_and_is_marked)
{
	const struct stack_frame *whole[MOST_CALLERS];

	descend(20 * one);

	struct backtrace stack = unwind_snapshot();
	size_t count = stack.count;

	memcpy(whole, stack.frames, count * sizeof(*whole));
	for (snapshot.sample.stack_size = 0; (stack = unwind_snapshot()).is_cut;
	     snapshot.sample.stack_size++) {
		assert_in_range(stack.count, 1, count - 1);
		assert_memory_equal(stack.frames, whole, stack.count * sizeof(*whole));
	}
	assert_int_equal(stack.count, count);
}

static OWN_FRAME void with_realigned_stack(int size)
{
	_Alignas(64) volatile char aligned[64];
	volatile char variable[size];

	aligned[0] = variable[0] = 0;
	take_snapshot();
	aligned[1] = aligned[0];
}

static int compare_and_sample(const void *left, const void *right)
{
	with_realigned_stack(100 * one);
	return *(const int *)left - *(const int *)right;
}

static void on_signal(__attribute__((unused)) int number)
{
	int numbers[] = { 2, 1 };

	qsort(numbers, COUNT_OF(numbers), sizeof(*numbers), compare_and_sample);
}

static void *signalled_thread(void *result)
{
	find_stack_top();
	raise(SIGUSR1);
	NO_TAIL_CALL();
	return result;
}

TEST(a_thread_is_unwound_through_a_library_and_a_signal)
{
	pthread_t thread;

	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	assert_int_equal(pthread_create(&thread, NULL, signalled_thread, NULL), 0);
	pthread_join(thread, NULL);

	struct backtrace stack = unwind_snapshot();

	assert_true(agrees_with_libc(stack));
	assert_int_equal(count_named(stack, "compare_and_sample"), 1);
	assert_int_equal(count_named(stack, "on_signal"), 1);
	assert_int_equal(count_named(stack, "signalled_thread"), 1);
}

/* Only here can a program step itself. */
#ifdef __x86_64__

static struct {
	size_t wrong, in_vdso, in_stub;
} steps;

/* What is stepped takes no lock, so the handler may allocate. */
static void on_step(__attribute__((unused)) int number, __attribute__((unused)) siginfo_t *info,
		    void *context)
{
	record(context);
	snapshot.caller_count = backtrace(snapshot.callers, MOST_CALLERS);

	struct backtrace stack = unwind_snapshot();

	steps.wrong += !agrees_with_libc(stack) || count_named(stack, "step_through") != 1;
	steps.in_vdso += text_equal(stack.frames[0]->object ?: "", VDSO_PATH);
	steps.in_stub += count_named(stack, "getcpu@plt");
}

static OWN_FRAME void stepped(void)
{
	unsigned cpu;

	getcpu(&cpu, NULL);
	NO_TAIL_CALL();
}

/* Calls it with the processor's trap flag set. */
void step_through(void (*function)(void));

__asm__(".pushsection .text\n"
	".type step_through, @function\n"
	"step_through: .cfi_startproc\n"
	"	pushf; .cfi_adjust_cfa_offset 8\n"
	"	pushf; .cfi_adjust_cfa_offset 8\n"
	"	orl $0x100, (%rsp)\n"
	"	popf; .cfi_adjust_cfa_offset -8\n"
	"	call *%rdi\n"
	"	popf; .cfi_adjust_cfa_offset -8\n"
	"	ret; .cfi_endproc\n"
	".popsection");

TEST(every_instruction_through_the_plt_the_loader_and_the_vdso_unwinds)
{
	struct sigaction action = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO };

	sigaction(SIGTRAP, &action, NULL);
	step_through(stepped);
	assert_int_equal(steps.wrong, 0);
	assert_true(steps.in_stub > 0);
	assert_true(steps.in_vdso > 0);
}

#endif

/* Neither is in an unwind table. */
void call_with_frame_pointer(void (*function)(void));
void call_without_frame_pointer(void (*function)(void));
extern const char frame_pointer_code_end[];

__asm__(".pushsection .text\n"
	".balign 4\n"
	".globl call_with_frame_pointer, call_without_frame_pointer, frame_pointer_code_end\n"
	".type call_with_frame_pointer, @function\n"
	"call_with_frame_pointer:\n"
#ifdef __aarch64__
	"	stp x29, x30, [sp, #-48]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #48; ret\n"
#else
	"	push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret\n"
#endif
	"frame_pointer_code_end:\n"
	".type call_without_frame_pointer, @function\n"
	"call_without_frame_pointer:\n"
#ifdef __aarch64__
	"	str x30, [sp, #-16]!; blr x0; ldr x30, [sp], #16; ret\n"
#else
	"	push %rax; call *%rdi; pop %rax; ret\n"
#endif
	".popsection");

TEST(code_without_a_table_is_unwound_only_if_it_keeps_a_frame_pointer)
{
	call_with_frame_pointer(take_snapshot);

	struct backtrace stack = unwind_snapshot();

	assert_false(stack.is_cut);
	assert_string_equal(stack.frames[1]->function, "call_with_frame_pointer");
	assert_string_equal(stack.frames[2]->function, __func__);

	call_without_frame_pointer(take_snapshot);
	stack = unwind_snapshot();
	assert_true(stack.is_cut);
	assert_int_equal(stack.count, 2);
	assert_string_equal(stack.frames[1]->function, "call_without_frame_pointer");
}

TEST(generated_code_is_an_unknown_frame)
{
	const char *start = (const char *)call_with_frame_pointer;
	size_t size = (uintptr_t)frame_pointer_code_end - (uintptr_t)start;
	void *code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, start, size);
	__builtin___clear_cache(code, (char *)code + size);
	assert_int_equal(mprotect(code, size, PROT_READ | PROT_EXEC), 0);
	((typeof(call_with_frame_pointer) *)code)(take_snapshot);
	munmap(code, size);

	struct backtrace stack = unwind_snapshot();

	assert_false(stack.is_cut);
	assert_null(stack.frames[1]->object);
	assert_string_equal(stack.frames[2]->function, __func__);
}

TEST(a_scrambled_stack_is_survived)
{
	uint64_t seed = 1, word;

	for (int round = 0; round < 2000; round++) {
		descend(5 * one);

		size_t words = MIN(snapshot.sample.stack_size / sizeof(word), 64);

		for (int i = 0; i < 8; i++) {
			uint8_t *at = snapshot.stack + next_random(&seed) % words * sizeof(word);

			memcpy(&word, at, sizeof(word));
			word += next_random(&seed) % 4096 - 2048;
			memcpy(at, &word, sizeof(word));
		}
		assert_string_equal(unwind_snapshot().frames[0]->function, "take_snapshot");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_caller_has_its_name_and_line),
		cmocka_unit_test(a_short_copy_gives_the_inner_frames_and_is_marked),
		cmocka_unit_test(a_thread_is_unwound_through_a_library_and_a_signal),
#ifdef __x86_64__
		cmocka_unit_test(every_instruction_through_the_plt_the_loader_and_the_vdso_unwinds),
#endif
		cmocka_unit_test(code_without_a_table_is_unwound_only_if_it_keeps_a_frame_pointer),
		cmocka_unit_test(generated_code_is_an_unknown_frame),
		cmocka_unit_test(a_scrambled_stack_is_survived),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
