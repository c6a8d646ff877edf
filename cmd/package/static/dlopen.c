// SPDX-License-Identifier: GPL-2.0-or-later
/* The linker sends calls of dlopen here. libtraceevent has one, for plugins that utrace never uses.
 */
#include <stddef.h>

void *refuse_dlopen(const char *file, int flags) __asm__("__wrap_dlopen");

void *refuse_dlopen(const char *file, int flags)
{
	(void)file;
	(void)flags;
	return NULL;
}
