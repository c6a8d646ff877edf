// SPDX-License-Identifier: GPL-2.0-or-later
/* The type of a C++ exception, from the arguments of the Itanium ABI's functions. */
#pragma once

#include "values/fetch_plan.h"
#include "values/request.h"

/* Each plan shows one value, a name. It is read at the entry, and lasts as long as the request. */
struct fetch_plan cxx_exception_at_throw(struct request *request); /* __cxa_throw */
struct fetch_plan cxx_exception_at_catch(struct request *request); /* __cxa_begin_catch */
