// SPDX-License-Identifier: GPL-2.0-or-later
/* The C library's commonly traced functions, for this folder only. */
#pragma once

/* As in C, with the types of builtin.h or void, and perhaps ... at the end; NULL comes last. */
extern const char *const libc_prototypes[];
