// SPDX-License-Identifier: GPL-2.0-or-later
/* Sizes and offsets are those that utrace is compiled with, since a target has the same ABI. */
#include "values/c_standard.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdalign.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <uchar.h>
#include <wchar.h>

#include "base/text.h"
#include "values/c_constants.h"
#include "values/c_flags.h"
#include "values/errno_value.h"

/* clang-format off */
#define SIZED(c_type) .size = sizeof(c_type), .alignment = alignof(c_type)
#define NUMBER(of_kind, type_name, c_type, ...) \
	{ (of_kind), .name = (type_name), SIZED(c_type), .is_signed = (c_type)-1 < (c_type)1, __VA_ARGS__ }
#define INTEGER(c_type) NUMBER(TYPE_INTEGER, #c_type, c_type)
#define REAL(type_name, c_type, ...) { TYPE_FLOAT, .name = (type_name), SIZED(c_type), __VA_ARGS__ }
#define POINTER(type_name, to) { TYPE_POINTER, .name = (type_name), SIZED(void *), .target = (to) }

static const struct type nothing = { TYPE_VOID, .name = "void" };
static const struct type word = POINTER(NULL, &nothing);
static const struct c_function handler = { { TYPE_FUNCTION, .size = 0 }, .result = &nothing };

static const struct type types[] = {
	INTEGER(int), INTEGER(size_t), INTEGER(long), INTEGER(unsigned int), INTEGER(unsigned long),
	{ TYPE_VOID, .name = "void" },
	{ TYPE_CHAR, .name = "char", SIZED(char), .is_signed = CHAR_MIN < 0 },
	INTEGER(signed char), INTEGER(unsigned char), INTEGER(short), INTEGER(unsigned short),
	INTEGER(long long), INTEGER(unsigned long long), INTEGER(__int128),
	INTEGER(unsigned __int128), INTEGER(__int128_t), INTEGER(__uint128_t),
	{ TYPE_BOOL, .name = "_Bool", SIZED(bool) }, { TYPE_BOOL, .name = "bool", SIZED(bool) },
	REAL("float", float), REAL("double", double),
	REAL("long double", long double, .is_long_double = true),
	REAL("_Float16", int16_t), REAL("_Float32", float), REAL("_Float64", double),
	REAL("_Float32x", double), REAL("_Float64x", long double, .is_long_double = true),
	REAL("_Float128", __int128), REAL("__float128", __int128),
	{ TYPE_UNKNOWN, .name = "__bf16" }, { TYPE_UNKNOWN, .name = "__fp16" },
	INTEGER(int8_t), INTEGER(int16_t), INTEGER(int32_t), INTEGER(int64_t),
	INTEGER(uint8_t), INTEGER(uint16_t), INTEGER(uint32_t), INTEGER(uint64_t),
	INTEGER(intptr_t), INTEGER(uintptr_t), INTEGER(intmax_t), INTEGER(uintmax_t),
	INTEGER(ptrdiff_t), INTEGER(ssize_t), INTEGER(wchar_t), INTEGER(wint_t), INTEGER(char16_t),
	INTEGER(char32_t), INTEGER(off_t), INTEGER(off64_t), INTEGER(loff_t), INTEGER(pid_t),
	INTEGER(uid_t), INTEGER(gid_t), INTEGER(id_t), INTEGER(dev_t), INTEGER(ino_t),
	INTEGER(time_t), INTEGER(clock_t), INTEGER(useconds_t), INTEGER(suseconds_t),
	INTEGER(socklen_t), INTEGER(sa_family_t), INTEGER(nfds_t), INTEGER(rlim_t),
	INTEGER(sig_atomic_t), INTEGER(u_char), INTEGER(u_short), INTEGER(u_int), INTEGER(u_long),
	INTEGER(ushort), INTEGER(uint), INTEGER(ulong),
	NUMBER(TYPE_INTEGER, "mode_t", mode_t, .annotation = &annotation_mode),
	NUMBER(TYPE_INTEGER, "wait_status_t", int, .annotation = &annotation_wait_status),
	POINTER("pthread_t", &nothing), POINTER("locale_t", &nothing),
	POINTER("nullptr_t", &nothing), POINTER("sighandler_t", &handler.type),
	/* As a parameter it is an address, with either convention. */
	{ TYPE_ARRAY, .name = "va_list", SIZED(va_list), .target = &word },
	{ TYPE_ARRAY, .name = "__builtin_va_list", SIZED(va_list), .target = &word },
	{ TYPE_STRUCT, .name = "FILE", .is_incomplete = true },
	{ TYPE_STRUCT, .name = "DIR", .is_incomplete = true },
};

#define TYPE(...) &(const struct type)__VA_ARGS__
#define FIELD(tag, member, of_type) { #member, (of_type), .offset = offsetof(struct tag, member) }
#define COUNT(tag, member) \
	FIELD(tag, member, TYPE(NUMBER(TYPE_INTEGER, NULL, typeof(((struct tag *)0)->member))))
#define MEMBERS(...) (const struct member[]){ __VA_ARGS__ }
#define STRUCT(tag, how, ...) {                                                               \
	TYPE_STRUCT, .name = #tag, SIZED(struct tag), .members = MEMBERS(__VA_ARGS__),        \
	.count = sizeof(MEMBERS(__VA_ARGS__)) / sizeof(struct member), .annotation = (how) }

static struct decoder compile_excerpt(struct value_walk *walk, const struct lvalue *value)
{
	struct decoder decoder = compile_struct(walk, value);

	decoder.is_cut = true;
	return decoder;
}

/* Only the members that matter most are listed. */
static const struct annotation excerpt = { .compile = compile_excerpt };

static const struct type iovec_type;

static const struct annotation iov_base = {
	annotation_compile_extent, .whole = &iovec_type, .offset = offsetof(struct iovec, iov_base),
	.extent = { .factors = { { "iov_len", .index = 1 } }, .factor_count = 1 },
};

static const struct type iovec_type = STRUCT(iovec, NULL,
	FIELD(iovec, iov_base,
	      TYPE({ TYPE_POINTER, SIZED(void *), .target = &nothing, .annotation = &iov_base })),
	COUNT(iovec, iov_len));

static const struct type *const structs[] = {
	&iovec_type,
	TYPE(STRUCT(timespec, NULL, COUNT(timespec, tv_sec), COUNT(timespec, tv_nsec))),
	TYPE(STRUCT(timeval, NULL, COUNT(timeval, tv_sec), COUNT(timeval, tv_usec))),
	TYPE(STRUCT(rlimit, NULL, COUNT(rlimit, rlim_cur), COUNT(rlimit, rlim_max))),
	TYPE(STRUCT(sockaddr, &excerpt, COUNT(sockaddr, sa_family))),
	TYPE(STRUCT(pollfd, NULL, COUNT(pollfd, fd), FIELD(pollfd, events, &poll_events_type),
		    FIELD(pollfd, revents, &poll_events_type))),
	TYPE(STRUCT(epoll_event, NULL, FIELD(epoll_event, events, &epoll_events_type),
		    FIELD(epoll_event, data, &word))),
	TYPE(STRUCT(stat, &excerpt,
		    FIELD(stat, st_mode,
			  TYPE(NUMBER(TYPE_INTEGER, "mode_t", mode_t, .annotation = &annotation_mode))),
		    COUNT(stat, st_size))),
};
/* clang-format on */

const struct type *c_standard_type(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		if (text_equal(types[i].name, name))
			return &types[i];
	}
	return text_equal(name, "error_t") ? &errno_type : c_constants_type(name);
}

const struct type *c_standard_struct(const char *tag)
{
	for (size_t i = 0; i < COUNT_OF(structs); i++) {
		if (text_equal(structs[i]->name, tag))
			return structs[i];
	}
	return NULL;
}
