// SPDX-License-Identifier: GPL-2.0-or-later
/* Calls once each of FUNCTIONS functions (a power of ten, 100 to 100000) named work_DIGITS. */
#include "many.h"

/* clang-format off */
#if FUNCTIONS == 100000
#define EACH(f) HUNDRED_THOUSAND(f, work_)
#elif FUNCTIONS == 10000
#define EACH(f) TEN_THOUSAND(f, work_)
#elif FUNCTIONS == 1000
#define EACH(f) THOUSAND(f, work_)
#else
#define EACH(f) HUNDRED(f, work_)
#endif

#define CALL(name) name(1, 3);

EACH(DEFINE)

int main(void)
{
	EACH(CALL)
	return 0;
}
/* clang-format on */
