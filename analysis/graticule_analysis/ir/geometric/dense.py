"""What a product costs when nothing is known of its operands."""

from graticule_analysis.ir.model import Op
from graticule_language.algebra.clifford import Algebra, Product
from graticule_language.algebra.counting import table_size


def dense_cost(
    algebra: Algebra, op: Op, attribute: Product | None, operand_count: int
) -> tuple[int, int]:
    """Multiplications and additions on general multivectors, with the metric's zeros dropped."""
    stages = 2 if op is Op.SANDWICH else operand_count - 1
    entries, results = table_size(algebra, attribute or Product.GEOMETRIC)
    return stages * entries, stages * (entries - results)
