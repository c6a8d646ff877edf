// SPDX-License-Identifier: GPL-2.0-or-later
/* Recognises the programs that only start others: dynamic loaders, shells and env. */
#pragma once

#include "binary/binary.h"

/* Not musl's, which is its libc too. */
bool program_is_glibc_loader(const struct binary *binary);

/* glibc's or musl's, either of which can be run with a program as its argument. */
bool program_is_loader(struct binary *binary);

bool program_is_env(const struct binary *binary);

/* A shell, env or a loader. */
bool program_runs_others(struct binary *binary);
