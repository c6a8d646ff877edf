# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes a Rust program of random functions, as signatures.py does for C."""

import random
from collections import namedtuple

from .signatures import assigned_pair

Scalar = namedtuple("Scalar", "name kind bits", defaults=[16])
Array = namedtuple("Array", "name element count")
Struct = namedtuple("Struct", "name members is_tuple")

INTEGERS = [Scalar(f"{sign}{bits}", sign, bits) for sign in "iu" for bits in (8, 16, 32, 64)]
FLOATS = [Scalar("f32", "float"), Scalar("f64", "float")]
OTHERS = [Scalar("bool", "bool", 1), Scalar("Colour", "enum"), Scalar("*const u8", "pointer", 47),
          Scalar("i128", "i", 64), Scalar("usize", "u", 64), Scalar("&'static i32", "reference")]
SEQUENCES = [Scalar("&'static str", "text"), Scalar("&'static [u16]", "slice")]
STRING = Scalar("String", "string")

PREAMBLE = r"""
use std::ptr::{addr_of, addr_of_mut, read_volatile, write_volatile};
#[derive(Clone, Copy, Debug)] pub enum Colour { Red = -1, Green, Blue = 300 }
static mut SINK: i64 = 0;
#[inline(always)] fn sink(value: i64) { unsafe { write_volatile(addr_of_mut!(SINK), value) } }
#[inline(always)] fn sunk() -> i64 { unsafe { read_volatile(addr_of!(SINK)) } }
#[inline(never)] fn escape(address: *const u8) { sink(address as i64) }
#[inline(always)] fn hide<T>(value: T) -> T {
    let copy = unsafe { read_volatile(&value) };
    std::mem::forget(value);
    copy
}
"""
FORMATS = {"enum": r'\"{:?}\"', "pointer": r'\"{:p}\"', "text": "{:?}", "string": "{:?}",
           "slice": "{:?}", "float": "{:.3}"}
READS = {"text": ["{}.len()", "{}.as_ptr()"], "string": ["{}.len()", "{}.as_ptr()"],
         "slice": ["{}.len()", "{}.as_ptr()", "{}[0]"], "reference": ["*{}"]}


def members_of(struct, value):
    """As (the name in the debug information, type, expression)."""
    return [(f"__{name}" if struct.is_tuple else name, type_, f"{value}.{name}")
            for name, type_ in struct.members]


def show(type_, value):
    """A format string for JSON, and its arguments."""
    if isinstance(type_, Scalar):
        return FORMATS.get(type_.kind, "{}"), [value]
    if isinstance(type_, Array):
        return "{:?}", [value]
    return show_members(members_of(type_, value))


def show_members(members):
    shown = [(name, *show(type_, value)) for name, type_, value in members]
    return ("{{" + ",".join(rf'\"{name}\":{form}' for name, form, _ in shown) + "}}",
            [value for _, _, values in shown for value in values])


def say(before, shown):
    form, values = shown
    return f'print!("{before}{form}", {", ".join(values)});'


def leaves(type_, value):
    if isinstance(type_, Scalar):
        return [read.format(value) for read in READS.get(type_.kind, ["{}"])]
    if isinstance(type_, Array):
        return [f"{value}[{i}]" for i in range(type_.count)]
    return [leaf for _, member, inner in members_of(type_, value) for leaf in leaves(member, inner)]


class RustGenerator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.structs = []

    def scalar(self):
        kinds = [INTEGERS, INTEGERS, INTEGERS, FLOATS, OTHERS, SEQUENCES]
        return self.random.choice(self.random.choice(kinds))

    def member(self):
        roll = self.random.random()
        if roll < 0.1:
            element, count = self.random.choice(INTEGERS), self.random.randint(1, 3)
            return Array(f"[{element.name}; {count}]", element, count)
        small = [struct for struct in self.structs if len(leaves(struct, "")) < 3]
        return self.random.choice(small) if roll < 0.2 and small else self.scalar()

    def struct(self):
        """Adds a struct or a tuple, and gives its definition."""
        types = [self.member() for _ in range(self.random.choice([1, 2, 2, 2, 3, 4]))]
        # More would be cut.
        types = [each for i, each in enumerate(types) if i < 2 or each not in SEQUENCES]
        if self.random.random() < 0.25:
            name = "(%s)" % "".join(f"{type_.name}," for type_ in types)
            self.structs.append(Struct(name, list(enumerate(types)), True))
            return ""
        members = [(f"m{i}", type_) for i, type_ in enumerate(types)]
        self.structs.append(Struct(f"S{len(self.structs)}", members, False))
        fields = "".join(f"{name}: {type_.name}," for name, type_ in members)
        layout = self.random.choice(["", "", "#[repr(C)]"])
        return f"#[derive(Clone, Copy)] {layout} pub struct {self.structs[-1].name} {{ {fields} }}"

    def type(self):
        roll = self.random.random()
        if roll < 0.05:
            return STRING
        return self.random.choice(self.structs) if roll < 0.35 else self.member()

    def literal(self, type_):
        if isinstance(type_, Array):
            return "[%s]" % ", ".join(self.literal(type_.element) for _ in range(type_.count))
        if isinstance(type_, Struct) and type_.is_tuple:
            return "(%s)" % "".join(f"{self.literal(member)}," for _, member in type_.members)
        if isinstance(type_, Struct):
            fields = (f"{name}: {self.literal(member)}" for name, member in type_.members)
            return f"{type_.name} {{ {', '.join(fields)} }}"
        bits = self.random.getrandbits(type_.bits)
        return {
            "i": f"{bits - 2 ** (type_.bits - 1)}",
            "u": f"{bits}",
            "float": f"{bits / 8}",
            "bool": "true" if bits else "false",
            "enum": self.random.choice(["Colour::Red", "Colour::Green", "Colour::Blue"]),
            "pointer": f"{bits + 1}usize as *const u8",
            "reference": f"&{bits}",
            "text": f'"text {bits}"',
            "string": f'String::from("string {bits}")',
            "slice": f"&[{bits}, {bits // 3}]",
        }[type_.kind]

    def variable(self, type_, name, is_constant):
        hide = "" if is_constant else f"let {name} = hide({name});"
        return f"let {name}: {type_.name} = {self.literal(type_)}; {hide}"

    def use(self, name, type_):
        """Not at all, by address, after a change, or some or all of its scalars."""
        roll = self.random.random()
        if roll < 0.2:
            return "" if roll < 0.1 else f"escape(addr_of!({name}) as *const u8);"
        change = ""
        if type_ in INTEGERS and roll < 0.35:
            change = f"{name} = {self.random.choice([f'{name}.wrapping_add(3)', 'sunk() as _'])};"
        parts = leaves(type_, name)
        parts = self.random.choice([parts, parts, parts, parts[:1], parts[-1:],
                                    [part for part in parts if self.random.random() < 0.5]])
        reads = "".join(f"sink({part} as i64);" for part in parts)
        when = self.random.choice(["", "", "", "escape(0 as _);", "if sunk() == 12345"])
        return f"{when} {{ {change} {reads} }}"

    def caller(self, name, parameters, result, returned):
        calls = "".join(self.variable(type_, p, self.random.random() < 0.2)
                        for p, type_ in parameters)
        # Printing takes a value's address, so copies are printed, and constants stay constant.
        calls += "{" + "".join(f"let {p} = {p}.clone();" for p, _ in parameters)
        calls += say(rf'{{{{\"func\":\"{name}\",\"args\":',
                     show_members((p, type_, p) for p, type_ in parameters)) + "}"
        call = f"{name}({', '.join(p for p, _ in parameters)});"
        # If the result is ignored, the program prints the one that the function was given.
        calls += f"let r = {call}" if self.random.random() < 0.85 else call + returned
        calls += say(r',\"ret\":', show(result, "r")) if result else ""
        return f'#[inline(never)] fn call_{name}() {{ {calls} println!("}}}}"); }}'

    def function(self, index):
        name = f"f{index}"
        parameters = [(f"p{i}", self.type()) for i in range(self.random.randint(0, 8))]
        result = self.type() if self.random.random() < 0.85 else None
        returned = self.variable(result, "r", self.random.random() < 0.1) if result else ""
        pair = assigned_pair(self.random, parameters, INTEGERS)
        # The index keeps the compiler from folding two functions into one.
        body = ("%s = %s as _;" % pair if pair else "") + f"sink({index});"
        body += "".join(self.use(p, type_) for p, type_ in parameters if p not in pair[1:])
        body += returned + "r" * bool(result)

        linkage = self.random.choice(["", "", "#[no_mangle] pub", '#[no_mangle] pub extern "C"'])
        declared = ", ".join(f"mut {p}: {type_.name}" for p, type_ in parameters)
        definition = (f"#[inline(never)] {linkage} fn {name}({declared}) "
                      f"-> {result.name if result else '()'} {{ {body} }}")
        return f"{definition}\n{self.caller(name, parameters, result, returned)}"

    def sources(self, functions):
        parts = [PREAMBLE, *(self.struct() for _ in range(16)),
                 *map(self.function, range(functions))]
        calls = "".join(f"call_f{index}();" for index in range(functions))
        return ["\n".join([*parts, f"fn main() {{ {calls} }}\n"])]
