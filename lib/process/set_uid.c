// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/set_uid.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "base/file.h"
#include "base/text.h"
#include "process/borrow.h"
#include "process/maps.h"
#include "process/proc.h"

enum {
	MAX_INTERPRETERS = 5, /* a script's interpreter may be a script */
	SCRIPT_HEADER_SIZE = 256,
};

/* The kernel lets a program have its privileges under such a tracer. */
static bool may_trace_anything(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	return syscall(SYS_capget, &header, sets) == 0 &&
	       (sets[CAP_TO_INDEX(CAP_SYS_PTRACE)].effective & CAP_TO_MASK(CAP_SYS_PTRACE));
}

static bool is_denied_to(pid_t pid, const char *path)
{
	struct statvfs mount;
	struct stat info;

	if (stat(path, &info) != 0)
		return false;

	bool is_set_gid = (info.st_mode & S_ISGID) && (info.st_mode & S_IXGRP);
	bool has_privileges =
		((info.st_mode & S_ISUID) && info.st_uid != proc_status_number(pid, "Uid")) ||
		(is_set_gid && info.st_gid != proc_status_number(pid, "Gid")) ||
		getxattr(path, "security.capability", NULL, 0) > 0;

	return has_privileges && !may_trace_anything() &&
	       proc_status_number(pid, "NoNewPrivs") <= 0 && statvfs(path, &mount) == 0 &&
	       !(mount.f_flag & ST_NOSUID);
}

/* For the caller to free; NULL unless the file is a script. */
static char *interpreter_of(const char *path)
{
	AUTO(close) int fd = file_open_regular(-1, path);
	char header[SCRIPT_HEADER_SIZE + 1] = "";

	if (fd < 0 || read(fd, header, SCRIPT_HEADER_SIZE) < 0 || !text_starts(header, "#!"))
		return NULL;

	const char *name = header + 2 + strspn(header + 2, " \t");

	return string_slice(name, strcspn(name, " \t\n"));
}

/* Whether utrace would cost this file its privileges. A script's own mode counts for nothing. */
static bool would_be_denied(const char *path)
{
	AUTO(free) char *program = string_copy(path);
	char *interpreter;

	for (int i = 0; i < MAX_INTERPRETERS && (interpreter = interpreter_of(program)); i++) {
		free(program);
		program = interpreter;
	}
	return is_denied_to(getpid(), program);
}

bool set_uid_was_denied(pid_t pid)
{
	AUTO(free) char *program = string_format("/proc/%d/exe", pid);

	return is_denied_to(pid, program);
}

/* What the kernel has put on a new program's stack, by address. */
struct exec_arguments {
	uint64_t path, argv, envp;
	uint64_t argc;
};

static bool read_word(int memory, uint64_t address, uint64_t *out)
{
	return file_read_at(memory, out, sizeof(*out), (off_t)address);
}

static bool read_arguments(int memory, uint64_t stack, struct exec_arguments *out)
{
	const size_t word = sizeof(uint64_t);
	uint64_t value;

	if (!read_word(memory, stack, &out->argc))
		return false;
	out->argv = stack + word;
	out->envp = out->argv + (out->argc + 1) * word;

	uint64_t at = out->envp;

	while (read_word(memory, at, &value) && value)
		at += word;
	for (at += word; read_word(memory, at, &value) && value != AT_NULL; at += 2 * word) {
		if (value == AT_EXECFN)
			return read_word(memory, at + word, &out->path);
	}
	return false;
}

/* For the caller to free. The read ends early at the top of the stack. */
static char *read_path(int memory, uint64_t address)
{
	char path[PATH_MAX + 1] = "";

	return string_copy(pread(memory, path, PATH_MAX, (off_t)address) > 0 ? path : "");
}

/* For the caller to free. */
static char *path_from_outside(pid_t tid, const char *path)
{
	return string_format("/proc/%d/%s/%s", tid, *path == '/' ? "root" : "cwd", path);
}

bool set_uid_would_be_lost(pid_t tid, uint64_t path_address)
{
	if (may_trace_anything())
		return false;

	AUTO(close) int memory = maps_open_memory(tid, O_RDONLY);
	AUTO(free) char *given = read_path(memory, path_address);
	AUTO(free) char *path = path_from_outside(tid, given);

	return access(path, R_OK) != 0 && access(path, X_OK) == 0 && would_be_denied(path);
}

static bool names_program(pid_t pid, const char *path)
{
	AUTO(free) char *program = string_format("/proc/%d/exe", pid);
	AUTO(free) char *named = path_from_outside(pid, path);
	struct stat one, other;

	return stat(program, &one) == 0 && stat(named, &other) == 0 && one.st_dev == other.st_dev &&
	       one.st_ino == other.st_ino;
}

/* The kernel has put the interpreters of a script, and their options, in front of its path. */
static bool drop_interpreters(int memory, const char *path, struct exec_arguments *arguments)
{
	for (uint64_t i = 1, address; i < arguments->argc && i <= 2ul * MAX_INTERPRETERS; i++) {
		uint64_t slot = arguments->argv + i * sizeof(address);
		AUTO(free)
		char *word = read_word(memory, slot, &address) ? read_path(memory, address) : NULL;

		if (word && text_equal(word, path)) {
			arguments->argv = slot;
			return true;
		}
	}
	return false;
}

bool set_uid_exec_again(pid_t pid, struct error *err)
{
	AUTO(borrow_end) struct borrowed *borrowed = NULL;
	struct exec_arguments arguments;

	if (!borrow_begin(pid, PTRACE_O_TRACESYSGOOD, &borrowed, err))
		return false;

	int memory = borrow_memory(borrowed);

	if (!read_arguments(memory, borrow_stack_pointer(borrowed), &arguments))
		return fail(err, "its arguments cannot be read");

	AUTO(free) char *path = read_path(memory, arguments.path);

	/* After fexecve, the path is that of a descriptor which may be closed by now. */
	if (!names_program(pid, path) && !drop_interpreters(memory, path, &arguments)) {
		AUTO(free) char *link = string_format("/proc/%d/exe", pid);
		AUTO(free) char *program = file_read_link(link);

		arguments.path =
			program && names_program(pid, program) ? borrow_text(borrowed, program) : 0;
	}
	if (!arguments.path)
		return fail(err, "its program has no path");
	return borrow_let_go(borrowed, SYS_execve,
			     (uint64_t[6]){ arguments.path, arguments.argv, arguments.envp }) ||
	       fail_errno(err, "it cannot be let go");
}
