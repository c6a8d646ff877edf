// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells a file that was written to from one whose timestamps merely moved, as after touch, chmod or
 * link. Only its segments are checksummed: debug information may be many times their size.
 */
#pragma once

#include <sys/stat.h>

#include "binary/binary.h"

/* `info` is what fstat gave before anything was read. The caller frees the result. */
struct fingerprint *fingerprint_take(const struct binary *binary, const struct stat *info);

/* Reads the file only if its timestamps have moved. Once false, it stays so. */
bool fingerprint_matches(struct fingerprint *fingerprint, const struct binary *binary);
