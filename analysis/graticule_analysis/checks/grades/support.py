"""Which blades can arise by the product tables alone, as propositions for Z3."""

from collections.abc import Hashable

from graticule_analysis.checks.grades.script import coefficient_name
from graticule_analysis.checks.grades.term import POLYNOMIAL_OPS, Blades, Op, Term, summands
from graticule_analysis.checks.grades.window import Window, window_of, window_terms
from graticule_analysis.smtlib import declared, every, some
from graticule_analysis.solver import Assertion, Obligation, Proof, blame, prove
from graticule_language.algebra.clifford import Blade, in_storage_order
from graticule_language.query import Database, query

_MOST_ENTRIES = 2_000
_MOST_STEPS = 48
_MOST_BLAMED = 16


def containment(db: Database, term: Term, allowed: Blades) -> Proof:
    """That the term's last operation gives no blade outside `allowed`."""
    opened = {term} if _is_small_step(term) else set()
    # A real fits the types of every algebra, and knows none of their other blades.
    allowed = frozenset(blade for blade in allowed if blade <= term.algebra.pseudoscalar)
    return _containment(db, window_of(window_terms(term, opened), opened, lambda _: ()), allowed)


@query
def _containment(db: Database, window: Window, allowed: Blades) -> Proof:
    root = window[-1]
    names = _names(window)
    sources = _sources(window, names, len(window) - 1, with_cancelled=True)
    # The root's own flags are free: only the tables and the proved cancellations hold them down.
    flags = {
        blade: f"result_{root.algebra.blade_name(blade)}" for blade in sorted({*sources, *allowed})
    }
    formulas = [f"(=> {flag} {sources.get(blade, 'false')})" for blade, flag in flags.items()]
    formulas += [f"(not {flags[blade]})" for blade in sources if blade not in root.blades]
    formulas.append(some(flags[blade] for blade in flags if blade not in allowed))
    obligation = Obligation("QF_UF", _declared([*names, flags]), tuple(map(Assertion, formulas)))
    listed = ", ".join(map(root.algebra.blade_name, in_storage_order(allowed)))
    claim = f"the result has no blade but {listed}"
    return prove(db, "grades", claim, obligation)


def origins(db: Database, term: Term, blade: Blade) -> tuple[tuple[Hashable, ...], Proof]:
    """The keys of symbols that are enough to give the term this blade, none of them needless."""
    opened: set[Term] = set()
    queue = [term]
    for each in queue:
        if each not in opened and _is_small_step(each) and len(opened) < _MOST_STEPS:
            opened.add(each)
            queue.extend(each.operands)
    terms = window_terms(term, opened)
    window = window_of(terms, opened, lambda _: ())
    names = _names(window)
    symbols = sorted((each for each in terms if each.op is Op.SYMBOL), key=lambda each: each.age)
    labels = {each: f"input{number}" for number, each in enumerate(symbols[:_MOST_BLAMED])}
    assertions = []
    for number, each in sorted(enumerate(terms), key=lambda pair: pair[1].age):
        if each in opened:
            sources = _sources(window, names, number, with_cancelled=False)
            assertions += [Assertion(f"(=> {sources[to]} {names[number][to]})") for to in sources]
        else:
            assertions.append(Assertion(every(names[number].values()), labels.get(each)))
    assertions.append(Assertion(f"(not {names[-1][blade]})"))
    obligation = Obligation("QF_UF", _declared(names), tuple(assertions))
    needed = blame(db, obligation)
    claim = f"the products' tables lead from the operands to {term.algebra.blade_name(blade)}"
    proof = prove(db, "grades", claim, obligation)
    return tuple(each.data for each, label in labels.items() if label in needed), proof


def _is_small_step(term: Term) -> bool:
    if term.op is Op.PRODUCT:
        return len(term.data.entries) <= _MOST_ENTRIES
    return term.op in POLYNOMIAL_OPS


def _names(window: Window) -> list[dict[Blade, str]]:
    return [
        {blade: coefficient_name(number, node, blade) for blade in sorted(node.blades)}
        for number, node in enumerate(window)
    ]


def _declared(names: list[dict[Blade, str]]) -> str:
    return declared((name for each in names for name in each.values()), "Bool")


def _sources(
    window: Window, names: list[dict[Blade, str]], number: int, with_cancelled: bool
) -> dict[Blade, str]:
    """When each blade of a node arises."""
    node = window[number]
    if node.op is Op.SYMBOL:
        return names[number]
    wanted = range(1 << node.algebra.size) if with_cancelled else node.blades
    parts = summands(node.op, node.data, [names[operand] for operand in node.operands], wanted)
    return {blade: some(every(flags) for _, flags in each) for blade, each in parts.items()}
