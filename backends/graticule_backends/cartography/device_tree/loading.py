"""Reads device tree source with dtlib, within limits that it does not have."""

import io
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from devicetree import dtlib

from graticule_backends.cartography.chart import SourceError
from graticule_backends.cartography.device_tree.files import Files, Where, too_large
from graticule_backends.cartography.device_tree.preprocessing import Preprocessor
from graticule_backends.tools import scratch_folder
from graticule_language import limits
from graticule_language.diagnostics import Code

_Operators = Mapping[str, Callable[[int, int], int]]
_BEFORE_ROOT = "this refers to a node before the root, `/ { … };`, is defined"
_PLACED = re.compile(r"(.*):(\d+) \(column (\d+)\): parse error: (.*)", re.DOTALL)


def load(files: Sequence[str], includes: Sequence[str], defines: Sequence[str]) -> dtlib.DT:
    """Later files add to the first, and override it. Raises SourceError."""
    read = Files()
    try:
        text = "".join(Preprocessor(read, includes, defines).expand(files))
        with scratch_folder({"whole.dts": text}) as folder:
            return _Tree(read, str(folder / "whole.dts"), includes)
    except RecursionError:
        raise SourceError("this nests too deeply", files[0], code=Code.LIMIT_EXCEEDED) from None
    except (dtlib.DTError, ValueError, OverflowError) as error:
        raise _located(str(error), files[0]) from None


def _located(complaint: str, first: str) -> SourceError:
    found = _PLACED.fullmatch(complaint)
    if not found:
        return SourceError(re.sub(r" in \S*whole\.dts", "", complaint), first)
    file, line, column, message = found.groups()
    hint = None
    if any(each in message for each in ("/dts-v1/", "/plugin/", _BEFORE_ROOT)):
        hint = "give the board's .dts first, and then any files that add to it"
    elif "expected number" in message:
        hint = "if this is a macro, `#include` its header or give it with `-D`"
    elif "could not be found" in message:
        hint = "name its folder with `-I`"
    return SourceError(message, file, int(line), max(int(column), 1), hint)


def _shifted(value: int, count: int) -> int:
    """Only as far as shows that the result is too large."""
    return value << min(count, limits.DEVICE_TREE_NUMBER_BITS)


_SHIFTS: _Operators = {"<<": _shifted, ">>": operator.rshift}
_PRODUCTS: _Operators = {"*": operator.mul, "/": operator.floordiv, "%": operator.mod}


class _Tree(dtlib.DT):  # type: ignore[misc]
    """dtlib has no hooks, so this replaces steps that can crash, or take any time or memory."""

    def __init__(self, files: Files, path: str, includes: Sequence[str]) -> None:
        self._files, self._includes = files, includes
        super().__init__(path)

    @property
    def _where(self) -> Where:
        return self.filename, self._lineno

    def _parse_dt(self) -> None:
        try:
            super()._parse_dt()
        except ZeroDivisionError:
            self._parse_error("division by zero")
        except (ValueError, OverflowError) as error:  # such as `09`, or a shift by -1
            self._parse_error(error)

    def _ref2node(self, label: str) -> Any:
        if self._root is None:
            raise dtlib.DTError(_BEFORE_ROOT)
        return super()._ref2node(label)

    def _eval_prim(self) -> int:
        return self._bounded(super()._eval_prim())

    def _eval_shift(self) -> int:
        return self._chain(self._eval_add, _SHIFTS)

    def _eval_mul(self) -> int:
        return self._chain(self._eval_unary, _PRODUCTS)

    def _chain(self, operand: Callable[[], int], operators: _Operators) -> int:
        value = operand()
        while self._peek_token().val in operators:
            value = self._bounded(operators[self._next_token().val](value, operand()))
        return value

    def _bounded(self, value: int) -> int:
        if value.bit_length() > limits.DEVICE_TREE_NUMBER_BITS:
            message = f"a number here has more than {limits.DEVICE_TREE_NUMBER_BITS:,} bits"
            raise too_large(message, self._where)
        return value

    def _open(self, filename: str, mode: str = "r", **_: Any) -> Any:
        """For `/include/` and `/incbin/`."""
        folders = (str(Path(self.filename).parent), *self._includes)
        paths = (Path(each, filename) for each in folders)
        try:
            path = str(next(each for each in paths if each.is_file()))
            if "b" in mode:
                return io.BytesIO(self._files.contents(path, self._where))
            file: Any = io.StringIO(self._files.text(path, self._where, len(self._filestack)))
        except StopIteration:
            self._parse_error(f"'{filename}' could not be found")
        except OSError as error:
            self._parse_error(error)
        file.name = path
        return file
