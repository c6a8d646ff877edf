# SPDX-License-Identifier: GPL-2.0-or-later
"""Reads a whole trace into calls. Reading fails unless the trace is well formed and balanced."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

ENDS = {"return", "tail", "unwound", "unseen"}


@dataclass(eq=False)
class Call:
    func: str
    pid: int
    tid: int
    depth: int
    record: dict  # the JSON exit (or enter, if alone), or the parts of the last text line
    end: str = None
    parent: "Call" = field(default=None, repr=False)
    children: list = field(default_factory=list, repr=False)

    def __getitem__(self, name):
        return self.record[name]


class Trace:
    """`calls` is in order of entry. With --only there is no tree, so no parents or children."""

    def __init__(self):
        self.calls = []
        self._stacks = defaultdict(list)

    def counts(self):
        return Counter(call.func for call in self.calls)

    def calls_of(self, func):
        calls = [call for call in self.calls if call.func == func]
        assert calls, f"no call of {func} among {sorted(self.counts())[:20]}"
        return calls

    def ends(self, func):
        return Counter(call.end for call in self.calls_of(func))

    def callers(self, func):
        return Counter(call.parent and call.parent.func for call in self.calls_of(func))

    def _open(self, thread, call):
        stack = self._stacks[thread]
        assert call.depth == len(stack), f"{call} is inside {len(stack)} calls"
        if stack:
            call.parent = stack[-1]
            call.parent.children.append(call)
        stack.append(call)
        self.calls.append(call)

    def _close(self, thread, func, end):
        stack = self._stacks[thread]
        assert stack and stack[-1].func == func, f"{func} ends inside {stack[-1:]}"
        assert end in ENDS
        stack[-1].end = end
        return stack.pop()

    def _check_all_closed(self):
        still_open = [call for stack in self._stacks.values() for call in stack]
        assert not still_open


class JsonTrace(Trace):
    """Also has every line as `records`, and the total of lost events as `lost`."""

    def __init__(self, text, only=None):
        super().__init__()
        assert text.endswith("\n")
        self.records = [json.loads(line) for line in text[:-1].split("\n")]
        start, *body, end = self.records
        assert (start["type"], start["version"], end["type"]) == ("start", 1, "end")
        self.lost = end["lost"]

        for record in body:
            assert record["type"] in {"enter", "exit", "point", "lost", "summary", "process",
                                      "partial", "leak", "untracked"}
            if record["type"] in {"enter", "exit"}:
                self._add(record, only)
        self._check_all_closed()
        assert len({call["id"] for call in self.calls}) == len(self.calls)
        if not any(map(self.of_type, ("summary", "point", "leak"))):
            assert end["calls"] == len(self.calls)

        losses = [record["count"] for record in self.of_type("lost")]
        assert bool(losses) == bool(self.lost)
        assert None in losses or sum(losses) == self.lost

    def of_type(self, kind):
        return [record for record in self.records if record["type"] == kind]

    def _add(self, record, only):
        thread = record.get("task", record["tid"]), record["pid"]
        call = Call(record["func"], record["pid"], record["tid"], record["depth"], record,
                    record.get("end"))
        if only:
            assert record["type"] == only
            self.calls.append(call)
        elif record["type"] == "enter":
            self._open(thread, call)
            assert record.get("parent") == (call.parent and call.parent["id"])
        else:
            call = self._close(thread, record["func"], record["end"])
            for name in "id", "parent", "ts", "depth", "object", "offset", "args":
                assert record.get(name) == call.record.get(name), f"{name} changed in {record}"
            assert record["end"] != "return" or record["dur"] >= 0
            assert record["end"] == "return" or "ret" not in record
            call.record = record


def leaves_joined(text):
    """A call with nothing inside takes two lines if the machine was slow. This makes it one."""
    return re.sub(r"(?m) \{\r?\n *\S+ +\d+ +\d+ +\S+ +\} .*?(?= = | <\w| after\(|$)", "", text)


class TextTrace(Trace):
    """Also has the lines that mark lost events, as `losses`. For traces without --only."""

    COLUMNS = re.compile(r" *(?P<time>[\d:]+\.\d{6}) +(?P<pid>\d+) +(?P<tid>\d+)"
                         r" +(?P<duration>-|\d+\.\d{3})  (?P<indent>(?:  )*)(?P<call>\S.*)")
    OUTCOME = r"(?: = (?P<ret>.+)| <(?P<end>\w+)>)?"
    ENTRY = re.compile(r"(?P<func>.+?)\((?P<args>[^\s()=]+=.*?)?\)(?:(?P<opens> \{)|%s)" % OUTCOME)
    EXIT = re.compile(r"\} (?P<func>.+?)" + OUTCOME)
    LOSS = re.compile(r"[^(]*\blost\b[^(]*")

    def __init__(self, text):
        super().__init__()
        assert not text or text.endswith("\n")
        self.losses = []
        for line in text.split("\n")[:-1]:
            if self.LOSS.fullmatch(line):
                self.losses.append(line)
            else:
                self._add(line)
        self._check_all_closed()

    def _add(self, line):
        columns = self.COLUMNS.fullmatch(line)
        assert columns, f"not four columns and a call: {line!r}"
        closing = self.EXIT.fullmatch(columns["call"])
        shape = closing or self.ENTRY.fullmatch(columns["call"])
        assert shape, f"not a call: {line!r}"
        parts = {**columns.groupdict(), **shape.groupdict()}
        tid, depth = int(parts["tid"]), len(parts["indent"]) // 2

        if not closing:
            self._open(tid, Call(parts["func"], int(parts["pid"]), tid, depth, parts))
        if parts.get("opens"):
            assert parts["duration"] == "-"
            return
        call = self._close(tid, parts["func"], parts["end"] or "return")
        assert call.depth == depth
        assert call.end != "return" or parts["duration"] != "-"
        call.record = {**call.record, **parts}
