# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes a Go program of random functions. It prints, as JSON, what it passed and got back.

They are plain or generic functions and methods. Some parameters are unused, partly used or without
a name, and some functions defer, recover or grow their stack: each changes what DWARF says.
The program calls a parameter without a name "blank".
"""

import random
from collections import namedtuple

from .programs import SOURCES

# `parts` are a struct's members, or the one type of an array's or a slice's elements.
# A type with `literals` takes one of them, and its `size` is how many scalars it counts for.
Type = namedtuple("Type", "name kind size parts literals", defaults=[0, (), ()])
# `declared` is its type as the function spells it, which may be a type parameter.
Variable = namedtuple("Variable", "name type declared")

INTEGERS = [Type(f"{sign}{bits}", sign, bits)
            for sign in ("int", "uint") for bits in (8, 16, 32, 64)]
STRING = Type("string", "string")
FLOATS = [Type("float32", "float"), Type("float64", "float")]
OTHERS = [STRING, STRING, Type("bool", "bool"), Type("*int", "pointer"), Type("error", "error"),
          Type("map[int]int", "map"), Type("level", "int", 16), Type("struct{}", "struct")]
# utrace cuts a value after 24 scalars, with a slice as 8, and a generic receiver holds two structs.
MOST_SCALARS = 12
SLICE_SCALARS = 8

# Those that --pretty changes. The slices that their values come from are in forms.go.
ERROR = Type("error", "error", 4, literals=["nil", "pick(failures, %d)", "pick(failures, %d)"])
LIBRARY = [
    ERROR, ERROR, ERROR,
    Type("any", "error", 4, literals=["nil", "pick(failures, %d)", *["pick(anything, %d)"] * 4]),
    Type("any", "error", 4, literals=["%d", '"text %d"']),
    Type("fmt.Stringer", "error", 4, literals=["nil", "level(%d / 2)", "pick(stringers, %d)"]),
    Type("[]byte", "bytes", 1, literals=["nil", '""', r'"bytes\x00%d\n"']),
    Type("[]int16", "bytes", 8, literals=["nil", "make([]int16, %d & 31)"]),
    Type("map[string]int", "map", 1, literals=["nil", "pick(tables, %d)"]),
    Type("index", "map", 1, literals=["nil", "pick(tables, %d)"]),
    Type("chan int", "map", 2, literals=["nil", "pick(channels, %d)"]),
    Type("<-chan int", "map", 2, literals=["nil", "pick(channels, %d)"]),
    Type("func() int", "map", 1, literals=["nil", "pick(functions, %d)"]),
    Type("*level", "pointer", 1, literals=["nil", "pick(levels, %d)"]),
    Type("time.Duration", "duration", 1, literals=["%d", "-%d000", "pick(durations, %d)"]),
    Type("time.Time", "time", 2, literals=["time.Unix(%d << 16, 5000)", "pick(times, %d)"]),
]

PREAMBLE = r"""package main

import (
    "encoding/json"
    "errors"
    "fmt"
    "os"
    "reflect"
    "unsafe"
)

type level int16
type object = map[string]any

var cells [8]int
var table = map[int]int{}

func address(word uintptr) any {
    if word == 0 {
        return nil
    }
    return fmt.Sprintf("%#x", word)
}

func describe(v reflect.Value) any {
    switch v.Kind() {
    case reflect.Struct:
        members := object{}
        for i := 0; i < v.NumField(); i++ {
            members[v.Type().Field(i).Name] = describe(v.Field(i))
        }
        return members
    case reflect.Array, reflect.Slice:
        items := []any{}
        for i := 0; i < v.Len(); i++ {
            items = append(items, describe(v.Index(i)))
        }
        return items
    case reflect.Pointer, reflect.Map:
        return address(v.Pointer())
    case reflect.Interface:
        words := (*[2]uintptr)(v.Addr().UnsafePointer())
        return object{"tab": address(words[0]), "data": address(words[1])}
    }
    return v.Interface()
}

// It takes a copy, so that nothing of the caller's moves to the heap.
func show[T any](value T) any { return describe(reflect.ValueOf(&value).Elem()) }

func say(call object) { json.NewEncoder(os.Stdout).Encode(call) }
"""

HELPERS = """
var sink int64
var failure = errors.New("failed")

//go:noinline
func touch(p unsafe.Pointer) {}

// On a new goroutine, whose stack is small.
func run(call func()) {
    done := make(chan bool)
    go func() { call(); done <- true }()
    <-done
}
"""

# What a function may do besides. The compiler expands a defer in line, unless it is in a loop.
EXTRAS = ["", "", "", "defer func() { sink++ }()",
          "for i := 0; i < 2; i++ { defer func() { sink++ }() }",
          "var ballast [2048]int; touch(unsafe.Pointer(&ballast))"]


def count_scalars(type_):
    if type_.literals:
        return type_.size
    if type_.kind == "struct":
        return sum(map(count_scalars, type_.parts))
    if type_.kind == "array":
        return type_.size * count_scalars(type_.parts[0])
    return {"slice": SLICE_SCALARS, "error": 2}.get(type_.kind, 1)


def uses(type_, value):
    """A statement for each register that the value would take."""
    if type_.kind == "struct":
        return [use for i, part in enumerate(type_.parts) for use in uses(part, f"{value}.M{i}")]
    if type_.kind == "array":
        return [use for i in range(type_.size) for use in uses(type_.parts[0], f"{value}[{i}]")]
    if type_.kind in ("string", "slice", "bytes"):
        return [f"sink += int64(len({value}))", f"for _, x := range {value} {{ _ = x; sink++ }}"]
    if type_.kind in ("int", "uint", "float", "duration"):
        return [f"sink += int64({value})"]
    if type_.kind == "time":
        return [f"sink += {value}.UnixNano()"]
    return [f"if {value}{'' if type_.kind == 'bool' else ' != nil'} {{ sink++ }}"]


def declare(variables):
    return ", ".join(f"{each.name.replace('blank', '_')} {each.declared}" for each in variables)


def show(variables):
    return "object{%s}" % ", ".join(f'"{each.name}": show({each.name})' for each in variables)


class Generator:
    def __init__(self, seed, is_pretty):
        self.random = random.Random(seed)
        self.families = ([INTEGERS, [STRING, *FLOATS], *[LIBRARY] * 4] if is_pretty
                         else [INTEGERS, INTEGERS, OTHERS, OTHERS, FLOATS])
        # Go's JSON cannot print a []byte that is no UTF-8.
        self.elements = [each for each in INTEGERS if not is_pretty or each.name != "uint8"]
        self.structs = []

    def chance(self, probability):
        return self.random.random() < probability

    def scalar(self):
        return self.random.choice(self.random.choice(self.families))

    def type(self):
        """Only an array of one element goes in registers, and a slice takes three."""
        roll, count = self.random.random(), self.random.choice([0, 1, 1, 2, 3])
        if roll < 0.25 and self.structs:
            return self.random.choice(self.structs)
        if roll < 0.35:
            element = self.scalar()
            return Type(f"[{count}]{element.name}", "array", count, [element])
        if roll < 0.45:
            element = self.random.choice(self.elements)
            return Type(f"[]{element.name}", "slice", count, [element])
        return self.scalar()

    def struct(self):
        members = [self.type() for _ in range(self.random.randint(1, 4))]
        while sum(map(count_scalars, members)) > MOST_SCALARS:
            members.pop()
        self.structs.append(Type(f"s{len(self.structs)}", "struct", parts=members))
        fields = "; ".join(f"M{i} {member.name}" for i, member in enumerate(members))
        return f"type {self.structs[-1].name} struct {{ {fields} }}"

    def literal(self, type_):
        if type_.literals:
            number = str(self.random.getrandbits(16))
            return f"({type_.name})({self.random.choice(type_.literals).replace('%d', number)})"
        if type_.kind in ("struct", "array", "slice"):
            parts = type_.parts if type_.kind == "struct" else type_.parts * type_.size
            return "%s{%s}" % (type_.name, ", ".join(map(self.literal, parts)))
        bits = self.random.getrandbits(type_.size or 16)
        value = {
            "int": bits - 2 ** type_.size // 2,
            "uint": bits,
            "float": bits / 8,
            "string": f'"text {bits}"',
            "bool": "true" if bits % 2 else "false",
            "pointer": f"&cells[{bits % 8}]",
            "error": "failure" if bits % 2 else "nil",
            "map": "table",
        }[type_.kind]
        return f"({type_.name})({value})"

    def variables(self, prefix, count, generic):
        """Some have the type parameter T, if there is a type for it to stand for."""
        types = [generic if generic and self.chance(0.4) else self.type() for _ in range(count)]
        return [Variable(f"{prefix}{i}", type_, "T" if type_ is generic else type_.name)
                for i, type_ in enumerate(types)]

    def use(self, parameter):
        """Not at all, by address, or some or all of it."""
        roll = self.random.random()
        if roll < 0.2 or parameter.name == "blank":
            return []
        if roll < 0.35 or parameter.declared != parameter.type.name:
            return [f"touch(unsafe.Pointer(&{parameter.name}))"]
        return [use for use in uses(parameter.type, parameter.name)
                if roll > 0.7 or self.chance(0.5)]

    def ending(self, results, are_named):
        """A deferred call may be what sets named results, even after a panic."""
        values = ", ".join(f"any({self.literal(each.type)}).(T)" if each.declared == "T"
                           else self.literal(each.type) for each in results)
        if not are_named or self.chance(0.5):
            return [f"return {values}"]
        names = ", ".join(each.name for each in results)
        return [f"defer func() {{ recover(); {names} = {values} }}()",
                self.random.choice(["", "if sink++; sink != 0 { panic(failure) }"]), "return"]

    def receiver(self, name, generic):
        """The declaration of its type, and the receiver."""
        base = self.random.choice(self.structs)
        if generic:
            declaration = f"type of_{name}[T any] struct {{ M0 T; M1 {base.name} }}"
            type_ = Type(f"of_{name}[{generic.name}]", "struct", parts=[generic, base])
        else:
            declaration, type_ = f"type of_{name} {base.name}", base._replace(name=f"of_{name}")
        declared = "*" * self.chance(0.5) + f"of_{name}" + "[T]" * bool(generic)
        return declaration, Variable("self", type_, declared)

    def caller(self, name, callee, receivers, parameters, results):
        """The receiver is a global, so that a pointer to it stays the same."""
        lines = [f"var {name}_self = {self.literal(each.type)}" for each in receivers]
        lines += [f"func call_{name}() {{"]
        lines += [f"self := {'&' * each.declared.startswith('*')}{name}_self" for each in receivers]
        lines += [f"{each.name} := {self.literal(each.type)}" for each in parameters]
        call = f"{callee}({', '.join(each.name for each in parameters)})"
        record = f'"func": "{name}", "args": {show(receivers + parameters)}'
        if results:
            call = f"{', '.join(each.name for each in results)} := {call}"
            shown = show(results) if results[1:] else f"show({results[0].name})"
            record += f', "ret": {shown}'
        return [*lines, call, f"say(object{{{record}}})", "}"]

    def function(self, name):
        """Its definition, and that of a function which calls it."""
        generic = self.type() if self.chance(0.25) else None
        # nil fails any type assertion, and a type parameter is described by its underlying type.
        if generic and generic.kind in ("error", "duration", "time"):
            generic = STRING
        parameters = self.variables("p", self.random.randint(0, 9), generic)
        if parameters and self.chance(0.15):
            at = self.random.randrange(len(parameters))
            parameters[at] = parameters[at]._replace(name="blank")
        are_named = self.chance(0.5)
        results = self.variables("n" if are_named else "r", self.random.randint(0, 4), generic)
        if self.chance(0.35):
            declaration, receiver = self.receiver(name, generic)
            lines, receivers = [declaration], [receiver]
            head, callee = f"({declare(receivers)}) {name}", f"self.{name}"
        else:
            lines, receivers = [], []
            head = f"{name}[T any]" if generic else name
            callee = f"{name}[{generic.name}]" if generic else name

        returned = declare(results) if are_named else ", ".join(each.declared for each in results)
        lines += ["//go:noinline", f"func {head}({declare(parameters)}) ({returned}) {{",
                  self.random.choice(EXTRAS)]
        lines += [use for each in receivers + parameters for use in self.use(each)]
        lines += [*self.ending(results, are_named and results), "}"]
        return lines + self.caller(name, callee, receivers, parameters, results)


def source(seed, functions, is_pretty=False):
    """With `is_pretty` it has the library's types too, and prints as forms.go does."""
    generator = Generator(seed, is_pretty)
    preamble = (SOURCES / "forms.go").read_text() if is_pretty else PREAMBLE
    lines = [preamble, HELPERS, *(generator.struct() for _ in range(16))]
    for index in range(functions):
        lines += generator.function(f"f{index}")
    calls = (f"run(call_f{index})" for index in range(functions))
    return "\n".join([*lines, "func main() {", *calls, "}\n"])
