// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/lent_memfd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/file.h"

enum {
	/* From Linux 6.3. */
	MEMFD_NOT_EXECUTABLE = 0x8,
	MEMFD_EXECUTABLE = 0x10,
	SIZE_SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL,
};

/*
 * Asked first, since the kernel logs an error for each attempt. A PID namespace below utrace's may
 * be stricter still.
 */
static bool forbids_executable_memfds(void)
{
	AUTO(free) char *setting = file_read("/proc/sys/vm/memfd_noexec");

	return setting && setting[0] == '2';
}

static bool make(struct borrowed *borrowed, const char *name, unsigned kind, struct lent_memfd *out,
		 struct error *err)
{
	int theirs = kind == MEMFD_EXECUTABLE && forbids_executable_memfds()
			     ? -EACCES
			     : borrow_memfd(borrowed, name, MFD_ALLOW_SEALING | kind);
	bool is_forbidden = theirs == -EACCES && kind == MEMFD_EXECUTABLE;

	if (theirs == -EINVAL)
		theirs = borrow_memfd(borrowed, name, MFD_ALLOW_SEALING);
	if (theirs < 0) {
		errno = -theirs;
		return fail_errno(err, is_forbidden
					       ? "executable memfds are forbidden (vm.memfd_noexec)"
					       : "the process cannot make a memfd");
	}
	*out = (struct lent_memfd){ theirs, borrow_reopen(borrowed, O_RDWR) };
	if (out->ours < 0)
		return fail_errno(err, "a memfd of the process cannot be opened");
	/* Another thread may have closed it, and opened a file of its own under that number. */
	if (lseek(out->ours, 0, SEEK_END) != 0 || fcntl(out->ours, F_ADD_SEALS, F_SEAL_SHRINK) != 0)
		return fail(err, "the process has closed a memfd that was made for it");
	return true;
}

bool lent_memfd_for_code(struct borrowed *borrowed, const char *name, struct lent_memfd *out,
			 struct error *err)
{
	return make(borrowed, name, MEMFD_EXECUTABLE, out, err);
}

bool lent_memfd_for_data(struct borrowed *borrowed, const char *name, size_t size,
			 struct lent_memfd *out, struct error *err)
{
	if (!make(borrowed, name, MEMFD_NOT_EXECUTABLE, out, err))
		return false;
	if (ftruncate(out->ours, (off_t)size) != 0 ||
	    fcntl(out->ours, F_ADD_SEALS, SIZE_SEALS) != 0)
		return fail_errno(err, "memory for the stubs cannot be made");
	return true;
}

bool lent_memfd_write(const struct lent_memfd *memfd, const void *bytes, size_t size,
		      uint64_t offset)
{
	for (ssize_t done; size; size -= done, offset += done) {
		done = pwrite(memfd->ours, bytes, size, (off_t)offset);
		if (done <= 0)
			return false;
		bytes = (const char *)bytes + done;
	}
	return true;
}

/* Before Linux 6.7, F_SEAL_WRITE forbids even a shared mapping that is read-only. */
bool lent_memfd_seal(const struct lent_memfd *memfd)
{
	return fcntl(memfd->ours, F_ADD_SEALS, SIZE_SEALS | F_SEAL_FUTURE_WRITE) == 0;
}

void lent_memfd_close(struct lent_memfd *memfd)
{
	close_by_scope(&memfd->ours);
}
