// SPDX-License-Identifier: GPL-2.0-or-later
/* Applies a macro to many names, which end in digits. */
#pragma once

/* clang-format off */
#define TEN(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7) f(n##8) f(n##9)
#define HUNDRED(f, n) \
	TEN(f, n##0) TEN(f, n##1) TEN(f, n##2) TEN(f, n##3) TEN(f, n##4) \
	TEN(f, n##5) TEN(f, n##6) TEN(f, n##7) TEN(f, n##8) TEN(f, n##9)
#define THOUSAND(f, n) \
	HUNDRED(f, n##0) HUNDRED(f, n##1) HUNDRED(f, n##2) HUNDRED(f, n##3) HUNDRED(f, n##4) \
	HUNDRED(f, n##5) HUNDRED(f, n##6) HUNDRED(f, n##7) HUNDRED(f, n##8) HUNDRED(f, n##9)
#define TEN_THOUSAND(f, n) \
	THOUSAND(f, n##0) THOUSAND(f, n##1) THOUSAND(f, n##2) THOUSAND(f, n##3) THOUSAND(f, n##4) \
	THOUSAND(f, n##5) THOUSAND(f, n##6) THOUSAND(f, n##7) THOUSAND(f, n##8) THOUSAND(f, n##9)
#define HUNDRED_THOUSAND(f, n) \
	TEN_THOUSAND(f, n##0) TEN_THOUSAND(f, n##1) TEN_THOUSAND(f, n##2) TEN_THOUSAND(f, n##3) \
	TEN_THOUSAND(f, n##4) TEN_THOUSAND(f, n##5) TEN_THOUSAND(f, n##6) TEN_THOUSAND(f, n##7) \
	TEN_THOUSAND(f, n##8) TEN_THOUSAND(f, n##9)

#define DEFINE(name) static long name(long index, long step) { return index + step; }
/* clang-format on */
