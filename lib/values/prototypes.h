// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The built-in prototypes, for this folder only. Each table has one C declaration a row, and ends
 * with NULL. A row is parsed only when its function is traced.
 */
#pragma once

/* These apply without --pretty too, where there is no debug information. Scripts rely on them. */
extern const char *const libc_prototypes[];

/* These need --pretty. One of libc comes before its namesake above. */
extern const char *const libc_pretty_prototypes[];
extern const char *const openssl_prototypes[], *const sqlite_prototypes[], *const zlib_prototypes[];

/* The enums that those use. */
extern const char sqlite_preamble[], zlib_preamble[];

/* A socket's address that the call gives, which may be longer than the room for it. */
#define PEER "_Out_writes_bytes_to_(*addrlen, *addrlen) struct sockaddr *addr, socklen_t *addrlen"

#define PRINTF_AT(number) " __attribute__((format(printf, " #number ", " #number " + 1)))"
