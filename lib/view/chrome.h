// SPDX-License-Identifier: GPL-2.0-or-later
/* The Trace Event Format of Chrome, which Perfetto and speedscope read: a timeline of calls. */
#pragma once

#include "base/buffer.h"
#include "trace/event.h"
#include "view/tally.h"

struct sink *chrome_new(struct buffer *out, const struct tally *tally);
