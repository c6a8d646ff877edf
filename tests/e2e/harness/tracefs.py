# SPDX-License-Identifier: GPL-2.0-or-later
"""What a run has in the kernel.

Other runs come and go while a test looks, so everything here is about the run of one utrace
process, whose instance and event group are both named utrace_PID_RANDOM.
"""

import contextlib
import errno
import os
import secrets
from pathlib import Path

from .waiting import wait_until

TRACEFS = Path("/sys/kernel/tracing")


def instances(pid):
    return sorted(TRACEFS.glob(f"instances/utrace_{pid}_*"))


def events(pid):
    """The directories of the run's events."""
    try:
        return sorted(path.parent for path in TRACEFS.glob(f"events/utrace_{pid}_*/*/id"))
    except OSError:  # removed under our feet
        return events(pid)


def probes(pid):
    """The run's lines of uprobe_events."""
    lines = (TRACEFS / "uprobe_events").read_text(errors="replace").splitlines()
    return [line for line in lines if line[1:].startswith(f":utrace_{pid}_")]


def leftovers(pid):
    """A user who cannot look into tracefs cannot leave anything there either."""
    return instances(pid) + events(pid) if os.access(TRACEFS, os.X_OK) else []


def janitors(pid):
    """The pids of the janitors that hold the run's instance."""
    wanted = {str(path) for path in instances(pid)}
    found = []
    for process in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            if Path(f"/proc/{process}/comm").read_bytes() != b"utrace-janitor\n":
                continue
            if any(os.readlink(fd) in wanted for fd in Path(f"/proc/{process}/fd").iterdir()):
                found.append(int(process))
    return found


def append_definition(line):
    # Python's own "w" would truncate the file, which deletes everybody's probes.
    fd = os.open(TRACEFS / "uprobe_events", os.O_WRONLY | os.O_APPEND)
    try:
        os.write(fd, f"{line}\n".encode())
    finally:
        os.close(fd)


def try_removing(instance):
    """A run that is ending looks into every instance, which makes that busy for a moment."""
    try:
        instance.rmdir()
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
    return not instance.exists()


@contextlib.contextmanager
def foreign_probe(program, file_offset):
    """Somebody else's probe, enabled in their own instance. Yields that instance's directory."""
    name = f"bystander_{secrets.token_hex(4)}"
    instance = TRACEFS / "instances" / name
    enable = instance / "events" / name / "probe/enable"
    with contextlib.ExitStack() as undo:
        append_definition(f"p:{name}/probe {program}:{file_offset:#x}")
        undo.callback(append_definition, f"-:{name}/probe")
        instance.mkdir()
        undo.callback(wait_until, lambda: try_removing(instance), "the instance to be free")
        enable.write_text("1")
        undo.callback(enable.write_text, "0")
        yield instance
