// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/borrow.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "arch/injection.h"
#include "base/file.h"
#include "process/maps.h"
#include "process/proc.h"
#include "process/seccomp.h"
#include "process/stop.h"
#include "subject.h"
#include "unit.h"

static const uint64_t no_args[6];
static volatile sig_atomic_t signals_handled;

static void count_signal(__attribute__((unused)) int number)
{
	signals_handled++;
}

/* Answers each byte with the number of signals that it has handled. */
static int serve(int socket)
{
	sigset_t blocked;
	ssize_t got;
	char byte;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR2);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	(void)signal(SIGUSR1, count_signal);
	while ((got = read(socket, &byte, 1)) == 1) {
		if (write(socket, &(char){ (char)signals_handled }, 1) != 1)
			return 1;
	}
	return got != 0;
}

static struct subject start_held(int (*work)(int socket))
{
	struct subject subject = subject_start(work);

	subject_await_sleep(subject.pid);
	subject_hold(subject.pid);
	return subject;
}

static struct borrowed *begin(pid_t tid)
{
	struct borrowed *borrowed = NULL;
	struct error err = { 0 };

	borrow_begin(tid, SUBJECT_OPTIONS, &borrowed, &err);
	assert_string_equal(err.text, "");
	return borrowed;
}

static void detach(pid_t tid)
{
	assert_int_equal(ptrace(PTRACE_DETACH, tid, NULL, NULL), 0);
}

static void make_some_calls(pid_t pid)
{
	AUTO(borrow_end) struct borrowed *borrowed = begin(pid);

	assert_true(borrow_memfd(borrowed, "lent", 0) >= 0);
	assert_int_equal(borrow_call(borrowed, SYS_getpid, no_args), pid);
	assert_int_equal(borrow_open(borrowed, "/nonexistent"), -ENOENT);
	assert_true(borrow_open(borrowed, "/dev/null") >= 0);
}

struct thread_picture {
	struct user_regs_struct registers;
	uint64_t signal_mask;
	long descriptors;
};

static struct thread_picture picture_of(pid_t pid)
{
	struct thread_picture picture = { .descriptors = subject_descriptor_count(pid) };

	assert_true(stop_get_registers(pid, &picture.registers));
	assert_int_equal(ptrace(PTRACE_GETSIGMASK, pid, sizeof(uint64_t), &picture.signal_mask), 0);
#ifdef __x86_64__
	picture.registers.eflags &= ~0x10000; /* the resume flag says how the kernel was entered */
#endif
	return picture;
}

TEST(a_borrowed_thread_makes_calls_and_is_given_back_as_it_was)
{
	struct subject subject = start_held(serve);
	struct thread_picture before = picture_of(subject.pid);
	struct range routine = borrow_routine_range(subject.pid);
	AUTO(free) char *bytes = memory_zeroed(routine.end - routine.start);

	make_some_calls(subject.pid);

	struct thread_picture after = picture_of(subject.pid);
	AUTO(close) int memory = maps_open_memory(subject.pid, O_RDONLY);

	assert_memory_equal(&before, &after, sizeof(before));
	assert_true(file_read_at(memory, bytes, routine.end - routine.start, (off_t)routine.start));
	assert_memory_equal(bytes, (void *)routine.start, routine.end - routine.start);
	detach(subject.pid);
	assert_int_equal(subject_ask(subject, 0), 0);
	assert_int_equal(subject_finish(subject), 0);
}

static void hold_and_make_calls(pid_t pid)
{
	subject_hold(pid);
	make_some_calls(pid);
	detach(pid);
}

/* Gives the thread time to leave the routine. */
static struct thread_picture settled_picture(pid_t pid, bool sleeps)
{
	for (;; usleep(200)) {
		if (sleeps)
			subject_await_sleep(pid);
		subject_hold(pid);

		struct thread_picture picture = picture_of(pid);

		detach(pid);
		if (!range_has(borrow_routine_range(pid), arch_pc(&picture.registers)))
			return picture;
	}
}

static void kill_tracer_at_each_step(pid_t pid, bool sleeps)
{
	struct thread_picture before = settled_picture(pid, sleeps);
	int step = 0;

	while (subject_kill_tracer_at(step++, hold_and_make_calls, pid)) {
		struct thread_picture after = settled_picture(pid, sleeps);

		assert_memory_equal(&before, &after, sizeof(before));
	}
	assert_true(step > 30);
}

TEST(a_thread_in_a_system_call_outlives_its_tracer_at_every_step)
{
	struct subject subject = subject_start(serve);

	kill_tracer_at_each_step(subject.pid, true);
	assert_int_equal(subject_ask(subject, 0), 0);
	assert_int_equal(subject_finish(subject), 0);
}

static int spin(int socket)
{
	close(socket);
	for (;;)
		;
	return 0;
}

TEST(a_running_thread_outlives_its_tracer_at_every_step)
{
	struct subject subject = subject_start(spin);

	assert_int_equal(subject_ask(subject, 0), -1);
	while (!range_has((struct range){ (uint64_t)spin, (uint64_t)spin + 128 },
			  arch_pc((struct user_regs_struct[]){
				  settled_picture(subject.pid, false).registers })))
		usleep(200);
	kill_tracer_at_each_step(subject.pid, false);
	kill(subject.pid, SIGKILL);
	assert_int_equal(subject_finish(subject), SIGKILL);
}

TEST(a_signal_waits_until_the_thread_is_given_back)
{
	struct subject subject = start_held(serve);
	struct borrowed *borrowed = begin(subject.pid);

	kill(subject.pid, SIGUSR1);
	assert_int_equal(borrow_call(borrowed, SYS_getpid, no_args), subject.pid);
	borrow_end(borrowed);
	detach(subject.pid);
	assert_int_equal(subject_ask(subject, 0), 1);
	assert_int_equal(subject_finish(subject), 0);
}

TEST(a_sigstop_meanwhile_is_reported_once_the_thread_is_resumed)
{
	struct subject subject = start_held(serve);
	struct borrowed *borrowed = begin(subject.pid);
	int status;

	kill(subject.pid, SIGSTOP);
	assert_int_equal(borrow_call(borrowed, SYS_getpid, no_args), subject.pid);
	borrow_end(borrowed);
	ptrace(PTRACE_CONT, subject.pid, NULL, NULL);
	assert_int_equal(waitpid(subject.pid, &status, 0), subject.pid);
	assert_int_equal(status >> 8, PTRACE_EVENT_STOP << 8 | SIGSTOP);
	detach(subject.pid);
	kill(subject.pid, SIGCONT);
	assert_int_equal(subject_ask(subject, 0), 0);
	assert_int_equal(subject_finish(subject), 0);
}

static void *sleep_for_ever(void *context)
{
	for (;;)
		pause();
	return context;
}

static int serve_with_a_thread(int socket)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, sleep_for_ever, NULL) || serve(socket);
}

/* The first thread's end is not reported while the other is unreaped. */
TEST(a_sigkill_meanwhile_fails_the_calls_and_leaves_the_status)
{
	struct subject subject = subject_start(serve_with_a_thread);
	AUTO(vector_free) pid_vector threads = { 0 };

	assert_int_equal(subject_ask(subject, 0), 0);
	proc_list_threads(subject.pid, &threads);
	vector_each(tid, &threads)
		subject_hold(*tid);

	struct borrowed *borrowed = begin(subject.pid);

	assert_int_equal(borrow_call(borrowed, SYS_kill, (uint64_t[6]){ subject.pid, SIGKILL }),
			 -ESRCH);
	borrow_end(borrowed);
	assert_int_equal(waitpid(*vector_last(&threads), NULL, __WALL), *vector_last(&threads));
	assert_int_equal(subject_finish(subject), SIGKILL);
}

static int exec_on_request(int socket)
{
	char byte;

	return read(socket, &byte, 1) < 0 || execl("/bin/sh", "sh", "-c", "exit 7", NULL);
}

TEST(a_thread_can_be_borrowed_at_its_exec)
{
	struct subject subject = start_held(exec_on_request);
	int status;

	shutdown(subject.socket, SHUT_WR);
	ptrace(PTRACE_CONT, subject.pid, NULL, NULL);
	assert_int_equal(waitpid(subject.pid, &status, 0), subject.pid);
	assert_int_equal(status >> 16, PTRACE_EVENT_EXEC);
	make_some_calls(subject.pid);
	detach(subject.pid);
	assert_int_equal(subject_finish(subject), 7 << 8);
}

TEST(a_call_that_was_about_to_be_made_is_made_once_afterwards)
{
	struct subject subject = start_held(serve);

	ptrace(PTRACE_SYSCALL, subject.pid, NULL, NULL);
	assert_int_equal(waitpid(subject.pid, NULL, 0), subject.pid);
	assert_true(stop_is_before_call(subject.pid));
	make_some_calls(subject.pid);
	detach(subject.pid);
	assert_int_equal(subject_ask(subject, 0), 0);
	assert_int_equal(subject_finish(subject), 0);
}

static bool forbid_memfds(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_memfd_create, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		     &(struct sock_fprog){ COUNT_OF(filter), filter }) == 0;
}

static int serve_under_a_filter(int socket)
{
	return !forbid_memfds() || serve(socket);
}

TEST(a_foreign_filter_is_suspended_or_the_thread_is_left_alone)
{
	struct subject subject = start_held(serve_under_a_filter);
	bool may_suspend =
		ptrace(PTRACE_SETOPTIONS, subject.pid, NULL, (long)PTRACE_O_SUSPEND_SECCOMP) == 0;
	struct borrowed *borrowed;
	struct error err;

	ptrace(PTRACE_SETOPTIONS, subject.pid, NULL, (long)SUBJECT_OPTIONS);
	assert_false(seccomp_is_inherited(subject.pid));
	if (may_suspend) {
		make_some_calls(subject.pid);
	} else {
		assert_false(borrow_begin(subject.pid, SUBJECT_OPTIONS, &borrowed, &err));
		assert_non_null(strstr(err.text, "seccomp"));
	}
	detach(subject.pid);
	assert_int_equal(subject_ask(subject, 0), 0);
	assert_int_equal(subject_finish(subject), 0);
}

static bool makes_memfd(void)
{
	return syscall(SYS_memfd_create, "", 0) >= 0;
}

static bool asks_for_pid(void)
{
	return syscall(SYS_getpid) > 0;
}

static int try_calls_under_a_filter(__attribute__((unused)) int socket)
{
	return !(forbid_memfds() && seccomp_is_inherited(getpid()) &&
		 seccomp_allows(asks_for_pid) && !seccomp_allows(makes_memfd));
}

TEST(a_call_that_our_own_filter_kills_for_is_found_out_safely)
{
	assert_int_equal(subject_finish(subject_start(try_calls_under_a_filter)), 0);
}

RUN_TESTS(cmocka_unit_test(a_borrowed_thread_makes_calls_and_is_given_back_as_it_was),
	  cmocka_unit_test(a_thread_in_a_system_call_outlives_its_tracer_at_every_step),
	  cmocka_unit_test(a_running_thread_outlives_its_tracer_at_every_step),
	  cmocka_unit_test(a_signal_waits_until_the_thread_is_given_back),
	  cmocka_unit_test(a_sigstop_meanwhile_is_reported_once_the_thread_is_resumed),
	  cmocka_unit_test(a_sigkill_meanwhile_fails_the_calls_and_leaves_the_status),
	  cmocka_unit_test(a_thread_can_be_borrowed_at_its_exec),
	  cmocka_unit_test(a_call_that_was_about_to_be_made_is_made_once_afterwards),
	  cmocka_unit_test(a_foreign_filter_is_suspended_or_the_thread_is_left_alone),
	  cmocka_unit_test(a_call_that_our_own_filter_kills_for_is_found_out_safely))
