// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The system calls that utrace must see. To stop a thread at every call would slow it a
 * hundredfold, so each instruction that may make one of these has a hook, which summons utrace.
 */
#pragma once

#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "recorder/shared.h"

#ifdef SYS_arch_prctl
#include <asm/prctl.h>
#define THREAD_POINTER_CALLS SYS_arch_prctl
#else
#define THREAD_POINTER_CALLS
#endif

#ifdef SYS_fork
#define FORK_CALLS SYS_fork, SYS_vfork
#define PLAIN_FORK_NUMBERS SYS_clone, SYS_fork
#else
#define PLAIN_FORK_NUMBERS SYS_clone
#define FORK_CALLS
#endif

/* Those that ptrace tells of by itself. They need hooks only in a process that it has let go. */
#define FAMILY_NUMBERS SYS_clone, SYS_clone3, SYS_execveat, FORK_CALLS

#define WATCHED_NUMBERS                                                                            \
	SYS_mmap, SYS_mprotect, SYS_pkey_mprotect, SYS_prctl, SYS_seccomp, SYS_ptrace, SYS_setuid, \
		SYS_setreuid, SYS_setresuid, SYS_execve, THREAD_POINTER_CALLS

enum watched_call {
	WATCHED_NOT,
	WATCHED_CODE,	 /* maps a file's code */
	WATCHED_REWRITE, /* makes patched code writable */
	WATCHED_FILTER,
	WATCHED_STRICT_MODE, /* seccomp's, which turns the cycle counter off too */
	WATCHED_NO_TICKS,
	WATCHED_NO_DUMP, /* after which only root can reach the memory of its children */
	WATCHED_TRACER,
	WATCHED_USER,
	WATCHED_EXEC,
	WATCHED_THREAD_POINTER,
	WATCHED_RENAME,
	WATCHED_FAMILY,
};

static inline bool watched_is_patched(const struct address_range *ranges, size_t count,
				      uint64_t start, uint64_t size)
{
	for (size_t i = 0; i < count; i++) {
		if (start < ranges[i].end && start + size > ranges[i].start)
			return true;
	}
	return false;
}

static inline enum watched_call watched_prctl(int option, uint64_t value)
{
	if (option == PR_SET_SECCOMP)
		return value == SECCOMP_MODE_STRICT ? WATCHED_STRICT_MODE : WATCHED_FILTER;
	if (option == PR_SET_TSC && value != PR_TSC_ENABLE)
		return WATCHED_NO_TICKS;
	if (option == PR_SET_DUMPABLE && !value)
		return WATCHED_NO_DUMP;
	if (option == PR_SET_NAME)
		return WATCHED_RENAME;
	return option == PR_SET_PTRACER ? WATCHED_TRACER : WATCHED_NOT;
}

static inline enum watched_call watched_call_of(uint32_t number, const uint64_t *args,
						const struct address_range *patched, size_t count)
{
	switch (number) {
	case SYS_mmap:
		return (args[2] & PROT_EXEC) && !(args[3] & MAP_ANONYMOUS) ? WATCHED_CODE
									   : WATCHED_NOT;
	case SYS_mprotect:
	case SYS_pkey_mprotect:
		return (args[2] & PROT_WRITE) &&
				       watched_is_patched(patched, count, args[0], args[1])
			       ? WATCHED_REWRITE
			       : WATCHED_NOT;
	case SYS_prctl:
		return watched_prctl((int)args[0], args[1]);
	case SYS_seccomp:
		return (uint32_t)args[0] == SECCOMP_SET_MODE_STRICT   ? WATCHED_STRICT_MODE
		       : (uint32_t)args[0] == SECCOMP_SET_MODE_FILTER ? WATCHED_FILTER
								      : WATCHED_NOT;
	case SYS_ptrace:
		return WATCHED_TRACER;
	case SYS_setuid:
	case SYS_setreuid:
	case SYS_setresuid:
		return WATCHED_USER;
	case SYS_execve:
		return WATCHED_EXEC;
#ifdef SYS_fork
	case SYS_fork:
	case SYS_vfork:
#endif
	case SYS_clone:
	case SYS_clone3:
	case SYS_execveat:
		return WATCHED_FAMILY;
#ifdef SYS_arch_prctl
	case SYS_arch_prctl:
		return (int)args[0] == ARCH_SET_FS ? WATCHED_THREAD_POINTER : WATCHED_NOT;
#endif
	default:
		return WATCHED_NOT;
	}
}
