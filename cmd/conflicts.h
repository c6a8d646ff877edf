// SPDX-License-Identifier: GPL-2.0-or-later
/* Options that make no sense together. */
#pragma once

#include "session/config.h"

/* Fails with the first contradiction. */
bool conflicts_check(const struct config *config, struct error *err);

/* An option given that only the uprobe engine has, or NULL. */
const char *conflicts_uprobe_option(const struct config *config);
