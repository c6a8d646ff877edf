// SPDX-License-Identifier: GPL-2.0-or-later
/* Programs that describe themselves without .eh_frame: by Go's table, or by .debug_frame. */
#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/go.h"
#include "binary/go_version.h"
#include "binary/symbols.h"
#include "dwarf/goroutine_id.h"
#include "scene.h"
#include "unwind/unwind.h"

#define BUILD_GO                                                         \
	"GOCACHE=\"$TOP/build/go-cache\" CGO_ENABLED=0 GO111MODULE=off " \
	"go build -o a \"$TOP/tests/fixtures/named.go\"; strip -o a.bare a; "

static struct binary *locate(void *binary, uint64_t address, uint64_t *bias)
{
	*bias = 0;
	return binary_is_code(binary, address) ? binary : NULL;
}

/* With no more of them than it takes. */
static struct unwind_sample sample_of_registers(const struct user_regs_struct *registers)
{
	struct unwind_sample sample = { .known = REGISTER_BIT(arch.stack_register) };

#ifdef __aarch64__
	sample.pc = registers->pc;
	sample.registers[arch.stack_register] = registers->sp;
	sample.registers[arch.link_register] = registers->regs[arch.link_register];
	sample.known |= REGISTER_BIT(arch.link_register);
#else
	sample.pc = registers->rip;
	sample.registers[arch.stack_register] = registers->rsp;
#endif
	return sample;
}

/* Runs a program that is linked at a fixed address to its breakpoint, and ends it there. */
static struct unwind_sample sample_of(const char *path)
{
	static uint8_t stack[4096];
	struct user_regs_struct registers = { 0 };
	pid_t pid = fork();
	int status;

	assert_true(pid >= 0);
	if (pid == 0) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execl(path, path, "stop", NULL);
		_exit(127);
	}
	/* The first trap is the exec's. */
	for (int traps = 0; waitpid(pid, &status, 0) == pid && WIFSTOPPED(status);) {
		if (WSTOPSIG(status) == SIGTRAP && ++traps == 2)
			break;
		ptrace(PTRACE_CONT, pid, NULL, NULL);
	}
	assert_true(WIFSTOPPED(status));
	ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS,
	       &(struct iovec){ &registers, sizeof(registers) });

	struct unwind_sample sample = sample_of_registers(&registers);
	ssize_t size = process_vm_readv(
		pid, &(struct iovec){ stack, sizeof(stack) }, 1,
		&(struct iovec){ (void *)sample.registers[arch.stack_register], sizeof(stack) }, 1,
		0);

	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	assert_true(size > 0);
	sample.stack = stack;
	sample.stack_size = size;
	return sample;
}

/* `expected` is a run of callers, each with its file's name and followed by a space. */
static void assert_whole_stack(const char *path, const char *expected)
{
	struct unwind_sample sample = sample_of(path);
	struct unwinder unwinder = { .locate = locate, .context = scene_load(path) };
	struct backtrace stack = unwind(&unwinder, &sample);
	AUTO(buffer_free) struct buffer text = { 0 };

	for (size_t i = 0; i < stack.count; i++)
		buffer_format(&text, "%s:%s ", stack.frames[i]->function ?: "?",
			      text_basename(stack.frames[i]->file ?: "?"));
	unwinder_free(&unwinder);
	if (stack.is_cut || !strstr(buffer_string(&text), expected))
		fail_msg("%s%s", buffer_string(&text), stack.is_cut ? "(cut)" : "");
}

TEST(a_separate_debug_frame_unwinds_what_has_no_other_table)
{
	scene_run("build a -static -DSTOP -fno-asynchronous-unwind-tables -fomit-frame-pointer;"
		  "put a.debug debug/$(by_id a)");
	assert_whole_stack("./a.bare", "outer:located.c main:located.c __libc_start");
}

TEST(a_goroutine_unwinds_with_its_lines_stripped_or_not)
{
	static const char callers[] = "runtime.Breakpoint:proc.go main.(*counter).add:named.go "
				      "main.main:named.go runtime.main:proc.go runtime.goexit";

	scene_run(BUILD_GO);
	assert_whole_stack("./a", callers);
	assert_whole_stack("./a.bare", callers);
}

static uint64_t vaddr_of(struct binary *binary, const char *name)
{
	struct symbols all = symbols_all(binary);

	vector_each(symbol, &all) {
		if (text_equal(symbol->raw, name))
			return symbol->vaddr;
	}
	fail_msg("there is no %s", name);
	return 0;
}

static long number_in(const char *path)
{
	AUTO(free) char *text = file_read("%s", path);

	return strtol(text ?: "", NULL, 10);
}

TEST(a_stripped_go_program_says_what_its_tools_and_its_dwarf_do)
{
	scene_run(
		BUILD_GO
		"go env GOVERSION | cut -d. -f2 >version;"
		"readelf -wi a | grep -A1 ': goid$' | sed -n 's/.*member_location: //p' >offset;"
		"LC_ALL=C sed 's/go1\\.[0-9][0-9]/go1.99/g' a >future; strip -o future.bare future");

	struct binary *binary = scene_load("a.bare");

	assert_int_equal(go_version(binary), number_in("version"));
	assert_int_equal(goroutine_id_offset(binary), number_in("offset"));
	assert_true(go_is_go_code(binary, vaddr_of(binary, "main.double") + 1));
	assert_false(go_is_assembly(binary, vaddr_of(binary, "main.double")));
	assert_true(go_is_assembly(binary, vaddr_of(binary, "runtime.memmove")));
	assert_false(go_is_go_code(binary, 0));

	assert_int_equal(go_version(scene_load("future")), 99);
	assert_int_equal(goroutine_id_offset(scene_load("future")), number_in("offset"));
	assert_int_equal(goroutine_id_offset(scene_load("future.bare")), -1);
}

RUN_TESTS(IN_SCENE(a_separate_debug_frame_unwinds_what_has_no_other_table),
	  IN_SCENE(a_goroutine_unwinds_with_its_lines_stripped_or_not),
	  IN_SCENE(a_stripped_go_program_says_what_its_tools_and_its_dwarf_do))
