// SPDX-License-Identifier: GPL-2.0-or-later
/* A process to attach to. It says that it has started, and then calls tick() until it is killed. */
#include <stdio.h>
#include <unistd.h>

static int tick(int number)
{
	return number + 1;
}

int main(void)
{
	puts("started");
	fflush(stdout);
	while (tick(41) == 42)
		usleep(10000);
	return 1;
}
