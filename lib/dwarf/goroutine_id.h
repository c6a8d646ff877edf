// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a goroutine keeps its id: by the version of Go, or else by the DWARF of runtime.g. */
#pragma once

#include "binary/binary.h"

/* The offset of goid in runtime.g; -1, after a warning, if unknown. */
int64_t goroutine_id_offset(struct binary *binary);
