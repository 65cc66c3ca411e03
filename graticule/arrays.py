"""Python values as NumPy arrays, one for each leaf of a type."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from graticule.precision import DType, Precision, as_bfloat16, is_bfloat16
from graticule_backends.abi.streams import Stream, streams
from graticule_backends.soft.doubles import DIGITS
from graticule_language import types
from graticule_language.display import show_type
from graticule_language.formats import INT32, UINT64, Integer
from graticule_language.prose import counted, listed
from graticule_language.types import Scalar, Type, is_int, is_real

Array = NDArray[Any]

_AGGREGATES = (types.Array, types.Tuple, types.Struct)
_ACCEPTED_KINDS = {Scalar.REAL: "fiu", Scalar.INT: "iu", Scalar.BOOL: "b"}
_CONTENTS = {Scalar.REAL: "real numbers", Scalar.INT: "integers", Scalar.BOOL: "booleans"}


@dataclass(frozen=True, slots=True)
class Leaf:
    """One of the arrays of a call."""

    name: str  # `m`, `body.mass`, `out[0]`
    stream: Stream

    def dtype(self, precision: Precision) -> DType:
        return precision.dtype(self.stream.scalar)

    def describe(self) -> str:
        shape = ", ".join(["...", *map(str, self.stream.shape)])
        blades = f" as {', '.join(self.stream.blades)}" if self.stream.blades else ""
        return f"shape ({shape}), holding {show_type(self.stream.leaf)}{blades}"

    def batch_shape(self, array: Array) -> tuple[int, ...]:
        rank = array.ndim - len(self.stream.shape)
        if rank < 0 or array.shape[rank:] != self.stream.shape:
            raise ValueError(f"`{self.name}` must have {self.describe()}, but has {array.shape}")
        return array.shape[:rank]

    @property
    def is_narrow(self) -> bool:
        """Whether its dtype has integers that it may not hold."""
        scalar = self.stream.scalar
        return isinstance(scalar, Integer) and scalar.bits < 8 * scalar.bytes

    def convert(self, value: object, precision: Precision) -> Array:
        """An array of the exact dtype, which is `value` itself if that will do."""
        return self._convert(self.dtype(precision), self.is_narrow, value)

    def _convert(self, dtype: DType, is_narrow: bool, value: object) -> Array:
        try:
            array = np.asarray(value)
        except (TypeError, ValueError) as error:
            raise ValueError(f"`{self.name}` is not an array: {error}") from None
        if array.dtype == dtype and not is_narrow:
            return array
        if not array.size:  # of any dtype, since that of `[]` says nothing
            return np.empty(array.shape, dtype)
        scalar = self.stream.scalar
        if scalar == UINT64 and array.dtype.kind == "f" and isinstance(value, list | tuple):
            # NumPy makes floats of small integers in a list with ones past 63 bits.
            whole = np.asarray(value, object)
            array = whole if self._accepts(whole) else array
        if not self._accepts(array):
            found = array.dtype if array.ndim else type(value).__name__
            message = f"`{self.name}` must hold {_CONTENTS[self._family]}, not {found}"
            if array.dtype.kind == "c" and self.stream.shape[-1:] == (2,):
                message += "; give complex numbers as `np.stack([z.real, z.imag], -1)`"
            raise TypeError(message)
        if dtype.kind in "iu":
            self._check_range(int(array.min()), int(array.max()))
        try:
            if is_bfloat16(dtype):
                return as_bfloat16(array, dtype)
            return array.astype(dtype, copy=False)
        except OverflowError:
            raise ValueError(f"`{self.name}` holds an integer too large for a real") from None

    def converter(self, kind: type, precision: Precision) -> Callable[[Any], Array]:
        """As `convert`, but quicker, for values of a type that it has accepted."""
        dtype = self.dtype(precision)
        if kind is dtype.type or (kind in (float, bool) and not is_bfloat16(dtype)):
            return lambda value: np.array(value, dtype)
        if kind is int and not is_bfloat16(dtype):
            low, high = self._integers.lowest, self._integers.highest
            return lambda value: (
                np.array(value, dtype) if low <= value <= high else self.convert(value, precision)
            )
        return partial(self._convert, dtype, self.is_narrow)

    @property
    def _family(self) -> Scalar:
        scalar = self.stream.scalar
        return Scalar.REAL if is_real(scalar) else Scalar.INT if is_int(scalar) else Scalar.BOOL

    @property
    def _integers(self) -> Integer:
        return self.stream.scalar if isinstance(self.stream.scalar, Integer) else INT32

    def _check_range(self, *extremes: int) -> None:
        of = self._integers
        for extreme in extremes:
            if not of.lowest <= extreme <= of.highest:
                outside = f"outside the {of.lowest}..={of.highest} of `{of.name}`"
                problem = "too large for a 32-bit int" if of == INT32 else outside
                raise ValueError(f"`{self.name}` holds {extreme}, {problem}")

    def _accepts(self, array: Array) -> bool:
        family = self._family
        if array.dtype.kind == "O" and family is not Scalar.BOOL:
            # NumPy keeps an integer past 64 bits as an object.
            kinds = Real if family is Scalar.REAL else Integral
            return all(type(item) is not bool and isinstance(item, kinds) for item in array.flat)
        kind = "f" if is_bfloat16(array.dtype) else array.dtype.kind
        return kind in _ACCEPTED_KINDS[family]


def table_dtype(type_: Type) -> DType:
    """One that holds all of its scalars. Doubles do, but for the longest integers."""
    kinds = (stream.scalar for stream in streams(type_))
    is_long = any(isinstance(kind, Integer) and kind.bits > DIGITS for kind in kinds)
    return np.dtype(object if is_long else float)


def view(table: Array, stream: Stream) -> Array:
    """One leaf's array, within a table that has a row of scalars for each value."""
    along, across = table.strides
    strides = (along, *(across * step for step in stream.steps))
    return as_strided(table[:, stream.first :], (len(table), *stream.shape), strides)


def leaves_of(name: str, type_: Type) -> list[Leaf]:
    return [Leaf(name + "".join(map(_step, stream.path)), stream) for stream in streams(type_)]


def is_single(type_: Type) -> bool:
    """Whether its value is one array, rather than a tuple or a dict."""
    return not isinstance(_without_arrays(type_), types.Tuple | types.Struct)


# These two are on the path of a call, where `match` and needless recursion would show.


def take_apart(type_: Type, value: object, name: str) -> Iterator[object]:
    type_ = _without_arrays(type_)
    keys: Sequence[str | int]
    if isinstance(type_, types.Tuple):
        if not isinstance(value, (tuple, list)) or len(value) != len(type_.items):
            raise TypeError(f"`{name}` must be a tuple of {counted(len(type_.items), 'item')}")
        keys, parts = range(len(value)), value
    elif isinstance(type_, types.Struct):
        fields = value if type(value) is dict else _fields(value)
        if fields.keys() != set(type_.names):
            wanted = listed(map(repr, type_.names))
            raise TypeError(f"`{name}` must be a dict with exactly the keys {wanted}")
        keys, parts = type_.names, [fields[field] for field in type_.names]
    else:
        yield value
        return
    for number, part in enumerate(parts):
        item = type_.items[number]
        if isinstance(item, _AGGREGATES):
            yield from take_apart(item, part, name + _step(keys[number]))
        else:
            yield part


def put_together(type_: Type, arrays: Iterable[Array]) -> object:
    """An array without axes becomes a NumPy scalar."""
    rest = iter(arrays)
    if not isinstance(type_, _AGGREGATES):
        array = next(rest)
        return array if array.ndim else array[()]
    if isinstance(type_, types.Array):
        return put_together(type_.element, rest)
    items = [put_together(item, rest) for item in type_.items]
    if isinstance(type_, types.Tuple):
        return tuple(items)
    return dict(zip(type_.names, items, strict=True))


def _fields(value: object) -> Mapping[str, object]:
    if isinstance(value, np.ndarray | np.void) and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    return value if isinstance(value, Mapping) else {}


def _without_arrays(type_: Type) -> Type:
    while isinstance(type_, types.Array):
        type_ = type_.element
    return type_


def _step(key: str | int) -> str:
    return f"[{key}]" if isinstance(key, int) else f".{key}"
