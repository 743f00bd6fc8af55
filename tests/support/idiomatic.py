"""Seeded random programs made of the groups of variables that print as idioms, and near misses."""

import random

from support.generated import _Builder
from tprog.program import syntax as s
from tprog.program.program import Program
from tprog.program.values import Symbol

SPANS = ("all", "before", "after", "upto")


def idiomatic_program(seed):
    return _IdiomBuilder(random.Random(seed)).build()


class _IdiomBuilder(_Builder):
    def __init__(self, rng):
        super().__init__(rng)
        self.markers = rng.choice((*["none"] * 8, "start", "both"))

    def build(self):
        rng = self.rng
        idioms = (
            *(self.sorted_keys, self.sorted_by, self.filtered, self.distinct, self.mirrored),
            *(self.exists, self.extreme, self.nearest, self.by_key, self.conditions),
            *(self.transducer, self.absolute, self.flag, self.flag_table, self.counted),
            *(self.has_pattern, self.unlike, self.next_in_order, self.unrepeated, self.guarded),
            *(self.nested, self.rule, self.moved, self.window, self.counter, self.listed_place),
            self.indexed,
        )
        if self.markers != "none":
            idioms += (self.listed_place,) * 10
        others = (self.table, self.formula, self.choose, self.shift, self.scan, self.intervals)
        self.survey()
        for _ in range(rng.randint(1, 3)):
            last = rng.choice(idioms)() if rng.random() < 0.8 else self.add(rng.choice(others))
        labels = rng.choice(((0, 1, 7), (False, True), ("0", "1")))
        if not self.types[last].is_number:
            texts = [value for value in self.values(last) if isinstance(value, str)]
            labels = tuple(dict.fromkeys([*self.some(texts, rng.choice((0.5, 1, 1))), "-"]))
        return Program(
            variables=self.variables,
            readout=s.Return(last, rng.choice(labels)),
            labels=labels,
            kind=rng.choice(("tagging", "classification")),
            markers=self.markers,
        )

    def add(self, make, *fields):
        self.variables.append(make(f"v{len(self.variables)}", *fields))
        self.survey()
        return self.variables[-1].name

    def usually(self, usual, *others):
        return usual if self.rng.random() < 0.88 else self.rng.choice(others)

    def ordered(self):
        return self.pick(lambda kind: kind.is_number or kind.token)

    def count(self, key, op, span, value=None):
        selector = s.Selector(key, key, s.Relation(op), self.usually(span, *SPANS))
        return self.add(s.Sum, selector, value)

    def add_up(self, value, span):
        key = self.usually("position", self.pick())
        selector = s.Selector(0, key, s.Relation("any"), self.usually(span, *SPANS))
        return self.add(s.Sum, selector, value)

    def placed(self, key, value, op="==", prefer="closest"):
        relation = s.Relation(op, self.usually(0, 1), prefer)
        selector = s.Selector("position", key, relation, self.usually("all", *SPANS))
        return self.add(s.Attend, selector, value)

    def flag(self):
        left = self.pick()
        op = self.comparison(left)
        return self.add(s.Formula, left, op, self.like(left, op))

    def is_first(self, key):
        return self.add(s.Formula, self.count(key, "==", "before"), "==", self.usually(0, 1))

    def sorted_keys(self):
        key = self.ordered()
        rank = self.count(key, self.usually(self.rng.choice(("<=", ">=")), "<"), "all")
        return self.placed(rank, self.usually(key, self.pick()), ">=", "smallest")

    def sorted_by(self):
        key = self.rng.choice((self.ordered(), self.count("token", "==", "all")))
        ahead = self.count(key, self.usually(self.rng.choice("<>"), "<="), "all")
        place = self.add(s.Formula, ahead, "+", self.count(key, "==", "upto"))
        relation = self.rng.choice((("==", "closest"), (">=", "smallest")))
        return self.placed(place, self.rng.choice(("token", key, self.pick())), *relation)

    def filtered(self):
        value = self.pick()
        flag = self.usually(self.rng.choice((self.flag(), self.is_first(value))), self.number())
        place = self.add(s.Choose, flag, self.add_up(flag, "upto"), self.usually(0, 1))
        return self.placed(place, value)

    def distinct(self):
        value = self.pick()
        if self.rng.random() < 0.4:
            return self.add_up(self.is_first(value), self.span())
        key = self.usually(self.count(value, "==", "all"), self.pick())
        total = self.count(key, "==", "all", self.is_first(value))
        return self.usually(total, self.placed(total, key))

    def counted(self):
        key = self.pick()
        value = self.rng.choice((None, self.flag()))
        return self.count(key, self.comparison(key), self.span(), value)

    def mirrored(self):
        value = self.pick()
        place = self.add_up(None, self.span())
        place = self.usually(place, self.count("position", self.rng.choice(s.ORDERINGS), "all"), 1)
        relation = s.Relation("==", self.rng.choice((0, 1, 1, -1)))
        selector = s.Selector(place, "position", relation, self.usually("all", *SPANS))
        return self.add(s.Attend, selector, value)

    def exists(self):
        total = self.add_up(self.usually(self.flag(), self.number()), self.span())
        return self.add(s.Formula, total, self.rng.choice(s.COMPARISONS), self.rng.randint(0, 1))

    def has_pattern(self):
        count = self.add(self.occurrences)
        return self.add(s.Formula, count, self.rng.choice(("==", ">")), self.usually(0, 1))

    def conditions(self):
        chain = self.exists()
        for _ in range(self.rng.randint(1, 3)):
            other = self.rng.choice((self.exists, self.flag, self.has_pattern))()
            other = self.usually(other, self.add(s.Formula, 1, "-", other))
            chain = self.add(s.Formula, chain, self.rng.choice(("min", "min", "max")), other)
        return chain

    def extreme(self):
        key = self.ordered()
        relation = s.Relation("any", prefer=self.rng.choice(("smallest", "largest")))
        selector = s.Selector(0, key, relation, self.rng.choice((*SPANS, "all", "upto")))
        return self.add(s.Attend, selector, self.rng.choice((key, "position", self.pick())))

    def nearest(self):
        value = self.pick()
        selector = s.Selector(1, self.flag(), s.Relation("=="), self.span())
        return self.add(s.Attend, selector, value)

    def by_key(self):
        key = self.pick()
        selector = s.Selector(self.like(key), key, s.Relation("=="), self.span())
        return self.add(s.Attend, selector, self.pick())

    def unlike(self):
        key = self.ordered()
        relation = s.Relation(self.rng.choice(s.COMPARISONS), self.offset(key))
        query = self.usually(key, self.like(key, "<"))
        return self.add(s.Attend, s.Selector(query, key, relation, self.span()), self.pick())

    def next_in_order(self):
        key = self.ordered()
        prefer = self.rng.choice(("smallest", "largest"))
        relation = s.Relation(self.rng.choice(s.ORDERINGS), self.offset(key), prefer)
        selector = s.Selector(self.like(key, "<"), key, relation, self.span())
        return self.add(s.Attend, selector, self.rng.choice(("position", self.pick())))

    def unrepeated(self):
        return self.add(s.Formula, self.count(self.pick(), "==", self.span()), "==", 0)

    def nested(self):
        rng = self.rng
        up, down = rng.choice(((1, -1), (-1, 1), (1, -1), (1, 0)))
        step = self.add(s.Choose, rng.choice((self.flag, self.number))(), up, down)
        outside = self.add_up(step, "before")
        if rng.random() < 0.6:
            back = s.Selector("position", "position", s.Relation("==", self.usually(-1, 1)))
            outside = self.add(s.Attend, back, self.add_up(step, "upto"))
        relation = s.Relation(self.usually("<", ">", "<="))
        selector = s.Selector(outside, outside, relation, self.usually("before", *SPANS))
        return self.add(s.Attend, selector, rng.choice(("token", "position")))

    def stretch(self):
        separator = Symbol(self.rng.choice([x for x in self.values("token") if isinstance(x, str)]))
        is_separator = self.add(s.Formula, "token", self.usually("==", "!="), separator)
        span, op = self.rng.choice((("before", ">"), ("upto", "==")))
        return self.add(s.Formula, self.add_up(is_separator, span), self.usually(op, "!="), 0)

    def rule(self):
        place = self.rng.choice((self.stretch, self.flag))()
        fault = self.usually(self.flag(), self.stretch(), self.exists(), self.number())
        breaches = self.add_up(self.add(s.Formula, place, "min", fault), "all")
        return self.usually(self.add(s.Formula, breaches, "==", 0), place)

    def indexed(self):
        rng = self.rng
        number = self.pick(lambda kind: kind.is_number)
        place = rng.choice((1, 2, number, self.add(s.Formula, number, rng.choice(("//", "+")), 2)))
        relation = s.Relation("==", rng.choice((0, 0, 1, -1)))
        selector = s.Selector(place, "position", relation, rng.choice(SPANS))
        return self.add(s.Attend, selector, self.pick())

    def moved(self):
        distance = self.add_up(self.stretch(), "all")
        distance = self.add(
            s.Formula, distance, "-", self.usually(self.rng.randint(-1, 2), "position")
        )
        place = self.add(s.Formula, "position", self.usually("-", "+"), distance)
        relation = s.Relation("==", self.usually(0, 1, -1))
        selector = s.Selector(place, "position", relation, self.usually("all", *SPANS))
        return self.add(s.Attend, selector, self.pick())

    def listed_place(self):
        query = self.pick()
        rows = {
            asked: self.usually([self.rng.randint(0, 6)], [self.rng.randint(0, 6)], [1, 3], [-1])
            for asked in self.some(self.values(query))
        }
        span = self.usually(self.rng.choice(("all", "upto")), *SPANS)
        return self.add(
            s.Attend, s.Selector(query, "position", s.Match.of(rows), span), self.pick()
        )

    def window(self):
        value = self.number()
        back = s.Selector("position", "position", s.Relation("==", self.usually(-2, 1, -1)))
        earlier = self.add(s.Attend, back, self.usually(value, self.number()))
        return self.add_up(self.add(s.Formula, value, "-", earlier), "upto")

    def counter(self):
        rng = self.rng
        size = rng.randint(2, 4)
        read = rng.choice(("token", self.add(s.Formula, self.number(), "%", 4)))
        steps = {x: x if isinstance(x, int) else rng.randint(-1, 1) for x in self.values(read)}
        move = rng.choice((
            lambda state, step: (state + step) % size,
            lambda state, step: (2 * state + step) % size,
            lambda state, step: max(state + step, 0) // 3,
            lambda state, step: min(max(state + step, 0), size - 1),
        ))  # fmt: skip
        moves = {(state, x): move(state, steps[x]) for state in range(size) for x in steps}
        key = rng.choice(list(moves))
        moves[key] = self.usually(moves[key], 0)
        rows = tuple(moves.items())
        return self.add(s.Scan, (read,), rows, 0, rng.random() < 0.3, rng.random() < 0.5)

    def guarded(self):
        condition = self.rng.choice((self.flag, self.number, self.exists))()
        branches = [self.rng.choice((0, 1, self.flag(), self.exists())) for _ in range(2)]
        return self.add(s.Choose, condition, *branches)

    def span(self):
        return self.rng.choice(SPANS)

    def offset(self, key):
        return self.rng.choice((0, 0, 0, -1)) if self.types[key].is_number else 0

    def listed(self, inputs):
        results = self.results()
        rows = tuple((key, self.rng.choice(results)) for key in self.keys(inputs))
        return self.add(s.Table, inputs, rows, self.rng.choice(results))

    def flag_table(self):
        inputs = [self.flag(), self.rng.choice((self.flag(), self.pick()))]
        return self.listed(tuple(self.rng.sample(inputs, 2)))

    def transducer(self):
        read = self.pick()
        keys = [(state, *key) for state in range(3) for key in self.keys((read,))]
        rows = tuple((key, self.rng.randrange(3)) for key in keys)
        scan = self.add(
            s.Scan, (read,), rows, 0, self.rng.random() < 0.3, self.usually(False, True)
        )
        return self.listed(tuple(self.rng.sample([scan, read], 2)))

    def absolute(self):
        left = self.number()
        right = self.rng.choice((0, self.number()))
        forward = self.add(s.Formula, left, "-", right) if right else left
        backward = self.add(s.Formula, right, "-", left)
        return self.add(s.Formula, forward, self.usually("max", "min"), backward)
