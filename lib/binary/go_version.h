// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether Go built a file, and which release. */
#pragma once

#include "binary/binary.h"

/* The minor versions whose runtime structures are known. */
enum {
	OLDEST_KNOWN_GO = 18,
	NEWEST_KNOWN_GO = 27
};

bool go_version_is_go(struct Elf *elf);

/* 19 for go1.19.8; 0 if the file does not say. */
int go_version(struct binary *binary);

/* Warns of what is lost because neither the version nor DWARF gives a structure's layout. */
void go_version_warn(struct binary *binary, const char *consequence);
