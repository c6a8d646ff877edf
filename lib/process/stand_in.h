// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A child that works on utrace's own memory and descriptors while utrace waits, and that finishes
 * even if utrace is killed. It is a process of its own, and so the tracer of whatever it seizes.
 */
#pragma once

enum stand_in_result {
	STAND_IN_DONE,
	STAND_IN_UNAVAILABLE, /* none could be made, and nothing has run */
	STAND_IN_KILLED,
};

/* `work` must start no thread, and take no lock that another of utrace's threads could hold. */
enum stand_in_result stand_in_run(void (*work)(void *context), void *context);
