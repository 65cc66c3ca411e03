"""Which file each `use` means, and whether it can be followed."""

import os
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import PurePath

from graticule_language.modules import declared_with, exists, parsed
from graticule_language.places import Declaration
from graticule_language.query import Database, query
from graticule_language.syntax import tree

STANDARD_LIBRARY = PurePath(__file__).parent / "std"
STANDARD_MODULES = (
    "vga2", "vga3", "pga2", "pga3", "cga3", "sta", "complex", "quaternion", "constants", "mesh",
    "neurons",
)  # fmt: skip
BUILT_IN_CHIPS = str(STANDARD_LIBRARY / "chips.grat")
EXACT_PREDICATES = str(STANDARD_LIBRARY / "exact-predicates.grat")
ROUTED_NETWORK = str(STANDARD_LIBRARY / "routed-network.grat")
_STANDARD_PREFIX = os.path.normcase(STANDARD_LIBRARY) + os.sep


class Failure(Enum):
    UNPARSED = auto()
    MISSING = auto()
    CYCLIC = auto()


@dataclass(frozen=True, slots=True)
class Import:
    declaration: Declaration
    path: str
    alias: str | None
    failure: Failure | None


def is_standard(path: str) -> bool:
    return os.path.normcase(path).startswith(_STANDARD_PREFIX)


def module_path(user: str, parts: tuple[str, ...]) -> str:
    in_std = len(parts) > 1 and parts[0] == "std"
    folder = STANDARD_LIBRARY if in_std else PurePath(user).parent
    return f"{folder.joinpath(*parts[in_std:])}.grat"


@query
def _requested(db: Database, path: str) -> tuple[Import, ...]:
    requests = []
    for declaration in declared_with(db, path, "use"):
        item = parsed(db, declaration).item
        if not isinstance(item, tree.Use):
            requests.append(Import(declaration, "", None, Failure.UNPARSED))
            continue
        target = module_path(path, tuple(part.text for part in item.path.parts))
        failure = None if exists(db, target) else Failure.MISSING
        alias = item.alias.text if item.alias else None
        requests.append(Import(declaration, target, alias, failure))
    return tuple(requests)


@query
def used_modules(db: Database, path: str) -> tuple[str, ...]:
    """`path`, then every module that it uses, directly or not."""
    found = [path]
    for module in found:
        for request in _requested(db, module):
            if not request.failure and request.path not in found:
                found.append(request.path)
    return tuple(found)


@query
def imports(db: Database, path: str) -> tuple[Import, ...]:
    """Every `use` on a cycle fails, so declarations of different modules never form one."""
    return tuple(
        Import(request.declaration, request.path, request.alias, Failure.CYCLIC)
        if not request.failure and path in used_modules(db, request.path)
        else request
        for request in _requested(db, path)
    )
