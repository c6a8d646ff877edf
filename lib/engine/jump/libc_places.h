// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells the recorder where a space's C library keeps what belongs to each thread. */
#pragma once

#include "engine/jump/space.h"

/* By the files that the space has now. */
void libc_places_publish(const struct space *space);
