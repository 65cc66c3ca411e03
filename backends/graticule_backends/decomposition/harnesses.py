"""What a function, or a kernel that nothing uses, needs around it to be split and run."""

from graticule_analysis.code import function_code
from graticule_analysis.ir.model import Function
from graticule_backends.decomposition.draft import Draft
from graticule_backends.decomposition.literals import literal
from graticule_backends.naming import Names
from graticule_language import display, modules, names
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError
from graticule_language.elaborate.declarations import definition, name_place
from graticule_language.elaborate.results import Header
from graticule_language.places import Declaration
from graticule_language.syntax import tree
from graticule_language.types import Port, Quantity, Type, leaves
from graticule_language.units.unit import AtomKind

_SAMPLE_ARGUMENT = 3  # not 0, 1 or 2, by which a product is not worked out


def add_stream_kernel(draft: Draft, function: Declaration) -> Declaration:
    """A kernel with an input for each parameter, which sends the function's result on."""
    code = function_code(draft.db, function)
    if not isinstance(code, Function):
        raise DiagnosticError(code)
    types = [*(each.type for each in code.parameters), code.result]
    if any(map(_has_unit_variable, types)):
        raise DiagnosticError(
            _generic(draft, function, "call it from a kernel, and decompose that")
        )
    inputs = [each.name for each in code.parameters]
    output, name = Names(inputs).fresh("result"), draft.names().fresh(f"{function.name}_stream")
    heads = [*(f"in {each}" for each in inputs), f"out {output}"]
    namer = _namer(draft)
    ports = (f"{x}: {display.show_type(t, namer)}" for x, t in zip(heads, types, strict=True))
    call = f"{function.name}({', '.join(f'recv({each})' for each in inputs)})"
    text = (
        f"/// `{function.name}`, applied to each set of values that arrives.\n"
        f"kernel {name}({', '.join(ports)}) {{ loop {{ send({output}, {call}); }} }}"
    )
    draft.apply([draft.after(function, text)])
    return Declaration(draft.file, name)


def sample_system(draft: Draft, kernel: Declaration) -> str:
    """The text of a system of one node."""
    item, header = modules.parsed(draft.db, kernel).item, definition(draft.db, kernel)
    assert isinstance(item, tree.Kernel) and isinstance(header, Header)
    types = [each.type for each in header.parameters if each.type]
    if header.generics or any(map(_has_unit_variable, types)):
        raise DiagnosticError(_generic(draft, kernel, "use it in a system of this file first"))
    ports = (each.span.of(draft.text_of(kernel)) for each in item.parameters if each.direction)
    arguments = (
        each.name if isinstance(type_, Port) else literal(type_, _SAMPLE_ARGUMENT, _namer(draft))
        for each, type_ in zip(header.parameters, types, strict=True)
    )
    name = draft.names().fresh(f"{kernel.name}_alone")
    node = f"node {kernel.name} = {kernel.name}({', '.join(arguments)});"
    return f"\nsystem {name}({', '.join(ports)}) {{ {node} }}\n"


def _namer(draft: Draft) -> display.Namer:
    return lambda declaration: names.spelling(draft.db, draft.file, declaration)


def _has_unit_variable(type_: Type) -> bool:
    units = (leaf.unit.plain for leaf in leaves(type_) if isinstance(leaf, Quantity))
    return any(atom.kind is not AtomKind.NAMED for unit in units for atom, _ in unit.powers)


def _generic(draft: Draft, declaration: Declaration, hint: str) -> Diagnostic:
    message = f"`{declaration.name}` is generic, so what its parts would hold and send is not known"
    return Diagnostic(Code.TYPE_MISMATCH, message, name_place(draft.db, declaration), hint=hint)
