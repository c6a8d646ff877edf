// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/install.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "answerer.h"
#include "base/file.h"
#include "process/maps.h"
#include "process/proc.h"
#include "unit.h"

TEST(patches_and_semaphores_go_in_and_come_out)
{
	struct subject subject = answerer_start_patched(answerer_serve);

	assert_int_equal(subject_ask(subject, SEMAPHORE), 1);
	subject_await_sleep(subject.pid);
	assert_int_equal(answerer_restore(subject.pid), RESTORE_DONE);
	answerer_finish_restored(subject);
}

TEST(patched_pages_are_read_as_their_files)
{
	struct subject subject = answerer_start_patched(answerer_serve);
	AUTO(maps_free) mapping_vector ours = { 0 };
	AUTO(maps_free) mapping_vector theirs = { 0 };
	AUTO(close) int program = open("/proc/self/exe", O_RDONLY);

	maps_read(getpid(), &ours);
	maps_read(subject.pid, &theirs);
	assert_true(answerer_has_patched_pages(subject.pid));
	assert_int_equal(theirs.count, ours.count);
	for (size_t i = 0; i < ours.count; i++) {
		const struct mapping *a = &ours.items[i], *b = &theirs.items[i];
		bool has_patch =
			range_has((struct range){ a->start, a->end }, (uint64_t)answerer_function);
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
	struct subject subject = subject_start(answerer_serve_by_reads);
	AUTO(close) int memory = maps_open_memory(subject.pid, O_RDWR);
	struct error err;

	subject_hold(subject.pid);
	assert_int_equal(
		pwrite(memory, "\1\2\3\4", 4, (off_t)answerer_function + FUNCTION_SIZE - 4), 4);
	assert_false(answerer_patch_held(subject.pid, &err));
	assert_non_null(strstr(err.text, "differs from the file's"));
	assert_false(restore_is_touched(subject.pid, answerer_run_id(subject.pid)));
	assert_int_equal(answerer_restore(subject.pid), RESTORE_DONE);
	answerer_finish_restored(subject);
}

TEST(another_tracers_breakpoint_is_no_difference_and_is_left_out)
{
#ifdef __x86_64__
	static const uint8_t breakpoint[] = { 0xcc };
#else
	static const uint8_t breakpoint[] = { 0xa0, 0x00, 0x20, 0xd4 };
#endif
	struct subject subject = subject_start(answerer_serve_by_reads);
	AUTO(close) int memory = maps_open_memory(subject.pid, O_RDWR);

	assert_int_equal(pwrite(memory, breakpoint, sizeof(breakpoint), (off_t)answerer_function),
			 sizeof(breakpoint));
	answerer_patch(subject.pid);
	assert_int_equal(subject_ask(subject, ANSWER), PATCHED);
	assert_int_equal(answerer_restore(subject.pid), RESTORE_DONE);
	answerer_finish_restored(subject);
}

TEST(shared_memory_is_shared_and_its_size_is_sealed)
{
	struct subject subject = subject_start(answerer_serve_by_reads);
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
	assert_int_equal(answerer_restore(subject.pid), RESTORE_DONE);
	answerer_finish_restored(subject);
}

TEST(stubs_that_cannot_be_within_reach_are_refused)
{
	AUTO(binary_close) struct binary *binary = answerer_open_binary();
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
	  cmocka_unit_test(patched_pages_are_read_as_their_files),
	  cmocka_unit_test(a_page_that_differs_from_the_files_is_refused_with_nothing_changed),
	  cmocka_unit_test(another_tracers_breakpoint_is_no_difference_and_is_left_out),
	  cmocka_unit_test(shared_memory_is_shared_and_its_size_is_sealed),
	  cmocka_unit_test(stubs_that_cannot_be_within_reach_are_refused))
