// SPDX-License-Identifier: GPL-2.0-or-later
/* Rust's std::io::Error, as its errno or else its ErrorKind. For this folder only. */
#pragma once

#include "values/library_types.h"

library_type_fn rust_io_error_compile;
