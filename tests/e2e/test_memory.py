# SPDX-License-Identifier: GPL-2.0-or-later
"""Running out of memory is said, and is a failure like any other."""

import contextlib
import resource

from harness.processes import status_field
from harness.runs import FAILED, JSON, sanitizer_options


def test_running_out_of_memory_is_said(utrace, puppet):
    start, entry, *_ = utrace(JSON, "tick", "--", puppet, "tick 1").stdout.splitlines()
    run = utrace.start("-i", "-", JSON, env=sanitizer_options("allocator_may_return_null=1"))
    run.send(f"{start}\n{entry}\n")
    run.expect('"func":"tick"')
    room = (int(status_field(run.pid, "VmSize").split()[0]) << 10) + (2 << 20)
    resource.prlimit(run.pid, resource.RLIMIT_AS, (room, room))
    with contextlib.suppress(BrokenPipeError):
        run.send('{"type":"enter","func":"' + "x" * (7 << 20) + '"}\n')
    assert run.finish(FAILED).messages == ["out of memory (raise ulimit -v)"]
