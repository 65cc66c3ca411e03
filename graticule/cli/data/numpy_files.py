"""Reads and writes `.npy` and `.npz` files, whose arrays have the shapes of the Python API."""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from itertools import count
from math import prod
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from graticule.arrays import Array, Leaf, leaves_of, view
from graticule.cli.console import CallError
from graticule.cli.data.tables import (
    RESULT,
    DataError,
    Field,
    Signature,
    Tables,
    empty_table,
    port_names,
)
from graticule.precision import Precision
from graticule.walk import batch_shape
from graticule_backends.running.values import names_of
from graticule_language import limits, types
from graticule_language.diagnostics import Code
from graticule_language.formats import FLOAT64
from graticule_language.prose import quoted

_SAVING = "write it with `numpy.save` or `numpy.savez`, from arrays of numbers"


def read_arrays(signature: Signature, data: bytes) -> Tables:
    """Raises DataError."""
    leaves = {field: leaves_of(field.name, field.type) for field in signature.inputs}
    given = _by_leaf(signature, _load(data), [leaf for each in leaves.values() for leaf in each])
    try:
        arrays = {leaf: leaf.convert(array, Precision(FLOAT64)) for leaf, array in given.items()}
        groups = {field: {leaf: arrays[leaf] for leaf in each} for field, each in leaves.items()}
        if signature.is_system:
            return Tables({field: _run_of(field, each) for field, each in groups.items()}, None)
        shape = _batch_shape(arrays)
        return Tables({field: _table(field, each, shape) for field, each in groups.items()}, shape)
    except (TypeError, ValueError) as error:
        hint = "each array has the shape that the Python API takes"
        raise DataError(Code.TYPE_MISMATCH, f"in the input, {error}", hint) from None


def _read_array(file: IO[bytes]) -> Array:
    array: Array = npy.read_array(file, allow_pickle=False)  # type: ignore[no-untyped-call]
    if file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX:
        raise ValueError("it holds several arrays, one after another")
    return array


def _load(data: bytes) -> Array | dict[str, Array]:
    if not data.startswith((npy.MAGIC_PREFIX, b"PK")):
        raise DataError(Code.SYNTAX, "the input is not a NumPy file", _SAVING)
    try:
        if data.startswith(npy.MAGIC_PREFIX):
            return _read_array(io.BytesIO(data))
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return {
                name.removesuffix(".npy"): _read_array(archive.open(name))
                for name in archive.namelist()
            }
    # A damaged file makes NumPy, zipfile and zlib raise errors that have nothing in common.
    except Exception as error:
        reason = str(error).rstrip(".")
        if "allow_pickle" in reason:
            reason = "it holds Python objects, which are never unpickled"
        raise DataError(Code.SYNTAX, f"the input cannot be read: {reason}", _SAVING) from None


def _by_leaf(
    signature: Signature, loaded: Array | Mapping[str, Array], leaves: list[Leaf]
) -> dict[Leaf, Array]:
    noun, wanted = signature.input_noun, {_key(leaf.name): leaf for leaf in leaves}
    hint = f"the arrays of `{signature.name}` are {names_of([leaf.name for leaf in leaves])}"
    roots = list(dict.fromkeys(_root(field.name) for field in signature.inputs))
    if isinstance(loaded, np.ndarray) and not loaded.dtype.names and len(wanted) != 1 != len(roots):
        message = f"the input is one plain array, but `{signature.name}` has {len(roots)} {noun}s"
        raise DataError(Code.TYPE_MISMATCH, message, f"use a structured array or .npz: {hint}")
    found = dict(_flattened("", loaded))
    if len(roots) == 1:
        found = _for_only_input(roots[0], found)
    arrays: dict[Leaf, Array] = {}
    for name, array in _each_port(signature, found):
        leaf = wanted.get(_key(name)) or wanted.get(re.sub(r"\.f(?=\d+\b)", ".", _key(name)))
        if leaf is None:
            message = f"the input has {quoted(name)}, which is not an array of `{signature.name}`"
            raise DataError(Code.UNKNOWN_NAME, message, hint)
        if arrays.setdefault(leaf, array) is not array:
            raise DataError(Code.TYPE_MISMATCH, f"the input has `{leaf.name}` twice", "keep one")
    for leaf in leaves:
        if leaf not in arrays:
            raise DataError(Code.TYPE_MISMATCH, f"the input has no array for `{leaf.name}`", hint)
    return arrays


def _flattened(name: str, value: Array | Mapping[str, Array]) -> Iterator[tuple[str, Array]]:
    if isinstance(value, np.ndarray) and not value.dtype.names:
        yield name, value
        return
    for key in value.dtype.names or () if isinstance(value, np.ndarray) else value:
        yield from _flattened(f"{name}.{key}" if name else key, value[key])


def _for_only_input(root: str, found: Mapping[str, Array]) -> dict[str, Array]:
    """Its name may be left out, or be one that `run` or `numpy.savez` gives."""
    roots = set(map(_root, found))
    if roots == {root}:
        return dict(found)
    for alias in ("", RESULT, "arr_0"):
        if roots == {alias}:
            return {root + name.removeprefix(alias): array for name, array in found.items()}
    return dict(found) if root in roots else {f"{root}.{name}": x for name, x in found.items()}


def _each_port(signature: Signature, found: Mapping[str, Array]) -> Iterator[tuple[str, Array]]:
    """An array of ports that is given whole has their axes first."""
    for name, array in found.items():
        family, dot, rest = name.partition(".")
        shape = (signature.port_shapes or {}).get(family, ())
        if array.shape[: len(shape)] != shape:
            message = (
                f"in the input, `{name}` has shape {array.shape}, but stands for {shape} ports"
            )
            hint = f"put the ports' axes first, or give `{family}[0]` and so on one by one"
            raise DataError(Code.TYPE_MISMATCH, message, hint)
        for port, indices in port_names(family, shape):
            yield port + dot + rest, np.asarray(array[indices])


def _root(name: str) -> str:
    return _key(name).partition(".")[0]


def _key(name: str) -> str:
    return re.sub(r"\[(\d+)\]", r".\1", name)


def _batch_shape(arrays: Mapping[Leaf, Array]) -> tuple[int, ...]:
    shape = batch_shape(list(arrays), list(arrays.values()))
    if prod(shape) > max([limits.BROADCAST_CALLS, *(each.size for each in arrays.values())]):
        message = (
            f"the input's arrays broadcast to the shape {shape}, "
            f"and the limit is {limits.BROADCAST_CALLS:,} calls"
        )
        raise DataError(Code.LIMIT_EXCEEDED, message, "a column against a row gives every pair")
    return shape


def _run_of(field: Field, arrays: Mapping[Leaf, Array]) -> Array:
    if all(array.shape == (0,) for array in arrays.values()):
        return empty_table(field, 0)
    shape = _batch_shape(arrays)
    if len(shape) != 1:
        raise ValueError(f"`{field.name}` needs one leading axis for its values, but has {shape}")
    return _table(field, arrays, shape)


def _table(field: Field, arrays: Mapping[Leaf, Array], shape: tuple[int, ...]) -> Array:
    table = empty_table(field, prod(shape))
    for leaf, array in arrays.items():
        part = view(table, leaf.stream)
        part[...] = np.broadcast_to(array, (*shape, *leaf.stream.shape)).reshape(part.shape)
    return table


def write_npy(file: BinaryIO, tables: Tables, precision: Precision) -> None:
    arrays = _arrays(tables, precision)
    lengths = {len(table) for table in tables.columns.values()}
    if len(lengths) > 1:
        raise CallError("the outputs differ in length, so one .npy cannot hold them; use .npz")
    only, *others = arrays.values() or [np.zeros(0)]
    np.save(file, _record(arrays, (*lengths,)) if others else only, allow_pickle=False)


def write_npz(file: BinaryIO, tables: Tables, precision: Precision) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in _arrays(tables, precision).items():
            # A ZipInfo of our own has a fixed date, so the same results give the same bytes.
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def _arrays(tables: Tables, precision: Precision) -> dict[str, Array]:
    arrays = {}
    for field, table in tables.columns.items():
        shape = (len(table),) if tables.shape is None else tables.shape
        leaves = (
            np.ascontiguousarray(view(table, leaf.stream), leaf.dtype(precision)).reshape(
                (*shape, *leaf.stream.shape)
            )
            for leaf in leaves_of(field.name, field.type)
        )
        arrays[field.name] = _structured(field.type, leaves, shape)
    return arrays


def _structured(type_: types.Type, leaves: Iterator[Array], shape: tuple[int, ...]) -> Array:
    """A tuple's items have NumPy's own names for unnamed fields."""
    while isinstance(type_, types.Array):
        type_ = type_.element
    if not isinstance(type_, types.Tuple | types.Struct):
        return next(leaves)
    names = type_.names if isinstance(type_, types.Struct) else map("f{}".format, count())
    parts = {
        name: _structured(x, leaves, shape) for name, x in zip(names, type_.items, strict=False)
    }
    return _record(parts, shape)


def _record(parts: Mapping[str, Array], shape: tuple[int, ...]) -> Array:
    fields: list[Any] = [(name, x.dtype, x.shape[len(shape) :]) for name, x in parts.items()]
    record = np.zeros(shape, fields)
    for name, part in parts.items():
        record[name] = part
    return record
