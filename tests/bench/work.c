// SPDX-License-Identifier: GPL-2.0-or-later
#include "work.h"

#ifdef THROUGH_POINTER
static long add(long index, long step)
{
	return index + step;
}

static long (*volatile const operation)(long, long) = add;

long work(long index, long step)
{
	return operation(index, step);
}
#else
long work(long index, long step)
{
	return index + step;
}
#endif
