"""Arrays that are already on a CUDA device, by way of `__cuda_array_interface__`."""

import sys
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from graticule.arrays import Array
from graticule.precision import DType
from graticule.walk import Order, Shape
from graticule_backends.abi.streams import packed_strides
from graticule_backends.gpu.cuda import LEGACY_STREAM


class Outline(np.ndarray[Any, Any]):
    """Has a device's address, for NumPy to reason about shapes and overlaps. It is never read."""

    def __repr__(self) -> str:
        return f"<an array of {self.dtype} with shape {self.shape}, on a GPU>"

    __str__ = __repr__


@dataclass(frozen=True, slots=True)
class DeviceArray:
    owner: Any
    outline: Array
    stream: int | None  # on which it may be in use

    @staticmethod
    def of(name: str, value: Any) -> "DeviceArray | None":
        try:
            interface = getattr(value, "__cuda_array_interface__", None)
        except RuntimeError as error:  # as for a tensor that requires a gradient
            raise TypeError(f"`{name}` cannot be shared: {error}") from None
        if interface is None:
            return None
        if interface.get("mask") is not None:
            raise TypeError(f"`{name}` must not be masked")
        shape, stream = tuple(interface["shape"]), interface.get("stream")
        if 0 in shape:
            outline = np.empty(shape, interface["typestr"])
        else:
            described = {key: interface.get(key) for key in ("typestr", "data", "strides")}
            described |= {"shape": shape, "version": 3}
            outline = np.asarray(SimpleNamespace(__array_interface__=described))
        if not outline.flags.aligned:
            raise ValueError(f"`{name}` must be aligned to the size of its dtype")
        if torch := _library(value, "torch", "Tensor"):  # which leaves the stream out
            stream = torch.cuda.current_stream(value.device).cuda_stream or LEGACY_STREAM
        return DeviceArray(value, outline.view(Outline), stream)

    def new(self, name: str, shape: Shape, dtype: DType, order: Order) -> Any:
        """An array of the same library."""
        if torch := _library(self.owner, "torch", "Tensor"):
            way = 1 if order == "C" else -1
            strides, kind = packed_strides(shape[::way], 1)[::way], getattr(torch, dtype.name)
            return torch.empty_strided(shape, strides, dtype=kind, device=self.owner.device)
        if cupy := _library(self.owner, "cupy", "ndarray"):
            with self.owner.device:
                return cupy.empty(shape, dtype, order)
        raise TypeError(f"only CuPy's and PyTorch's arrays can be made, so give `{name}` yourself")


def _library(value: object, name: str, array_type: str) -> Any:
    """The module, if the value is one of its arrays."""
    module = sys.modules.get(name)
    return module if module and isinstance(value, getattr(module, array_type)) else None
