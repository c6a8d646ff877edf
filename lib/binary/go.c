// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/go.h"

#include "binary/go_table.h"

bool go_is_go_code(struct binary *binary, uint64_t vaddr)
{
	return go_table_find(binary, vaddr);
}

bool go_is_assembly(struct binary *binary, uint64_t vaddr)
{
	const struct go_function *function = go_table_find(binary, vaddr);

	return function && (function->flags & (GO_TOP_FRAME | GO_WRITES_SP | GO_ASSEMBLY));
}

const char *go_obstacle(struct binary *binary)
{
	return binary->is_go ? go_table_fault(binary) : NULL;
}
