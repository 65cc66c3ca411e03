"""What `graticule chip calibrate` found, for people and for scripts."""

from collections.abc import Iterator, Mapping

from graticule_analysis.amounts import amount
from graticule_backends.cartography.calibration import Calibration, Residual
from graticule_backends.cartography.calibration.counts import COSTS
from graticule_backends.cartography.calibration.fitting import Estimate, Verdict
from graticule_backends.tables import table
from graticule_language.chips import COST_SETTINGS
from graticule_language.prose import counted, listed

_UNITS = {"time": "s", "energy": "J"}
_REMARKS = {
    Verdict.FITTED: "",
    Verdict.UNCERTAIN: "not used: it could be 0",
    Verdict.INSEPARABLE: "not used: inseparable",
}
_POOR_FIT = 0.2


def json_of(found: Calibration, present: Mapping[str, float]) -> dict[str, object]:
    fit = found.fit
    costs = {
        name: {
            "value": None if each.verdict is Verdict.INSEPARABLE else each.value,
            "margin": each.margin,
            "verdict": each.verdict,
            "was": present.get(name),
        }
        for name, each in fit.estimates.items()
    }
    return {
        "costs": costs,
        "held": _held(found),
        "unused": _unused(found),
        "inseparable": fit.inseparable,
        "correlated": [{"costs": pair, "correlation": value} for *pair, value in fit.correlated],
        "residual": {"before": found.before.rms, "fit": found.best.rms, "after": found.after.rms},
        "runs": [{"line": line, "error": error} for line, error in found.best.by_line.items()],
        "settled": found.is_settled,
    }


def lines_of(found: Calibration, present: Mapping[str, float]) -> Iterator[str]:
    fit = found.fit
    yield f"{found.measure}, from {counted(len(found.best.by_line), 'run')}"
    rows = [("cost", "was", "fitted", "95% margin", "")]
    for name, each in fit.estimates.items():
        unit = COST_SETTINGS[name].unit if name in COST_SETTINGS else _UNITS[found.measure]
        rows.append((name, amount(present.get(name), unit), *_cells(each, unit)))
    yield from (f"  {line}" for line in table(rows))
    yield f"  residual: {_residual(found.best)}; it was {found.before.rms:.1%}"
    if f"{found.after.rms:.1%}" != f"{found.best.rms:.1%}":
        yield f"  with the costs that are not used left as they were: {_residual(found.after)}"
    for names in fit.inseparable:
        yield (
            f"  the runs cannot separate {listed(names)}: "
            "add runs with another mix of them, or --hold those that you know"
        )
    for one, other, value in fit.correlated:
        yield f"  the runs barely separate {one} from {other}: their correlation is {value:.3f}"
    if held := _held(found):
        yield f"  held: {listed(held)}"
    if unused := _unused(found):
        yield f"  no run depends on {listed(unused, 'or')}"
    if not fit.spare_runs:
        yield "  there is no run to spare, so the residual shows nothing and margins are unknown"
    if found.best.rms > _POOR_FIT:
        yield "  the fit is poor: look for a wrong run or a missing column, or try --overhead"
    if not found.is_settled:
        yield "  the critical paths kept changing with the costs; this is the best fit seen"


def _cells(estimate: Estimate, unit: str) -> tuple[str, str, str]:
    value = None if estimate.verdict is Verdict.INSEPARABLE else estimate.value
    return amount(value, unit), amount(estimate.margin, unit), _REMARKS[estimate.verdict]


def _residual(residual: Residual) -> str:
    line, error = residual.worst
    return f"{residual.rms:.1%} rms, at worst {error:+z.1%} in line {line}"


def _held(found: Calibration) -> list[str]:
    return [name for name in found.kept if name not in found.fit.estimates]


def _unused(found: Calibration) -> list[str]:
    used = {*found.fit.estimates, *found.kept}
    return [name for name in COSTS[found.measure].values() if name not in used]
