// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/c_constants.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <locale.h>
#include <netdb.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <syslog.h>
#include <time.h>

#include "base/text.h"
#include "values/c_flags.h"

/* clang-format off */
#define C(name) { #name, (uint32_t)(name) }
#define NAMES(...) (const struct enumerator[]){ __VA_ARGS__ }
#define CONSTANTS(type_name, base, how, ...) {                                              \
	TYPE_ENUM, .is_signed = (base)-1 < (base)1, .name = #type_name, .size = sizeof(base), \
	.alignment = sizeof(base), .enumerators = NAMES(__VA_ARGS__), .annotation = (how),  \
	.count = sizeof(NAMES(__VA_ARGS__)) / sizeof(struct enumerator) }
#define FIELD(mask) &(const struct annotation){ .compile = c_flags_compile, .field_mask = (mask) }
#define ENUM(name, ...) CONSTANTS(name, int, NULL, __VA_ARGS__)
#define FLAGS(name, ...) CONSTANTS(name, int, &annotation_flags, __VA_ARGS__)

/* A flag that includes another, as O_SYNC does O_DSYNC, comes before it. */
#define FILE_FLAGS                                                                           \
	C(O_CREAT), C(O_EXCL), C(O_NOCTTY), C(O_TRUNC), C(O_APPEND), C(O_NONBLOCK), C(O_SYNC), \
	C(O_DSYNC), C(O_ASYNC), C(O_DIRECT), C(O_TMPFILE), C(O_DIRECTORY), C(O_NOFOLLOW),     \
	C(O_NOATIME), C(O_CLOEXEC), C(O_PATH)

enum {
	SOCKET_TYPE_MASK = 0xf /* the kernel's SOCK_TYPE_MASK, which it does not export */
};

static const struct type types[] = {
	CONSTANTS(open_flags_t, int, FIELD(O_ACCMODE), C(O_RDONLY), C(O_WRONLY), C(O_RDWR),
		  FILE_FLAGS),
	FLAGS(fd_flags_t, C(O_NONBLOCK), C(O_DIRECT), C(O_CLOEXEC)),
	ENUM(dirfd_t, C(AT_FDCWD)),
	FLAGS(at_flags_t, C(AT_SYMLINK_NOFOLLOW), C(AT_SYMLINK_FOLLOW), C(AT_NO_AUTOMOUNT),
	      C(AT_EMPTY_PATH)),
	FLAGS(unlink_flags_t, C(AT_REMOVEDIR)),
	FLAGS(access_flags_t, C(AT_SYMLINK_NOFOLLOW), C(AT_EACCESS), C(AT_EMPTY_PATH)),
	FLAGS(access_mode_t, C(F_OK), C(R_OK), C(W_OK), C(X_OK)),
	ENUM(file_type_t, C(S_IFREG), C(S_IFDIR), C(S_IFLNK), C(S_IFCHR), C(S_IFBLK), C(S_IFIFO),
	     C(S_IFSOCK)),
	ENUM(whence_t, C(SEEK_SET), C(SEEK_CUR), C(SEEK_END), C(SEEK_DATA), C(SEEK_HOLE)),
	ENUM(fcntl_command_t, C(F_DUPFD), C(F_GETFD), C(F_SETFD), C(F_GETFL), C(F_SETFL),
	     C(F_GETLK), C(F_SETLK), C(F_SETLKW), C(F_SETOWN), C(F_GETOWN), C(F_SETSIG),
	     C(F_GETSIG), C(F_OFD_GETLK), C(F_OFD_SETLK), C(F_OFD_SETLKW), C(F_SETLEASE),
	     C(F_GETLEASE), C(F_NOTIFY), C(F_DUPFD_CLOEXEC), C(F_SETPIPE_SZ), C(F_GETPIPE_SZ),
	     C(F_ADD_SEALS), C(F_GET_SEALS)),
	CONSTANTS(ioctl_request_t, unsigned long, FIELD(UINT64_MAX), C(TCGETS), C(TCSETS),
		  C(TCSETSW), C(TCSETSF), C(TCFLSH), C(TIOCSCTTY), C(TIOCNOTTY), C(TIOCGPGRP),
		  C(TIOCSPGRP), C(TIOCOUTQ), C(TIOCGWINSZ), C(TIOCSWINSZ), C(FIONREAD), C(FIONBIO),
		  C(FIOCLEX), C(FIONCLEX), C(FIOASYNC), C(SIOCGIFCONF), C(SIOCGIFFLAGS),
		  C(SIOCGIFADDR), C(SIOCGIFMTU), C(SIOCGIFHWADDR), C(SIOCGIFINDEX)),
	FLAGS(flock_operation_t, C(LOCK_SH), C(LOCK_EX), C(LOCK_UN), C(LOCK_NB)),
	FLAGS(fnmatch_flags_t, C(FNM_PATHNAME), C(FNM_NOESCAPE), C(FNM_PERIOD), C(FNM_LEADING_DIR),
	      C(FNM_CASEFOLD), C(FNM_EXTMATCH)),

	FLAGS(protection_t, C(PROT_NONE), C(PROT_READ), C(PROT_WRITE), C(PROT_EXEC),
	      C(PROT_GROWSDOWN), C(PROT_GROWSUP)),
	CONSTANTS(mmap_flags_t, int, FIELD(MAP_TYPE), C(MAP_SHARED), C(MAP_PRIVATE),
		  C(MAP_SHARED_VALIDATE), C(MAP_FIXED), C(MAP_ANONYMOUS), C(MAP_GROWSDOWN),
		  C(MAP_DENYWRITE), C(MAP_LOCKED), C(MAP_NORESERVE), C(MAP_POPULATE),
		  C(MAP_NONBLOCK), C(MAP_STACK), C(MAP_HUGETLB), C(MAP_SYNC),
		  C(MAP_FIXED_NOREPLACE)),
	FLAGS(mremap_flags_t, C(MREMAP_MAYMOVE), C(MREMAP_FIXED)),
	FLAGS(msync_flags_t, C(MS_ASYNC), C(MS_SYNC), C(MS_INVALIDATE)),
	FLAGS(memfd_flags_t, C(MFD_CLOEXEC), C(MFD_ALLOW_SEALING), C(MFD_HUGETLB)),
	ENUM(advice_t, C(MADV_NORMAL), C(MADV_RANDOM), C(MADV_SEQUENTIAL), C(MADV_WILLNEED),
	     C(MADV_DONTNEED), C(MADV_FREE), C(MADV_REMOVE), C(MADV_DONTFORK), C(MADV_DOFORK),
	     C(MADV_MERGEABLE), C(MADV_UNMERGEABLE), C(MADV_HUGEPAGE), C(MADV_NOHUGEPAGE),
	     C(MADV_DONTDUMP), C(MADV_DODUMP), C(MADV_WIPEONFORK), C(MADV_KEEPONFORK)),

	ENUM(address_family_t, C(AF_UNSPEC), C(AF_UNIX), C(AF_INET), C(AF_INET6), C(AF_NETLINK),
	     C(AF_PACKET), C(AF_CAN), C(AF_BLUETOOTH), C(AF_ALG), C(AF_VSOCK), C(AF_XDP)),
	CONSTANTS(socket_type_t, int, FIELD(SOCKET_TYPE_MASK), C(SOCK_STREAM), C(SOCK_DGRAM),
		  C(SOCK_RAW), C(SOCK_RDM), C(SOCK_SEQPACKET), C(SOCK_NONBLOCK), C(SOCK_CLOEXEC)),
	FLAGS(message_flags_t, C(MSG_OOB), C(MSG_PEEK), C(MSG_DONTROUTE), C(MSG_CTRUNC),
	      C(MSG_TRUNC), C(MSG_DONTWAIT), C(MSG_EOR), C(MSG_WAITALL), C(MSG_CONFIRM),
	      C(MSG_ERRQUEUE), C(MSG_NOSIGNAL), C(MSG_MORE), C(MSG_ZEROCOPY), C(MSG_FASTOPEN),
	      C(MSG_CMSG_CLOEXEC)),
	ENUM(shutdown_how_t, C(SHUT_RD), C(SHUT_WR), C(SHUT_RDWR)),
	ENUM(socket_level_t, C(SOL_SOCKET), C(IPPROTO_IP), C(IPPROTO_TCP), C(IPPROTO_UDP),
	     C(IPPROTO_IPV6), C(SOL_PACKET), C(SOL_NETLINK)),
	ENUM(address_error_t, C(EAI_BADFLAGS), C(EAI_NONAME), C(EAI_AGAIN), C(EAI_FAIL),
	     C(EAI_NODATA), C(EAI_FAMILY), C(EAI_SOCKTYPE), C(EAI_SERVICE), C(EAI_ADDRFAMILY),
	     C(EAI_MEMORY), C(EAI_SYSTEM), C(EAI_OVERFLOW)),
	FLAGS(epoll_flags_t, C(EPOLL_CLOEXEC)),
	ENUM(epoll_operation_t, C(EPOLL_CTL_ADD), C(EPOLL_CTL_DEL), C(EPOLL_CTL_MOD)),
	FLAGS(eventfd_flags_t, C(EFD_SEMAPHORE), C(EFD_NONBLOCK), C(EFD_CLOEXEC)),

	ENUM(signal_t, C(SIGHUP), C(SIGINT), C(SIGQUIT), C(SIGILL), C(SIGTRAP), C(SIGABRT),
	     C(SIGBUS), C(SIGFPE), C(SIGKILL), C(SIGUSR1), C(SIGSEGV), C(SIGUSR2), C(SIGPIPE),
	     C(SIGALRM), C(SIGTERM), C(SIGSTKFLT), C(SIGCHLD), C(SIGCONT), C(SIGSTOP), C(SIGTSTP),
	     C(SIGTTIN), C(SIGTTOU), C(SIGURG), C(SIGXCPU), C(SIGXFSZ), C(SIGVTALRM), C(SIGPROF),
	     C(SIGWINCH), C(SIGIO), C(SIGPWR), C(SIGSYS)),
	ENUM(mask_how_t, C(SIG_BLOCK), C(SIG_UNBLOCK), C(SIG_SETMASK)),
	FLAGS(wait_options_t, C(WNOHANG), C(WUNTRACED), C(WCONTINUED), C(__WALL)),
	ENUM(clockid_t, C(CLOCK_REALTIME), C(CLOCK_MONOTONIC), C(CLOCK_PROCESS_CPUTIME_ID),
	     C(CLOCK_THREAD_CPUTIME_ID), C(CLOCK_MONOTONIC_RAW), C(CLOCK_REALTIME_COARSE),
	     C(CLOCK_MONOTONIC_COARSE), C(CLOCK_BOOTTIME), C(CLOCK_TAI)),
	FLAGS(timer_flags_t, C(TIMER_ABSTIME)),
	ENUM(resource_t, C(RLIMIT_CPU), C(RLIMIT_FSIZE), C(RLIMIT_DATA), C(RLIMIT_STACK),
	     C(RLIMIT_CORE), C(RLIMIT_RSS), C(RLIMIT_NPROC), C(RLIMIT_NOFILE), C(RLIMIT_MEMLOCK),
	     C(RLIMIT_AS), C(RLIMIT_LOCKS), C(RLIMIT_SIGPENDING), C(RLIMIT_MSGQUEUE),
	     C(RLIMIT_NICE), C(RLIMIT_RTPRIO), C(RLIMIT_RTTIME)),
	ENUM(sysconf_name_t, C(_SC_ARG_MAX), C(_SC_CHILD_MAX), C(_SC_CLK_TCK), C(_SC_NGROUPS_MAX),
	     C(_SC_OPEN_MAX), C(_SC_PAGESIZE), C(_SC_IOV_MAX), C(_SC_GETGR_R_SIZE_MAX),
	     C(_SC_GETPW_R_SIZE_MAX), C(_SC_NPROCESSORS_CONF), C(_SC_NPROCESSORS_ONLN),
	     C(_SC_PHYS_PAGES), C(_SC_AVPHYS_PAGES), C(_SC_HOST_NAME_MAX)),
	ENUM(locale_category_t, C(LC_CTYPE), C(LC_NUMERIC), C(LC_TIME), C(LC_COLLATE),
	     C(LC_MONETARY), C(LC_MESSAGES), C(LC_ALL)),
	FLAGS(dlopen_flags_t, C(RTLD_LAZY), C(RTLD_NOW), C(RTLD_NOLOAD), C(RTLD_DEEPBIND),
	      C(RTLD_GLOBAL), C(RTLD_NODELETE)),
	FLAGS(random_flags_t, C(GRND_NONBLOCK), C(GRND_RANDOM)),
	ENUM(log_priority_t, C(LOG_EMERG), C(LOG_ALERT), C(LOG_CRIT), C(LOG_ERR), C(LOG_WARNING),
	     C(LOG_NOTICE), C(LOG_INFO), C(LOG_DEBUG)),
	FLAGS(accept_flags_t, C(SOCK_NONBLOCK), C(SOCK_CLOEXEC)),
};

const struct type poll_events_type =
	CONSTANTS(poll_events_t, short, &annotation_flags, C(POLLIN), C(POLLPRI), C(POLLOUT),
		  C(POLLERR), C(POLLHUP), C(POLLNVAL), C(POLLRDNORM), C(POLLRDBAND), C(POLLWRNORM),
		  C(POLLWRBAND), C(POLLRDHUP));

const struct type epoll_events_type =
	CONSTANTS(epoll_events_t, uint32_t, &annotation_flags, C(EPOLLIN), C(EPOLLPRI), C(EPOLLOUT),
		  C(EPOLLERR), C(EPOLLHUP), C(EPOLLRDHUP), C(EPOLLEXCLUSIVE), C(EPOLLWAKEUP),
		  C(EPOLLONESHOT), C(EPOLLET));
/* clang-format on */

const struct type *c_constants_type(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		if (text_equal(types[i].name, name))
			return &types[i];
	}
	return NULL;
}

bool c_constants_find(const char *name, int *out)
{
	for (const struct type *type = types; type < types + COUNT_OF(types); type++) {
		for (size_t i = 0; i < type->count; i++) {
			*out = (int)type->enumerators[i].bits;
			if (text_equal(type->enumerators[i].name, name))
				return true;
		}
	}
	return false;
}

void c_constants_add_name(struct buffer *out, const struct type *type, uint64_t bits)
{
	for (size_t i = 0; i < type->count; i++) {
		if (type->enumerators[i].bits == bits)
			return buffer_text(out, type->enumerators[i].name);
	}
	buffer_unsigned(out, bits);
}
