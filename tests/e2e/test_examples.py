# SPDX-License-Identifier: GPL-2.0-or-later
"""Each command under EXAMPLES in utrace(1) is given to a shell, and does what the page says."""

import json
import os
import re
import secrets
import shutil
import signal
from collections import Counter

import pytest

from harness import ROOT
from harness.libraries import build_shelf, private_libraries
from harness.processes import status_field
from harness.runs import ENGINE, UTRACE, Run
from harness.traces import JsonTrace, TextTrace
from harness.waiting import wait_until

SECTION = (ROOT / "man/utrace.1").read_text().split("\n.Sh EXAMPLES\n")[1].split("\n.Sh ")[0]
COMMANDS = [line.replace(r"\(dq", '"').replace(r"\-", "-")
            for line in re.findall(r"^\.Dl (.+)$", SECTION, re.M)]

PAGE = "<p>hello</p>\n"
BIG_SIZE = 2 << 20
REQUESTS = "index.html", "missing", "big.bin", "slow"

CHECKS = {}


def example(words):
    """Makes a function the check of the command that has these words."""
    return lambda check: CHECKS.setdefault(words, check)


def on_this_engine(command):
    return re.sub("^utrace ", "utrace -j ", command) if ENGINE == "jump" else command


def marked(command):
    """The command as a test's parameter, for the engines that can run it."""
    marks = {"-p ": pytest.mark.attaches,
             **dict.fromkeys(["-x ./app handle_request", "--profile", "--event", "--cpu"],
                             pytest.mark.uprobes)}
    return pytest.param(command, marks=[mark for words, mark in marks.items() if words in command])


class Desk:
    """What the examples take for granted. The program, app.c, has a libc of its own."""

    def __init__(self, spawn, programs):
        self.spawn = spawn
        self.directory = programs.directory
        self.app = programs.build("app.c", flags=["-O0"])
        build_shelf(programs, "libplugin.so")
        (self.directory / "index.html").write_text(PAGE)
        (self.directory / "big.bin").write_bytes(bytes(BIG_SIZE))
        (self.directory / "start.sh").write_text("#!/bin/sh\n./app index.html missing\n")
        (self.directory / "start.sh").chmod(0o755)
        self.env = {**private_libraries(programs, self.app, "libc.so"),
                    "PATH": f"{UTRACE.parent}:{os.environ['PATH']}"}

    def start(self, command, **env):
        return self.spawn("sh", "-c", f"exec {on_this_engine(command)}", kind=Run,
                          env={**self.env, **env})

    def run(self, command):
        return self.start(command).finish()

    def watch(self, command, requests=REQUESTS):
        """Runs the command while the program serves the requests, and then types Ctrl-C."""
        server = self.spawn.ready(self.app, env=self.env)
        run = self.start(command, PID=str(server.pid)).armed()
        server.tell(*requests)
        run.signal(signal.SIGINT)
        run.wait()
        server.finish()
        return run

    def watch_by_name(self, command):
        """The same for -p NAME, with a name that nothing else on the machine has."""
        self.app = shutil.copy(self.app, self.directory / f"app-{secrets.token_hex(5)}")
        return self.watch(re.sub(r"-p \S+", f"-p {self.app.name}", command))

    def save(self):
        """Runs the example that saves a trace, and returns that."""
        self.run(next(command for command in COMMANDS if "-o app.json" in command))
        return JsonTrace(self.read("app.json"))

    def read(self, name):
        return (self.directory / name).read_text()


def calls(run):
    return TextTrace(run.stdout).calls


def table(run):
    return {name: int(count) for count, name in run.findall(r"^ *(\d+)(?: +[-\d.]+){6} +(\w+)$")}


@example("utrace -- ./app")
def every_function(desk, command):
    run = desk.run(command)
    assert TextTrace(run.stdout).counts() >= run.tally()


@example("--own")
def its_own_code(desk, command):
    run = desk.run(command)
    counts = TextTrace(run.stdout).counts()
    assert counts >= run.tally() and "frame_dummy" not in counts


@example("'parse.c:*'")
def one_source_file(desk, command):
    run = desk.run(command)
    assert TextTrace(run.stdout).counts() == run.tally("parse_request")


@example("-D 3 -N")
def three_levels(desk, command):
    trace = TextTrace(desk.run(command).stdout)
    assert max(call.depth for call in trace.calls) == 2
    assert "serve" in trace.counts() and "parse_request" not in trace.counts()


@example("--within")
def inside_one(desk, command):
    assert [call.func for call in calls(desk.run(command))] == ["handle_request", "load_file"]


@example("--libcalls")
def library_calls(desk, command):
    assert desk.run(command).findall(r' open\(\w+="index.html"')


@example("start.sh")
def through_a_script(desk, command):
    run = desk.run(command)
    assert TextTrace(run.stdout).counts() == run.tally("handle_request")


@example("@libplugin")
def a_plugin(desk, command):
    run = desk.run(command)
    assert TextTrace(run.stdout).counts() >= run.tally("shelf_open", "shelf_put")


@example("'handle_*'")
@example("-x ./app handle_request")
def every_request(desk, command):
    assert [int(call["ret"]) for call in calls(desk.watch(command))] == [len(PAGE), -2, BIG_SIZE, 0]


@example("-n 2")
def the_next_two(desk, command):
    server = desk.spawn.ready(desk.app)
    run = desk.start(command, PID=str(server.pid)).armed()
    server.tell(*REQUESTS)
    assert [int(call["ret"]) for call in calls(run.wait())] == [len(PAGE), -2]


@example(" -l ")
def functions(desk, command):
    assert {row.name for row in desk.run(command).listing} == {"handle_request", "parse_request"}


@example("--lines")
def lines(desk, command):
    assert any(row.name.endswith("/parse.c:120") for row in desk.run(command).listing)


@example("--vars")
def variables(desk, command):
    assert {("length", "int"), ("text", "char *")} <= set(
        desk.run(command).findall(r"^parse.c:120\t(\w+)\t([^\t\n]+)$"))


@example("req->path")
def a_field(desk, command):
    assert desk.watch(command).findall(r'req->path="(.*?)"') == list(REQUESTS)


@example("$PID parse.c:120")
def a_line(desk, command):
    assert desk.watch(command).findall(r"length=(\d+)") == [str(len(text)) for text in REQUESTS]


@example("usdt:app")
def static_probes(desk, command):
    assert desk.watch(command).findall(r"app:request\(arg0=(\d+)\)") == ["1", "2", "3", "4"]


@example("load_file --if 'ret < 0'")
def failures(desk, command):
    assert [call["args"] for call in calls(desk.watch(command))] == ['path="missing"']


@example(" open@libc")
def a_string(desk, command):
    [call] = calls(desk.watch(command))
    assert '"index.html"' in call["args"]


@example("malloc --if")
def large_allocations(desk, command):
    run = desk.watch(command)
    assert run.findall(r"malloc\(\w+=(\d+)\)") == [str(BIG_SIZE)]
    assert run.findall(r"#[1-4] (\w+)") == ["load_file", "handle_request", "serve", "main"]


@example("--profile")
def samples(desk, command):
    run = desk.watch(command, ["busy"])
    assert run.findall(r"^    (\w+)")[0] == "compress"
    assert run.messages[0].startswith("tracing stacks at 99 Hz in process")
    counted = sum(map(int, run.findall(r"^(\d+) samples?\b")))
    assert run.messages[-1] == f"0 calls, 0 lost events, {counted} samples"


@example("$PID '*' -c")
def counts(desk, command):
    assert table(desk.watch(command)) == {"serve": 4, "parse_request": 4, "handle_request": 4,
                                          "load_file": 3, "query_database": 1}


@example("-j -c")
def counts_by_jumps(desk, command):
    run = desk.run(command)
    assert table(run).items() >= run.tally().items()


@example("--hist")
def a_histogram(desk, command):
    assert sum(map(int, desk.watch(command).findall(r"(\d+) \|"))) == len(REQUESTS)


@example("'*' --slower")
def slow_calls(desk, command):
    run = desk.watch(command)
    assert TextTrace(run.stdout).callers("query_database") == {"handle_request": 1}
    assert min(map(float, run.findall(r" (\d+\.\d{3})  "))) >= 10000


@example("--event")
def system_calls(desk, command):
    order = desk.watch(command).findall(r"(load_file\(|sys_enter_openat|\} load_file)")
    assert order == ["load_file(", "sys_enter_openat", "} load_file"] * 3


@example("--span")
def slow_sql(desk, command):
    [(count, total_us)] = desk.watch_by_name(command).findall(r'^ *(\d+) +(\S+) .*"SELECT 1"$')
    assert count == "1" and float(total_us) >= 20000


def interval_sums(run):
    counts = Counter()
    for count, name in run.findall(r"^ *(\d+)(?: +[-\d.]+){6} +(\w+)$"):
        counts[name] += int(count)
    return counts


@example("--top")
def right_now(desk, command):
    run = desk.watch_by_name(command.replace("Command", "_request"))
    assert interval_sums(run) == {"parse_request": 4, "handle_request": 4}


@example("--by errno")
def why_calls_fail(desk, command):
    assert desk.run(command).findall(r"^ *(\d+) .* errno=(\w+)$") == [("1", "ENOENT")]


@example("--total")
def who_allocates(desk, command):
    rows = desk.watch(command).findall(r"(\d+) +malloc\n.*\n +#1 (\w+)")
    assert rows[0] == (str(len(PAGE) + BIG_SIZE), "load_file")


@example("--leaks")
def what_leaks(desk, command):
    functions = desk.watch(command, [*REQUESTS, "plugin"]).findall(r"^    (\w+) at .*app\.c")
    assert "handle_request" in functions and "load_file" not in functions


@example("pthread_mutex_lock")
def who_waits(desk, command):
    assert desk.watch(command).findall(r"^ *(\d+) .* arg0=0x.*\n.*\n +#1 (\w+)") == [
        ("1", "query_database")]


@example("--cpu")
def computing_or_waiting(desk, command):
    run = desk.watch(command, ["slow", "busy"])
    [waiting, computing] = run.findall(r" (\d+\.\d+) +(\d+\.\d+)  (?:\} )?handle_request")
    assert float(waiting[0]) - float(waiting[1]) > 10000 and float(computing[1]) > 100000


@example("--last")
def before_the_end(desk, command):
    trace = TextTrace(desk.watch(command, ["missing"] * 60 + ["slow"]).stdout)
    assert len(trace.calls) in (200, 201) and trace.calls[-1].func == "query_database"


@example("--backtrace")
def where_it_hangs(desk, command):
    server = desk.spawn.ready(desk.app, env=desk.env)
    wait_until(lambda: status_field(server.pid, "State").startswith("S"), "the server to read")
    functions = desk.start(command, PID=str(server.pid)).finish().findall(r"#\d+ (\w+)")
    # From glibc 2.41, the system call itself is made by the code for thread cancellation.
    callers = [name for name in functions if "syscall_cancel" not in name]
    assert "read" in callers[0] and "main" in callers


@example("--max-overhead")
def left_on(desk, command):
    assert interval_sums(desk.watch_by_name(command))["serve"] == len(REQUESTS)


@example("-o app.json")
def saving(desk, command):
    run = desk.run(command)
    assert JsonTrace(desk.read("app.json")).counts() >= run.tally()


@example("app.json -c")
def a_saved_table(desk, command):
    saved = desk.save()
    assert table(desk.run(command)) == saved.counts()


@example("folded")
def folded(desk, command):
    [query] = desk.save().calls_of("query_database")
    desk.run(command)
    assert f"main;serve;handle_request;query_database {query['dur']}\n" in desk.read("app.folded")


@example("chrome")
def a_timeline(desk, command):
    saved = desk.save()
    desk.run(command)
    events = json.loads(desk.read("timeline.json"))["traceEvents"]
    assert sorted(event["name"] for event in events if event["ph"] in "BX") == sorted(
        call.func for call in saved.calls)


@example("jq ")
def a_query(desk, command):
    slow = [call.func for call in desk.save().calls if call.record.get("dur", 0) > 1e7]
    assert "query_database" in slow
    assert sorted(desk.run(command).stdout.split()) == sorted(slow)


@pytest.mark.parametrize("command", list(map(marked, COMMANDS)))
def test_an_example_does_what_the_manual_says(spawn, programs, command):
    checks = [check for words, check in CHECKS.items() if words in command]
    assert len(checks) == 1, "each example needs one check here"
    checks[0](Desk(spawn, programs), command)


def test_no_example_escapes_and_no_check_is_idle():
    assert set(re.findall(r"^\.(\w+)", SECTION, re.M)) <= {"Ss", "Pp", "Dl", "Li", "Pa", "Xr"}
    assert all(any(words in command for command in COMMANDS) for words in CHECKS)
