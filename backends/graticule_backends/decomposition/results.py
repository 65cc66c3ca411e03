"""What a decomposition did."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class MadeKernel:
    name: str
    memory: int  # in bytes
    needs: tuple[str, ...]  # those that some nodes of the chip lack
    classes: tuple[str, ...]  # of the nodes that can host it


@dataclass(frozen=True, slots=True)
class MadeChannel:
    name: str
    type: str
    writer: str
    readers: tuple[str, ...]
    traffic: float  # in bytes for each pass of the original's `loop`


@dataclass(frozen=True, slots=True)
class Split:
    original: str
    name: str  # of what now does its work
    kernels: tuple[MadeKernel, ...]
    channels: tuple[MadeChannel, ...]
    is_optimal: bool

    @property
    def traffic(self) -> float:
        return sum(each.traffic for each in self.channels)


@dataclass(frozen=True, slots=True)
class Fusion:
    nodes: tuple[str, ...]
    name: str  # of the node that replaces them
    kernel: str
    channels: tuple[str, ...]  # that are gone
    traffic: int  # that they carried, in bytes a pass


@dataclass(frozen=True, slots=True)
class Decomposition:
    text: str  # of the whole file
    splits: tuple[Split, ...]
    fusions: tuple[Fusion, ...]
    compared: int  # output values that were found the same before and after
    remaining: tuple[str, ...]  # why a system still does not fit the chip
