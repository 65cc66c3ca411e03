"""The `clifford` package as a peer. It has diagonal bases only, so a null pair is translated."""

import os
from functools import reduce

import numpy as np

from tests.native import checked, run

# Compiling its products would take far longer than running them.
os.environ.setdefault("NUMBA_DISABLE_JIT", "1")
import clifford


class Peer:
    def __init__(self, positive, negative, null, paired=False):
        pair = " { eo: [1], ei: [1] }" * paired
        self.declaration = f"algebra A = clifford({positive}, {negative}, {null}){pair};\n"
        self._name = f"Cl{positive}{negative}{null}{'oi' * paired}"
        invertible = [1] * (positive - paired) + [-1] * (negative - paired)
        squares = [0, *invertible] if null == 1 else invertible + [0] * null
        digits = [str(k + (null != 1)) for k in range(len(squares))] + ["o", "i"] * paired
        self.layout = clifford.Layout(squares + [-1, 1] * paired)
        vectors = self.layout.basis_vectors_lst
        if paired:
            *vectors, minus, plus = vectors
            vectors += [(minus - plus) / 2, minus + plus]
        self.size = len(vectors)
        self._blades = {"e": self.layout.scalar}
        for digit, vector in zip(digits, vectors, strict=True):
            self._blades |= {name + digit: blade ^ vector for name, blade in self._blades.items()}
        self._to_blades = np.linalg.inv(np.array([x.value for x in self._blades.values()]).T)

    def __repr__(self):
        return self._name

    def names(self, *grades):
        return [name for name in self._blades if not grades or len(name) - 1 in grades]

    @property
    def even(self):
        return self.names(*range(0, self.size + 1, 2))

    def value(self, coefficients):
        parts = (self._blades[name] * number for name, number in coefficients.items())
        return sum(parts, 0.0 * self.layout.scalar)

    def coefficients(self, value, names):
        row = dict(zip(self._blades, (self._to_blades @ value.value).tolist(), strict=True))
        return {name: row[name] for name in names}

    def random(self, names, rng, scale=1.0):
        return self.value(dict(zip(names, rng.uniform(-scale, scale, len(names)), strict=True)))

    def versor(self, count, rng):
        """A product of vectors, each with a square of 1."""
        vectors = (self.random(self.names(1), rng, 0.3) + self._blades["e1"] for _ in range(count))
        return reduce(lambda a, b: a * b, (each / abs(each) for each in vectors))

    def compile(self, expression, *operands, fact=""):
        """A function of `a`, `b` and so on, which have these blades. The fact is of `a`."""
        types = [f"A<{', '.join(names)}>" for names in operands]
        text = f"type First = {types[0]}{fact and ' where '}{fact};\n"
        parameters = ", ".join(map("{}: {}".format, "abcd", ["First", *types[1:]]))
        source = checked(f"{self.declaration}{text}fn f({parameters}) {{ {expression} }}")

        def call(*values, target="reference"):
            data = dict(zip("abcd", map(self.coefficients, values, operands), strict=False))
            result = run(source, "f", data, target).output["result"]
            return self.value(result if isinstance(result, dict) else {"e": result})

        return call


def assert_agree(found, expected, tolerance=1e-10):
    scale = max(1.0, np.abs(expected.value).max())
    assert np.abs(found.value - expected.value).max() <= tolerance * scale, (found, expected)
