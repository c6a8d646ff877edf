// SPDX-License-Identifier: GPL-2.0-or-later
/* Aliases of a symbol's name, as the source spells it: nested C functions and Rust's paths. */
#pragma once

#include "base/buffer.h"

/* The length of a nested C function's name without gcc's number, as in add.0; otherwise 0. */
size_t spelling_unnumbered_length(const char *name);

/*
 * Rust's symbols put types in angle brackets, and its source need not. These add, one after
 * another and each with its NUL, the plain paths of such a name; for any other they add nothing.
 *
 * By the type that owns it: app::T::f for <app::T>::f, <&app::T as Trait>::f and
 * app::m::<impl app::T>::f, and app::f for app::f::<u8>.
 */
void spelling_add_type_paths(struct buffer *out, const char *name);

/*
 * By its trait: app::Trait::f for <u8 as app::Trait>::f. With `must_own`, only if the impl cannot
 * be in the type's crate, so that core::* leaves a program's own impl of Clone alone.
 */
void spelling_add_trait_paths(struct buffer *out, const char *name, bool must_own);
