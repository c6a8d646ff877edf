// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/restore.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "answerer.h"
#include "arch/continuation.h"
#include "base/file.h"
#include "process/proc.h"
#include "unit.h"

TEST(a_semaphore_is_lowered_only_once)
{
	answerer_semaphore = 5;

	struct subject subject = answerer_start_patched(answerer_serve_by_reads);

	answerer_semaphore = 0;
	assert_int_equal(answerer_restore(subject.pid), RESTORE_DONE);
	assert_int_equal(answerer_restore(subject.pid), RESTORE_DONE);
	assert_int_equal(subject_ask(subject, SEMAPHORE), 5);
	assert_int_equal(subject_finish(subject), 0);
}

TEST(the_patches_of_another_run_are_left_alone)
{
	struct subject subject = answerer_start_patched(answerer_serve);
	struct error err;

	assert_int_equal(restore_process(subject.pid, answerer_run_id(subject.pid) + 1, &err),
			 RESTORE_DONE);
	assert_int_equal(subject_ask(subject, ANSWER), PATCHED);
	assert_int_equal(subject_finish(subject), 0);
}

/* From Linux 5.13. */
static bool can_map_twice(void)
{
	AUTO(close) int program = open("/proc/self/exe", O_RDONLY);
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, program, 0);
	long twin = syscall(SYS_mremap, page, 1, 1, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, 0);

	munmap(page, 1);
	return twin >= 0 && munmap((void *)twin, 1) == 0;
}

TEST(a_process_that_can_open_no_file_gets_its_code_back)
{
	struct subject subject = answerer_start_patched(answerer_serve_by_reads);

	assert_int_equal(prlimit(subject.pid, RLIMIT_NOFILE, &(struct rlimit){ 0 }, NULL), 0);
	assert_int_equal(answerer_restore(subject.pid), RESTORE_DONE);
	assert_int_equal(answerer_has_patched_pages(subject.pid), !can_map_twice());
	assert_int_equal(subject_ask(subject, ANSWER), ORIGINAL);
	assert_int_equal(subject_finish(subject), 0);
}

/* After its first answer, it has a child give the others. */
static int serve_through_a_child(int socket)
{
	int status = 1;
	char byte;

	if (read(socket, &byte, 1) != 1 ||
	    write(socket, &(char){ (char)answerer_function() }, 1) != 1 ||
	    read(socket, &byte, 1) != 1)
		return 1;
	if (fork() == 0)
		_exit(answerer_serve_by_reads(socket));
	return wait(&status) < 0 || status != 0;
}

TEST(a_child_whose_birth_is_still_to_be_reported_is_restored_too)
{
	struct subject subject = answerer_start_patched(serve_through_a_child);
	siginfo_t info;

	assert_int_equal(ptrace(PTRACE_SEIZE, subject.pid, NULL, (long)PTRACE_O_TRACEFORK), 0);
	assert_int_equal(write(subject.socket, "", 1), 1);
	assert_int_equal(waitid(P_PID, subject.pid, &info, WSTOPPED | WNOWAIT), 0);
	assert_int_equal(answerer_restore(subject.pid), RESTORE_DONE);
	answerer_finish_restored(subject);
}

static void restore_in_the_end(pid_t pid)
{
	enum restore_result result;

	while ((result = answerer_restore(pid)) == RESTORE_LATER)
		usleep(200);
	assert_int_equal(result, RESTORE_DONE);
}

static void install_and_restore(pid_t pid)
{
	answerer_patch(pid);
	restore_in_the_end(pid);
}

TEST(the_code_runs_and_can_be_restored_wherever_the_tracer_dies)
{
	bool was_killed = true, saw_patch = false;

	for (int step = 0; was_killed; step++) {
		struct subject subject = subject_start(answerer_serve_by_reads);
		int descriptors = subject_descriptor_count(subject.pid);

		was_killed = subject_kill_tracer_at(step, install_and_restore, subject.pid);

		int result = subject_ask(subject, ANSWER);

		assert_in_range(result, ORIGINAL, PATCHED);
		saw_patch |= result == PATCHED;
		assert_int_equal(subject_descriptor_count(subject.pid), descriptors);
		restore_in_the_end(subject.pid);
		assert_false(answerer_has_patched_pages(subject.pid));
		assert_int_equal(subject_ask(subject, ANSWER), ORIGINAL);
		assert_in_range(subject_ask(subject, SEMAPHORE), 0, 1);
		assert_int_equal(subject_finish(subject), 0);
	}
	assert_true(saw_patch);
}

TEST(a_blocked_write_is_not_cut_short)
{
	struct subject subject = answerer_start_patched(answerer_serve);
	AUTO(free) char *flood = memory_zeroed(FLOOD_SIZE);

	assert_int_equal(subject_ask(subject, FLOOD), 0);
	subject_await_sleep(subject.pid);
	assert_int_equal(answerer_restore(subject.pid),
			 arch_has_continuation ? RESTORE_DONE : RESTORE_LATER);
	assert_int_equal(recv(subject.socket, flood, FLOOD_SIZE, MSG_WAITALL), FLOOD_SIZE);
	subject_await_sleep(subject.pid);
	assert_int_equal(answerer_restore(subject.pid), RESTORE_DONE);
	answerer_finish_restored(subject);
}

TEST(a_stopped_process_stays_stopped)
{
	struct subject subject = answerer_start_patched(answerer_serve_by_reads);
	int status;

	kill(subject.pid, SIGSTOP);
	assert_int_equal(waitpid(subject.pid, &status, WUNTRACED), subject.pid);
	assert_int_equal(answerer_restore(subject.pid), RESTORE_DONE);
	while (proc_is_busy(subject.pid))
		usleep(200);

	AUTO(free) char *text = file_read("/proc/%d/status", subject.pid);

	assert_non_null(strstr(text, "State:\tT"));
	kill(subject.pid, SIGCONT);
	answerer_finish_restored(subject);
}

TEST(a_signal_at_which_a_tracee_is_stopped_is_passed_on)
{
	struct subject subject = answerer_start_patched(answerer_serve_by_reads);
	siginfo_t info;

	assert_int_equal(ptrace(PTRACE_SEIZE, subject.pid, NULL, (long)SUBJECT_OPTIONS), 0);
	kill(subject.pid, SIGTERM);
	assert_int_equal(waitid(P_PID, subject.pid, &info, WSTOPPED | WNOWAIT), 0);
	assert_int_equal(answerer_restore(subject.pid), RESTORE_DONE);
	assert_int_equal(subject_finish(subject), SIGTERM);
}

static void *end_at_once(void *context)
{
	return context;
}

static void *make_threads(void *context)
{
	for (pthread_t thread; pthread_create(&thread, NULL, end_at_once, NULL) == 0;) {
		answerer_function();
		pthread_join(thread, NULL);
	}
	return context;
}

static int serve_among_threads(int socket)
{
	pthread_t thread;

	for (int i = 0; i < 3; i++)
		pthread_create(&thread, NULL, make_threads, NULL);
	return answerer_serve_by_reads(socket);
}

TEST(a_process_that_keeps_making_threads_is_restored)
{
	for (int round = 0; round < 10; round++) {
		struct subject subject = answerer_start_patched(serve_among_threads);

		restore_in_the_end(subject.pid);
		answerer_finish_restored(subject);
	}
}

TEST(the_janitor_restores_a_process_once_its_socket_closes)
{
	struct subject subject = answerer_start_patched(answerer_serve);
	struct error err;
	int socket;

	assert_true(restore_start_janitor(answerer_run_id(subject.pid), &socket, &err));
	assert_true(answerer_has_patched_pages(subject.pid));
	close(socket);
	while (answerer_has_patched_pages(subject.pid) ||
	       proc_status_number(subject.pid, "TracerPid"))
		usleep(1000);
	answerer_finish_restored(subject);
}

RUN_TESTS(cmocka_unit_test(a_semaphore_is_lowered_only_once),
	  cmocka_unit_test(the_patches_of_another_run_are_left_alone),
	  cmocka_unit_test(a_process_that_can_open_no_file_gets_its_code_back),
	  cmocka_unit_test(a_child_whose_birth_is_still_to_be_reported_is_restored_too),
	  cmocka_unit_test(the_code_runs_and_can_be_restored_wherever_the_tracer_dies),
	  cmocka_unit_test(a_blocked_write_is_not_cut_short),
	  cmocka_unit_test(a_stopped_process_stays_stopped),
	  cmocka_unit_test(a_signal_at_which_a_tracee_is_stopped_is_passed_on),
	  cmocka_unit_test(a_process_that_keeps_making_threads_is_restored),
	  cmocka_unit_test(the_janitor_restores_a_process_once_its_socket_closes))
