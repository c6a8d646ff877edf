// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A goroutine that a signal has preempted may be parked inside a window when utrace attaches. Its
 * saved address cannot be moved to the stub, since the collector has to know it. But it goes on by
 * the return of runtime.asyncPreempt, so that is patched too, to divert it there as it leaves. This
 * takes no list of goroutines, no layout of the runtime's, and no waiting.
 */
#pragma once

#include "engine/jump/install.h"

/* The most that go_resumption_add() appends to so many bytes of other stubs. */
size_t go_resumption_size(const struct installation *installation, size_t stubs_size);

/*
 * For an installation that has all its other stubs and patches. It does nothing unless that is
 * live, and has Go code in a window. The error is a reason.
 */
bool go_resumption_add(struct installation *installation, struct error *err);

/* Whether a goroutine could be parked at one of its displaced instructions. */
bool go_resumption_is_needed(const struct installation *installation);

/* After install_stubs(): has the pages with that patch mapped before any others. */
void go_resumption_put_first(struct installation *installation);
