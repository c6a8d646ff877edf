# SPDX-License-Identifier: GPL-2.0-or-later
"""As signatures.py, over the types of C++'s library. The program prints them as --pretty would."""

from collections import namedtuple
from pathlib import Path

from .signatures import Generator, Scalar

# `make` gives an expression of the type, another each time.
Type = namedtuple("Type", "name make kind", defaults=["library"])

NUMBERS = [Scalar("int", "signed", 32), Scalar("long", "signed", 64), Scalar("short", "signed", 16),
           Scalar("unsigned char", "unsigned", 8), Scalar("unsigned long", "unsigned", 64),
           Scalar("float", "float", 0), Scalar("double", "float", 0)]
BOOL = Scalar("bool", "bool", 1)
# Around the longest that each library keeps in place.
TEXT_LENGTHS = [0, 1, 3, 7, 8, 15, 16, 22, 23, 24, 40]
PERIODS = ["std::nano", "std::milli", "std::ratio<1>", "std::ratio<60>", "std::ratio<1, 30>"]


class LibraryGenerator(Generator):
    preamble = Path(__file__).with_name("cxx_printers.h").read_text()
    struct_count = 3

    def __init__(self, seed, has_spans=True):
        super().__init__(seed)
        self.has_spans = has_spans

    def number(self, scalar=None):
        scalar = scalar or self.random.choice(NUMBERS)
        return Type(scalar.name, lambda: f"({scalar.name}){Generator.literal(self, scalar)}")

    def made_of(self, name, make):
        return Type(name, lambda: f"{name}({make()})")

    def several(self, element, count):
        return ", ".join(element.make() for _ in range(count))

    def count(self):
        return self.random.choice([0, 1, 2, 3, 4, 8, 9, 70])

    def point(self):
        return Type("Point", lambda: "Point{%s}" % self.several(self.number(NUMBERS[0]), 2))

    def text(self, name, prefix=""):
        letters = [*"abcdefghijklmnopqrstuvwxyz", r"\000", *([r"\u20ac"] if prefix else [])]

        def make():
            length = self.random.choice(TEXT_LENGTHS) // (3 if prefix else 1)
            return f'{prefix}"{"".join(self.random.choices(letters, k=length))}", (size_t){length}'
        return self.made_of(name, make)

    def string(self, depth=0):
        return self.text("std::string")

    def other_string(self, depth):
        return self.random.choice([self.text("std::string_view"), self.text("std::string_view"),
                                   self.text("std::wstring", "L"),
                                   self.text("std::u16string", "u")])

    def vector_of(self, element):
        name = f"std::vector<{element.name}>"
        most = 70 if element.name in [scalar.name for scalar in (*NUMBERS, BOOL)] else 5
        return Type(name, lambda: f"{name}{{{self.several(element, min(self.count(), most))}}}")

    def vector(self, depth):
        return self.vector_of(self.inner(depth))

    def bits(self, depth):
        return self.vector_of(self.number(BOOL))

    def array(self, depth):
        element, count = self.inner(depth), self.random.randint(1, 3)
        name = f"std::array<{element.name}, {count}>"
        return Type(name, lambda: f"{name}{{{{{self.several(element, count)}}}}}")

    def span(self, depth):
        element = self.random.choice([self.number(), self.point(), self.string()])
        extent = self.random.choice([None, None, 3])

        def make():
            count = extent or self.count() % 10
            return f"held<{element.name}>({{{self.several(element, count)}}}), (size_t){count}"
        if not self.has_spans:
            return self.vector(depth)
        return self.made_of(f"std::span<const {element.name}{f', {extent}' * bool(extent)}>", make)

    def optional(self, depth):
        value = self.inner(depth)
        return self.made_of(
            f"std::optional<{value.name}>",
            lambda: f"std::in_place, {value.make()}" if self.random.random() < 0.65 else "")

    def variant(self, depth):
        choices = self.random.sample([
            *(self.number(NUMBERS[i]) for i in (0, 5, 6)), self.number(BOOL), self.point(),
            self.string(), self.text("std::string_view"), self.vector_of(self.number()),
            *(self.made_of(name, str) for name in ("Idle", "std::monostate")),
        ], self.random.randint(1, 4))

        def make():
            index = self.random.randrange(len(choices))
            return f"std::in_place_index<{index}>, {choices[index].make()}"
        return self.made_of(f"std::variant<{', '.join(each.name for each in choices)}>", make)

    def pointer(self, depth):
        """A class is followed only near the top, and a unique_ptr cannot be copied."""
        kind = "shared" if depth else self.random.choice(["unique", "unique", "shared"])
        target = self.random.choice([self.number(), self.string(), self.vector_of(self.number()),
                                     *[self.point()] * (depth < 2)])
        return self.made_of(
            f"std::{kind}_ptr<{target.name}>",
            lambda: f"new {target.name}({target.make()})" if self.random.random() < 0.75 else "")

    def tuple(self, depth):
        kind = self.random.choice(["pair", "tuple"])
        count = 2 if kind == "pair" else self.random.randint(1, 4)
        parts = [self.inner(depth) for _ in range(count)]
        if self.random.random() < 0.15:
            parts[self.random.randrange(count)] = self.made_of("Idle", str)
        return self.made_of(f"std::{kind}<{', '.join(part.name for part in parts)}>",
                            lambda: ", ".join(part.make() for part in parts))

    def duration(self, depth):
        ticks = self.number(self.random.choice([NUMBERS[0], NUMBERS[1]._replace(bits=40),
                                                NUMBERS[6]]))
        return self.made_of(
            f"std::chrono::duration<{ticks.name}, {self.random.choice(PERIODS)}>", ticks.make)

    def sized(self, depth):
        def keys(form):
            return "{%s}" % ", ".join(form.format(key) for key in range(self.count() % 10))
        name, make = self.random.choice([
            ("std::map<int, int>", lambda: keys("{{{}, 0}}")),
            ("std::unordered_map<int, int>", lambda: keys("{{{}, 0}}")),
            ("std::set<int>", lambda: keys("{}")), ("std::list<int>", lambda: keys("{}")),
            ("std::deque<Point>", lambda: "(worn<Point>(%d, %d))" % (
                self.random.choice([0, 1, 64, 700]), self.random.choice([0, 1, 63, 64, 600])))])
        return Type(name, lambda: name + make())

    def library_type(self, depth):
        return self.random.choice([
            self.string, self.string, self.other_string, self.vector, self.vector, self.bits,
            self.array, self.span, self.optional, self.optional, self.optional, self.variant,
            self.variant, self.pointer, self.pointer, self.tuple, self.tuple, self.duration,
            self.sized])(depth)

    def inner(self, depth):
        if depth < 2 and self.random.random() < 0.3:
            return self.library_type(depth + 1)
        return self.point() if self.random.random() < 0.2 else self.number()

    def type(self):
        roll = self.random.random()
        if roll < 0.1:
            return self.random.choice(self.structs)
        return self.number() if roll < 0.25 else self.library_type(0)

    def struct(self):
        """One of the program's own, with the library's inside."""
        name, members = f"s{len(self.structs)}", [self.library_type(2), self.inner(1)]
        self.structs.append(
            Type(name, lambda: f"{name}{{{', '.join(member.make() for member in members)}}}"))
        return (f"struct {name} {{ {members[0].name} a; {members[1].name} b; void print_members() "
                r'const { printf("{\"a\":"); print(a); printf(",\"b\":"); print(b); '
                r'printf("}"); }};')

    def parameter_count(self):
        return self.random.randint(1, 4)

    def parameter_type(self):
        """A reference to a large class is shown as an address."""
        type_ = self.type()
        form = self.random.choice(["{}", "{}", "{}", "{} const &", "{} &", "{} &&"])
        return type_ if type_ in self.structs else type_._replace(name=form.format(type_.name))

    def variable(self, type_, name, is_constant):
        """What goes by address is made to be there."""
        may_fold = "0" if type_.name.endswith("&") or not is_constant else (
            f"std::is_trivially_copyable_v<decltype({name})> && sizeof({name}) <= 16")
        return f"auto {name} = {type_.make()}; if (!({may_fold})) escape(&{name});"

    def passed(self, name, type_):
        return name if type_.name.endswith(" &") else f"std::move({name})"

    def use(self, name, type_):
        when = self.random.choice(["", "", "", "escape(0);", "if (sink == 12345)"])
        use = self.random.choice(["", *[f"touch({name});", f"escape((void *)&{name});"] * 4])
        return f"{when} {{ {use} }}"
