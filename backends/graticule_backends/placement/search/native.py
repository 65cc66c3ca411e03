"""Runs a hot loop, written in a small part of Python, as machine code.

Numba needs seconds for these loops unless it can keep a cache. This needs a fraction of one.
"""

import ctypes
import threading
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache, partial
from typing import Any, cast, get_args

import numpy as np

from graticule_backends.cpu.machine import Processor, compile_module, link
from graticule_backends.cpu.writer import Module
from graticule_backends.placement.search.translation import signature_of, translate

_C_TYPES: dict[Any, Any] = {int: ctypes.c_int64, float: ctypes.c_double}
_COMPILING = threading.Lock()


def bound(function: Callable[..., int], record: Any) -> Callable[..., int]:
    """The function with its first argument, a dataclass, filled in. Calls release the GIL.

    The record's arrays are shared with the machine code, and its numbers are copied now.
    """
    return partial(compiled(function), ctypes.byref(_packed(record)))


def compiled(function: Callable[..., int]) -> Callable[..., int]:
    with _COMPILING:
        return _compiled(function)


@cache
def _compiled(function: Callable[..., int]) -> Callable[..., int]:
    module = Module()
    translate(function, module)
    code = compile_module(module, Processor.host()).object_code
    *parameters, result = (_C_TYPES.get(each, ctypes.c_void_p) for each in signature_of(function))
    return cast(Callable[..., int], link(code, function.__name__, result, *parameters))


@cache
def _structure(record_type: Any) -> Any:
    members = [
        (each.name, _C_TYPES.get(each.type, ctypes.c_void_p)) for each in fields(record_type)
    ]
    return type(record_type.__name__, (ctypes.Structure,), {"_fields_": members})


def _packed(record: Any) -> Any:
    record_type: Any = type(record)
    packed = _structure(record_type)()
    packed.owned = [record]
    for field in fields(record):
        value = getattr(record, field.name)
        if is_dataclass(value):
            packed.owned.append(inner := _packed(value))
            value = ctypes.addressof(inner)
        elif isinstance(value, np.ndarray):
            (element,) = get_args(get_args(field.type)[1])
            if value.dtype != element or value.ndim != 1 or not value.flags.c_contiguous:
                raise TypeError(f"`{field.name}` is not a flat array of {element.__name__}")
            value = value.ctypes.data
        setattr(packed, field.name, value)
    return packed
