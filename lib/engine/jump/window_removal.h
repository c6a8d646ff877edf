// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Works out which windows can be taken out of running code while the others stay, and in what
 * order. The stubs stay as they are, so a thread may be anywhere in them, but not at a pad.
 */
#pragma once

#include "engine/jump/windows.h"

struct window_removal;

struct window_removal *window_removal_new(const struct windows *windows);
void window_removal_free(struct window_removal *removal);

/*
 * Appends the file's bytes for what can go, now that only the requests for which `is_wanted` is set
 * need their hits. None crosses a page. The code works after each run of them that is on one page.
 */
void window_removal_advance(struct window_removal *removal, const bool *is_wanted,
			    uint64_t page_size, patch_vector *out);

/* Drops, from what windows_write() gave, the patches that have gone. */
void window_removal_filter(const struct window_removal *removal, patch_vector *patches);
