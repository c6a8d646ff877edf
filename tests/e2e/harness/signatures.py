# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes a C program of random functions. It prints, as JSON, what it passed and got back.

Some functions are static, some parameters unused or constant and some results ignored, so that
optimisers clone the functions and change how they are called.
"""

import random
from collections import namedtuple

Scalar = namedtuple("Scalar", "name kind bits")
Array = namedtuple("Array", "element count")
Struct = namedtuple("Struct", "name members is_packed")

INTEGERS = [Scalar(f"{sign} {name}", sign, bits) for sign in ("signed", "unsigned")
            for name, bits in (("char", 8), ("short", 16), ("int", 32), ("long", 64))]
FLOATS = [Scalar(name, "float", 0) for name in ("float", "double", "double", "long double")]
OTHERS = [Scalar("_Bool", "bool", 1), Scalar("enum colour", "enum", 0), Scalar("text", "text", 0),
          Scalar("void *", "pointer", 47), Scalar("__int128", "wide", 64)]

PREAMBLE = r"""
#include <stdio.h>
enum colour { RED = -1, GREEN, BLUE = 300 };
typedef const char *text;
static volatile long sink;
static const char *colour(enum colour c) { return c == RED ? "RED" : c ? "BLUE" : "GREEN"; }
__attribute__((noinline)) void escape(void *p) { __asm__ volatile("" : : "r"(p) : "memory"); }
"""
PRINTERS = {
    "signed": 'printf("%ld", (long){})',
    "unsigned": 'printf("%lu", (unsigned long){})',
    "wide": 'printf("%ld", (long){})',
    "float": 'printf("%.3f", (double){})',
    "bool": 'printf({} ? "true" : "false")',
    "enum": r'printf("\"%s\"", colour({}))',
    "text": r'printf("\"%s\"", {})',
    "pointer": r'printf("\"%p\"", {})',
}


def say(text):
    return 'printf("%s");' % text.replace('"', r'\"')


def show(type_, value):
    if isinstance(type_, Scalar):
        return PRINTERS[type_.kind].format(value) + ";"
    if isinstance(type_, Array):
        items = (show(type_.element, f"{value}[{i}]") for i in range(type_.count))
        return say("[") + say(",").join(items) + say("]")
    return show_members((name, member, f"{value}.{name}") for name, member, _ in type_.members)


def show_members(members):
    items = (say(f'"{name}":') + show(type_, value) for name, type_, value in members)
    return say("{") + say(",").join(items) + say("}")


def leaves(type_, value):
    if isinstance(type_, Scalar):
        return [value]
    if isinstance(type_, Array):
        return [f"{value}[{i}]" for i in range(type_.count)]
    return [leaf for name, member, _ in type_.members for leaf in leaves(member, f"{value}.{name}")]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.structs = []

    def scalar(self):
        return self.random.choice(self.random.choice([INTEGERS, INTEGERS, FLOATS, OTHERS]))

    def member(self, name):
        roll = self.random.random()
        if roll < 0.15:
            bits = self.random.randint(2, 20)
            return name, self.random.choice([INTEGERS[2], INTEGERS[6]])._replace(bits=bits), bits
        if roll < 0.3:
            return name, Array(self.random.choice(INTEGERS + FLOATS), self.random.randint(1, 3)), 0
        small = [struct for struct in self.structs if len(leaves(struct, "")) < 3]
        return name, self.random.choice(small) if roll < 0.4 and small else self.scalar(), 0

    def struct(self):
        members = [self.member(f"m{i}") for i in range(self.random.choice([1, 2, 2, 2, 3, 4]))]
        is_packed = self.random.random() < 0.1
        self.structs.append(Struct(f"struct s{len(self.structs)}", members, is_packed))
        fields = "".join(
            f"{type_.element.name} {name}[{type_.count}];" if isinstance(type_, Array)
            else f"{type_.name} {name}{f':{bits}' if bits else ''};"
            for name, type_, bits in members)
        return f"{self.structs[-1].name} {{ {fields} }} {'__attribute__((packed))' * is_packed};"

    def type(self):
        return self.random.choice(self.structs) if self.random.random() < 0.35 else self.scalar()

    def literal(self, type_):
        if isinstance(type_, Struct):
            return "{%s}" % ", ".join(self.literal(member) for _, member, _ in type_.members)
        if isinstance(type_, Array):
            return "{%s}" % ", ".join(self.literal(type_.element) for _ in range(type_.count))
        bits = self.random.getrandbits(type_.bits or 16)
        return {
            "unsigned": f"{bits}ul",
            "float": f"{bits / 8}",
            "enum": self.random.choice(["RED", "GREEN", "BLUE"]),
            "text": f'"text {bits}"',
            "pointer": f"(void *){bits + 1}ul",
            "bool": f"{bits}",
        }.get(type_.kind) or f"{bits - 2 ** (type_.bits - 1)}l"

    def variable(self, type_, name, is_constant):
        hide = "" if is_constant else f"escape(&{name});"
        return f"{type_.name} {name} = {self.literal(type_)}; {hide}"

    def use(self, name, type_):
        """Not at all, by address, or some or all of its scalars."""
        roll = self.random.random()
        if roll < 0.25:
            return "" if roll < 0.1 else f"escape(&{name});"
        used = leaves(type_, name)[:1 if roll < 0.4 else None]
        return "".join(f"sink = (long){leaf};" for leaf in used)

    def function(self, name):
        """Its definition, and the statements that call it."""
        parameters = [(f"p{i}", self.type()) for i in range(self.random.randint(0, 10))]
        result = self.type() if self.random.random() < 0.85 else None
        linkage = self.random.choice(["static", ""])
        declared = ", ".join(f"{type_.name} {p}" for p, type_ in parameters) or "void"
        body = "sink++;" + "".join(self.use(*parameter) for parameter in parameters)
        if result:
            body += self.variable(result, "r", self.random.random() < 0.1) + "return r;"
        definition = (f"__attribute__((noinline)) {linkage} {result.name if result else 'void'} "
                      f"{name}({declared}) {{ {body} }}")

        calls = "".join(self.variable(type_, p, self.random.random() < 0.2)
                        for p, type_ in parameters)
        calls += say(f'{{"func":"{name}","args":')
        calls += show_members((p, type_, p) for p, type_ in parameters)
        call = f"{name}({', '.join(p for p, _ in parameters)});"
        if result and self.random.random() < 0.85:
            calls += f"{result.name} r = {call}" + say(',"ret":') + show(result, "r")
        elif result:
            # The result is ignored, so the program prints the one that the function was given.
            calls += call + self.result_literal(result, body)
        else:
            calls += call
        calls += say("}\\n")
        return definition, f"__attribute__((noinline)) void call_{name}(void) {{ {calls} }}"

    @staticmethod
    def result_literal(result, body):
        declaration = body[body.index(f"{result.name} r = "):].split(";")[0]
        return declaration + ";" + say(',"ret":') + show(result, "r")


def source(seed, functions):
    generator = Generator(seed)
    parts = [PREAMBLE, *(generator.struct() for _ in range(16))]
    for index in range(functions):
        parts += generator.function(f"f{index}")
    calls = "".join(f"call_f{index}();" for index in range(functions))
    return "\n".join([*parts, f"int main(void) {{ {calls} }}\n"])
