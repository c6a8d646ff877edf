// SPDX-License-Identifier: GPL-2.0-or-later
#include "answerer.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/epoll.h>

#include "base/file.h"
#include "engine/jump/install.h"
#include "process/proc.h"
#include "unit.h"

#define PLAIN __attribute__((noinline, aligned(FUNCTION_SIZE), no_sanitize("address", "undefined")))

PLAIN static int original_answer(void)
{
	return ORIGINAL;
}

PLAIN static int patched_answer(void)
{
	return PATCHED;
}

int (*volatile answerer_function)(void) = original_answer;
volatile uint16_t answerer_semaphore __attribute__((section(".data")));

int answerer_serve(int socket)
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
		if (write(socket,
			  &(char){ (char)(byte == SEMAPHORE ? answerer_semaphore
							    : answerer_function()) },
			  1) != 1)
			return 3;
	}
	return 1;
}

int answerer_serve_by_reads(int socket)
{
	for (char byte; read(socket, &byte, 1) == 1;) {
		if (write(socket,
			  &(char){ (char)(byte == SEMAPHORE ? answerer_semaphore
							    : answerer_function()) },
			  1) != 1)
			return 1;
	}
	return 0;
}

uint64_t answerer_run_id(pid_t pid)
{
	return (uint64_t)pid << 32 | 0x7e57;
}

struct binary *answerer_open_binary(void)
{
	AUTO(free) char *path = file_read_link("/proc/self/exe");
	struct binary *binary = NULL;
	struct error err;

	assert_true(binary_open(open(path, O_RDONLY), path, &binary, &err));
	return binary;
}

bool answerer_patch_held(pid_t pid, struct error *err)
{
	AUTO(binary_close) struct binary *binary = answerer_open_binary();
	AUTO(borrow_end) struct borrowed *borrowed = NULL;
	uint64_t bias = getauxval(AT_ENTRY) - binary->entry_vaddr;
	struct {
		struct stubs_header header;
		uint64_t semaphore_vaddr;
	} stubs = { { 0, bias, 0, sizeof(stubs.header), 1 }, (uint64_t)&answerer_semaphore - bias };
	struct patch patch = { (uint64_t)original_answer - bias, FUNCTION_SIZE, { 0 } };
	struct installation installation = {
		binary,
		bias,
		answerer_run_id(pid),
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

void answerer_patch(pid_t pid)
{
	struct error err = { 0 };

	subject_hold(pid);
	answerer_patch_held(pid, &err);
	assert_string_equal(err.text, "");
	assert_int_equal(ptrace(PTRACE_DETACH, pid, NULL, NULL), 0);
}

static int (*next_work)(int socket);

static int work_on_request(int socket)
{
	char byte;

	return read(socket, &byte, 1) != 1 || next_work(socket);
}

struct subject answerer_start_patched(int (*work)(int socket))
{
	next_work = work;

	struct subject subject = subject_start(work_on_request);

	answerer_patch(subject.pid);
	assert_int_equal(write(subject.socket, "", 1), 1);
	assert_int_equal(subject_ask(subject, ANSWER), PATCHED);
	subject_await_sleep(subject.pid);
	return subject;
}

enum restore_result answerer_restore(pid_t pid)
{
	struct error err;

	return restore_process(pid, answerer_run_id(pid), &err);
}

bool answerer_has_patched_pages(pid_t pid)
{
	AUTO(free) char *text = file_read("/proc/%d/maps", pid);

	return strstr(text, "/memfd:utrace:");
}

void answerer_finish_restored(struct subject subject)
{
	assert_false(answerer_has_patched_pages(subject.pid));
	assert_int_equal(proc_status_number(subject.pid, "TracerPid"), 0);
	assert_int_equal(subject_ask(subject, ANSWER), ORIGINAL);
	assert_int_equal(subject_ask(subject, SEMAPHORE), 0);
	assert_int_equal(subject_finish(subject), 0);
}
