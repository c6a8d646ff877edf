// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/account.h"

#include <grp.h>
#include <stdlib.h>

#include "base/text.h"

bool account_find(const char *user, const struct passwd **out, struct error *err)
{
	*out = getpwnam(user);
	if (!*out && text_is_decimal(user) && strlen(user) < 10)
		*out = getpwuid(strtoul(user, NULL, 10));
	return *out || fail(err, "cannot run as '%s': no such user", user);
}

bool account_set_groups(const struct passwd *user)
{
	return initgroups(user->pw_name, user->pw_gid) == 0;
}

/* NSS asks them all. */
void account_check_group_sources(const char *user, struct reporter *reporter)
{
	(void)user;
	(void)reporter;
}
