"""What a product costs when nothing is known of its operands."""

from itertools import product as choices
from math import comb

from graticule_analysis.ir.model import Op
from graticule_language.algebra.clifford import Algebra, Product


def dense_cost(
    algebra: Algebra, op: Op, attribute: Product | None, operand_count: int
) -> tuple[int, int]:
    """Multiplications and additions on general multivectors, with the metric's zeros dropped."""
    stages = 2 if op is Op.SANDWICH else operand_count - 1
    entries, results = _table_size(algebra, attribute or Product.GEOMETRIC)
    return stages * entries, stages * (entries - results)


def _table_size(algebra: Algebra, product: Product) -> tuple[int, int]:
    """The non-zero entries of a Cayley table, and the blades that they fall on."""
    size, null = algebra.size, algebra.squares.count(0)
    invertible = size - null
    # Each basis vector is in neither blade, in one of them or, unless it is null, in both.
    contractions = 3**invertible * 2**null
    match product:
        case Product.GEOMETRIC:
            return 4**invertible * 3**null, 2**size
        case Product.OUTER | Product.REGRESSIVE:
            return 3**size, 2**size
        case Product.LEFT_CONTRACTION | Product.RIGHT_CONTRACTION:
            return contractions, 2**size
        case Product.INNER:
            return 2 * contractions - 2**invertible, 2**size
        case Product.COMMUTATOR:
            return _commutator_size(invertible, null)


def _commutator_size(invertible: int, null: int) -> tuple[int, int]:
    entries = results = 0
    for plain, degenerate in choices(range(invertible + 1), range(null + 1)):
        grade = plain + degenerate
        pairs = sum(
            comb(grade, left) * comb(invertible - plain, shared)
            for left, shared in choices(range(grade + 1), range(invertible - plain + 1))
            if ((left + shared) * (grade - left + shared) - shared) & 1
        )
        blades = comb(invertible, plain) * comb(null, degenerate)
        entries += blades * pairs
        results += blades if pairs else 0
    return entries, results
