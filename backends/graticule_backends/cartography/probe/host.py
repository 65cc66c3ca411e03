"""What the operating system says of the host's processors. Only Linux says much."""

import os
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from graticule_backends.cartography.cores import Cache

SYSTEM = Path("/sys/devices/system/cpu")
CAN_PIN = hasattr(os, "sched_setaffinity")

_SUFFIXES = {"Data": "d", "Instruction": "i"}
_SCALES = {"K": 2**10, "M": 2**20}


@dataclass(frozen=True, slots=True)
class Core:
    number: int
    caches: tuple[Cache, ...]
    cluster: Hashable  # its NUMA node and its last cache
    numa_node: str
    model: Hashable  # equal for cores that should be equally fast


def allowed_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if CAN_PIN else list(range(os.cpu_count() or 1))


def read_cores(numbers: Iterable[int], system: Path = SYSTEM) -> list[Core]:
    return [_core(number, system / f"cpu{number}") for number in numbers]


def memory_size() -> int | None:
    with suppress(AttributeError, ValueError, OSError):
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return None


def _core(number: int, folder: Path) -> Core:
    caches = tuple(map(_cache, sorted(folder.glob("cache/index*"))))
    numa_node = next((each.name for each in folder.glob("node[0-9]*")), "")
    last = caches[-1].identity if caches and not caches[-1].name.startswith("l1") else None
    # Binned cores differ a little in capacity, and unlike ones by much more.
    capacity = round(int(_line(folder / "cpu_capacity") or 0) / 128)
    model = capacity, *((each.name, each.size) for each in caches)
    return Core(number, caches, (numa_node, last), numa_node, model)


def _cache(folder: Path) -> Cache:
    name = f"l{_line(folder / 'level')}{_SUFFIXES.get(_line(folder / 'type'), '')}"
    size = _line(folder / "size")
    digits = size.rstrip("".join(_SCALES))
    known = int(digits) * _SCALES.get(size[-1], 1) if digits.isdecimal() else None
    return Cache(name, known, _line(folder / "shared_cpu_list") or folder)


def _line(file: Path) -> str:
    with suppress(OSError):
        return file.read_text().strip()
    return ""
