# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: seeds.py DIRECTORY

Makes the first inputs of each campaign, from the fixtures and the saved traces.
"""

import itertools
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ROOT
from harness.programs import SOURCES, compile_cached
from small_go import small_go_source

# A mutation is likelier to land on something if there is no padding or start-up code.
SMALL = ["-shared", "-fPIC", "-nostdlib", "-D_GNU_SOURCE", "-w", "-Wl,--build-id",
         "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16,-z,common-page-size=16"]

# The subjects, as fuzz.c numbers them.
VALUES, EXITS, LINES, FIBERS, TEXTS_CPP, CATCHES, TEXTS_GO = range(7)

PATTERNS = ["main", "ma?n*\n*n", "[!a]*\\n", "/^(te|ma)[[:alpha:]]{2,3}$/", "/x|y+/@libc", "main+1",
            "main@@V1@/lib/a.so", "main\nm*@*.out", "lines.c:20", "usdt:*:*", "0x1100", "+0x1100()",
            "Guard::~Guard", "main.cut"]

EXPRESSIONS = [
    (VALUES, "visit", "p->next->marks[1]", "p->label ~ \"fi*\" || p->low & 4"),
    (VALUES, "visit", "all=*p", "!(ret > 1K) && p->weight >= 1.5e0"),
    (VALUES, "visit", "+0(+16(%di)):str", "&p->id != NULL"),
    (VALUES, "check", "path:u8[16]", "(n < -2 || n >= 0x6) && mode == STRICT"),
    (VALUES, "check", "motto", "path[0] == '\\x2f' && calls_made <= n"),
    (VALUES, "swap", "ret.name", "split.name !~ \"a\\n\" || ret.number == split.number"),
    (VALUES, "eight", "arg7:s32", "%si:x16 == 3 || a"),
    (LINES, "lines.c:20", "tallies->count", "arg0:bool == true"),
    (TEXTS_CPP, "by_reference", "text", "text == \"abc\" && number > 0"),
    (TEXTS_GO, "main.cut", "numbers[2]", "ret.ok && text ~ \"*\" && p.small < ret[1]"),
    (VALUES, "visit", "n=((struct node *)arg0)->id", "n > (char)p->low && dur < 1m30s"),
    (VALUES, "check", "path:bytes[(len(path) - n)/2]", "comm ~ \"a*\" || tid != pid"),
    (TEXTS_CPP, "by_reference", "len(text)", "text[1] == 'b' || text == Some(nil)"),
]

DECLARATIONS = [
    "int f(const char *name, int n)",
    "struct p { short x; unsigned y : 3, : 0; union { float a[2]; }; }; struct p f(struct p)",
    "typedef enum __attribute__((packed, flag_enum)) { A = 1 << 2, B, C = ~'a' & 0xf0u } e; e f(e)",
    "typedef struct n { _Alignas(16) char *t __counted_by(c); int c; } n; void f(_In_ n *, n v[2])",
    "void (*f(int (*g)(void), long double _Complex z, __int128 m[][3]))(int) asm(\"f\");",
    "#ifndef H\n#define N (sizeof(long) > 4 ? 3 % 2 : (char)1)\n#if 0\nx\n#else\n"
    "static inline int g(void) { return 0; }\n#endif\n/* c */ int f(wchar_t s[N]); // d\n#endif",
    "_Errno_ _Success_(return > 0) ssize_t f(void b[ret], _Inout_ struct pollfd p[n * 2], int n)",
    "int f(const struct sockaddr *a __sized_by(n), int n, _Out_writes_to_(*m, *m) char *b, int *m)",
    "int f(open_flags_t o, mode_t m _When_(o & O_CREAT), wait_status_t s, _In_z_ char *v[])",
    "int f(struct iovec v[2], const char *s, ...) __attribute__((format(printf, 2, 3)))",
    "enum e : short { A = -1 }; enum e f(enum e a[3])",
    "const struct timespec *(*)[4]",
]


def run(*command):
    subprocess.run(command, cwd=SOURCES, check=True)


def build(compiler, *arguments, then=()):
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory, "seed")
        run(compiler, *SMALL, *arguments, "-o", output)
        if then:
            run(*then, output)
        return output.read_bytes()


def with_mini_debug_info(source):
    with tempfile.NamedTemporaryFile() as symbols:
        symbols.write(build("gcc", source))
        symbols.flush()
        run("objcopy", "--only-keep-debug", symbols.name)
        packed = subprocess.check_output(["xz", "--check=none", "-c", symbols.name])
        Path(symbols.name).write_bytes(packed)
        return build("gcc", source, "-s", then=[
            "objcopy", f"--add-section=.gnu_debugdata={symbols.name}",
            f"--add-gnu-debuglink={symbols.name}"])


def elf_symbols():
    for source in "lines.c", "exits.c", "awkward.c", "fibers.c":
        yield build("gcc", "-O2", source)
    yield build("gcc", "-O2", "shelf.c", "-Wl,--version-script=shelf.map,-soname,libshelf.so.1")
    yield build("gcc", "-O2", "-fcf-protection", "-s", "tree.c")
    yield build("g++", "-O2", "catches.cpp")
    yield with_mini_debug_info("tree.c")


def elf_dwarf():
    yield build("gcc", "-g", "-O2", "lines.c")
    yield build("gcc", "-g", "-O0", "-gdwarf-4", "results.c")
    yield build("clang", "-g", "-O2", "values.c")
    yield build("clang", "-g", "-O2", "-fno-asynchronous-unwind-tables", "located.c")
    yield build("g++", "-g", "-O2", "classes.cpp")
    yield build("gcc", "-g", "-O2", "callers.c")
    with tempfile.NamedTemporaryFile(suffix=".o") as code:
        run("rustc", "-g", "--emit=obj", "ignored.rs", "-o", code.name)
        yield build("gcc", code.name)


def elf_go():
    with tempfile.NamedTemporaryFile("w", suffix=".s") as source:
        source.write(small_go_source(compile_cached(["texts.go"], None, [])))
        source.flush()
        yield build("gcc", source.name, "-s")


def name():
    with tempfile.NamedTemporaryFile() as code:
        for command in (["g++", "-c", "classes.cpp"], ["rustc", "--emit=obj", "modules.rs"],
                        ["rustc", "--emit=obj", "-Csymbol-mangling-version=v0", "modules.rs"]):
            run(*command, "-o", code.name)
            yield from subprocess.check_output(["nm", "-j", code.name]).split()


def pattern():
    for subject, text in itertools.product([LINES, TEXTS_CPP], PATTERNS):
        yield bytes([subject]) + text.encode()


def expr():
    for subject, *lines in EXPRESSIONS:
        yield bytes([subject, 0]) + "\n".join(lines).encode() + b"\n" + bytes(30)


def proto():
    words = bytes([8, 0x43, 9, 0x45] * 10)
    for choices, text in itertools.product([0, 0x90, 0xc0], DECLARATIONS):
        yield bytes([choices]) + text.encode() + bytes(3) + words


def ring():
    """Hits of random probes, whose words are all one address so that they pair up."""
    generator = random.Random(1)
    for kind, plan in itertools.product(range(2), range(32)):
        hits = (bytes([0, 8, generator.randrange(256), 0, 0, 0]) for _ in range(60))
        yield bytes([kind, plan, generator.randrange(16), 0]) + b"".join(hits)


def lane():
    """The same for the jump engine, with now and then a record that is not in order."""
    generator = random.Random(1)
    for plan in range(32):
        deeds = (bytes([generator.choice([0, 0, 0, generator.randrange(256)]), 0,
                        generator.randrange(256), 0, 0, 0]) for _ in range(60))
        yield bytes([plan, generator.randrange(256), generator.randrange(16), 0]) + b"".join(deeds)


def trace():
    looks = 0, 1, 2, 3, 12, 13, 192, 196, 197
    for look, saved in itertools.product(looks, ROOT.glob("tests/traces/*.jsonl")):
        yield bytes([look, look & 128, 0]) + saved.read_bytes()
        for line in saved.read_bytes().splitlines():
            yield bytes([look, 0, 0]) + line


for campaign in elf_symbols, elf_dwarf, elf_go, name, pattern, expr, proto, ring, lane, trace:
    folder = Path(sys.argv[1], campaign.__name__.replace("_", "-"))
    folder.mkdir(parents=True)
    for number, seed in enumerate(campaign()):
        (folder / str(number)).write_bytes(seed)
