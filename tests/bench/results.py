# SPDX-License-Identifier: GPL-2.0-or-later
"""Takes the contestants of a row in turn, and prints their medians and the goals."""

import statistics
from dataclasses import dataclass, field

from overview import COLUMNS, Line


class Cannot(Exception):
    """Why there is no figure."""


def cannot(reason):
    """A contestant that is not run."""
    def refuse():
        raise Cannot(reason)
    return refuse


def once(measure):
    """A contestant that is too slow to be run in every round."""
    measure.is_run_once = True
    return measure


@dataclass
class Sample:
    value: float
    delivered: int = 0
    expected: int = 0
    note: str = ""


@dataclass
class Result:
    samples: list = field(default_factory=list)
    failure: str = ""

    @property
    def median(self):
        return statistics.median(sample.value for sample in self.samples)

    @property
    def worst(self):
        return min(self.samples, key=lambda sample: sample.delivered - sample.expected)

    @property
    def is_whole(self):
        return not self.failure and self.worst.delivered >= self.worst.expected

    def remarks(self):
        worst, values = self.worst, [sample.value for sample in self.samples]
        if len(values) > 1:
            yield f"{figure(min(values))} to {figure(max(values))}"
        if not self.is_whole:
            yield f"INCOMPLETE: {worst.delivered:,} of {worst.expected:,} events"
        elif worst.delivered > worst.expected:
            yield f"{worst.delivered:,} events, of {worst.expected:,} expected"
        elif worst.expected:
            yield f"all {worst.expected:,} events"
        if worst.note:
            yield worst.note


def figure(value):
    return f"{value:,.0f}" if value >= 1000 else f"{value:#.3g}".rstrip(".")


class Table:
    """Measures `contestants`, a function by name that returns a Sample, and prints them."""

    def __init__(self, shop, title, unit, contestants):
        self.unit = unit
        self.results = {name: Result() for name in contestants}
        self.verdicts, self.lines = [], []
        print(f"  {title}", flush=True)
        for name in set(contestants) & set(shop.left_out):
            self.results[name].failure = "left out"
        for turn in range(shop.runs):
            for name, measure in contestants.items():
                if not (turn and hasattr(measure, "is_run_once")):
                    self._try(shop, self.results[name], measure)
        for name in contestants:
            print(f"    {name:<22}{self._describe(name)}".rstrip(), flush=True)

    @staticmethod
    def _try(shop, result, measure):
        try:
            if not result.failure:
                result.samples.append(measure())
        except (Cannot, OSError) as reason:
            result.failure = str(reason)
        shop.clear()

    def _describe(self, name):
        result, ours = self.results[name], self.results.get("utrace")
        if result.failure:
            return f"{'-':>9}  {result.failure}"
        ratio = ""
        if ours and not ours.failure:
            ratio = f"{figure(self._slowness(name, 'utrace')):>7}x"
        return f"{figure(result.median):>9} {self.unit:<4}{ratio}  {'; '.join(result.remarks())}"

    def _slowness(self, name, other):
        ratio = self.results[name].median / self.results[other].median
        return 1 / ratio if self.unit.endswith("/s") else ratio

    def _add_line(self, label, unit, names, word):
        cells = {}
        for column, name in names.items():
            result = self.results.get(name)
            if result and not result.failure:
                cells[column] = (word(name) + "*" * (len(result.samples) == 1)
                                 + "!" * (not result.is_whole))
        self.lines.append(Line(label, unit, cells))
        return self

    @staticmethod
    def _columns(engine):
        return {**{column: column for column in COLUMNS}, engine: "utrace"}

    def line(self, label, engine=None, names=None):
        """Adds to the overview. "utrace" goes under `engine`, or `names` has each column's name."""
        return self._add_line(label, self.unit, names or self._columns(engine),
                              lambda name: figure(self.results[name].median))

    def _share(self, name):
        """Of the untraced rate in the same round, since the machine's own speed drifts."""
        return statistics.median(traced.value / untraced.value for traced, untraced in zip(
            self.results[name].samples, self.results["untraced"].samples))

    def share_line(self, label):
        if self.results["untraced"].failure:
            return self
        return self._add_line(label, "%", self._columns("-j"),
                              lambda name: f"{100 * self._share(name):.0f}")

    def goal(self, text, names, judge, rival=None):
        """`judge` takes the medians of `names`, and returns whether it holds and by what figure."""
        if not all(self.results[name].is_whole for name in names):
            verdict, detail = "MISSED", "utrace failed or lost events"
        elif rival and (self.results[rival].failure or not self.results[rival].worst.delivered
                        and self.results[rival].worst.expected):
            verdict, detail = "undecided", f"no figure for {rival}"
        else:
            holds, detail = judge(*(self.results[name].median for name in names))
            verdict = "holds" if holds else "MISSED"
        self.verdicts.append((verdict, text))
        print(f"    {verdict + ':':<11}{text}" + (f" ({detail})" if detail else ""), flush=True)

    def whole(self, name="utrace"):
        self.goal(f"{name} loses nothing", [name], lambda _: (True, ""))

    def keeps(self, share):
        self.goal(f"{share:.0%} of the untraced rate", ["utrace"], lambda _: (
            self._share("utrace") >= share, f"{self._share('utrace'):.1%}"), "untraced")

    def near_floor(self, factor):
        def judge(_):
            ratio = self._slowness("utrace", "floor")
            return ratio <= factor, f"{ratio:.2f}x"
        self.goal(f"within {factor}x of the floor", ["utrace"], judge, "floor")

    def ahead(self, rival, factor=1):
        def judge(_):
            ratio = self._slowness(rival, "utrace")
            return ratio >= factor, f"{ratio:.2f}x"
        text = f"{factor}x ahead of {rival}" if factor > 1 else f"ahead of {rival}"
        self.goal(text, ["utrace"], judge, rival)
