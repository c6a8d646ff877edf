# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes a C or C++ program of random functions. It prints, as JSON, what it passed and got back.

Some functions are static, some parameters constant, unused or only partly used, and some results
ignored, so that optimisers clone the functions and change how they are called.
"""

import random
from collections import namedtuple

Scalar = namedtuple("Scalar", "name kind bits")
Array = namedtuple("Array", "element count")
Struct = namedtuple("Struct", "name members is_packed base", defaults=[None])

INTEGERS = [Scalar(f"{sign} {name}", sign, bits) for sign in ("signed", "unsigned")
            for name, bits in (("char", 8), ("short", 16), ("int", 32), ("long", 64))]
FLOATS = [Scalar(name, "float", 0) for name in ("float", "double", "double", "long double")]
OTHERS = [Scalar("bool", "bool", 1), Scalar("enum colour", "enum", 0), Scalar("text", "text", 0),
          Scalar("void *", "pointer", 47), Scalar("__int128", "wide", 64)]
VIEW = Scalar("std::string_view", "view", 0)

PREAMBLE = r"""
#include <stdbool.h>
#include <stdio.h>
enum colour { RED = -1, GREEN, BLUE = 300 };
typedef const char *text;
extern volatile long sink;
static const char *colour(enum colour c) { return c == RED ? "RED" : c ? "BLUE" : "GREEN"; }
void escape(void *p);
"""
DEFINITIONS = r"""
volatile long sink;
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
    "view": r'printf("\"%s\"", {}.data())',
    "pointer": r'printf("\"%p\"", {})',
    "library": "print({})",
}


def say(text):
    return 'printf("%s");' % text.replace('"', r'\"')


def members_of(struct, value):
    """With those of its base classes, as (name, type, expression)."""
    return [*(members_of(struct.base, value) if struct.base else []),
            *((name, type_, f"{value}.{name}") for name, type_, _ in struct.members)]


def show(type_, value):
    if isinstance(type_, Struct):
        return show_members(members_of(type_, value))
    if isinstance(type_, Array):
        items = (show(type_.element, f"{value}[{i}]") for i in range(type_.count))
        return say("[") + say(",").join(items) + say("]")
    return PRINTERS[type_.kind].format(value) + ";"


def show_members(members):
    items = (say(f'"{name}":') + show(type_, value) for name, type_, value in members)
    return say("{") + say(",").join(items) + say("}")


def leaves(type_, value):
    if isinstance(type_, Scalar):
        return [f"{value}.size()", f"{value}.data()"] if type_.kind == "view" else [value]
    if isinstance(type_, Array):
        return [f"{value}[{i}]" for i in range(type_.count)]
    return [leaf for _, member, inner in members_of(type_, value) for leaf in leaves(member, inner)]


def assigned_pair(chance, parameters, types):
    """At times a function's first act is to give one parameter the value of another.

    That shows in debug information only if the other has a place or a constant at the entry too,
    which the manual states as a limit. So the function does no more with it.
    """
    names = [name for name, type_ in parameters if type_ in types]
    return tuple(chance.sample(names, 2)) if len(names) > 1 and chance.random() < 0.3 else ()


class Generator:
    preamble = PREAMBLE
    struct_count = 16

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.structs = []

    def scalar(self):
        return self.random.choice(self.random.choice([INTEGERS, INTEGERS, FLOATS, OTHERS]))

    def plain_structs(self):
        return self.structs

    def member(self, name):
        roll = self.random.random()
        if roll < 0.15:
            bits = self.random.randint(2, 20)
            return name, self.random.choice([INTEGERS[2], INTEGERS[6]])._replace(bits=bits), bits
        if roll < 0.3:
            return name, Array(self.random.choice(INTEGERS + FLOATS), self.random.randint(1, 3)), 0
        small = [struct for struct in self.plain_structs() if len(leaves(struct, "")) < 3]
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
            parts = [type_.base] * bool(type_.base) + [member for _, member, _ in type_.members]
            return "{%s}" % ", ".join(map(self.literal, parts))
        if isinstance(type_, Array):
            return "{%s}" % ", ".join(self.literal(type_.element) for _ in range(type_.count))
        bits = self.random.getrandbits(type_.bits or 16)
        return {
            "unsigned": f"{bits}ul",
            "float": f"{bits / 8}",
            "enum": self.random.choice(["RED", "GREEN", "BLUE"]),
            "text": f'"text {bits}"',
            "view": f'"view {bits}"',
            "pointer": f"(void *){bits + 1}ul",
            "bool": f"{bits}",
        }.get(type_.kind) or f"{bits - 2 ** (type_.bits - 1)}l"

    def variable(self, type_, name, is_constant):
        hide = "" if is_constant else f"escape(&{name});"
        return f"{type_.name} {name} = {self.literal(type_)}; {hide}"

    def parameter_count(self):
        return self.random.randint(0, 10)

    def parameter_type(self):
        return self.type()

    def some(self, parts):
        """All of them, the first, the last, or any."""
        return self.random.choice([parts, parts, parts, parts[:1], parts[-1:],
                                   [part for part in parts if self.random.random() < 0.5]])

    def use(self, name, type_):
        """Not at all, by address, after a change, or some or all of its scalars."""
        roll = self.random.random()
        if roll < 0.2:
            return "" if roll < 0.1 else f"escape(&{name});"
        change = ""
        if type_ in INTEGERS and roll < 0.35:
            change = self.random.choice([f"{name} += 3;", f"{name} = sink;", f"{name} = 5;",
                                         f"{name} = 5; escape(&{name});"])
        if isinstance(type_, Struct) and roll < 0.25:
            change = f"{type_.name} copy = {name}; escape(&copy);"
        reads = "".join(f"sink = (long){leaf};" for leaf in self.some(leaves(type_, name)))
        when = self.random.choice(["", "", "", "escape(0);", "if (sink == 12345)"])
        return f"{when} {{ {change} {reads} }}"

    def declaration(self, name, result, parameters, is_static):
        declared = ", ".join(f"{type_.name} {p}" for p, type_ in parameters) or "void"
        return (f"__attribute__((noinline)) {'static' * is_static} "
                f"{result.name if result else 'void'} {name}({declared})")

    def argument(self, type_, name, is_constant):
        return self.variable(type_, name, is_constant)

    def passed(self, name, type_):
        return name

    def caller(self, name, parameters, result, returned):
        calls = "".join(self.argument(type_, p, self.random.random() < 0.2)
                        for p, type_ in parameters)
        calls += say(f'{{"func":"{name}","args":')
        calls += show_members((p, type_, p) for p, type_ in parameters)
        call = f"{name}({', '.join(self.passed(*each) for each in parameters)});"
        if result and self.random.random() < 0.85:
            calls += f"{result.name} r = {call}"
        else:
            # Any result is ignored, so the program prints the one that the function was given.
            calls += call + returned
        calls += (say(',"ret":') + show(result, "r") if result else "") + say("}\\n")
        return f"__attribute__((noinline)) void call_{name}(void) {{ {calls} }}"

    def function(self, index):
        """Its part of the file that defines it, and of another, which may hold its caller."""
        name = f"f{index}"
        parameters = [(f"p{i}", self.parameter_type()) for i in range(self.parameter_count())]
        result = self.type() if self.random.random() < 0.85 else None
        returned = self.variable(result, "r", self.random.random() < 0.1) if result else ""
        pair = assigned_pair(self.random, parameters, INTEGERS)
        # The index keeps the compiler from folding two functions into one.
        body = ("%s = %s;" % pair if pair else "") + f"sink += {index + 1};"
        body += "".join(self.use(p, type_) for p, type_ in parameters if p not in pair[1:])
        body += returned + "return r;" * bool(result)

        linkage = self.random.choice(["static", "static", "exported", "exported", "called apart"])
        declaration = self.declaration(name, result, parameters, linkage == "static")
        definition = f"{declaration} {{ {body} }}"
        caller = self.caller(name, parameters, result, returned)
        if linkage == "called apart":
            return definition, f"{declaration};{caller}"
        return definition + caller, f"void call_{name}(void);"

    def sources(self, functions):
        shared = [self.preamble, *(self.struct() for _ in range(self.struct_count))]
        defining, calling = zip(*map(self.function, range(functions)))
        calls = "".join(f"call_f{index}();" for index in range(functions))
        return ["\n".join([*shared, *defining, ""]),
                "\n".join([*shared, DEFINITIONS, *calling, f"int main(void) {{ {calls} }}\n"])]


class CxxGenerator(Generator):
    """Adds views, references, base classes, empty classes and those with a destructor."""

    preamble = "#include <string_view>" + PREAMBLE

    def type(self):
        return VIEW if self.random.random() < 0.12 else super().type()

    def parameter_type(self):
        if self.random.random() < 0.1:
            target = self.random.choice([*INTEGERS, VIEW])
            return target._replace(name=f"{target.name} &")
        return self.type()

    def argument(self, type_, name, is_constant):
        """A reference passes only an address, so the value is made to be there."""
        if type_.name.endswith("&"):
            return self.variable(type_._replace(name=type_.name[:-1]), name, False)
        return super().argument(type_, name, is_constant)

    def struct(self):
        roll, name = self.random.random(), f"s{len(self.structs)}"
        if roll < 0.6:
            return super().struct()
        members = [(f"{name}_{i}", self.random.choice([VIEW, self.scalar(), self.scalar()]), 0)
                   for i in range(self.random.choice([0, 1, 1, 2]))]
        fields = "".join(f"{type_.name} {member};" for member, type_, _ in members)
        if roll < 0.7:
            # It goes by address, so as with a reference the value is made to be there.
            fields += f"~{name}() {{ escape(this); }}"
        base = self.random.choice(self.structs) if roll > 0.85 and self.structs else None
        self.structs.append(Struct(f"struct {name}", members, False, base))
        return f"struct {name} {f': {base.name.split()[1]}' if base else ''} {{ {fields} }};"

    def plain_structs(self):
        """gcc will not pack the others."""
        return [struct for struct in self.structs
                if struct.members and struct.members[0][0] == "m0"]
