"""Writes numbers as source: in place where they are few, and otherwise in `.npy` files."""

import io
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graticule_backends.arrays import Reals
from graticule_backends.naming import identifier
from graticule_backends.spiking.nir.reading import NirError
from graticule_language import limits
from graticule_language.diagnostics import Code

_MOST_IN_PLACE = 32
_UNITS = {"": 1.0, "1/s": 1.0, "ms": 1e-3, "mV": 1e-3}


def number(value: float, unit: str) -> str:
    """From SI. The digits left out are only the noise of rounding."""
    digits = f"{value / _UNITS[unit] + 0.0:.14g}".replace("e+", "e")
    return f"{digits}[{unit}]" if unit else digits


@dataclass
class Literals:
    folder: str | None  # beside the source; None if there is nowhere to put files
    files: dict[str, bytes] = field(default_factory=dict)
    _written: int = 0

    def values(self, name: str, values: Reals, unit: str) -> str:
        if not np.isfinite(values).all():
            raise NirError(f"the numbers of `{name}` overflow", code=Code.OVERFLOW)
        if values.min() == values.max():
            return number(float(values.flat[0]), unit)
        if self._is_for_a_file(values):
            return (
                f"file({self._file(name, values / _UNITS[unit])}{f', 1[{unit}]' if unit else ''})"
            )
        return _array(values.tolist(), unit)

    def pairs(self, name: str, pairs: NDArray[np.int32]) -> str:
        if self._is_for_a_file(pairs):
            return f"file({self._file(name, pairs)})"
        return str([tuple(each) for each in pairs.tolist()])

    def _is_for_a_file(self, array: NDArray[Any]) -> bool:
        if self.folder is not None:
            return array.size > _MOST_IN_PLACE
        self._written += array.size
        if self._written > limits.NIR_PRINTED_NUMBERS:
            most = limits.NIR_PRINTED_NUMBERS
            message = f"this graph has more than {most:,} numbers: too many to print"
            hint = "with `-o OUT.grat` its arrays go to files beside OUT"
            raise NirError(message, hint, Code.LIMIT_EXCEEDED)
        return False

    def _file(self, name: str, array: NDArray[Any]) -> str:
        file = identifier(name, {each.removesuffix(".npy") for each in self.files}) + ".npy"
        data = io.BytesIO()
        np.save(data, np.ascontiguousarray(array))
        self.files[file] = data.getvalue()
        return f'"{self.folder}/{file}"'


def _array(items: list[Any], unit: str) -> str:
    written = (_array(x, unit) if isinstance(x, list) else _real(x, unit) for x in items)
    return f"[{', '.join(written)}]"


def _real(value: float, unit: str) -> str:
    text = number(value, unit)
    return f"{text}.0" if text.lstrip("-").isdigit() else text
