// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/lockdown.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/file.h"

/* A mount that has no place in any tree, and goes with its descriptor. */
static int mount_securityfs(void)
{
	AUTO(close) int context = (int)syscall(SYS_fsopen, "securityfs", FSOPEN_CLOEXEC);

	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

/* Containers and small systems do not have securityfs mounted. */
bool lockdown_forbids_tracing(void)
{
	AUTO(free) char *levels = file_read("/sys/kernel/security/lockdown");
	AUTO(close) int top = levels ? -1 : mount_securityfs();

	if (top >= 0)
		levels = file_read("/proc/self/fd/%d/lockdown", top);
	return levels && strstr(levels, "[confidentiality]");
}
