// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The calls are made by a routine that is written over the end of the vDSO, where nothing is
 * loaded. The thread is driven from one system-call stop to the next, and never by a trap or a
 * single step, which would kill it once utrace had died.
 */
#include "process/borrow.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "arch/continuation.h"
#include "arch/injection.h"
#include "base/clock.h"
#include "base/file.h"
#include "process/maps.h"
#include "process/proc.h"
#include "process/rseq.h"
#include "process/seccomp.h"
#include "process/stop.h"
#include "process/vdso_place.h"

enum {
	MIN_TEXT_SIZE = 64,
	MAX_TEXT_SIZE = 1024,
	MAX_MEMFD_NAME = 249,
	GET_SYSCALL_USER_DISPATCH = 0x4211,
};

struct borrowed {
	pid_t tid;
	long options;
	bool has_other_options;
	int memory_fd;
	int lent_fd;
	bool is_diverted; /* its registers lead into the routine */
	bool is_broken;	  /* a call has raised a signal */
	bool has_ended;
	unsigned vain_spins;
	bool may_exceed_limit; /* of descriptors */
	struct user_regs_struct registers;
	uint64_t signal_mask;
	struct range text; /* for a call's string; the routine follows it */
	struct buffer overwritten;
};

static bool makes_calls(void)
{
	int fd = memfd_create("utrace", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	void *page = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);

	return page != MAP_FAILED && munmap(page, 1) == 0 && close(fd) == 0;
}

bool borrow_check(struct error *err)
{
	return seccomp_allows(makes_calls) ||
	       fail(err, "cannot patch the program: a seccomp filter or a security policy forbids "
			 "executable memfds");
}

static bool skips_call(void)
{
	syscall(-1);
	return true;
}

static bool get_past_seccomp(struct borrowed *borrowed, struct error *err)
{
	pid_t tid = borrowed->tid;
	long options = borrowed->options | PTRACE_O_TRACESYSGOOD;

	if (proc_status_number(tid, "Seccomp") > 0) {
		borrowed->has_other_options = ptrace(PTRACE_SETOPTIONS, tid, NULL,
						     options | PTRACE_O_SUSPEND_SECCOMP) == 0;
		if (borrowed->has_other_options)
			return true;
		if (!seccomp_is_inherited(tid) ||
		    (stop_is_before_call(tid) && !seccomp_allows(skips_call)))
			return fail(err,
				    "a seccomp filter may forbid the system calls that it takes%s",
				    geteuid() ? " (root can suspend one)" : "");
	}
	borrowed->has_other_options = true;
	return ptrace(PTRACE_SETOPTIONS, tid, NULL, options) == 0 ||
	       fail_errno(err, "the process cannot be held");
}

/* As Wine does. A call from elsewhere then raises SIGSYS. Linux tells from 6.4 on. */
static bool check_dispatch(pid_t tid, struct error *err)
{
	struct {
		uint64_t mode, selector, offset, length;
	} dispatch = { 0 };

	syscall(SYS_ptrace, GET_SYSCALL_USER_DISPATCH, tid, sizeof(dispatch), &dispatch);
	return !dispatch.mode || fail(err, "the process intercepts its own system calls");
}

/* What follows the vDSO's one segment is padding, and section headers that only a debugger reads.
 */
static bool find_scratch(pid_t tid, int memory_fd, struct range *out)
{
	struct {
		Elf64_Ehdr file;
		Elf64_Phdr segment;
	} headers;

	if (!vdso_place_find(tid, out) ||
	    !file_read_at(memory_fd, &headers, sizeof(headers), (off_t)out->start) ||
	    headers.file.e_ident[EI_CLASS] != ELFCLASS64 ||
	    headers.file.e_phoff != sizeof(headers.file) || headers.segment.p_type != PT_LOAD ||
	    headers.segment.p_filesz > out->end - out->start)
		return false;
	out->start = MAX(out->start + headers.segment.p_filesz,
			 out->end - arch_routine_size - MAX_TEXT_SIZE);
	return out->end - out->start >= arch_routine_size + CONTINUATION_SIZE + MIN_TEXT_SIZE;
}

static bool save_scratch(struct borrowed *borrowed, struct error *err)
{
	struct range scratch;

	borrowed->memory_fd = maps_open_memory(borrowed->tid, O_RDWR);
	if (borrowed->memory_fd < 0)
		return fail_errno(err, "the memory of the process cannot be opened");
	if (!find_scratch(borrowed->tid, borrowed->memory_fd, &scratch))
		return fail(err, "the process has no 64-bit vDSO with room for a few instructions");

	size_t size = scratch.end - scratch.start;

	borrowed->text = (struct range){ scratch.start, scratch.end - arch_routine_size };
	if (!file_read_at(borrowed->memory_fd, buffer_room(&borrowed->overwritten, size), size,
			  (off_t)scratch.start))
		return fail_errno(err, "the memory of the process cannot be read");
	borrowed->overwritten.length = size;
	return true;
}

static bool write_memory(const struct borrowed *borrowed, uint64_t address, const void *bytes,
			 size_t size)
{
	return pwrite(borrowed->memory_fd, bytes, size, (off_t)address) == (ssize_t)size;
}

/*
 * Its caller will resume the thread as from any other stop. If job control has stopped the process,
 * the thread then reports that again before it runs.
 */
static bool note_parked(struct borrowed *borrowed, int stop)
{
	borrowed->has_ended = !stop;
	if (stop && (stop & 0xff) != SIGTRAP)
		ptrace(PTRACE_INTERRUPT, borrowed->tid, NULL, NULL);
	return stop;
}

/* Only at this stop are all the registers final, and does the kernel go on to restart a call. */
static bool park(struct borrowed *borrowed)
{
	pid_t tid = borrowed->tid;
	int stop = stop_current(tid);

	if (stop == STOP_SYSTEM_CALL && stop_is_before_call(tid))
		stop = stop_postpone_call(tid);
	else if (!stop_is_parked(stop))
		stop = stop_park(tid, 0);
	return note_parked(borrowed, stop);
}

static bool enter(struct borrowed *borrowed, const struct injected_call *call)
{
	struct user_regs_struct registers = borrowed->registers;

	arch_enter_routine(&registers, borrowed->text.end, call);
	return stop_set_registers(borrowed->tid, &registers);
}

static bool set_signal_mask(pid_t tid, uint64_t mask)
{
	return ptrace(PTRACE_SETSIGMASK, tid, sizeof(mask), &mask) == 0;
}

/* The kernel would have done this for the stop, but will not see the thread in the sequence. */
static void abort_restartable_sequence(struct borrowed *borrowed)
{
	uint64_t pc = arch_pc(&borrowed->registers);
	uint64_t resume = rseq_resume_address(borrowed->tid, borrowed->memory_fd, pc);

	if (resume != pc)
		arch_set_pc(&borrowed->registers, resume);
}

/* In this order, the thread could go on after any step. */
static bool divert(struct borrowed *borrowed, struct error *err)
{
	AUTO(buffer_free) struct buffer routine = { 0 };
	pid_t tid = borrowed->tid;

	if (!park(borrowed) || !stop_get_registers(tid, &borrowed->registers) ||
	    ptrace(PTRACE_GETSIGMASK, tid, sizeof(uint64_t), &borrowed->signal_mask) != 0) {
		error_set(err, ESRCH, "the process has ended");
		return false;
	}
	if (arch_pc(&borrowed->registers) - borrowed->text.end < arch_routine_size) {
		error_set(err, EAGAIN, "the process is finishing the calls of another tracer");
		return false;
	}
	abort_restartable_sequence(borrowed);
	arch_write_routine(tid, &borrowed->registers, borrowed->signal_mask, &routine);
	if (!write_memory(borrowed, borrowed->text.end, routine.bytes, routine.length))
		return fail_errno(err, "the code of the process cannot be written");
	borrowed->is_diverted = true;
	return (enter(borrowed, &(struct injected_call){ INJECTION_FINISH, .fd = -1 }) &&
		set_signal_mask(tid, UINT64_MAX)) ||
	       fail_errno(err, "the registers of the process cannot be set");
}

bool borrow_begin(pid_t tid, long options, struct borrowed **out, struct error *err)
{
	AUTO(borrow_end) struct borrowed *borrowed = NEW(struct borrowed);

	*borrowed = (struct borrowed){ tid, options, .memory_fd = -1, .lent_fd = -1 };
	if (!check_dispatch(tid, err) || !save_scratch(borrowed, err) ||
	    !get_past_seccomp(borrowed, err) || !divert(borrowed, err))
		return false;
	*out = TAKE(borrowed);
	return true;
}

static void give_back(struct borrowed *borrowed)
{
	pid_t tid = borrowed->tid;

	borrow_close(borrowed);
	if (!borrowed->has_ended && park(borrowed)) {
		set_signal_mask(tid, borrowed->signal_mask);
		stop_set_registers(tid, &borrowed->registers);
	}
	write_memory(borrowed, borrowed->text.start, borrowed->overwritten.bytes,
		     borrowed->overwritten.length);
}

void borrow_end(struct borrowed *borrowed)
{
	if (borrowed->is_diverted)
		give_back(borrowed);
	if (borrowed->has_other_options)
		ptrace(PTRACE_SETOPTIONS, borrowed->tid, NULL, borrowed->options);
	close_by_scope(&borrowed->memory_fd);
	buffer_free(&borrowed->overwritten);
	free(borrowed);
}

pid_t borrow_tid(const struct borrowed *borrowed)
{
	return borrowed->tid;
}

int borrow_memory(const struct borrowed *borrowed)
{
	return borrowed->memory_fd;
}

/*
 * Most calls take less time than it takes to wake an idle processor, and other threads may be
 * waiting. Spinning is vain if the thread needs this processor, or has to wait for its own.
 */
static int await_stop(struct borrowed *borrowed)
{
	enum {
		SPIN_US = 100,
		MAX_VAIN_SPINS = 2, /* in a row */
	};
	uint64_t end_ns = clock_now_ns() + SPIN_US * MICROSECOND;

	while (borrowed->vain_spins < MAX_VAIN_SPINS && clock_now_ns() < end_ns) {
		int stop = stop_peek(borrowed->tid);

		if (stop) {
			borrowed->vain_spins = 0;
			return stop;
		}
	}
	borrowed->vain_spins++;
	return stop_wait(borrowed->tid);
}

/* SIGSTOP cannot be blocked. It stops the other threads, and this one once it is given back. */
static bool run_to_system_call_stop(struct borrowed *borrowed)
{
	for (long signal = 0;;) {
		int stop = ptrace(PTRACE_SYSCALL, borrowed->tid, NULL, signal) == 0
				   ? await_stop(borrowed)
				   : STOP_NONE;

		if (stop == STOP_SYSTEM_CALL)
			return true;
		signal = stop == SIGSTOP ? SIGSTOP : 0;
		if (signal || stop_is_parked(stop))
			continue;
		borrowed->has_ended = !stop || stop >> 8;
		borrowed->is_broken = true;
		return false;
	}
}

static long make_call(struct borrowed *borrowed, const struct injected_call *call)
{
	struct user_regs_struct registers;

	if (borrowed->is_broken || !enter(borrowed, call) || !run_to_system_call_stop(borrowed) ||
	    !run_to_system_call_stop(borrowed) || !stop_get_registers(borrowed->tid, &registers))
		return borrowed->is_broken && !borrowed->has_ended ? -EPERM : -ESRCH;
	return arch_call_result(&registers);
}

long borrow_call(struct borrowed *borrowed, long number, const uint64_t args[6])
{
	struct injected_call call = { INJECTION_CALL, number, .fd = borrowed->lent_fd };

	memcpy(call.args, args, sizeof(call.args));
	return make_call(borrowed, &call);
}

/* Another thread may be in the routine of interrupted_call.h, which comes next. */
static size_t text_room(const struct borrowed *borrowed)
{
	return borrowed->text.end - CONTINUATION_SIZE - borrowed->text.start;
}

uint64_t borrow_text(struct borrowed *borrowed, const char *text)
{
	size_t size = strlen(text) + 1;

	return size <= text_room(borrowed) &&
			       write_memory(borrowed, borrowed->text.start, text, size)
		       ? borrowed->text.start
		       : 0;
}

static int open_beyond_limit(struct borrowed *borrowed, const struct injected_call *call)
{
	struct rlimit limit;

	if (prlimit(borrowed->tid, RLIMIT_NOFILE, NULL, &limit) != 0 ||
	    prlimit(borrowed->tid, RLIMIT_NOFILE,
		    &(struct rlimit){ limit.rlim_cur + 1, MAX(limit.rlim_cur + 1, limit.rlim_max) },
		    NULL) != 0)
		return -EMFILE;

	int fd = (int)make_call(borrowed, call);

	prlimit(borrowed->tid, RLIMIT_NOFILE, &limit, NULL);
	return fd;
}

void borrow_allow_extra_descriptor(struct borrowed *borrowed)
{
	borrowed->may_exceed_limit = true;
}

static int lend(struct borrowed *borrowed, const char *text, const struct injected_call *call)
{
	borrow_close(borrowed);
	if (!borrow_text(borrowed, text))
		return -ENAMETOOLONG;

	int fd = (int)make_call(borrowed, call);

	if (fd == -EMFILE && borrowed->may_exceed_limit)
		fd = open_beyond_limit(borrowed, call);
	borrowed->lent_fd = MAX(fd, -1);
	return fd;
}

int borrow_open(struct borrowed *borrowed, const char *path)
{
	const uint64_t flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;

	return lend(borrowed, path,
		    &(struct injected_call){ INJECTION_OPEN,
					     SYS_openat,
					     { AT_FDCWD, borrowed->text.start, flags },
					     -1 });
}

int borrow_memfd(struct borrowed *borrowed, const char *name, unsigned flags)
{
	size_t room = MIN(text_room(borrowed) - 1, MAX_MEMFD_NAME);
	AUTO(free) char *cut = string_slice(name, strnlen(name, room));

	return lend(borrowed, cut,
		    &(struct injected_call){ INJECTION_OPEN,
					     SYS_memfd_create,
					     { borrowed->text.start, flags | MFD_CLOEXEC },
					     -1 });
}

int borrow_reopen(const struct borrowed *borrowed, int flags)
{
	AUTO(free) char *path = string_format("/proc/%d/fd/%d", borrowed->tid, borrowed->lent_fd);

	return open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

void borrow_close(struct borrowed *borrowed)
{
	int fd = take_fd(&borrowed->lent_fd);

	if (fd >= 0)
		borrow_call(borrowed, SYS_close, (uint64_t[6]){ fd });
}

uint64_t borrow_stack_pointer(const struct borrowed *borrowed)
{
	return arch_stack_pointer(&borrowed->registers);
}

bool borrow_let_go(struct borrowed *borrowed, long number, const uint64_t args[6])
{
	struct injected_call call = { INJECTION_CALL, number, .fd = borrowed->lent_fd };

	memcpy(call.args, args, sizeof(call.args));
	if (!set_signal_mask(borrowed->tid, borrowed->signal_mask) || !enter(borrowed, &call) ||
	    ptrace(PTRACE_DETACH, borrowed->tid, NULL, NULL) != 0)
		return false;
	borrowed->is_diverted = borrowed->has_other_options = false;
	return true;
}

struct range borrow_routine_range(pid_t tid)
{
	struct range vdso;

	return vdso_place_find(tid, &vdso)
		       ? (struct range){ vdso.end - arch_routine_size, vdso.end }
		       : (struct range){ 0 };
}
