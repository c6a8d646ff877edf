// SPDX-License-Identifier: GPL-2.0-or-later
/* The system's users and groups. The static build has its own version, in cmd/package/static. */
#pragma once

#include <pwd.h>

#include "base/reporter.h"

/* By name, or else by number. The entry lasts until the next call. */
bool account_find(const char *user, const struct passwd **out, struct error *err);

/* Gives this process the user's supplementary groups, or returns false and leaves errno. */
bool account_set_groups(const struct passwd *user);

/* Warns if the system has sources of groups that account_set_groups() does not ask. */
void account_check_group_sources(const char *user, struct reporter *reporter);
