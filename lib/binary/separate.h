// SPDX-License-Identifier: GPL-2.0-or-later
/* A file's debug information, wherever it is kept. For this folder only. */
#pragma once

#include <elfutils/libdw.h>

#include "binary/binary.h"

/* NULL if there is none. Its addresses are the binary's. */
Dwarf *separate_dwarf(struct binary *binary);
