"""A call of an `extern` function: its body, in a form that a target can replace with the kernel."""

from collections.abc import Callable, Sequence

from graticule_analysis.ir import control
from graticule_analysis.ir.model import Function, Value
from graticule_analysis.ir.scalarize.storage import Storage, buffer_for
from graticule_analysis.ir.scalarize.values import Lowered, View
from graticule_language.externals import External, Passed
from graticule_language.types import Type


def external_call(
    storage: Storage,
    callee: Function,
    external: External,
    arguments: Sequence[Lowered],
    inlined: Callable[[], Lowered],
) -> Lowered:
    code, first = storage.code, storage.code.integer(0)

    def fresh(type_: Type) -> Value:
        shape = buffer_for(type_)
        storage.allocated.append(code.allocate(shape.pattern, shape.length))
        return storage.allocated[-1]

    result = fresh(callee.result)

    def buffer(passed: Passed) -> Value:
        if passed.parameter is None:
            return result
        type_, value = callee.parameters[passed.parameter].type, arguments[passed.parameter]
        is_whole = isinstance(value, View) and value.buffer.type == buffer_for(type_)
        if isinstance(value, View) and is_whole and not passed.is_result:
            return value.buffer
        target = result if passed.is_result else fresh(type_)
        storage.write(type_, value, target, first)
        return target

    buffers = [buffer(each) for each in external.arguments if isinstance(each, Passed)]
    control.replaceable(
        code, callee, buffers, lambda: storage.write(callee.result, inlined(), result, first)
    )
    return storage.read(callee.result, result, first)
