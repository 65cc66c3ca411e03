"""A chip as its declaration describes it: small, comparable, and enough to build its fabric."""

from dataclasses import dataclass

from graticule_language.chips.fabric import LinkClass, NodeClass


@dataclass(frozen=True, slots=True)
class Blueprint:
    extent: tuple[int, int]
    node: NodeClass
    link: LinkClass
    pitch: float = 1e-3

    @property
    def is_plain_grid(self) -> bool:
        return not self.link.one_way
