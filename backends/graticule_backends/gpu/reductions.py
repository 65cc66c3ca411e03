"""Writes a loop whose rounds a group shares, reducing through its shared memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from graticule_analysis.ir.dataflow import carried_values, initial_values
from graticule_analysis.ir.intervals import Interval
from graticule_analysis.ir.model import Op, Operation, Value
from graticule_backends.c.expressions import Binding, Expression
from graticule_backends.gpu.loops import SharedLoop
from graticule_backends.gpu.writer import ThreadWriter
from graticule_language.types import Scalar


@dataclass(frozen=True, slots=True)
class Reduction:
    writer: ThreadWriter
    operation: Operation
    loop: SharedLoop
    size: int  # of the group

    def write(self) -> None:
        """Afterwards every thread has the loop's results."""
        writer, operation, tree = self.writer, self.operation, self.loop.tree
        carried, initial = carried_values(operation), writer.take(initial_values(operation))
        writer.settle(operation)
        for at, op in enumerate(tree or ()):
            if op in (Op.ADD, Op.BIT_XOR):  # The others may take the first value many times.
                initial[at] = Expression(f"lane == 0 ? {initial[at].within(Binding.OR)} : 0")
        variables = writer.carry(carried, initial, operation.results)
        totals = self._arrays("totals", carried, 1 if tree is None else self.size)
        writer.barrier()
        (self._in_order if tree is None else self._as_tree)(variables, totals)
        writer.barrier()
        for result, total in zip(operation.results, totals, strict=True):
            writer.values[result] = writer.named(result, Expression(f"{total}[0]"))

    def _arrays(self, stem: str, values: Sequence[Value], length: int) -> list[str]:
        writer = self.writer
        return [
            writer.shared_array(writer.c_type(x), writer.names.numbered(stem), length)
            for x in values
        ]

    def _index(self) -> str:
        name, rounds = self.writer.names.numbered("i"), self.loop.rounds
        index = self.operation.blocks[0].parameters[0]
        self.writer.values[index] = Expression(name, bounds=Interval(rounds[0], rounds[-1]))
        return name

    def _in_order(self, variables: Sequence[str], totals: Sequence[str]) -> None:
        writer, loop, size = self.writer, self.loop, self.size
        lines, i, rounds = writer.lines, self._index(), loop.rounds
        arrays = self._arrays("terms", loop.terms.results, size)
        lines.remark("All threads work out the terms, and one folds them in the source's order.")
        with lines.braces(
            f"for (int32_t base = {rounds.start}; base < {rounds.stop}; base += {size})"
        ):
            with lines.braces(f"if (base + lane < {rounds.stop})"):
                lines.add(f"const int32_t {i} = base + lane;")
                for array, term in zip(arrays, writer.block(loop.terms), strict=True):
                    lines.add(f"{array}[lane] = {term.text};")
            writer.barrier()
            for value, array in zip(loop.terms.results, arrays, strict=True):
                writer.values[value] = Expression(f"{array}[{i} - base]")
            with lines.braces("if (lane == 0)"):
                going = f"{i} < base + {size} && {i} < {rounds.stop}"
                with lines.braces(f"for (int32_t {i} = base; {going}; {i}++)"):
                    writer.turn(loop.fold, variables)
                for total, variable in zip(totals, variables, strict=True):
                    lines.add(f"{total}[0] = {variable};")
            writer.barrier()

    def _as_tree(self, variables: Sequence[str], totals: Sequence[str]) -> None:
        """Also for a loop that carries nothing, and so only fills arrays."""
        writer, loop, size = self.writer, self.loop, self.size
        lines, i, rounds = writer.lines, self._index(), loop.rounds
        head = f"for (int32_t {i} = {rounds.start} + lane; {i} < {rounds.stop}; {i} += {size})"
        with lines.braces(head):
            writer.turn(self.operation.blocks[0], variables)
        if not loop.tree:
            return
        for total, variable in zip(totals, variables, strict=True):
            lines.add(f"{total}[lane] = {variable};")
        with lines.braces(f"for (int32_t gap = {size // 2}; gap > 0; gap /= 2)"):
            writer.barrier()
            for total, op in zip(totals, loop.tree, strict=True):
                sides = [Expression(f"{total}[lane]"), Expression(f"{total}[lane + gap]")]
                joined = writer.dialect.compute(op, Scalar.INT, sides)
                lines.add(f"if (lane < gap) {total}[lane] = {joined.text};")
