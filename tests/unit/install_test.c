// SPDX-License-Identifier: GPL-2.0-or-later
/* The children are forks of this program, and it is this program's file that is patched in them. */
#include "engine/jump/install.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "arch/continuation.h"
#include "base/file.h"
#include "engine/jump/restore.h"
#include "process/maps.h"
#include "process/proc.h"
#include "subject.h"
#include "unit.h"

enum {
	ORIGINAL = 1,
	PATCHED = 2,
	FUNCTION_SIZE = 16,
	/* Questions. */
	ANSWER = 0,
	SEMAPHORE,
	FLOOD,
	FLOOD_SIZE = 4 << 20,
};

#define PLAIN __attribute__((noinline, aligned(FUNCTION_SIZE), no_sanitize("address", "undefined")))

PLAIN static int original_answer(void)
{
	return ORIGINAL;
}

PLAIN static int patched_answer(void)
{
	return PATCHED;
}

static int (*volatile answer)(void) = original_answer;
static volatile uint16_t semaphore __attribute__((section(".data")));

/* It waits in a call that the kernel does not restart after a stop. */
static int serve(int socket)
{
	struct epoll_event event = { .events = EPOLLIN };
	int waiter = epoll_create1(0);
	char byte;

	epoll_ctl(waiter, EPOLL_CTL_ADD, socket, &event);
	while (epoll_wait(waiter, &event, 1, -1) == 1) {
		if (read(socket, &byte, 1) != 1)
			return 0;
		if (byte == FLOOD &&
		    write(socket, memory_zeroed(FLOOD_SIZE), FLOOD_SIZE) != FLOOD_SIZE)
			return 2;
		if (write(socket, &(char){ (char)(byte == SEMAPHORE ? semaphore : answer()) }, 1) !=
		    1)
			return 3;
	}
	return 1;
}

static int serve_by_reads(int socket)
{
	for (char byte; read(socket, &byte, 1) == 1;) {
		if (write(socket, &(char){ (char)(byte == SEMAPHORE ? semaphore : answer()) }, 1) !=
		    1)
			return 1;
	}
	return 0;
}

static uint64_t run_of(pid_t pid)
{
	return (uint64_t)pid << 32 | 0x7e57;
}

static struct binary *open_self(void)
{
	AUTO(free) char *path = file_read_link("/proc/self/exe");
	struct binary *binary = NULL;
	struct error err;

	assert_true(binary_open(open(path, O_RDONLY), path, &binary, &err));
	return binary;
}

static bool install_in_held(pid_t pid, struct error *err)
{
	AUTO(binary_close) struct binary *binary = open_self();
	AUTO(borrow_end) struct borrowed *borrowed = NULL;
	uint64_t bias = getauxval(AT_ENTRY) - binary->entry_vaddr;
	struct {
		struct stubs_header header;
		uint64_t semaphore_vaddr;
	} stubs = { { 0, bias, 0, sizeof(stubs.header), 1 }, (uint64_t)&semaphore - bias };
	struct patch patch = { (uint64_t)original_answer - bias, FUNCTION_SIZE, { 0 } };
	struct installation installation = {
		binary,
		bias,
		run_of(pid),
		.stubs = { (char *)&stubs, sizeof(stubs), 0 },
		.patches = { &patch, 1, 0 },
	};

	/* On a stacked file system, stat and the maps may disagree. */
	binary->inode++;
	memcpy(patch.bytes, patched_answer, patch.size);

	bool is_installed = install_find_room(pid, binary, bias, sizeof(stubs),
					      &installation.stubs_address, err) &&
			    borrow_begin(pid, SUBJECT_OPTIONS, &borrowed, err) &&
			    install_patches(borrowed, &installation, err);

	vector_free(&installation.runs);
	return is_installed;
}

static void install(pid_t pid)
{
	struct error err = { 0 };

	subject_hold(pid);
	install_in_held(pid, &err);
	assert_string_equal(err.text, "");
	assert_int_equal(ptrace(PTRACE_DETACH, pid, NULL, NULL), 0);
}

static int (*next_work)(int socket);

static int work_on_request(int socket)
{
	char byte;

	return read(socket, &byte, 1) != 1 || next_work(socket);
}

/* The child has the patch before it begins to work. */
static struct subject start_patched(int (*work)(int socket))
{
	next_work = work;

	struct subject subject = subject_start(work_on_request);

	install(subject.pid);
	assert_int_equal(write(subject.socket, "", 1), 1);
	assert_int_equal(subject_ask(subject, ANSWER), PATCHED);
	subject_await_sleep(subject.pid);
	return subject;
}

static enum restore_result restore(pid_t pid)
{
	struct error err;

	return restore_process(pid, run_of(pid), &err);
}

static bool has_patched_pages(pid_t pid)
{
	AUTO(free) char *text = file_read("/proc/%d/maps", pid);

	return strstr(text, "/memfd:utrace:");
}

static void finish_restored(struct subject subject)
{
	assert_false(has_patched_pages(subject.pid));
	assert_int_equal(proc_status_number(subject.pid, "TracerPid"), 0);
	assert_int_equal(subject_ask(subject, ANSWER), ORIGINAL);
	assert_int_equal(subject_ask(subject, SEMAPHORE), 0);
	assert_int_equal(subject_finish(subject), 0);
}

TEST(patches_and_semaphores_go_in_and_come_out)
{
	struct subject subject = start_patched(serve);

	assert_int_equal(subject_ask(subject, SEMAPHORE), 1);
	subject_await_sleep(subject.pid);
	assert_int_equal(restore(subject.pid), RESTORE_DONE);
	finish_restored(subject);
}

TEST(a_semaphore_is_lowered_only_once)
{
	semaphore = 5;

	struct subject subject = start_patched(serve_by_reads);

	semaphore = 0;
	assert_int_equal(restore(subject.pid), RESTORE_DONE);
	assert_int_equal(restore(subject.pid), RESTORE_DONE);
	assert_int_equal(subject_ask(subject, SEMAPHORE), 5);
	assert_int_equal(subject_finish(subject), 0);
}

TEST(the_patches_of_another_run_are_left_alone)
{
	struct subject subject = start_patched(serve);
	struct error err;

	assert_int_equal(restore_process(subject.pid, run_of(subject.pid) + 1, &err), RESTORE_DONE);
	assert_int_equal(subject_ask(subject, ANSWER), PATCHED);
	assert_int_equal(subject_finish(subject), 0);
}

TEST(patched_pages_are_read_as_their_files)
{
	struct subject subject = start_patched(serve);
	AUTO(maps_free) mapping_vector ours = { 0 };
	AUTO(maps_free) mapping_vector theirs = { 0 };
	AUTO(close) int program = open("/proc/self/exe", O_RDONLY);

	maps_read(getpid(), &ours);
	maps_read(subject.pid, &theirs);
	assert_true(has_patched_pages(subject.pid));
	assert_int_equal(theirs.count, ours.count);
	for (size_t i = 0; i < ours.count; i++) {
		const struct mapping *a = &ours.items[i], *b = &theirs.items[i];
		bool has_patch = range_has((struct range){ a->start, a->end }, (uint64_t)answer);
		AUTO(close) int file = has_patch ? maps_open(subject.pid, b) : -1;

		assert_true(a->start == b->start && a->end == b->end && a->inode == b->inode &&
			    a->file_offset == b->file_offset);
		assert_string_equal(a->path, b->path);
		assert_int_equal(b->is_patched, has_patch);
		assert_true(!has_patch || file_is_same(file, program));
	}
	assert_int_equal(subject_finish(subject), 0);
}

TEST(a_page_that_differs_from_the_files_is_refused_with_nothing_changed)
{
	struct subject subject = subject_start(serve_by_reads);
	AUTO(close) int memory = maps_open_memory(subject.pid, O_RDWR);
	struct error err;

	subject_hold(subject.pid);
	assert_int_equal(pwrite(memory, "\1\2\3\4", 4, (off_t)answer + FUNCTION_SIZE - 4), 4);
	assert_false(install_in_held(subject.pid, &err));
	assert_non_null(strstr(err.text, "differs from the file's"));
	assert_false(restore_is_touched(subject.pid, run_of(subject.pid)));
	assert_int_equal(restore(subject.pid), RESTORE_DONE);
	finish_restored(subject);
}

TEST(another_tracers_breakpoint_is_no_difference_and_is_left_out)
{
#ifdef __x86_64__
	static const uint8_t breakpoint[] = { 0xcc };
#else
	static const uint8_t breakpoint[] = { 0xa0, 0x00, 0x20, 0xd4 };
#endif
	struct subject subject = subject_start(serve_by_reads);
	AUTO(close) int memory = maps_open_memory(subject.pid, O_RDWR);

	assert_int_equal(pwrite(memory, breakpoint, sizeof(breakpoint), (off_t)answer),
			 sizeof(breakpoint));
	install(subject.pid);
	assert_int_equal(subject_ask(subject, ANSWER), PATCHED);
	assert_int_equal(restore(subject.pid), RESTORE_DONE);
	finish_restored(subject);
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
	struct subject subject = start_patched(serve_by_reads);

	assert_int_equal(prlimit(subject.pid, RLIMIT_NOFILE, &(struct rlimit){ 0 }, NULL), 0);
	assert_int_equal(restore(subject.pid), RESTORE_DONE);
	assert_int_equal(has_patched_pages(subject.pid), !can_map_twice());
	assert_int_equal(subject_ask(subject, ANSWER), ORIGINAL);
	assert_int_equal(subject_finish(subject), 0);
}

/* After its first answer, it has a child give the others. */
static int serve_through_a_child(int socket)
{
	int status = 1;
	char byte;

	if (read(socket, &byte, 1) != 1 || write(socket, &(char){ (char)answer() }, 1) != 1 ||
	    read(socket, &byte, 1) != 1)
		return 1;
	if (fork() == 0)
		_exit(serve_by_reads(socket));
	return wait(&status) < 0 || status != 0;
}

TEST(a_child_whose_birth_is_still_to_be_reported_is_restored_too)
{
	struct subject subject = start_patched(serve_through_a_child);
	siginfo_t info;

	assert_int_equal(ptrace(PTRACE_SEIZE, subject.pid, NULL, (long)PTRACE_O_TRACEFORK), 0);
	assert_int_equal(write(subject.socket, "", 1), 1);
	assert_int_equal(waitid(P_PID, subject.pid, &info, WSTOPPED | WNOWAIT), 0);
	assert_int_equal(restore(subject.pid), RESTORE_DONE);
	finish_restored(subject);
}

static void restore_in_the_end(pid_t pid)
{
	enum restore_result result;

	while ((result = restore(pid)) == RESTORE_LATER)
		usleep(200);
	assert_int_equal(result, RESTORE_DONE);
}

static void install_and_restore(pid_t pid)
{
	install(pid);
	restore_in_the_end(pid);
}

TEST(the_code_runs_and_can_be_restored_wherever_the_tracer_dies)
{
	bool was_killed = true, saw_patch = false;

	for (int step = 0; was_killed; step++) {
		struct subject subject = subject_start(serve_by_reads);
		int descriptors = subject_descriptor_count(subject.pid);

		was_killed = subject_kill_tracer_at(step, install_and_restore, subject.pid);

		int result = subject_ask(subject, ANSWER);

		assert_in_range(result, ORIGINAL, PATCHED);
		saw_patch |= result == PATCHED;
		assert_int_equal(subject_descriptor_count(subject.pid), descriptors);
		restore_in_the_end(subject.pid);
		assert_false(has_patched_pages(subject.pid));
		assert_int_equal(subject_ask(subject, ANSWER), ORIGINAL);
		assert_in_range(subject_ask(subject, SEMAPHORE), 0, 1);
		assert_int_equal(subject_finish(subject), 0);
	}
	assert_true(saw_patch);
}

TEST(a_blocked_write_is_not_cut_short)
{
	struct subject subject = start_patched(serve);
	AUTO(free) char *flood = memory_zeroed(FLOOD_SIZE);

	assert_int_equal(subject_ask(subject, FLOOD), 0);
	subject_await_sleep(subject.pid);
	assert_int_equal(restore(subject.pid),
			 arch_has_continuation ? RESTORE_DONE : RESTORE_LATER);
	assert_int_equal(recv(subject.socket, flood, FLOOD_SIZE, MSG_WAITALL), FLOOD_SIZE);
	subject_await_sleep(subject.pid);
	assert_int_equal(restore(subject.pid), RESTORE_DONE);
	finish_restored(subject);
}

TEST(a_stopped_process_stays_stopped)
{
	struct subject subject = start_patched(serve_by_reads);
	int status;

	kill(subject.pid, SIGSTOP);
	assert_int_equal(waitpid(subject.pid, &status, WUNTRACED), subject.pid);
	assert_int_equal(restore(subject.pid), RESTORE_DONE);
	while (proc_is_busy(subject.pid))
		usleep(200);

	AUTO(free) char *text = file_read("/proc/%d/status", subject.pid);

	assert_non_null(strstr(text, "State:\tT"));
	kill(subject.pid, SIGCONT);
	finish_restored(subject);
}

TEST(a_signal_at_which_a_tracee_is_stopped_is_passed_on)
{
	struct subject subject = start_patched(serve_by_reads);
	siginfo_t info;

	assert_int_equal(ptrace(PTRACE_SEIZE, subject.pid, NULL, (long)SUBJECT_OPTIONS), 0);
	kill(subject.pid, SIGTERM);
	assert_int_equal(waitid(P_PID, subject.pid, &info, WSTOPPED | WNOWAIT), 0);
	assert_int_equal(restore(subject.pid), RESTORE_DONE);
	assert_int_equal(subject_finish(subject), SIGTERM);
}

static void *end_at_once(void *context)
{
	return context;
}

static void *make_threads(void *context)
{
	for (pthread_t thread; pthread_create(&thread, NULL, end_at_once, NULL) == 0;) {
		answer();
		pthread_join(thread, NULL);
	}
	return context;
}

static int serve_among_threads(int socket)
{
	pthread_t thread;

	for (int i = 0; i < 3; i++)
		pthread_create(&thread, NULL, make_threads, NULL);
	return serve_by_reads(socket);
}

TEST(a_process_that_keeps_making_threads_is_restored)
{
	for (int round = 0; round < 10; round++) {
		struct subject subject = start_patched(serve_among_threads);

		restore_in_the_end(subject.pid);
		finish_restored(subject);
	}
}

TEST(the_janitor_restores_a_process_once_its_socket_closes)
{
	struct subject subject = start_patched(serve);
	struct error err;
	int socket;

	assert_true(restore_start_janitor(run_of(subject.pid), &socket, &err));
	assert_true(has_patched_pages(subject.pid));
	close(socket);
	while (has_patched_pages(subject.pid) || proc_status_number(subject.pid, "TracerPid"))
		usleep(1000);
	finish_restored(subject);
}

TEST(shared_memory_is_shared_and_its_size_is_sealed)
{
	struct subject subject = subject_start(serve_by_reads);
	int descriptors = subject_descriptor_count(subject.pid);
	struct borrowed *borrowed = NULL;
	AUTO(close) int fd = -1;
	uint64_t address = 0;
	struct error err;
	char byte = 0;

	subject_hold(subject.pid);
	assert_true(borrow_begin(subject.pid, SUBJECT_OPTIONS, &borrowed, &err));
	assert_true(install_shared(borrowed, 1 << 16, &address, &fd, &err));
	borrow_end(borrowed);
	assert_int_equal(pwrite(fd, "x", 1, 100), 1);
	assert_true(proc_read_memory(subject.pid, address + 100, &byte, 1));
	assert_int_equal(byte, 'x');
	assert_int_equal(ftruncate(fd, 0), -1);
	assert_int_equal(subject_descriptor_count(subject.pid), descriptors);
	assert_int_equal(restore(subject.pid), RESTORE_DONE);
	finish_restored(subject);
}

TEST(stubs_that_cannot_be_within_reach_are_refused)
{
	AUTO(binary_close) struct binary *binary = open_self();
	uint64_t address, bias = getauxval(AT_ENTRY) - binary->entry_vaddr;
	struct error err;

	assert_true(install_find_room(getpid(), binary, bias, 50 << 20, &address, &err));
	assert_ptr_equal(mmap((void *)address, 50 << 20, PROT_NONE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0),
			 address);
	munmap((void *)address, 50 << 20);
	assert_false(install_find_room(getpid(), binary, bias, 3ul << 30, &address, &err));
	assert_non_null(strstr(err.text, "no room"));
}

RUN_TESTS(cmocka_unit_test(patches_and_semaphores_go_in_and_come_out),
	  cmocka_unit_test(a_semaphore_is_lowered_only_once),
	  cmocka_unit_test(the_patches_of_another_run_are_left_alone),
	  cmocka_unit_test(patched_pages_are_read_as_their_files),
	  cmocka_unit_test(a_page_that_differs_from_the_files_is_refused_with_nothing_changed),
	  cmocka_unit_test(the_code_runs_and_can_be_restored_wherever_the_tracer_dies),
	  cmocka_unit_test(another_tracers_breakpoint_is_no_difference_and_is_left_out),
	  cmocka_unit_test(a_process_that_can_open_no_file_gets_its_code_back),
	  cmocka_unit_test(a_child_whose_birth_is_still_to_be_reported_is_restored_too),
	  cmocka_unit_test(a_blocked_write_is_not_cut_short),
	  cmocka_unit_test(a_stopped_process_stays_stopped),
	  cmocka_unit_test(a_signal_at_which_a_tracee_is_stopped_is_passed_on),
	  cmocka_unit_test(a_process_that_keeps_making_threads_is_restored),
	  cmocka_unit_test(the_janitor_restores_a_process_once_its_socket_closes),
	  cmocka_unit_test(shared_memory_is_shared_and_its_size_is_sealed),
	  cmocka_unit_test(stubs_that_cannot_be_within_reach_are_refused))
