// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/errno_value.h"

#include <errno.h>

/* clang-format off */
#define E(name) { "E" #name, E##name }

/* Of two names for one number, the first is shown. */
static const struct enumerator names[] = {
	E(PERM), E(NOENT), E(SRCH), E(INTR), E(IO), E(NXIO), E(2BIG), E(NOEXEC), E(BADF),
	E(CHILD), E(AGAIN), E(NOMEM), E(ACCES), E(FAULT), E(NOTBLK), E(BUSY), E(EXIST), E(XDEV),
	E(NODEV), E(NOTDIR), E(ISDIR), E(INVAL), E(NFILE), E(MFILE), E(NOTTY), E(TXTBSY), E(FBIG),
	E(NOSPC), E(SPIPE), E(ROFS), E(MLINK), E(PIPE), E(DOM), E(RANGE), E(DEADLK),
	E(NAMETOOLONG), E(NOLCK), E(NOSYS), E(NOTEMPTY), E(LOOP), E(NOMSG), E(IDRM), E(CHRNG),
	E(L2NSYNC), E(L3HLT), E(L3RST), E(LNRNG), E(UNATCH), E(NOCSI), E(L2HLT), E(BADE), E(BADR),
	E(XFULL), E(NOANO), E(BADRQC), E(BADSLT), E(BFONT), E(NOSTR), E(NODATA), E(TIME), E(NOSR),
	E(NONET), E(NOPKG), E(REMOTE), E(NOLINK), E(ADV), E(SRMNT), E(COMM), E(PROTO),
	E(MULTIHOP), E(DOTDOT), E(BADMSG), E(OVERFLOW), E(NOTUNIQ), E(BADFD), E(REMCHG),
	E(LIBACC), E(LIBBAD), E(LIBSCN), E(LIBMAX), E(LIBEXEC), E(ILSEQ), E(RESTART), E(STRPIPE),
	E(USERS), E(NOTSOCK), E(DESTADDRREQ), E(MSGSIZE), E(PROTOTYPE), E(NOPROTOOPT),
	E(PROTONOSUPPORT), E(SOCKTNOSUPPORT), E(OPNOTSUPP), E(PFNOSUPPORT), E(AFNOSUPPORT),
	E(ADDRINUSE), E(ADDRNOTAVAIL), E(NETDOWN), E(NETUNREACH), E(NETRESET), E(CONNABORTED),
	E(CONNRESET), E(NOBUFS), E(ISCONN), E(NOTCONN), E(SHUTDOWN), E(TOOMANYREFS), E(TIMEDOUT),
	E(CONNREFUSED), E(HOSTDOWN), E(HOSTUNREACH), E(ALREADY), E(INPROGRESS), E(STALE),
	E(UCLEAN), E(NOTNAM), E(NAVAIL), E(ISNAM), E(REMOTEIO), E(DQUOT), E(NOMEDIUM),
	E(MEDIUMTYPE), E(CANCELED), E(NOKEY), E(KEYEXPIRED), E(KEYREVOKED), E(KEYREJECTED),
	E(OWNERDEAD), E(NOTRECOVERABLE), E(RFKILL), E(HWPOISON), E(WOULDBLOCK), E(DEADLOCK),
	E(NOTSUP),
};
/* clang-format on */

const struct type errno_type = {
	.kind = TYPE_ENUM,
	.is_signed = true,
	.name = "errno",
	.size = sizeof(int),
	.alignment = sizeof(int),
	.count = COUNT_OF(names),
	.enumerators = names,
};

static void index_build(struct binary *binary, void *is_of_libc)
{
	struct variable own;

	/* glibc's is a thread-local variable of that name, but has no names for its values. */
	*(bool *)is_of_libc =
		!binary->is_go &&
		(!scope_find_global(&(struct scope){ .binary = binary }, "errno", &own) ||
		 !own.location.count || own.location.pieces[0].kind == PIECE_MISSING ||
		 base_is_thread_local(own.location.pieces[0].path.reg));
}

bool errno_is_of_libc(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(bool), index_build, NULL };

	return *(const bool *)binary_index(binary, &kind);
}
