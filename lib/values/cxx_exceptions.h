// SPDX-License-Identifier: GPL-2.0-or-later
/* The type of a C++ exception, from the arguments of the Itanium ABI's functions. */
#pragma once

#include "binary/binary.h"
#include "values/fetch_plan.h"
#include "values/request.h"

/* Each plan shows one value, a name. It is read at the entry, and lasts as long as the request. */

/* __cxa_throw */
struct fetch_plan cxx_exception_at_throw(struct request *request, struct binary *binary);

/* __cxa_begin_catch */
struct fetch_plan cxx_exception_at_catch(struct request *request, struct binary *binary);
