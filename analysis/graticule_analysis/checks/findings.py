"""What every check returns."""

from dataclasses import dataclass

from graticule_analysis.solver import Proof
from graticule_language.diagnostics import Diagnostic


@dataclass(frozen=True, slots=True)
class Findings:
    diagnostics: tuple[Diagnostic, ...] = ()
    proofs: tuple[Proof, ...] = ()

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(self.diagnostics + other.diagnostics, self.proofs + other.proofs)
