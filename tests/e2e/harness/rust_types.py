# SPDX-License-Identifier: GPL-2.0-or-later
"""Random Rust types, each of which can print its values as utrace should show them in JSON."""

from collections import namedtuple

# `literal` makes a random value, and is given a function that may hide a scalar from the
# optimiser. `reads` are statements that each use a part of the value `@`. `weight` is about how
# many scalars it has. `places` are the parts of `@` that can be assigned, each with its type.
Type = namedtuple("Type", "name literal reads weight places", defaults=[1, []])

# A program that is given an argument prints what --pretty shows. Without one it prints "?" for the
# library's types, whose plain forms are their private members.
SHOWING = r"""
use std::{ffi::OsStr, num::NonZeroU32, path::{Path, PathBuf}, rc::Rc, sync::Arc};
static mut IS_PRETTY: bool = false;
fn is_pretty() -> bool { unsafe { IS_PRETTY } }
#[inline(never)] fn put(text: &str) { print!("{}", text) }
#[inline(never)] fn debug(value: &dyn std::fmt::Debug) { print!("{:?}", value) }
#[inline(never)] fn quote(text: &str) { debug(&text) }
#[inline(never)] fn object(members: &[(&str, &dyn Show)]) {
    put("{");
    for (i, (name, value)) in members.iter().enumerate() {
        print!("{}{:?}:", if i > 0 { "," } else { "" }, name);
        value.show()
    }
    put("}")
}
struct Array<'a>(&'a [&'a dyn Show]);
struct Object<'a>(&'a [(&'a str, &'a dyn Show)]);
#[inline(never)] fn tuple(fields: &[&dyn Show]) {
    let names = ["__0", "__1", "__2", "__3"];
    if is_pretty() { return Array(fields).show() }
    object(&names.iter().copied().zip(fields.iter().copied()).collect::<Vec<_>>())
}
#[inline(never)] fn pretty(value: &dyn Show) { if is_pretty() { value.show() } else { quote("?") } }
pub trait Show { fn show(&self); }
pub trait Shape { fn name(&self) -> &'static str; }
pub struct Circle(u8);
pub struct Square(u64);
impl Shape for Circle { fn name(&self) -> &'static str { "random::Circle" } }
impl Shape for Square { fn name(&self) -> &'static str { "random::Square" } }
#[derive(Clone, Copy, Debug)] pub enum Colour { Red = -1, Green, Blue = 300 }
#[derive(Clone, Copy, Debug)] pub enum Side { Left, Right }
macro_rules! show { ($([$($generic:tt)*] $($type:ty),+ => |$value:ident| $body:expr;)*) => {
    $(show!(@each [$($generic)*] $($type),+ => |$value| $body);)* };
    (@each $generics:tt $($type:ty),+ => |$value:ident| $body:expr) => {
        $(show!(@one $generics $type => |$value| $body);)+ };
    (@one [$($generic:tt)*] $type:ty => |$value:ident| $body:expr) => {
        impl<$($generic)*> Show for $type { fn show(&self) { let $value = self; $body } } }
}
show! {
    [] i8, i16, i32, i64, i128, u8, u16, u32, u64, usize, f32, f64, bool, &str, String, &i32,
        &[u16] => |v| debug(v);
    [] () => |v| put("null");
    [] Colour, Side, *const u8 => |v| print!("\"{:?}\"", v);
    [] char => |v| debug(&(*v as u32));
    [] Array<'_> => |v| {
        put("[");
        for (i, each) in v.0.iter().enumerate() { if i > 0 { put(",") } each.show() }
        put("]")
    };
    [] Object<'_> => |v| object(v.0);
    [] &[u8] => |v| if is_pretty() { quote(std::str::from_utf8(v).unwrap()) } else { debug(v) };
    [] &Path, PathBuf => |v| pretty(&v.to_str().unwrap());
    [] NonZeroU32 => |v| pretty(&v.get());
    [] &dyn Shape, Box<dyn Shape>, Rc<dyn Shape>, Arc<dyn Shape> => |v| pretty(&v.name());
    [] Box<str>, Rc<str>, Arc<str> => |v| pretty(&&**v);
    [T: Show] Box<T>, Rc<T>, Arc<T>, &mut T => |v| pretty(&**v);
    [T: Show] Vec<T> => |v| pretty(&Array(&v.iter().map(|x| x as _).collect::<Vec<_>>()));
    [T: std::fmt::Debug, const N: usize] [T; N] => |v| debug(v);
    [T: Show] Option<T> => |v| match v { Some(x) => object(&[("Some", x)]), _ => quote("None") };
    [T: Show, E: Show] Result<T, E> => |v|
        match v { Ok(x) => object(&[("Ok", x)]), Err(x) => object(&[("Err", x)]) };
    [A: Show, B: Show] (A, B) => |v| tuple(&[&v.0, &v.1]);
    [A: Show, B: Show, C: Show] (A, B, C) => |v| tuple(&[&v.0, &v.1, &v.2]);
}
"""
NUMBER = ["sink(@ as i64);"]
RUN = ["sink(@.len() as i64);", "sink(@.as_ptr() as i64);"]
PATH = ["sink(@.as_os_str().len() as i64);", "sink(@.as_os_str() as *const _ as *const u8 as i64);"]


def reads_of(type_, value):
    return [read.replace("@", value) for read in type_.reads]


class RustTypes:
    def __init__(self, random):
        self.random = random
        self.definitions = [SHOWING]
        self.integers = [self.integer(sign, bits) for sign in "iu" for bits in (8, 16, 32, 64)]
        self.floats = [self.leaf(name, lambda n, name=name: f"{n / 8}{name}")
                       for name in ("f32", "f64")]
        self.others = [
            self.leaf("bool", lambda n: "true" if n % 2 else "false"),
            self.leaf("char", lambda n: f"'{chr(97 + n % 26)}'"),
            self.leaf("Colour", lambda n: "Colour::" + ["Red", "Green", "Blue"][n % 3]),
            self.leaf("Side", lambda n: "Side::" + ["Left", "Right"][n % 2]),
            self.leaf("*const u8", lambda n: f"({n + 1}usize << 20) as *const u8"),
            self.leaf("i128", lambda n: f"{n - 30000}i128 << {n % 80}"),
            self.leaf("&'static i32", lambda n: f"&{n}i32", ["sink(*@ as i64);"]),
            self.leaf("NonZeroU32", lambda n: f"NonZeroU32::new({n + 1}).unwrap()",
                      ["sink(@.get() as i64);"])]
        self.runs = [
            self.leaf("&'static str", lambda n: f'"text {n}"', RUN, 2),
            self.leaf("String", lambda n: f'String::from("string {n}")', RUN, 3),
            self.leaf("&'static [u16]", lambda n: f"&[{n}u16, {n // 3}] as &[u16]",
                      [*RUN, "sink(@[0] as i64);"], 9),
            self.leaf("&'static [u8]", lambda n: f'b"b{n}" as &[u8]', RUN, 9),
            self.leaf("&'static Path", lambda n: f'Path::new("/a/{n}")', PATH, 2),
            self.leaf("PathBuf", lambda n: f'PathBuf::from("/b/{n}")', PATH, 3),
            self.leaf("&'static dyn Shape",
                      lambda n: f"&{['Circle', 'Square'][n % 2]}(1) as &dyn Shape",
                      ["sink(@.name().len() as i64);"], 2),
            self.unsized("dyn Shape", lambda n: f"new({['Circle', 'Square'][n % 2]}(1))",
                         ["sink(@.name().len() as i64);"]),
            self.unsized("str", lambda n: f'<str>::from("owned {n}")', RUN)]
        self.named = []
        for _ in range(20):
            self.named.append(random.choice([self.struct, self.enum])())

    def leaf(self, name, spell, reads=NUMBER, weight=1):
        return Type(name, lambda hide: hide(spell(self.random.getrandbits(16))), reads, weight)

    def unsized(self, pointee, make, reads):
        owner = self.random.choice(["Box", "Box", "Rc", "Arc"])
        name = f"{owner}<{pointee}>"
        return self.leaf(name, lambda n: f"{owner}::{make(n)} as {name}", reads, 2)

    def integer(self, sign, bits):
        least = -2 ** (bits - 1) if sign == "i" else 0
        return Type(f"{sign}{bits}",
                    lambda hide: hide(f"{least + self.random.getrandbits(bits)}{sign}{bits}"),
                    NUMBER)

    def scalar(self):
        return self.random.choice(self.random.choice(
            [self.integers, self.integers, self.integers, self.floats, self.others]))

    def array(self):
        element, count = self.random.choice(self.integers + self.floats), self.random.randint(1, 3)
        return Type(f"[{element.name}; {count}]",
                    lambda hide: "[%s]" % ", ".join(element.literal(hide) for _ in range(count)),
                    [f"sink(@[{i}] as i64);" for i in range(count)], count)

    def owner(self):
        name = self.random.choice(["Box", "Rc", "Arc", "Vec", "&"])
        inner = self.random.choice([self.scalar, self.small])()
        places = [("(*@)", inner), *((place.replace("@", "(*@)"), type_)
                                     for place, type_ in inner.places)]
        if name == "&":
            return Type(f"&'static mut {inner.name}",
                        lambda hide: f"Box::leak(Box::new({inner.literal(hide)}))",
                        reads_of(inner, "(*@)"), inner.weight, places)
        if name != "Vec":
            return Type(f"{name}<{inner.name}>", lambda hide: f"{name}::new({inner.literal(hide)})",
                        reads_of(inner, "(*@)"), inner.weight, places * (name == "Box"))
        inner = self.random.choice(self.integers[:4] + self.floats)
        return Type(f"Vec<{inner.name}>", lambda hide: "vec![%s]" % ", ".join(
            inner.literal(hide) for _ in range(self.random.randint(1, 3))), RUN, 9)

    def members(self, counts):
        """Light enough that utrace cuts nothing."""
        while True:
            types = [self.member() for _ in range(self.random.choice(counts))]
            if sum(type_.weight for type_ in types) <= 11:
                return types

    def small(self):
        light = [type_ for type_ in self.named if type_.weight <= 3]
        return self.random.choice(light) if light else self.scalar()

    def member(self):
        [make] = self.random.choices(
            [self.scalar, self.array, self.owner, lambda: self.random.choice(self.runs),
             self.small], [14, 1, 1, 3, 2])
        return make()

    def tuple(self, types=None):
        types = types or self.members([2, 2, 2, 3])
        return Type("(%s)" % ", ".join(type_.name for type_ in types),
                    lambda hide: "(%s)" % ", ".join(type_.literal(hide) for type_ in types),
                    [read for i, type_ in enumerate(types) for read in reads_of(type_, f"@.{i}")],
                    1 + sum(type_.weight for type_ in types),
                    [(f"@.{i}", type_) for i, type_ in enumerate(types)])

    def struct(self):
        name = f"S{len(self.named)}"
        fields = {f"m{i}": type_ for i, type_ in enumerate(self.members([1, 1, 2, 2, 2, 3, 4]))}
        self.definitions.append("%s pub struct %s { %s } show! { [] %s => |v| object(&[%s]); }" % (
            self.random.choice(["", "", "#[repr(C)]"]), name,
            ", ".join(f"{field}: {type_.name}" for field, type_ in fields.items()), name,
            ", ".join(f'("{field}", &v.{field})' for field in fields)))
        return Type(name, lambda hide: "%s { %s }" % (name, ", ".join(
            f"{field}: {type_.literal(hide)}" for field, type_ in fields.items())),
            [read for field, type_ in fields.items() for read in reads_of(type_, f"@.{field}")],
            1 + sum(type_.weight for type_ in fields.values()),
            [(f"@.{field}", type_) for field, type_ in fields.items()])

    def choice(self, name, variants):
        """Of variants, each as (a form with a place for every field, the fields' types)."""
        def literal(hide):
            form, types = self.random.choice(variants)
            return form % tuple(type_.literal(hide) for type_ in types)

        def pattern(form, types, bound=None):
            return form % tuple("x" if i == bound else "_" for i in range(len(types)))

        reads = [f"sink(matches!(@, {pattern(*variants[0])}) as i64);"]
        reads += ["if let %s = &@ { %s }" % (pattern(form, types, i),
                                             "".join(reads_of(type_, "(*x)")))
                  for form, types in variants for i, type_ in enumerate(types)]
        return Type(name, literal, reads,
                    1 + sum(type_.weight for _, types in variants for type_ in types))

    def enum(self):
        name, variants, declared, arms = f"E{len(self.named)}", [], [], []
        for index in range(self.random.choice([1, 2, 2, 3, 3, 4])):
            types, tag = self.members([0, 0, 1, 1, 1, 2] if index else [1, 1, 2]), f"V{index}"
            fields = [f"m{i}" for i in range(len(types))]
            if not types:
                form, shown = tag, f'quote("{tag}")'
            elif self.random.random() < 0.3:
                form = "%s { %s }" % (tag, ", ".join(f"{field}: %s" for field in fields))
                shown = "&Object(&[%s])" % ", ".join(f'("{field}", {field})' for field in fields)
            else:
                form = "%s(%s)" % (tag, ", ".join("%s" for _ in fields))
                shown = "&Array(&[%s])" % ", ".join(fields) if len(fields) > 1 else "m0"
            variants.append((f"{name}::{form}", types))
            declared.append(form % tuple(type_.name for type_ in types))
            arms.append(f"{name}::{form % tuple(fields)} => " +
                        (f'object(&[("{tag}", {shown})])' if types else shown))
        self.definitions.append("%s pub enum %s { %s } show! { [] %s => |v| match v { %s }; }" % (
            self.random.choice(["", "", "", "", "#[repr(u8)]", "#[repr(C)]"]), name,
            ", ".join(declared), name, ", ".join(arms)))
        return self.choice(name, variants)

    def payload(self):
        roll = self.random.random()
        return self.option(self.member()) if roll < 0.08 else (
            self.tuple() if roll < 0.16 else self.member())

    def option(self, inner=None):
        inner = inner or self.payload()
        some = "Some(%s)", [inner]
        return self.choice(f"Option<{inner.name}>", [some, (f"None::<{inner.name}>", [])])

    def result(self):
        unit = Type("()", lambda hide: "()", [], 0)
        good = unit if self.random.random() < 0.15 else self.payload()
        bad = good if self.random.random() < 0.15 else self.member()
        both = f"{good.name}, {bad.name}"
        return self.choice(f"Result<{both}>", [(f"Ok::<{both}>(%s)", [good]),
                                               (f"Err::<{both}>(%s)", [bad])])

    def any(self):
        [make] = self.random.choices(
            [self.member, self.tuple, self.option, self.result, self.owner,
             lambda: self.random.choice(self.named)], [8, 2, 3, 3, 2, 4])
        return make()
