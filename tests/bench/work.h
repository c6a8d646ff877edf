// SPDX-License-Identifier: GPL-2.0-or-later
/* The function that is traced. It does next to nothing, so that the time is the tracer's. */
#pragma once

long work(long index, long step);
