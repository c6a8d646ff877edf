// SPDX-License-Identifier: GPL-2.0-or-later
/* A hit in Go code reads through the goroutine register, with nothing to catch a fault. */
#pragma once

#include "plan/site.h"

/* Whether that register may hold something else at the site. */
bool go_site_lacks_goroutine(const struct site *site);
