// SPDX-License-Identifier: GPL-2.0-or-later
/* A run's tracefs instance, and the janitor that removes it if utrace dies. See cleanup.h. */
#pragma once

#include "base/error.h"

struct instance {
	char name[32]; /* of the instance, and of the group of events */
	int lock_fd;
	int janitor_fd;
};

/*
 * Call it early: the janitor goes on to set the instance's clock, which takes the kernel about as
 * long as it takes utrace to find the functions.
 */
bool instance_open(struct instance **out, struct error *err);

/* Removes the instance and the events, and frees it. Close the ring first. */
bool instance_close(struct instance *instance, struct error *err);
