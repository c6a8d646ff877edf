// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Rust's trait objects, for this folder only. One is shown as the type that its vtable is for, and
 * an error that was made from a string as that string.
 */
#pragma once

#include "values/library_types.h"

library_type_fn rust_objects_compile;
