# SPDX-License-Identifier: GPL-2.0-or-later
"""Running without privileges."""

import os
import pwd


def as_nobody():
    """The options of a Process that is not to be root. None are needed if the test is not."""
    if os.geteuid() != 0:
        return {}
    user = pwd.getpwnam("nobody")
    return dict(user=user.pw_uid, group=user.pw_gid, extra_groups=[])
