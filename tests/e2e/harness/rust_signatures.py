# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes a Rust program of random functions, as signatures.py does for C.

Each function has two results to choose from, and is called for both.
"""

import random

from .rust_types import RustTypes, reads_of
from .signatures import assigned_pair

CALLS = 2

PREAMBLE = r"""
use std::ptr::{addr_of, addr_of_mut, read_volatile, write_volatile};
static mut SINK: i64 = 0;
static mut ROUND: usize = 0;
#[inline(always)] fn sink(value: i64) { unsafe { write_volatile(addr_of_mut!(SINK), value) } }
#[inline(always)] fn sunk() -> i64 { unsafe { read_volatile(addr_of!(SINK)) } }
#[inline(always)] fn round() -> usize { unsafe { read_volatile(addr_of!(ROUND)) } }
#[inline(never)] fn begin(round: usize) { unsafe { write_volatile(addr_of_mut!(ROUND), round) } }
#[inline(never)] fn escape(address: *const u8) { sink(address as i64) }
#[inline(always)] fn same<T>(value: T) -> T { value }
#[inline(always)] fn hide<T>(value: T) -> T {
    let copy = unsafe { read_volatile(&value) };
    std::mem::forget(value);
    copy
}
#[inline(never)] fn called(name: &str, arguments: &[(&str, &dyn Show)]) {
    print!("{{\"func\":{:?},\"args\":", name);
    object(arguments)
}
#[inline(never)] fn returned(value: &dyn Show) { put(",\"ret\":"); value.show() }
"""
LINKAGES = ["", "", "", "", "", "#[no_mangle] pub", '#[no_mangle] pub extern "C"', 'extern "C"',
            "#[track_caller]", "closure"]


class RustGenerator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.types = RustTypes(self.random)

    def value(self, type_):
        """An expression, which the optimiser may see through in whole, in part or not at all."""
        whole, parts = self.random.choice([(0, 0), (0, 0.5), (0, 1), (0, 1), (1, 0), (1, 0)])
        text = type_.literal(
            lambda part: f"hide({part})" if self.random.random() < parts else f"({part})")
        return f"{'hide' if whole else 'same'}::<{type_.name}>({text})"

    def some_reads(self, name, type_):
        parts = reads_of(type_, name)
        return "".join(self.random.choice([parts, parts, parts, parts[:1], parts[-1:],
                                           [part for part in parts if self.random.random() < 0.5]]))

    def use(self, name, type_):
        """Not at all, by address, after a change, or some or all of its scalars."""
        roll = self.random.random()
        if roll < 0.2:
            return "" if roll < 0.1 else f"escape(addr_of!({name}) as *const u8);"
        change = ""
        if type_ in self.types.integers and roll < 0.35:
            change = f"{name} = {self.random.choice([f'{name}.wrapping_add(3)', 'sunk() as _'])};"
        elif roll < 0.25:
            change = f"{name} = {self.value(type_)};"
        elif roll < 0.45 and type_.places:
            place, part = self.random.choice(type_.places)
            change = f"{place.replace('@', name)} = {self.value(part)};"
        when = self.random.choice(["", "", "", "escape(0 as _);", "if sunk() == 12345"])
        return f"{when} {{ {change} {self.some_reads(name, type_)} }}"

    def pattern(self):
        """A parameter that has no name, its type, and what the function does with it."""
        if self.random.random() < 0.5:
            return "_", self.types.any(), ""
        first, second = self.types.scalar(), self.types.scalar()
        return "(a, b)", self.types.tuple([first, second]), (
            self.some_reads("a", first) + self.some_reads("b", second))

    def arguments(self, name, parameters):
        """Printing takes a value's address, so a constant is made again, and stays constant."""
        made, again = "", ""
        for p, type_ in parameters:
            value = self.value(type_)
            made += f"let {p} = {value};"
            again += f"let {p} = {value if 'hide' not in value else f'hide({p})'};"
        return '%s called("%s", &[%s]); %s' % (
            made, name, ", ".join(f'("{p}", &{p})' for p, _ in parameters if p != "unnamed"),
            again)

    def calls(self, name, callee, parameters, result, returned):
        """If a part of the result is ignored, the program prints what the function was to give."""
        roll = self.random.random()
        use = "returned(&r);" if result else ""
        if result and roll < 0.35:
            use = (self.some_reads("r", result) if roll < 0.25 else "") + f"returned(&{returned});"

        def call(index):
            return (f"begin({index}); {self.arguments(name, parameters)} let r = {callee}("
                    f"{', '.join(p for p, _ in parameters)}); {use} put(\"}}\\n\");")

        if self.random.random() < 0.7:
            return f"for i in 0..hide({CALLS}) {{ {call('i')} }}"
        return "".join(f"{{ {call(index)} }}" for index in range(CALLS))

    def function(self, index):
        name, linkage = f"f{index}", self.random.choice(LINKAGES)
        count = self.random.choice([0, 1, 1, 2, 2, 3, 3, 4, 5, 6, 8])
        parameters = [(f"p{i}", self.types.any()) for i in range(count)]
        result = self.types.any() if self.random.random() < 0.9 else None
        gives = f"-> {result.name if result else '()'}"
        returned = "()" if not result else "(if round() == 0 { %s } else { %s })" % (
            self.value(result), self.value(result))
        pair = assigned_pair(self.random, parameters, self.types.integers)
        # The index keeps the compiler from folding two functions into one.
        body = ("%s = %s as _;" % pair if pair else "") + f"sink({index});"
        body += "".join(self.use(p, type_) for p, type_ in parameters if p not in pair[1:])
        helper = f"#[inline(never)] fn make_{name}() {gives} {{ sink({index}); {returned} }}"
        body += self.random.choice([returned, returned, f"{helper} make_{name}()",
                                    f"let r = {returned}; escape(0 as _); r"])

        declared = [f"mut {p}: {type_.name}" for p, type_ in parameters]
        if self.random.random() < 0.25:
            index = self.random.randint(0, count)
            pattern, type_, reads = self.pattern()
            parameters.insert(index, ("unnamed", type_))
            declared.insert(index, f"{pattern}: {type_.name}")
            body = reads + body
        declared = ", ".join(declared)
        if linkage == "closure":
            calls = self.calls(name, "closure", parameters, result, returned)
            return (f"#[inline(never)] fn call_{name}() {{ let mut count = 0; let mut closure = "
                    f"same(#[inline(never)] |{declared}| {gives} {{ count += 1; {body} }}); "
                    f"{calls} sink(count) }}")
        pointer = f"hide({name} as fn({', '.join('_' for _ in parameters)}) {gives})"
        is_indirect = not linkage and self.random.random() < 0.15
        calls = self.calls(name, pointer if is_indirect else name, parameters, result, returned)
        return (f"#[inline(never)] {linkage} fn {name}({declared}) {gives} {{ {body} }}\n"
                f"#[inline(never)] fn call_{name}() {{ {calls} }}")

    def source(self, functions):
        parts = [PREAMBLE, *self.types.definitions, *map(self.function, range(functions))]
        calls = "".join(f"call_f{index}();" for index in range(functions))
        return "\n".join([*parts, "fn main() { unsafe { IS_PRETTY = std::env::args().count() > 1 }",
                          calls, "}\n"])
