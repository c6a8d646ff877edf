// SPDX-License-Identifier: GPL-2.0-or-later
/* A file's variables and vtables, by address. */
#pragma once

#include "binary/binary.h"

struct data_symbol {
	struct range vaddrs;
	const char *raw;
	const char *pointer_name; /* see below; NULL until it is asked for */
	bool is_local;
};

typedef VECTOR(struct data_symbol) data_symbol_vector;

/* In order of address. */
const data_symbol_vector *data_symbols_all(struct binary *binary);

/* &name, if a variable that the source has named begins at this address; else NULL. */
const char *data_symbols_pointer_name(struct binary *binary, uint64_t vaddr);
