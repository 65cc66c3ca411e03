"""What every check returns."""

from dataclasses import dataclass, replace

from graticule_analysis.solver import Proof
from graticule_language.diagnostics import Diagnostic, Label
from graticule_language.places import Declaration, Place


@dataclass(frozen=True, slots=True)
class Referral:
    """A chip named after `on`, whose back end alone can say whether the code fits."""

    chip: Declaration
    place: Place


@dataclass(frozen=True, slots=True)
class Findings:
    diagnostics: tuple[Diagnostic, ...] = ()
    proofs: tuple[Proof, ...] = ()
    referrals: tuple[Referral, ...] = ()

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(
            self.diagnostics + other.diagnostics,
            self.proofs + other.proofs,
            self.referrals + other.referrals,
        )


def unchecked(target: Declaration, place: Place, reason: str) -> Diagnostic:
    message = f"there is no verdict on whether this fits `{target.name}`: {reason}"
    return Diagnostic.undecided(message, place)


def inside(place: Place, diagnostic: Diagnostic, summary: str) -> Diagnostic:
    """A declaration's diagnostics stand inside it, even if the cause lies in one that it uses."""
    if diagnostic.place.declaration == place.declaration:
        return diagnostic
    labels = (Label(diagnostic.place, "it fails here"), *diagnostic.labels)
    message = f"{summary}: {diagnostic.message}"
    return replace(diagnostic, message=message, place=place, labels=labels, fixes=())


def unjudged(requirement: Place, reason: str, hint: str | None) -> Diagnostic:
    message = f"there is no verdict on this requirement: {reason}"
    return Diagnostic.undecided(message, requirement, hint)
