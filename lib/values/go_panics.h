// SPDX-License-Identifier: GPL-2.0-or-later
/* What a Go program panics with, from the argument of runtime.gopanic. */
#pragma once

#include "binary/binary.h"
#include "values/fetch_plan.h"
#include "values/request.h"

/*
 * The plan shows one value: the message, or else what an `any` would show. It is read at the entry,
 * and lasts as long as the request.
 */
struct fetch_plan go_panic_at_start(struct request *request, struct binary *binary);
