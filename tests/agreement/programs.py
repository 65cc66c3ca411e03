"""Random well-typed functions and systems, each with inputs and the results that it means.

Statements and aggregates are those of `aggregate_programs`. Names end in the seed, so that many
programs can share a module after one `PRELUDE`.
"""

import math
import random
from collections import Counter, defaultdict, deque
from itertools import count
from typing import NamedTuple

from tests.aggregate_programs import BOOL, INT, Code, Shape, array, group, parts, wrap
from tests.agreement.meaning import Near, Unsteady, Value, real
from tests.agreement.quantities import ALGEBRAS, NUMBERS, Quantities, Quantity, applied

CALLS = 5  # or tokens, for a system
SYSTEM_EVERY, FORKED_EVERY, THERMAL_EVERY = 5, 15, 11


class Transfer(NamedTuple):
    """A `send` of the value, or without one a `recv` into the names."""

    text: str
    channel: str
    value: Code | None = None
    names: tuple = ()


class Generated(Quantities):
    variable_weight = 1

    def __init__(self, seed, attempt, mistake=None):
        self.rng = rng = random.Random(f"{seed} {attempt}")
        self.seed, self.attempt, self.name = seed, attempt, f"main{seed}"
        self.mistake, self.sites = mistake, defaultdict(int)
        self.is_system = seed % SYSTEM_EVERY == 0
        self.has_temperatures = seed % THERMAL_EVERY == 0
        self.algebra = rng.choice(ALGEBRAS)
        self.is_geometric = rng.random() < 0.45
        self.may_call_library, self.calls_library = rng.random() < 0.25, False
        self.names, self.functions, self.text = 0, [], ""
        self.choose_shapes()
        if rng.random() < 0.3:
            self.function(f"helper{seed}", rng.choice(self.shapes), 0)
        self.run = self.system() if self.is_system else self.function(self.name, None, 2)

    def choose_shapes(self):
        rng, top = self.rng, len(self.algebra.squares)
        reals = 1 if self.is_geometric else rng.choice([0, 1, 1, 2])
        self.reals = [self.declared((0,)) for _ in range(reals)]
        shapes = [INT, *self.reals]
        if self.is_geometric:
            grades = [(1,), (1,), (2,), (top - 1,), (0, 2), (1, 2)]
            shapes += [self.declared(rng.choice(grades))]
            shapes += [rng.choice([self.rotor(), self.rotor(), self.declared((1,))])]
        self.theme = shapes[-1 - self.is_geometric]  # some variable has it, so it is not idle
        if rng.random() < 0.45:
            element = rng.choice(shapes)
            if rng.random() < 0.4:
                items, fields = (element, rng.choice(shapes), BOOL), ("a", "b", "c")
                listed = ", ".join(f"{x}: {y.text}" for x, y in zip(fields, items, strict=True))
                element = Shape(f"Record{self.seed}", items, fields)
                self.text += f"struct {element.text} {{ {listed} }}\n"
            length = rng.choice([2, 3, 3, 4, 17] if element in (INT, *self.reals) else [2])
            shapes.append(
                element if element.fields and rng.random() < 0.6 else array(element, length)
            )
        self.parameters = list(dict.fromkeys(shapes))
        self.shapes = list(dict.fromkeys(x for each in shapes for x in parts(each) if x != BOOL))

    def site(self, kind, code, mistaken):
        """The mistake's own random choices leave the rest of the program as it was."""
        self.sites[kind] += 1
        if self.mistake != (kind, self.sites[kind]):
            return code
        state = self.rng.getstate()
        text = mistaken()
        self.rng.setstate(state)
        return code._replace(text=text)

    def planted(self, kind):
        """The program with one mistake of this kind."""
        at = random.Random(self.seed).randint(1, self.sites[kind])
        return Generated(self.seed, self.attempt, (kind, at)).text

    def function(self, name, result, length):
        self.scope = [(f"p{n}", shape, False) for n, shape in enumerate(self.parameters)]
        value = self.expression(self.theme, 2)
        body = [self.binding("var", self.fresh(self.theme, True), self.theme, value)]
        body += [self.declaration("var", 1) for _ in range(result is None)]
        return self.routine(name, result, body, length)

    def expression(self, shape, depth, effects=False):
        chance = self.rng.random()
        is_call = depth and self.functions and self.functions[0][1] == shape and chance < 0.5
        if is_call:
            return self.call(False)
        if isinstance(shape, Quantity):
            return self.demanded(shape, depth)
        if shape in (INT, BOOL):
            return self.whole(depth) if shape == INT else self.condition(depth)
        if depth and chance > 0.9:
            return applied("last([{}, {}])", lambda _, b: b, *(self.place(shape, 0) for _ in "ab"))
        return super().expression(shape, depth, effects)

    def statement(self, depth):
        if depth == 0 or self.rng.random() > 0.12:
            return super().statement(min(depth, 1))
        condition, body, most = self.condition(1), self.block(0), self.rng.choice([1, 3, 20])

        def run(env):
            for _ in range(most):
                if not condition.run(env):
                    break
                body.run(env)

        return Code(f"while {condition.text} at most {most} {body.text}", run)

    def constant(self, shape):
        if isinstance(shape, Quantity):
            return Code("1", lambda _: real(1.0)) if shape.is_unit else self.blade(shape)
        if shape.items:
            return self.packed(shape, [self.constant(item) for item in shape.items])
        return self.literal(self.rng.randint(-9, 9) if shape == INT else True)

    def system(self):
        """A chain, whose last link may fork and join. Each protocol is live as it is written."""
        rng, self.result = self.rng, group(*self.parameters) if self.parameters[1:] else INT
        links = [
            rng.choice(["plain", "paired", "answered", "primed"])
            for _ in range(rng.choice([1, 1, 2]))
        ]
        if self.seed % FORKED_EVERY == 0:
            links[-1] = "forked"
        lines, kernels = [], []
        for n, link in enumerate(links):
            depths = {"paired": (0, 0), "primed": (rng.randint(0, 2), rng.randint(1, 2))}
            main, side = depths.get(link, (rng.randint(0, 2), rng.randint(0, 2)))
            lines += [
                f"{'broadcast ' * (link == 'forked')}chan c{n}: {self.result.text} depth {main};"
            ]
            lines += [f"chan d{n}: int depth {side};"] * (link != "plain")
        for n, (before, after) in enumerate(zip([None, *links], [*links, None], strict=True)):
            ports, steps = self.kernel(n, before, after)
            lines.append(f"node n{n} = stage{self.seed}_{n}({', '.join(ports)});")
            kernels.append(steps)
            if after == "forked":
                kernels.append(self.detour(n))
                lines.append(f"node s{n} = detour{self.seed}(c{n}, d{n});")
        heading = f"system {self.name}(in x: {self.result.text}, out y: {self.result.text})"
        self.text += f"{heading} {self.sequence([Code(x, None) for x in lines]).text}\n"
        return lambda tokens: streamed(kernels, tokens)

    def kernel(self, n, before, after):
        source, sink = f"c{n - 1}" if before else "x", f"c{n}" if after else "y"
        ports = {
            source: f"in {source}: {self.result.text}",
            sink: f"out {sink}: {self.result.text}",
        }
        self.scope, start = [], []
        for shape in dict.fromkeys((INT, self.rng.choice(self.shapes))):
            value, name = self.constant(shape), self.fresh(shape, True)
            start.append(self.binding("var", name, shape, value))
        counter = self.variable(self.scope[0][0])

        def receive(channel, shapes):
            ports.setdefault(channel, f"in {channel}: int")
            names = tuple(self.fresh(shape) for shape in shapes)
            return Transfer(f"let {pattern(names)} = recv({channel});", channel, names=names)

        def send(channel, value):
            ports.setdefault(channel, f"out {channel}: int")
            return Transfer(f"send({channel}, {value.text});", channel, value)

        def in_order(first, second):
            """Swapped, each of two nodes waits for what the other does next."""
            both = Code(f"{first.text}\n{second.text}", None)
            text = self.site("ordering", both, lambda: f"{second.text}\n{first.text}").text
            return [first._replace(text=text), second._replace(text="")]

        steps = [receive(source, self.parameters)]
        if before == "paired":
            steps = in_order(steps[0], receive(f"d{n - 1}", [INT]))
        if before == "forked":
            steps.append(receive(f"d{n - 1}", [INT]))
        if before == "primed":  # without which nothing is in the cycle to start it
            start.append(self.site("ordering", send(f"d{n - 1}", counter), lambda: ""))
        if after == "primed":
            steps.append(receive(f"d{n}", [INT]))
        steps += [self.assignment(), *(self.statement(1) for _ in range(self.rng.randint(0, 1)))]
        if before in ("answered", "primed"):
            steps.append(send(f"d{n - 1}", self.whole(1)))
        steps.append(self.absorbing(counter))
        items = [counter, *(self.expression(shape, 1) for shape in self.parameters[1:])]
        sent = send(sink, self.packed(self.result, items) if items[1:] else items[0])
        if after == "paired":
            steps += in_order(sent, send(f"d{n}", self.whole(1)))
        elif after == "answered":
            steps += in_order(sent, receive(f"d{n}", [INT]))
            steps.append(self.absorbing(counter))
        else:
            steps.append(sent)
        body = self.sequence([*start, Code(f"loop {self.sequence(steps).text}", None)]).text
        self.text += f"kernel stage{self.seed}_{n}({', '.join(ports.values())}) {body}\n"
        return ports, (start, steps)

    def detour(self, n):
        """The second reader of a broadcast, whose answer the first one waits for."""
        self.scope = []
        names = tuple(self.fresh(shape) for shape in self.parameters)
        steps = [Transfer(f"let {pattern(names)} = recv(c{n});", f"c{n}", names=names)]
        steps.append(Transfer(f"send(d{n}, {(value := self.whole(2)).text});", f"d{n}", value))
        ports = f"in c{n}: {self.result.text}, out d{n}: int"
        self.text += f"kernel detour{self.seed}({ports}) {{ loop {self.sequence(steps).text} }}\n"
        return [], steps

    def absorbing(self, counter):
        """So that a token lost, repeated or out of turn shows in the state."""
        ints = [self.variable(name) for name, shape, _ in self.scope if shape == INT]
        total = applied(
            " + ".join(["{} * 3", *["{}"] * len(ints[1:])]),
            lambda n, *rest: wrap(n * 3 + sum(rest)),
            *ints,
        )
        return Code(
            f"{counter.text} = {total.text};",
            lambda env: env.update({counter.text: total.run(env)}),
        )

    def value(self, shape):
        rng = self.rng
        if shape == INT:
            return rng.choice(
                [rng.randint(-9, 9), rng.choice(NUMBERS), rng.getrandbits(32) - 2**31]
            )
        if not isinstance(shape, Quantity):
            return super().value(shape)
        if not shape.is_unit:
            made = {x: rng.uniform(-1.5, 1.5) for x in self.algebra.blades(shape.grades)}
            return Value(made, sum(map(abs, made.values())))
        rotor = real(1.0)
        for blade in self.algebra.blades((2,)):
            x, square = rng.uniform(-1, 1), self.algebra.times(blade, blade)[0]
            a, b = {-1: (math.cos(x), math.sin(x)), 0: (1, x), 1: (math.cosh(x), math.sinh(x))}[
                square
            ]
            rotor = Value(self.algebra.product(rotor, Value({"": a, blade: b}, 0)).parts, 0)
        return Value(rotor.parts, 2 * rotor.size)

    def as_json(self, shape, value, leaf=lambda near: near):
        if isinstance(shape, Quantity):
            blades = self.algebra.blades(shape.grades)
            named = {f"e{x}": leaf(Near(value, x, shape.scale)) for x in blades}
            return named["e"] if shape.is_real else named
        if not shape.items:
            return value
        items = [self.as_json(*each, leaf) for each in zip(shape.items, value, strict=True)]
        return dict(zip(shape.fields, items, strict=True)) if shape.fields else items

    def exercise(self):
        """Finds `inputs`, and the `results` that they mean. False if too few of them are steady."""
        calls, results = [], []
        for _ in range(3 * CALLS):
            call = tuple(self.arguments())
            try:
                if self.is_system:
                    results = self.run([x if x[1:] else x[0] for x in (*calls, call)])
                else:
                    results.append(self.run(call))
            except Unsteady:
                continue
            calls.append(call)
            if len(calls) == CALLS:
                given = group(*self.parameters)
                self.inputs = [self.as_json(given, x, lambda near: near.x) for x in calls]
                self.results = [self.as_json(self.result, x) for x in results]
                return True
        return False


def pattern(names):
    return f"({', '.join(names)})" if names[1:] else names[0]


def streamed(kernels, tokens):
    """With queues of any length, which change no value of a live system."""
    sent = defaultdict(list, x=list(tokens))

    def process(start, steps):
        env, todo, taken = {}, deque(start), Counter()
        while True:
            todo = todo or deque(steps)
            match todo.popleft():
                case Code(run=run):
                    run(env)
                case Transfer(_, channel, None, names):
                    while taken[channel] == len(sent[channel]):
                        yield
                    token = sent[channel][taken[channel]]
                    taken[channel] += 1
                    env.update(zip(names, token if names[1:] else [token], strict=True))
                case Transfer(_, channel, value):
                    sent[channel].append(value.run(env))

    processes = [process(*each) for each in kernels]
    while len(sent["y"]) < len(tokens):
        for each in processes:
            next(each)
    return sent["y"]


def generated(seed):
    return next(x for attempt in count() if (x := Generated(seed, attempt)).exercise())
